package approve

import (
	"slices"
	"strings"
)

const runsDownload = "runs what was downloaded"

// shellProgram reads a shell that is given code to run.
func (r *reader) shellProgram(c *call, name string) (string, bool) {
	switch name {
	case "sh", "bash", "zsh", "dash", "ksh", "mksh", "ash", "fish", "csh", "tcsh":
		return r.subshell(func() string { return r.posixShell(c) }), true
	case "pwsh", "powershell":
		r.powershell(c)
	case "cmd":
		if i := slices.IndexFunc(c.argv, func(a string) bool { return among(strings.ToLower(a), "/c /k //c") }); i > 0 {
			r.windowsScript(c, strings.Join(c.argv[i+1:], " "))
		}
	case "su", "runuser", "script", "sg", "nix-shell":
		o := parse(c.args(), "-c -u -s -g --command --run --shell --user")
		switch code := o.value("-c --command --run"); {
		case code != "":
			return r.innerScript(c, code, c.stdin), true
		case o.has("-u"):
			return r.inner(c, o.operands, c.stdin), true
		case name == "script":
			return r.inner(c, from(o.operands, 1), c.stdin), true
		}
		r.feed(c, c.stdin)
	case "at", "batch":
		r.feed(c, c.stdin)
	default:
		return "", false
	}
	return hole, true
}

func (r *reader) posixShell(c *call) string {
	args := slices.Clone(c.args())
	for i := 0; i < len(args) && (isFlag(args[i]) || strings.HasPrefix(args[i], "+") || i > 0 && strings.HasSuffix(args[i-1], "o")); i++ {
		if strings.HasPrefix(args[i], "+") {
			args[i] = "-" + strings.ReplaceAll(args[i][1:], "n", "e")
		}
	}
	o := parseLeading(args, "-o -O --rcfile --init-file")
	operands := from(c.args(), len(args)-len(o.operands))
	switch {
	case o.has("-n") && !o.has("-i"): // it only checks the syntax
	case o.has("-c --command"):
		c.transparent = systemProgram(c.argv[0])
		r.sh.params = orElse(from(operands, 1), c.argv[0])
		return r.script(c, o.value("--command")+at(operands, 0), c.stdin)
	case len(operands) == 0 || o.has("-s"):
		r.sh.params = prepend(c.argv[0], operands)
		r.feed(c, c.stdin)
	default:
		r.scriptFile(c, operands)
	}
	return hole
}

// scriptFile reads a shell script that is run by its path, argv[0].
func (r *reader) scriptFile(c *call, argv []string) {
	if file := argv[0]; startsOpaque(file) && !strings.Contains(file, "/") {
		r.unclear(c, "the script's name is only known when it runs")
		return
	}
	params := r.sh.params
	r.sh.params = argv
	r.feed(c, r.content(argv[0], c.stdin))
	r.sh.params = params
}

// feed reads shell code that reaches c from its input or a file. A script that
// was on disk before is the project's own, like a Makefile.
func (r *reader) feed(c *call, code string) {
	if r.readable(c, code) {
		r.script(c, code, "")
	}
}

// readable reports whether code that is fed to c has text to judge, and notes
// why not.
func (r *reader) readable(c *call, code string) bool {
	if strings.Trim(code, onDisk+"\n") == "" {
		return false
	}
	c.fed = true
	switch {
	case startsOpaque(code) && strings.Contains(code, fetched):
		r.danger(c, runsDownload)
	case startsOpaque(code) && !strings.HasPrefix(code, onDisk):
		r.unclear(c, "runs code that is only known when it runs")
	default:
		return true
	}
	return false
}
