package setup

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/rkflow/rkflow/mux/program"
)

// The comments on the lines that rkflow adds to a TOML file. The second is followed by the line that was there.
const (
	added    = "# added by rkflow setup"
	replaces = added + ", in place of: "
)

// statement is a table's header, or a key with its value.
type statement struct {
	path           []string // from the top of the file
	table          int      // how many of path's names come from the header above
	header         bool
	value, comment string
	start, end     int // whole lines
}

// statements finds where a TOML file's statements are. go-toml only reads them:
// its encoder would drop the user's comments and layout, so edits are made in the text.
func statements(text string) (list []statement, err error) {
	parser := unstable.Parser{KeepComments: true}
	parser.Reset([]byte(text))
	var table []string
	parsed := 0 // the end of the last line that was read
	for parser.NextExpression() {
		node := parser.Expression()
		end := rangeEnd(node.Raw)
		if node.Kind == unstable.Comment {
			parsed = nextLine(text, end)
			continue
		}
		s := statement{header: node.Kind != unstable.KeyValue}
		var name unstable.Range
		for key := node.Key(); key.Next(); {
			s.path, name = append(s.path, string(key.Node().Data)), key.Node().Raw
		}
		if s.header {
			table, end = s.path, rangeEnd(name)
		} else {
			s.path, s.table = slices.Concat(table, s.path), len(table)
			s.value = strings.Trim(text[rangeEnd(name):end], " \t=")
		}
		if comment := node.Next(); comment != nil {
			s.comment = strings.TrimSuffix(string(comment.Data), "\r")
		}
		s.start, s.end = strings.LastIndexByte(text[:name.Offset], '\n')+1, nextLine(text, end)
		list, parsed = append(list, s), s.end
	}
	if parser.Error() != nil {
		bad := len(text) - len(strings.TrimLeft(text[parsed:], " \t\r\n"))
		return nil, fmt.Errorf("line %d is not valid TOML: mend it first", 1+strings.Count(text[:bad], "\n"))
	}
	return list, nil
}

func rangeEnd(r unstable.Range) int { return int(r.Offset + r.Length) }

// nextLine gives where the line after an offset starts, or the end of the text.
func nextLine(text string, at int) int {
	_, rest, _ := strings.Cut(text[at:], "\n")
	return len(text) - len(rest)
}

func tomlKey(path []string) string {
	names := slices.Clone(path)
	for i, name := range names {
		if strings.Trim(name, "abcdefghijklmnopqrstuvwxyz_") != "" {
			names[i] = jsonString(name)
		}
	}
	return strings.Join(names, ".")
}

// setKey gives a key its value, in the one place where TOML allows it.
func setKey(text string, key program.SetupKey) (string, error) {
	list, err := statements(text)
	if err != nil {
		return "", err
	}
	eol, parent := lineEnd(text), key.Path[:len(key.Path)-1]
	line := func(table int, comment string) string {
		return tomlKey(key.Path[table:]) + " = " + key.Value + " " + comment + eol
	}
	at, addition := len(text), eol+"["+tomlKey(parent)+"] "+added+eol+line(len(parent), added)
	for _, s := range list {
		old := strings.TrimRight(text[s.start:s.end], "\r\n")
		switch same := slices.Equal(s.path, key.Path); {
		case same && s.value == key.Value:
			return text, nil
		case same && strings.HasPrefix(s.comment, added):
			return text[:s.start] + line(s.table, s.comment) + text[s.end:], nil
		case same && !s.header && !strings.Contains(old, "\n"):
			return text[:s.start] + line(s.table, replaces+old) + text[s.end:], nil
		case same, !s.header && startsWith(key.Path, s.path):
			return "", fmt.Errorf("%s is an inline value, so %s cannot be added: write it as a table, under [%[1]s]", tomlKey(s.path), tomlKey(key.Path))
		case s.header && slices.Equal(s.path, parent):
			at, addition = s.end, line(len(parent), added)
		case !s.header && s.table < len(parent) && startsWith(s.path, parent): // dotted keys have made the table
			at, addition = s.end, line(s.table, added)
		}
	}
	if at > 0 && text[at-1] != '\n' {
		addition = eol + addition
	}
	return text[:at] + addition + text[at:], nil
}

func startsWith(path, start []string) bool {
	return len(path) >= len(start) && slices.Equal(path[:len(start)], start)
}

// removeKeys takes out the lines that setKey added, but for those of the keys to keep.
func removeKeys(text string, keep []program.SetupKey) (string, error) {
	if !strings.Contains(text, added) {
		return text, nil
	}
	list, err := statements(text)
	inUse := false // the table holds a key that stays
	for _, s := range slices.Backward(list) {
		kept := slices.ContainsFunc(keep, func(key program.SetupKey) bool { return slices.Equal(key.Path, s.path) })
		switch old, replaced := strings.CutPrefix(s.comment, replaces); {
		case kept, !strings.HasPrefix(s.comment, added), s.header && inUse:
			inUse = true
		case replaced:
			text, inUse = text[:s.start]+old+lineEnd(text)+text[s.end:], true
		default:
			before := text[:s.start]
			if eol := lineEnd(text); s.header && (before == eol || strings.HasSuffix(before, "\n"+eol)) {
				before = strings.TrimSuffix(before, eol)
			}
			text = before + text[s.end:]
		}
		inUse = inUse && !s.header
	}
	return text, err
}

// setKeys leaves a file with these keys, and none of an earlier setup's beside them.
func setKeys(text string, keys []program.SetupKey) (string, error) {
	text, err := removeKeys(text, keys)
	for _, key := range keys {
		if err == nil {
			text, err = setKey(text, key)
		}
	}
	return text, err
}
