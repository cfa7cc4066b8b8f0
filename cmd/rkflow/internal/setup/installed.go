package setup

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/shell"

	"github.com/rkflow/rkflow/mux/program"
)

// Installed gives the rkflow that a program's settings call, or "" if they call none.
func Installed(s program.Setup) (string, error) {
	file, err := read(cmp.Or(s.HookFile, s.OwnFile))
	if err != nil {
		return "", err
	}
	// A hook is a shell command in a JSON string. A file of rkflow's own has the command as a JSON list.
	const quoted = `"(?:[^"\\\n]|\\.)*`
	mark := regexp.QuoteMeta(s.Mark)
	pattern := `:\s*(` + quoted + mark + `")`
	if s.HookFile == "" {
		pattern = `\[(` + quoted + `"),.*"` + mark + `"\]`
	}
	match := regexp.MustCompile(pattern).FindSubmatch(file.Data)
	if match == nil {
		return "", nil
	}
	var text string
	if err := json.Unmarshal(match[1], &text); err != nil || s.HookFile == "" {
		return text, err
	}
	words, err := shell.Fields(strings.TrimSuffix(text, s.Mark), nil)
	if len(words) == 0 {
		return "", err
	}
	return words[len(words)-1], nil
}
