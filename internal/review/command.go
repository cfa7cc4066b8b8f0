package review

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/rkflow/rkflow/internal/host/sh"
)

// Command is a test command, as far as reading it shows.
type Command struct {
	Programs []string // those that it cannot do without
	Words    []string
}

// ReadCommand reads a shell command. What does not parse has no programs.
func ReadCommand(script string) (c Command) {
	file, err := sh.Parse(script)
	if err == nil {
		c.read(file, true)
	}
	return c
}

func (c *Command) read(root syntax.Node, needed bool) {
	syntax.Walk(root, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.BinaryCmd:
			// After a program that is missing, the other side may do its work.
			if n.Op == syntax.OrStmt {
				c.read(n.X, false)
				c.read(n.Y, needed)
				return false
			}
		case *syntax.CallExpr:
			var words []string
			for _, arg := range n.Args {
				word, _ := expand.Literal(nil, arg) // a substitution gives no word
				words = append(words, word)
			}
			c.call(words, needed)
		}
		return true
	})
}

func (c *Command) call(words []string, needed bool) {
	if len(words) > 0 && words[0] == "eval" {
		if file, err := sh.Parse(strings.Join(words[1:], " ")); err == nil {
			c.read(file, needed)
		}
		return
	}
	c.Words = append(c.Words, words...)
	wrappers := []string{"env", "exec", "command", "nice", "nohup", "timeout", "xvfb-run"}
	for _, word := range words {
		if word == "" || strings.Contains(word, "=") || strings.ContainsAny(word[:1], "-0123456789") { // a wrapper's argument
			continue
		}
		if needed {
			c.Programs = append(c.Programs, word)
		}
		if !slices.Contains(wrappers, word) {
			return
		}
	}
}

// Names reports whether one of the command's words is a file, or is in that folder.
func (c Command) Names(file string) bool {
	return slices.ContainsFunc(c.Words, func(word string) bool {
		return word != "" && strings.HasPrefix(path.Clean(word)+"/", file+"/")
	})
}

// isOneScript reports whether the command does nothing but run a shell script, which then is the test, whatever its name.
func (c Command) isOneScript() bool {
	return len(c.Words) == 1 && path.Ext(c.Words[0]) == ".sh" || len(c.Words) == 2 && (c.Words[0] == "sh" || c.Words[0] == "bash")
}

// Missing gives the program of the command's own that its output says could not be started, or "".
// What a script misses further in is a failing test like any other, and so is a program that the task names.
func (c Command) Missing(exitCode int, output, task string) string {
	for _, program := range c.Programs {
		name := regexp.QuoteMeta(program)
		said := `(: |[‘'])` + name + `[’']?: (command not found|not found|No such file or directory|Permission denied|Is a directory)|not found: ` + name + `(\s|$)`
		if exitCode == 126 || exitCode == 127 { // in any language
			said += `|(?m:^)[^:\n]+:[^:\n]+: ` + name + ` ?: `
		}
		toBeMade := strings.Contains(program, "/") && regexp.MustCompile(`(^|[^\w.-])`+regexp.QuoteMeta(path.Base(program))+`($|[^\w-])`).MatchString(task)
		if !toBeMade && regexp.MustCompile(said).MatchString(output) {
			return program
		}
	}
	for _, m := range missingTarget().FindAllStringSubmatch(output, -1) {
		name := strings.Join(m[1:], "")
		if slices.Contains(c.Words, name) && !regexp.MustCompile(`\b`+regexp.QuoteMeta(name)+`\b`).MatchString(task) {
			return name
		}
	}
	return ""
}

// missingTarget matches how Python, npm, make, go and cargo say that they have no such thing to run.
var missingTarget = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)python[\d.]*: No module named ([\w.]+)$|Missing script: "([^"]+)"|No rule to make target .([^']+)'\.  Stop|^go (\S+): unknown command|no such command: .(\S+).$`)
})
