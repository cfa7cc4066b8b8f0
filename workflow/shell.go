package workflow

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Command is a shell command in which ${{ }} is yet to be filled in.
//
// A value never becomes part of the command's text. It is assigned to a shell
// variable beforehand, and the command refers to that variable in the way that
// the quoting round the ${{ }} calls for.
type Command struct {
	value   *Value
	literal []string // the script's text round the references
	slots   []slot
}

// slot is the shell's context at a ${{ }}.
type slot int

const (
	unknownSlot    slot = iota
	wordsSlot           // a whole bare argument, so a list gives several
	bareSlot            // any other place without quotes
	quotedSlot          // in "…" or a here-document
	singleSlot          // in '…'
	dollarSlot          // in $'…'
	arithmeticSlot      // where the shell would evaluate text
	commentSlot
)

func variable(i int) string { return "rkflow_" + strconv.Itoa(i+1) }

func (s slot) reference(name string) string {
	ref := "${" + name + "}"
	switch s {
	case wordsSlot, bareSlot:
		return `"` + ref + `"`
	case singleSlot:
		return `'"` + ref + `"'`
	case dollarSlot:
		return `'"` + ref + `"$'`
	default:
		return ref
	}
}

// Fill gives the script. A nil Command gives the zero Shell.
func (c *Command) Fill(scope Scope) (Shell, error) {
	if c == nil {
		return Shell{}, nil
	}
	var vars prelude
	var script, display strings.Builder
	for i, s := range c.slots {
		script.WriteString(c.literal[i])
		display.WriteString(c.value.literal[i])
		if s == commentSlot {
			continue
		}
		e := c.value.exprs[i]
		data, err := e.Eval(scope)
		if err != nil {
			return Shell{}, err
		}
		words, isList := data.([]any)
		if !isList || s != wordsSlot {
			words = []any{data}
		}
		if len(words) == 0 {
			// Unquoted and empty, it is no word, and still lets the command parse.
			script.WriteString(quotedSlot.reference(vars.assign("")))
		}
		for j, word := range words {
			text, err := s.check(AsText(word))
			if err != nil {
				return Shell{}, fmt.Errorf("${{ %s }} %w", shorten(e.String(), 80), err)
			}
			if j > 0 {
				script.WriteByte(' ')
				display.WriteByte(' ')
			}
			script.WriteString(s.reference(vars.assign(text)))
			display.WriteString(s.show(text))
		}
	}
	last := len(c.slots)
	return Shell{
		Script:  vars.String() + script.String() + c.literal[last],
		Display: display.String() + c.value.literal[last],
	}, nil
}

func (s slot) check(text string) (string, error) {
	if strings.Contains(text, "\x00") {
		return "", errors.New("holds a NUL character, which a shell cannot take; pass it as stdin")
	}
	if s != arithmeticSlot {
		return text, nil
	}
	n, err := parseInt(text)
	if err != nil {
		return "", fmt.Errorf("is used in shell arithmetic, so it %w", err)
	}
	return strconv.Itoa(n), nil
}

// show gives a value as the displayed command has it. syntax.Quote would write a
// value of several lines as escapes, which a person cannot read in a log.
func (s slot) show(text string) string {
	const safe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@%"
	if s != wordsSlot && s != bareSlot || text != "" && strings.Trim(text, safe) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// prelude assigns the variables. It shares the command's first line, so that
// the shell's messages have the right line numbers.
type prelude struct {
	strings.Builder
	count int
}

// assign keeps any value in one pair of quotes, since bash takes quadratic time
// over a word of many parts. The full stop keeps final newlines from being dropped.
func (p *prelude) assign(text string) (name string) {
	name = variable(p.count)
	p.count++
	if !strings.ContainsAny(text, "'\n") {
		p.WriteString(name + "='" + text + "'; ")
		return name
	}
	text = strings.NewReplacer(`\`, `\\`, "'", `\0047`, "\n", `\n`).Replace(text)
	p.WriteString(name + "=$(printf %b. '" + text + "'); " + name + "=${" + name + "%.}; ")
	return name
}
