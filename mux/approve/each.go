package approve

import (
	"cmp"
	"slices"
	"strings"
)

// each judges a command that c runs for each of many items. The items take the
// place of the placeholder, or with none they are added at the end.
func (r *reader) each(c *call, argv []string, placeholder string, items []string) string {
	items = slices.Clone(orElse(items, hole))
	for i, item := range items {
		if startsOpaque(item) && !strings.Contains(item, many) {
			items[i] += many
		}
	}
	if placeholder == "" {
		return r.inner(c, slices.Concat(argv, items), "")
	}
	var out strings.Builder
	for _, item := range items {
		filled := make([]string, len(argv))
		for i, arg := range argv {
			if r.spend(len(arg) + strings.Count(arg, placeholder)*len(item)) {
				filled[i] = strings.ReplaceAll(arg, placeholder, item)
			}
		}
		out.WriteString(r.inner(c, filled, ""))
	}
	return out.String()
}

func (r *reader) xargs(c *call) string {
	args := slices.Clone(c.args())
	for i := 0; i < len(args) && isFlag(args[i]); i++ {
		if among(args[i], "-i -i{} --replace") {
			args[i] = "-I{}"
		}
	}
	o := parseLeading(args, "-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-procs --max-chars")
	placeholder := o.value("-I -J --replace")
	items := strings.Fields(c.stdin)
	if placeholder != "" || o.has("-0 -d --null --delimiter") {
		items = strings.FieldsFunc(c.stdin, func(r rune) bool { return r == '\n' })
	}
	if o.has("-a --arg-file") {
		items = nil
	}
	c.incidental = true
	return r.each(c, orElse(o.operands, "echo"), placeholder, items)
}

func (r *reader) parallel(c *call) string {
	argv := parseLeading(c.args(), "-j -n -N -a -P -S --jobs --halt --joblog --colsep").operands
	items := strings.Split(strings.TrimSpace(cmp.Or(c.stdin, hole)), "\n")
	if i := slices.IndexFunc(argv, func(a string) bool { return strings.HasPrefix(a, ":::") }); i >= 0 {
		argv, items = argv[:i], argv[i+1:]
	}
	code := strings.Join(argv, " ")
	if !strings.Contains(code, "{}") {
		code += " {}"
	}
	c.incidental = true
	return r.each(c, []string{"sh", "-c", code}, "{}", items)
}

func (r *reader) find(c *call) string {
	args := c.args()
	for len(args) > 0 && among(args[0], "-H -L -P -E -x -s -d -O1 -O2 -O3 --") {
		args = args[1:]
	}
	n := slices.IndexFunc(args, func(a string) bool { return isFlag(a) || among(a, "( !") })
	if n < 0 {
		n = len(args)
	}
	found := listing(args[:n])
	items := strings.Split(strings.TrimSuffix(found, "\n"), "\n")
	c.incidental, c.search = true, searchedName(c.args())
	for i := n; i < len(args); i++ {
		switch args[i] {
		case "-name", "-iname", "-path", "-ipath", "-regex", "-printf":
			i++
		case "-delete":
			r.remove(c, items, false)
		case "-fprint", "-fprint0", "-fprintf", "-fls":
			r.write(c, at(args, i+1))
		case "-exec", "-execdir", "-ok", "-okdir":
			start := i + 1
			for i < len(args) && args[i] != ";" && (args[i] != "+" || args[i-1] != "{}") {
				i++
			}
			r.each(c, args[start:i], "{}", items)
		}
	}
	return found
}

func (r *reader) fd(c *call) string {
	args := c.args()
	n := slices.IndexFunc(args, func(a string) bool {
		return among(a, "--exec --exec-batch") || isFlag(a) && among(strings.TrimLeft(a, "-HIuisgFaLp"), "x X")
	})
	if n < 0 {
		n = len(args)
	}
	found := listing(from(parse(args[:n], "-e -t -d -E --extension --type --max-depth --exclude").operands, 1))
	if argv := from(args, n+1); len(argv) > 0 {
		if !strings.Contains(strings.Join(argv, " "), "{}") {
			argv = append(slices.Clone(argv), "{}")
		}
		c.incidental = true
		r.each(c, argv, "{}", strings.Split(strings.TrimSuffix(found, "\n"), "\n"))
	}
	return found
}
