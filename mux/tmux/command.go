package tmux

import (
	"fmt"
	"strings"
)

// Command is one tmux command as its words. A word reaches tmux as it is.
type Command []string

// argv spells a list for a client's command line, where a word that ends in ;
// would end its command.
func argv(list []Command) []string {
	var args []string
	for i, command := range list {
		if i > 0 {
			args = append(args, ";")
		}
		for _, word := range command {
			if head, ok := strings.CutSuffix(word, ";"); ok {
				word = head + `\;`
			}
			args = append(args, word)
		}
	}
	return args
}

// Script spells a list for tmux's parser: for a hook, a branch or a file.
func Script(list ...Command) string {
	var b strings.Builder
	for i, command := range list {
		if i > 0 {
			b.WriteString("; ")
		}
		for _, word := range command {
			b.WriteByte('"')
			for _, c := range []byte(word) {
				if c < ' ' || c > '~' || strings.IndexByte(`"\$~`, c) >= 0 {
					fmt.Fprintf(&b, `\%03o`, c)
				} else {
					b.WriteByte(c)
				}
			}
			b.WriteString(`" `)
		}
	}
	return b.String()
}

// Literal makes text stand for itself where tmux expands formats: in a name, a
// title or a start directory. A run of # before [ is a style, and is left alone by tmux.
func Literal(text string) string {
	var b strings.Builder
	for i, c := range []byte(text) {
		if c == '#' && !strings.HasPrefix(strings.TrimLeft(text[i:], "#"), "[") {
			b.WriteByte('#')
		}
		b.WriteByte(c)
	}
	return b.String()
}

// Equal is the condition that a format expands to text.
func Equal(format, text string) string {
	return "#{==:" + format + "," + strings.NewReplacer(",", "#,", "}", "#}").Replace(Literal(text)) + "}"
}

// If runs a list if a format is true, with nothing between the test and the list.
func If(condition string, then ...Command) Command {
	return Command{"if-shell", "-F", condition, Script(then...)}
}

// SetPane sets a pane's option, or with "" unsets it.
func SetPane(pane, option, value string) Command {
	if value == "" {
		return Command{"set-option", "-pu", "-t", pane, option}
	}
	return Command{"set-option", "-p", "-t", pane, "--", option, value}
}

// SetServer sets a server's option.
func SetServer(option, value string) Command {
	return Command{"set-option", "-s", "--", option, value}
}

// Guard is what must hold of a pane, inside tmux, for a list to run. A killed
// client's list can run long after it was sent, so an earlier look proves nothing.
type Guard struct {
	Pane   string
	format string
	want   string
}

// And adds that a format must still expand to a value.
func (g Guard) And(format, value string) Guard {
	g.format, g.want = g.format+"/"+format, g.want+"/"+value
	return g
}

// Guarded runs a list if the guard holds, and reports whether it did.
func (c Client) Guarded(g Guard, list ...Command) (bool, error) {
	// If the pane is gone, if-shell tests another one.
	g = g.And("#{pane_id}", g.Pane)
	refuse := Script(Command{"display-message", "-p", "refused"})
	out, err := c.effect(call{list: []Command{{"if-shell", "-F", "-t", g.Pane, Equal(g.format, g.want), Script(list...), refuse}}})
	return err == nil && out != "refused\n", err
}
