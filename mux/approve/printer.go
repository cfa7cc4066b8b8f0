package approve

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
)

// printer reads the commands whose output matters to what follows them: it may
// become a path, a list of files, or code.
func (r *reader) printer(c *call, name string) (string, bool) {
	args := c.args()
	switch name {
	case "echo":
		return echo(args), true
	case "printf":
		return r.printf(args), true
	case "true", "false", ":", "exit", "return", "test", "[", "sleep":
		return "", true
	case "cat":
		var out strings.Builder
		for _, file := range orElse(parse(args, "").operands, "-") {
			if text := r.content(file, c.stdin); r.spend(len(text)) {
				out.WriteString(text)
			}
		}
		return out.String(), true
	case "tee":
		o := parse(args, "")
		for _, file := range o.operands {
			r.write(c, file)
			r.store(file, c.stdin, o.has("-a --append"))
		}
		return c.stdin, true
	case "pwd":
		return r.workingDir(), true
	case "mktemp":
		return r.mktemp(args), true
	case "date", "whoami", "uname", "hostname", "nproc", "id", "uuidgen":
		return someName, true
	case "basename":
		return someName + strings.TrimPrefix(derived(args...), hole), true
	case "seq":
		return someName + many, true
	case "dirname":
		if p := at(parse(args, "").operands, 0); !startsOpaque(p) {
			return path.Dir(p), true
		}
		return hole, true
	case "realpath", "readlink":
		return join(r.workingDir(), at(parse(args, "").operands, 0)), true
	case "which":
		return "/usr/bin/" + at(args, len(args)-1), true
	case "ls":
		return listing(parse(args, "").operands), true
	case "grep", "egrep", "fgrep", "rg", "ag":
		o := parse(args, "-e -f -g -t -T -m -A -B -C --regexp --glob --type --include --exclude --exclude-dir")
		if !o.has("-l -L --files-with-matches --files-without-match") {
			return filtered(c.stdin), true
		}
		if o.has("-e -f --regexp") || slices.Contains(args, "--files") {
			return listing(o.operands), true
		}
		return listing(from(o.operands, 1)), true
	case "head", "tail", "uniq", "tac":
		return filtered(c.stdin), true
	case "tr", "cut": // in a list of files, they change the separators or pick a column
		if strings.Contains(c.stdin, many) {
			return c.stdin, true
		}
		return derived(c.stdin), true
	case "sort":
		r.write(c, parse(args, "-o -k -t --output").values("-o --output")...)
		return filtered(c.stdin), true
	}
	return "", false
}

func orElse(words []string, word string) []string {
	if len(words) == 0 {
		return []string{word}
	}
	return words
}

// listing stands for the files that a search finds under some folders.
func listing(roots []string) string {
	var out strings.Builder
	for _, root := range orElse(roots, ".") {
		out.WriteString(root + "/" + many + "\n")
	}
	return out.String()
}

// filtered is the output of a program that only drops or reorders lines.
func filtered(stdin string) string { return cmp.Or(stdin, hole) }

func echo(args []string) string {
	for len(args) > 0 && isFlag(args[0]) && strings.Trim(args[0], "-neE") == "" {
		args = args[1:]
	}
	// Some shells decode escapes without -e.
	return cEscapes(strings.Join(args, " ")) + "\n"
}

func (r *reader) printf(args []string) string {
	o := parseLeading(args, "-v")
	format, rest := at(o.operands, 0), append([]string{}, from(o.operands, 1)...)
	var out strings.Builder
	for r.spend(len(format) + 1) {
		if widthTooLarge(format) {
			out.WriteString(derived(args...))
			break
		}
		text, used, err := expand.Format(&expand.Config{}, format, rest)
		if err != nil {
			text = derived(args...)
		}
		out.WriteString(strings.ReplaceAll(text, "\x00", "\n"))
		if rest = from(rest, used); err != nil || used == 0 || len(rest) == 0 {
			break
		}
	}
	if name := o.value("-v"); name != "" {
		r.sh.vars[name] = out.String()
		return ""
	}
	return out.String()
}

// widthTooLarge reports whether a printf format pads to 100 columns or more.
func widthTooLarge(format string) bool {
	for _, spec := range strings.Split(format, "%")[1:] {
		spec = strings.TrimLeft(spec, "+- #0")
		if len(spec)-len(strings.TrimLeft(spec, "0123456789")) > 2 {
			return true
		}
	}
	return false
}

func (r *reader) mktemp(args []string) string {
	o := parse(args, "-p --suffix")
	dir := cmp.Or(o.value("-p --tmpdir"), r.sh.vars["TMPDIR"])
	if len(o.operands) > 0 && !o.has("-t -p --tmpdir") {
		dir = path.Dir(o.operands[0])
	}
	// The fuel only falls, so no two names are the same.
	return join(r.workingDir(), dir) + "/" + fresh + strconv.Itoa(r.fuel)
}
