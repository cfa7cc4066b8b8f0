package approve

import (
	"cmp"
	"strings"
)

// builtin reads the commands that change the shell itself.
func (r *reader) builtin(c *call, name string) (string, bool) {
	args := c.args()
	switch name {
	case "cd", "pushd", "popd":
		dir := at(parse(args, "").operands, 0)
		if dir == "-" || name == "popd" {
			if r.sh.dirs, r.sh.back = r.sh.back, nil; r.sh.dirs == nil {
				r.sh.dirs = []string{hole}
			}
		} else {
			r.mayStay(dir)
			r.chdir(cmp.Or(dir, r.sh.vars["HOME"], hole))
		}
		c.transparent = r.atHome() && c.argv[0] == name
	case "read", "mapfile", "readarray":
		value := derived(c.stdin) + many
		if lines := strings.Fields(c.stdin); len(lines) == 1 {
			value = lines[0]
		}
		o := parse(args, "-a -d -n -N -p -u")
		for _, v := range append(o.values("-a"), o.operands...) {
			r.sh.vars[v] = value
		}
	case "unset":
		for _, v := range args {
			r.sh.vars[v] = ""
		}
	case "set":
		if o := parseLeading(args, "-o"); o.dashes >= 0 || len(o.operands) > 0 && !strings.HasPrefix(o.operands[0], "+") {
			r.sh.params = prepend(hole, o.operands)
		}
	case "shift":
		if len(args) > 0 || len(r.sh.params) < 2 {
			r.sh.params = nil
		} else {
			r.sh.params = r.sh.params[1:]
		}
	case "eval":
		r.unclear(c, "eval runs text that is made when it runs")
		return r.script(c, strings.Join(args, " "), c.stdin), true
	case "trap":
		if o := parseLeading(args, ""); len(o.operands) > 1 && o.operands[0] != "-" {
			r.innerScript(c, o.operands[0], "")
		}
	case "alias":
		for _, arg := range args {
			if _, code, ok := strings.Cut(arg, "="); ok {
				r.innerScript(c, code+" "+hole, "")
			}
		}
	case "source", ".":
		if len(args) > 0 {
			r.scriptFile(c, args)
		}
	default:
		return "", false
	}
	return "", true
}
