package job

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/internal/host/sh"
)

// Inline is a command for an interactive shell to run itself, so that a cd or an
// export lasts. One with a Dir or an Env runs in a process of its own.
type Inline struct {
	Command
	Shell    string // the shell's name
	Shown    string // one line, printed before its output
	Portable bool   // the script is for bash or sh, whatever the shell is, and must not end the shell
}

// Stage writes the job's files, and gives the line that makes the shell run it.
// However often that line is entered, the command runs once.
func (j Job) Stage(c Inline) (line string, err error) {
	if !slices.Contains([]string{"bash", "zsh", "fish", "sh", "dash", "ksh"}, c.Shell) {
		return "", fmt.Errorf("commands cannot be run in %s: start bash, zsh, fish or sh there", c.Shell)
	}
	if strings.ContainsFunc(string(j), unicode.IsControl) {
		return "", fmt.Errorf("the folder %q has a control character in its name, and cannot be typed: set RKFLOW_HOME to another", j)
	}
	if info, err := os.Stat(c.Dir); c.Dir != "" && (err != nil || !info.IsDir()) {
		return "", fmt.Errorf("the directory %s does not exist", c.Dir)
	}
	self, err := proc.Self()
	if err := errors.Join(err, os.MkdirAll(string(j), 0o700)); err != nil {
		return "", err
	}
	files := map[string]string{"script": c.Script + "\n", "shown": "+ " + c.Shown + "\n"}
	source, frame := ".", "if %[1]s begin; then { %[2]s; %[1]s $?; } >%[3]s 2>&1; fi\n"
	if c.Shell == "fish" {
		source, frame = "source", "if %[1]s begin; begin; %[2]s; %[1]s $status; end >%[3]s 2>&1; end\n"
	}
	run := source + " " + quote(j.path("script"))
	if interpreter := c.apart(); interpreter != "" {
		files["apart"], run = j.launcher(c.Command, interpreter), "/bin/sh "+quote(j.path("apart"))
	} else if c.Shell != "fish" && c.Shell != "zsh" {
		run = "command " + run // or a syntax error would skip the rest of the frame
	}
	if c.Stdin != "" {
		files["stdin"], run = c.Stdin, run+" <"+quote(j.path("stdin"))
	}
	files["run"] = fmt.Sprintf(frame, quote(self)+" relay "+quote(string(j)), run, quote(j.path("pipe")))
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(j.path(name), []byte(content), 0o600))
	}
	return " " + source + " " + quote(j.path("run")), err // the space keeps it out of most histories
}

// apart names the interpreter of a command that needs a process of its own.
func (c Inline) apart() string {
	interpreter := c.Shell
	if c.Portable {
		interpreter = "sh"
		if _, err := exec.LookPath("bash"); err == nil {
			interpreter = "bash"
		}
	}
	if c.Dir != "" || len(c.Env) > 0 || interpreter != c.Shell || c.Portable && mayEndShell(c.Script) {
		return interpreter
	}
	return ""
}

func (j Job) launcher(c Command, interpreter string) string {
	var b strings.Builder
	if c.Dir != "" {
		fmt.Fprintf(&b, "cd %s || exit\n", quote(c.Dir))
	}
	if path, err := exec.LookPath(interpreter); err == nil { // Env may change PATH
		interpreter = path
	}
	b.WriteString("exec env")
	for _, word := range slices.Concat(c.Env, []string{interpreter, j.path("script")}) {
		b.WriteString(" " + quote(word))
	}
	return b.String() + "\n"
}

// mayEndShell reports whether a script relies on having a shell to itself.
func mayEndShell(script string) (may bool) {
	file, err := sh.Parse(script)
	if err != nil {
		return true
	}
	strict := regexp.MustCompile(`^(-[a-zA-Z]*[eu][a-zA-Z]*|errexit|nounset)$`)
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			switch call.Args[0].Lit() {
			case "exit", "exec", "trap":
				may = true
			case "set":
				may = may || slices.ContainsFunc(call.Args, func(w *syntax.Word) bool { return strict.MatchString(w.Lit()) })
			}
		}
		return !may
	})
	return may
}

// quote makes one word for both sh and fish, where a backslash is special inside '…' too.
// syntax.Quote has no dialect that both read.
func quote(word string) string {
	return "'" + strings.NewReplacer(`'`, `'\''`, `\`, `'\\'`).Replace(word) + "'"
}
