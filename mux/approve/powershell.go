package approve

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// psParameter reports whether arg is a parameter, or a prefix of it, in any case.
func psParameter(arg, full string) bool {
	name, value, _ := strings.Cut(strings.ToLower(arg), ":")
	return isFlag(name) && strings.HasPrefix(full, name) && value != "$false"
}

// dosSwitch reports whether arg is one or more switches of cmd.exe, as /s/q is.
func dosSwitch(arg string) bool {
	rest, ok := strings.CutPrefix(strings.ToLower(arg), "/")
	return ok && !slices.ContainsFunc(strings.Split(rest, "/"), func(s string) bool { return !among(s, "s q f p a") })
}

func (r *reader) powershell(c *call) {
	args := c.args()
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case psParameter(arg, "-encodedcommand"), strings.EqualFold(arg, "-ec"):
			r.unclear(c, "the PowerShell command is encoded")
			return
		case psParameter(arg, "-executionpolicy"), psParameter(arg, "-windowstyle"), strings.EqualFold(arg, "-ep"):
			i++
		case psParameter(arg, "-file"), !isFlag(arg) && strings.HasSuffix(arg, ".ps1") && !strings.Contains(arg, " "):
			if isFlag(arg) {
				arg = at(args, i+1)
			}
			if code := r.content(arg, c.stdin); r.readable(c, code) {
				r.windowsScript(c, code)
			}
			return
		case !isFlag(arg) && arg != "-":
			r.windowsScript(c, strings.Join(args[i:], " "))
			return
		}
	}
	if r.readable(c, c.stdin) {
		r.windowsScript(c, c.stdin)
	}
}

var windowsToken = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`'[^']*'|"[^"]*"|[;|&(){}\n]|[^\s;|&(){}'"]+`)
})

// windowsScript reads PowerShell or cmd.exe code, roughly: as words between
// separators, each command feeding the next through a pipe or a bracket.
func (r *reader) windowsScript(c *call, code string) {
	if !r.spend(8 * len(code)) {
		return
	}
	lower := strings.ToLower(code)
	var argv []string
	stdin := ""
	for _, token := range append(windowsToken().FindAllString(code, -1), ";") {
		if !strings.Contains(";|&(){}\n", token) {
			argv = append(argv, strings.ReplaceAll(strings.Trim(token, `'"`), "`", ""))
			continue
		}
		if at(argv, 1) == "=" {
			argv = argv[2:]
		}
		if len(argv) > 0 && !strings.ContainsAny(argv[0], "[$") {
			name := strings.ToLower(argv[0])
			switch {
			case among(name, "rm rmdir"):
				argv[0] = "remove-item"
			case among(name, "iex invoke-expression") &&
				slices.ContainsFunc(strings.Fields("downloadstring iwr irm invoke-web invoke-rest curl"), func(s string) bool {
					return r.spend(len(lower)) && strings.Contains(lower, s)
				}):
				stdin = fetched
			case name == "?":
				argv[0] = "where-object"
			}
			stdin = r.inner(c, argv, stdin)
		} else if strings.HasSuffix(strings.ToLower(at(argv, 0)), "directory]::delete") {
			r.danger(c, "deletes recursively")
		}
		if argv = nil; strings.Contains(";&\n", token) {
			stdin = ""
		}
	}
}

// cmdlet reads PowerShell's and cmd.exe's own commands.
func (r *reader) cmdlet(c *call, name string) {
	args := c.args()
	has := func(full string) bool {
		return slices.ContainsFunc(args, func(a string) bool { return psParameter(a, full) })
	}
	subfolders := slices.ContainsFunc(args, func(a string) bool { return dosSwitch(a) && strings.ContainsAny(a, "sS") })
	files := slices.DeleteFunc(slices.Clone(args), func(a string) bool { return isFlag(a) || dosSwitch(a) })
	switch name {
	case "remove-item", "ri", "del", "erase", "rd":
		if has("-whatif") {
			return
		}
		if c.stdin != "" {
			files = append(files, many)
		}
		r.remove(c, files, has("-recurse") || subfolders || anyAmong(args, "-rf -fr"))
	case "rmdir":
		if subfolders || slices.ContainsFunc(args, func(a string) bool { return psParameter(a, "-recurse") }) {
			r.remove(c, files, true)
		}
	case "set-content", "add-content", "clear-content", "out-file", "new-item":
		r.write(c, at(files, 0))
	case "iex", "invoke-expression":
		if strings.Contains(derived(prepend(c.stdin, args)...), fetched) {
			r.danger(c, runsDownload)
		}
		r.unclear(c, "Invoke-Expression runs text that is made when it runs")
	case "format-volume", "clear-disk", "initialize-disk", "remove-partition", "diskpart":
		r.danger(c, writesDisk)
	case "format":
		if strings.HasSuffix(at(args, 0), ":") {
			r.danger(c, writesDisk)
		}
	case "stop-computer", "restart-computer":
		r.danger(c, stopsMachine)
	}
}
