package approve

import (
	"path"
	"slices"
	"strings"
)

// call is one simple command that a request would run.
type call struct {
	source string   // as it was typed, if it was
	argv   []string // expanded
	stdin  string
	parent *call  // the wrapper or shell that runs it
	alike  string // another spelling that means the same
	search string // of a find: a pattern for the names of all that it acts on

	transparent bool // it only runs its inner commands, which are judged in its place
	incidental  bool // its allow pattern does not cover its inner commands
	altered     bool // its name or environment may make it another program
	fed         bool // it runs text that is not among its arguments
	astray      bool // a cd took its relative paths out of the allowed folders
	redirection bool // it stands for a statement's redirections
	tool        bool // it is a tool, named by source
}

func (c *call) args() []string { return c.argv[1:] }

// name is the program, as a file system that ignores case would find it.
func (c *call) name() string {
	base := c.argv[0][strings.LastIndexAny(c.argv[0], `/\`)+1:]
	return strings.TrimSuffix(strings.ToLower(base), ".exe")
}

func (c *call) String() string {
	if len(c.argv) == 0 {
		return show(c.source)
	}
	return show(strings.Join(c.argv, " "))
}

// is reports whether text is this very command.
func (c *call) is(text string) bool {
	return text != "" && (text == c.source || !c.altered && slices.Equal(strings.Fields(text), c.argv))
}

// spellings are the texts that an allow pattern may match.
func (c *call) spellings() []string {
	if len(c.argv) == 0 || c.altered {
		return []string{c.source}
	}
	all := []string{c.source, c.alike, strings.Join(c.argv, " ")}
	if systemProgram(c.argv[0]) {
		all = append(all, strings.Join(prepend(path.Base(c.argv[0]), c.args()), " "))
	}
	return all
}

// disguises are the texts that a deny pattern may match: also the command
// without its path, and without the options before a subcommand.
func (c *call) disguises() []string {
	if len(c.argv) == 0 {
		return []string{c.source}
	}
	all := []string{c.source, c.alike, strings.Join(c.argv, " ")}
	args := c.args()
	for i := 0; i <= min(len(args), 16); i++ {
		all = append(all, strings.Join(prepend(c.name(), args[i:]), " "))
		if i == len(args) || !isFlag(args[i]) && (i == 0 || !isFlag(args[i-1]) || strings.Contains(args[i-1], "=")) {
			break
		}
	}
	return all
}

// systemProgram reports whether a command word names the installed program.
func systemProgram(word string) bool {
	return !strings.Contains(word, "/") ||
		among(path.Dir(word), "/bin /sbin /usr/bin /usr/sbin /usr/local/bin /opt/homebrew/bin")
}

// steering reports whether a variable decides which code a program runs.
func steering(name string) bool {
	return strings.HasPrefix(name, "LD_") || strings.HasPrefix(name, "DYLD_") || strings.HasPrefix(name, "GIT_CONFIG") ||
		among(name, "PATH BASH_ENV ENV NODE_OPTIONS PERL5OPT RUBYOPT GIT_EXEC_PATH")
}

// holdsCommand reports whether programs run the value of a variable.
func holdsCommand(name string) bool {
	return among(name, "PAGER EDITOR VISUAL PROMPT_COMMAND GIT_PAGER GIT_EDITOR GIT_SEQUENCE_EDITOR GIT_SSH_COMMAND GIT_EXTERNAL_DIFF")
}

func prepend(first string, rest []string) []string { return append([]string{first}, rest...) }
