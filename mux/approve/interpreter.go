package approve

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// language describes an interpreter's command line.
type language struct {
	inline   string // the options whose value is code
	valued   string // the other options that take a value
	comment  string
	backtick bool // `...` runs a shell command
}

func languageOf(name string) (language, bool) {
	switch strings.TrimRight(name, "0123456789.") {
	case "python", "pypy", "py":
		return language{inline: "-c", valued: "-m -W -X", comment: "#"}, true
	case "node", "nodejs", "bun", "deno", "tsx", "ts-node":
		return language{inline: "-e -p -pe --eval --print", valued: "-r --require --import", comment: "//"}, true
	case "perl":
		return language{inline: "-e -E", valued: "-I -M", comment: "#", backtick: true}, true
	case "ruby":
		return language{inline: "-e", valued: "-I -r", comment: "#", backtick: true}, true
	case "php":
		return language{inline: "-r", valued: "-d", comment: "//", backtick: true}, true
	case "lua", "rscript", "osascript", "julia":
		return language{inline: "-e", comment: "#"}, true
	}
	return language{}, false
}

// interpreter reads a program that is given code in another language.
func (r *reader) interpreter(c *call, name string) (string, bool) {
	if among(name, "awk gawk mawk nawk") {
		r.awk(c)
		return derived(c.stdin), true
	}
	lang, ok := languageOf(name)
	if !ok {
		return "", false
	}
	args, inPlace := c.args(), false
	if lang.backtick {
		args, inPlace = cutInPlace(args)
	}
	if i := slices.Index(args, "-m"); i >= 0 && lang.inline == "-c" && len(parseLeading(args[:i], lang.valued+" -c").operands) == 0 {
		r.inner(c, args[i+1:], c.stdin)
		return derived(c.stdin), true
	}
	o := parseLeading(args, lang.inline+" "+lang.valued)
	code, operands := strings.Join(o.values(lang.inline), "\n"), o.operands
	if among(name, "deno bun") && among(at(operands, 0), "run eval") {
		rest := parseLeading(operands[1:], "").operands
		if operands[0] == "eval" {
			code = at(rest, 0)
		}
		operands = rest
	}
	switch script := cmp.Or(at(operands, 0), "-"); {
	case code != "":
		if r.readable(c, code) {
			c.fed = c.stdin != ""
			r.code(c, lang, code)
		}
	case isURL(script):
		r.danger(c, runsDownload)
	case name == "bun" && script == "x":
		r.packaged(c, operands[1:])
	default:
		if code := r.content(script, c.stdin); r.readable(c, code) {
			r.code(c, lang, code)
		}
		if operands = from(operands, 1); among(path.Base(script), "manage.py artisan") {
			r.inner(c, prepend(path.Base(script), operands), "")
		}
	}
	if inPlace {
		r.write(c, operands...)
	}
	return derived(c.stdin), true
}

// cutInPlace takes Perl's and Ruby's -i, with its suffix, out of -pi.bak.
func cutInPlace(args []string) ([]string, bool) {
	for i, arg := range args {
		if before, _, ok := strings.Cut(arg, "i"); ok && isFlag(arg) && strings.Trim(before, "-pnlaw07") == "" {
			return slices.Concat(args[:i], args[i+1:]), true
		}
	}
	return args, false
}

func (r *reader) awk(c *call) {
	o := parseLeading(c.args(), "-F -v -f -i")
	if !o.has("-f") {
		code := at(o.operands, 0)
		r.code(c, language{comment: "#"}, code)
		if before, after, ok := strings.Cut(code, "|"); ok && among(strings.Trim(after, "\"; }\n"), "sh bash /bin/sh") {
			_, line, _ := strings.Cut(before, `"`)
			line, _, _ = strings.Cut(line, `"`)
			r.innerScript(c, line+hole+many, "")
		}
		o.operands = from(o.operands, 1)
	}
	if o.value("-i") == "inplace" {
		r.write(c, o.operands...)
	}
}
