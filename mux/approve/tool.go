package approve

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// tool reads a call of a tool. Its input is judged where the name says what it is.
func (r *reader) tool(name, input string) {
	c := &call{source: toolPrefix + name, tool: true}
	r.calls = append(r.calls, c)
	var fields map[string]json.RawMessage
	_ = json.Unmarshal([]byte(input), &fields) // input that is no JSON object has no fields
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r < 'a' || r > 'z' })
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		var text string
		if among(key, "sql query statement") && anyAmong(words, "sql postgres postgresql mysql sqlite database db supabase") &&
			json.Unmarshal(fields[key], &text) == nil && destructiveSQL(text) {
			r.note(dangerous, &call{redirection: true, fed: true}, destroysData+": "+show(text))
		}
		if among(key, "answer force key keys") && !among(string(fields[key]), `false null "" []`) {
			words = append(words, "answer")
		}
	}
	r.outwardTool(c, words)
	if slices.Contains(words, "rkflow") && anyAmong(words, "answer keys type") {
		r.danger(c, answersItself)
	}
	if strings.Contains(strings.Join(words, " "), "rkflow run start") {
		r.startsFlow(c)
	}
}
