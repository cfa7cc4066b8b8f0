package approve

import (
	"slices"
	"strings"
)

// options is a command's arguments, read the way getopt_long reads them.
//
// Lists of options are written "-r -R --recursive". A long option may be
// abbreviated, and short ones may be joined.
type options struct {
	flags    []flag
	operands []string
	dashes   int // the number of operands before "--", or -1
}

type flag struct{ name, value string }

func isFlag(s string) bool { return len(s) > 1 && s[0] == '-' }

// parse reads options wherever they stand. Those in valued take a value.
func parse(args []string, valued string) options { return scan(args, valued, false) }

// parseLeading reads the options before the first operand.
func parseLeading(args []string, valued string) options { return scan(args, valued, true) }

func scan(args []string, valued string, leading bool) options {
	o := options{dashes: -1}
	for i := 0; i < len(args); i++ {
		arg := args[i]
		switch {
		case arg == "--":
			o.dashes = len(o.operands)
			o.operands = append(o.operands, args[i+1:]...)
			return o
		case !isFlag(arg) && leading:
			o.operands = args[i:]
			return o
		case !isFlag(arg):
			o.operands = append(o.operands, arg)
		case arg[1] == '-' || len(arg) > 2 && among(strings.SplitN(arg, "=", 2)[0], valued):
			name, value, joined := strings.Cut(arg, "=")
			if !joined && named(name, valued) {
				i++
				value = at(args, i)
			}
			o.flags = append(o.flags, flag{name, value})
		default:
			for j := 1; j < len(arg); j++ {
				f := flag{name: "-" + arg[j:j+1]}
				if among(f.name, valued) {
					if f.value = arg[j+1:]; f.value == "" {
						i++
						f.value = at(args, i)
					}
					j = len(arg)
				}
				o.flags = append(o.flags, f)
			}
		}
	}
	return o
}

func named(name, list string) bool {
	for w := range strings.FieldsSeq(list) {
		if w == name || len(name) > 2 && name[1] == '-' && strings.HasPrefix(w, name) {
			return true
		}
	}
	return false
}

func (o options) has(list string) bool {
	return slices.ContainsFunc(o.flags, func(f flag) bool { return named(f.name, list) })
}

func (o options) values(list string) []string {
	var all []string
	for _, f := range o.flags {
		if named(f.name, list) {
			all = append(all, f.value)
		}
	}
	return all
}

// value is the last value of an option, or "".
func (o options) value(list string) string {
	all := o.values(list)
	return at(all, len(all)-1)
}

// dryRun reports whether the command only says what it would do.
func (o options) dryRun() bool {
	return o.has("-n --dry-run") && !o.has("--no-dry-run")
}
