package steps

import (
	"encoding/json"
	"testing"
)

func TestReadVerdict(t *testing.T) {
	words := []string{"approve", "needs_work"}
	for reply, want := range map[string]string{
		"Fine.\nVERDICT: approve":           "approve",
		"verdict:APPROVE.\r\n \r\n":         "approve",
		"**VERDICT: needs_work**":           "needs_work",
		"__Verdict:__ `needs_work`.":        "needs_work",
		"VERDICT: approve\nOr maybe not.":   "",
		"My VERDICT: approve":               "",
		"VERDICT: approve or needs_work":    "",
		"VERDICT: not approve":              "",
		"":                                  "",
		form{verdicts: words}.instruction(): "",
	} {
		if got, err := readVerdict(reply, words); got != want || (err == nil) != (want != "") {
			t.Errorf("%q: got %q, %v", reply, got, err)
		}
	}
}

func TestLastJSON(t *testing.T) {
	for reply, want := range map[string]string{
		`"text"`: `"text"`,
		"Draft:\n```json\n[1]\n```\nFinal:\n```json\n[2]\n```\nVERDICT: x": `[2]`,
		"```json\r\n{\"a\": \"```\"}\r\n```":                               "{\"a\":\"```\"}",
		`Here {it} is: {"a": [1, 2]} (see [1])`:                            `{"a":[1,2]}`,
		"```json\n{\"a\": {\"b\": 1},}\n```":                               "",
		`{"cut": {"b": 1}, "c`:                                             "",
		"None.":                                                            "",
	} {
		data, found := lastJSON(reply)
		if got, _ := json.Marshal(data); found != (want != "") || found && string(got) != want {
			t.Errorf("%q: got %s, %v", reply, got, found)
		}
	}
}
