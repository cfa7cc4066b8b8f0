package approve

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/rkflow/rkflow/internal/host/sh"
)

// codePatterns are matched against an outline, in which comments are gone
// and each string is its number in quotes. Code that only mentions a call in a
// string, as a script that edits another does, matches none of them.
type codePatterns struct {
	tree, unlink, listing, spawn, sql, eval, network, write, open, binding, value *regexp.Regexp
}

var patterns = sync.OnceValue(func() codePatterns {
	const arg = `("\d+"|[\w$]+)`
	return codePatterns{
		tree: regexp.MustCompile(`\b(?:rmtree|remove_tree|rm_rf|rm_r|remove_dir|remove_entry|rimraf(?:Sync|\.sync)?|emptyDirSync|removeSync)\b\s*[("$\w]|` +
			`\b(?:rm|rmdir|remove|unlink)(?:Sync)?\s*\([^;{]*\{?[^;}]*recursive`),
		unlink:  regexp.MustCompile(`\b(?:os\.remove|unlink(?:Sync)?|rmSync|File\.delete|FileUtils\.rm(?:_f)?)\b\s*\(?\s*` + arg + `?`),
		listing: regexp.MustCompile(`\b(?:[ir]?glob|listdir|scandir|iterdir|walk|readdir(?:Sync)?)\b|<[^<>]*\*[^<>]*>|Dir\[`),
		spawn: regexp.MustCompile(`\b(?:system|popen|Popen|run|call|check_call|check_output|getoutput|os\.execute|` +
			`exec(?:File)?(?:Sync)?|spawn(?:Sync)?|shell_exec|passthru|do shell script)\b\s*\(?\s*(?:[\[(]\s*)?[frb]?` + arg + `((?:\s*[,+.]?\s*\[?\s*[frb]?(?:"\d+"|[\w$]+\s*[,\]]))*)`),
		sql:     regexp.MustCompile(`\b(?:execute|executescript|executemany|exec|query|run|do|prepare)\s*\(\s*(?:text\()?[frb]?` + arg),
		eval:    regexp.MustCompile(`(?:^|[^.\w])(?:exec|eval)\b\s*[($\w]`),
		network: regexp.MustCompile(`\b(?:urlopen|requests\.get|httpx\.get|fetch|Net::HTTP|URI\.open|LWP)\b`),
		write: regexp.MustCompile(`\b(?:(?:write|append)File(?:Sync)?|File\.write|file_put_contents)\s*\(\s*` + arg + `|` +
			arg + `\)?\.write_(?:text|bytes)\b`),
		open:    regexp.MustCompile(`\bopen\s*\(\s*` + arg + `\s*,\s*(?:mode\s*=\s*)?("\d+")`),
		binding: regexp.MustCompile(`([\w$]+)\s*=\s*(?:(?:pathlib\.)?Path\()?[frb]?("\d+")`),
		value:   regexp.MustCompile(`"\d+"|[\w$]+\s*[,\]]`),
	}
})

// outline is code with its strings taken out.
type outline struct {
	text    string
	strings map[string]string // by placeholder, and by the name of a variable that is set to one
	shell   []string          // what stood in backticks
}

func newOutline(lang language, code string) outline {
	o := outline{strings: map[string]string{}}
	unquote := strings.NewReplacer(`\n`, "\n", `\"`, `"`, `\'`, "'")
	var text strings.Builder
	for code != "" {
		quote := code[:1]
		switch {
		case strings.HasPrefix(code, lang.comment):
			_, code, _ = strings.Cut(code, "\n")
			text.WriteByte('\n')
			continue
		case strings.HasPrefix(code, `"""`), strings.HasPrefix(code, "'''"):
			quote = code[:3]
		case !strings.Contains("\"'`", quote):
			text.WriteString(quote)
			code = code[1:]
			continue
		}
		code = code[len(quote):]
		end := 0
		for end < len(code) && !strings.HasPrefix(code[end:], quote) {
			if code[end] == '\\' {
				end++
			}
			end++
		}
		body := code[:min(end, len(code))]
		code = code[min(end+len(quote), len(code)):]
		if quote == "`" && lang.backtick && !strings.HasPrefix(text.String(), "s/") {
			o.shell = append(o.shell, body)
		}
		key := `"` + strconv.Itoa(len(o.strings)) + `"`
		o.strings[key] = unquote.Replace(body)
		text.WriteString(key)
	}
	o.text = text.String()
	for _, m := range patterns().binding.FindAllStringSubmatch(o.text, -1) {
		o.strings[m[1]] = o.strings[m[2]]
	}
	return o
}

// code looks in another language's code for what plainly is dangerous. It
// does not follow the program.
func (r *reader) code(c *call, lang language, code string) {
	if !r.spend(8 * len(code)) {
		return
	}
	p, o := patterns(), newOutline(lang, code)
	if p.tree.MatchString(o.text) {
		r.danger(c, "its code deletes recursively")
	}
	for _, m := range p.unlink.FindAllStringSubmatch(o.text, -1) {
		if file, ok := o.strings[m[1]]; ok && !isGlob(file) {
			r.touch(c, file, unlinks)
		} else if r.spend(len(o.text)) && p.listing.MatchString(o.text) {
			r.danger(c, "its code deletes files in bulk")
			break
		}
	}
	if strings.Contains(o.text, fetched) ||
		p.eval.MatchString(o.text) && (p.network.MatchString(o.text) || strings.Contains(c.stdin+code, fetched)) {
		r.danger(c, runsDownload)
	}
	for _, m := range p.sql.FindAllStringSubmatch(o.text, -1) {
		if text := o.strings[m[1]]; r.spend(len(text)) && destructiveSQL(text) {
			r.danger(c, destroysData)
		}
	}
	for _, m := range p.write.FindAllStringSubmatch(o.text, -1) {
		r.write(c, o.strings[m[1]+m[2]])
	}
	for _, m := range p.open.FindAllStringSubmatch(o.text, -1) {
		if strings.ContainsAny(o.strings[m[2]], "wax+") {
			r.write(c, o.strings[m[1]])
		}
	}
	r.spawned(c, o)
}

// spawned judges the commands that code starts.
func (r *reader) spawned(c *call, o outline) {
	for _, line := range o.shell {
		r.innerScript(c, line, "")
	}
	for _, m := range patterns().spawn.FindAllStringSubmatch(o.text, -1) {
		first, ok := o.strings[m[1]]
		if !ok {
			continue
		}
		argv := []string{first}
		for _, token := range patterns().value.FindAllString(m[2], -1) {
			value, ok := o.strings[strings.TrimRight(token, ",] \t\n")]
			if !ok {
				value = someName
			}
			argv = append(argv, value)
		}
		switch {
		case !strings.ContainsAny(first, " \n"):
			r.inner(c, argv, "")
		case r.spend(len(first)) && validShell(first), strings.HasPrefix(m[0], "system"): // run and exec also take other things
			r.innerScript(c, strings.Join(argv, " "), "")
		}
	}
}

func validShell(code string) bool {
	_, err := sh.Parse(code)
	return err == nil
}
