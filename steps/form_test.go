package steps

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/rkflow/rkflow/workflow"
	"github.com/rkflow/rkflow/workflow/engine"
)

func TestReadVerdict(t *testing.T) {
	words := []string{"approve", "changes", "needs_work", "-1"}
	for want, replies := range map[string][]string{
		"approve": {
			"Fine.\nVERDICT: approve", "verdict:APPROVE.\r\n \r\n", "Final verdict: approve", "My VERDICT: approve",
			"My verdict is approve.", "So, my final verdict is: **approve**", "Overall verdict — approve", "Verdict - approve",
			"## Verdict\napprove", "## Verdict\r\n\r\n**Approve**\r\n", "**Verdict:**\n- approve", "Verdict\n-------\napprove",
			"### Final Verdict: APPROVE ✅", "✅ **Verdict: approve**", "Verdict: ✔️ approve", "- VERDICT: approve", "* VERDICT: approve",
			"3. **Verdict**: approve!", `Verdict: "approve".`, "VERDICT: Approved", "VERDICT: approve\n\n---", "`VERDICT: approve`",
			"All is well. Verdict: approve", "```\nVERDICT: approve\n```", "Here is my verdict:\nVERDICT: approve",
			"VERDICT: approve\nAs I said:\nVERDICT: approve", "## Verdict\nAll is well.\n\nVERDICT: approve",
			"Previous verdict: changes\nVERDICT: approve", "> VERDICT: changes\nThat is mended.\nVERDICT: approve",
			"The fixture has:\n```\nVERDICT: changes\n```\nVERDICT: approve", "For example:\n```go\nf()\n```\nVERDICT: approve",
			"It would fail if the lock were gone, but it is not.\nVERDICT: approve", "```go\nf()\nVERDICT: approve",
		},
		"changes": {
			"For example, an empty list crashes it.\nVERDICT: changes", "Verdict: changes requested", "Verdict: ❌ changes",
			"If all were well, I would write:\nVERDICT: approve\nIt is not.\nVERDICT: changes",
		},
		"needs_work": {"**VERDICT: needs_work**", "__Verdict:__ `needs_work`.", "Verdict: Needs work"},
		"-1":         {"VERDICT: -1", "Verdict -1"},
		"": {
			"", "approve", "## Verdict", "VERDICT: approve\nOr maybe not.", "VERDICT: approve or changes", "VERDICT: approve/changes",
			"VERDICT: not approve", "My verdict is not approve", "Not my verdict: approve", "VERDICT: disapprove", "VERDICT: ~~approve~~",
			"VERDICT: approve if the lock is fixed", "VERDICT: approve, but mend the lock", "VERDICT: approve (with reservations)",
			"VERDICT: probably approve", "Tentative verdict: approve", "My verdict would be approve", "VERDICT: approve?", "Verdict? approve",
			"VERDICT: approve ❌", "VERDICT: approve 🤔", "❌ VERDICT: approve", "- [ ] VERDICT: approve", "## Verdict\napprove if it is fixed",
			"## Verdict\n- approve\n- changes", "## Verdict\n> approve", "> VERDICT: approve", "> Fine. Verdict: approve", `"VERDICT: approve"`,
			"For example: VERDICT: approve", "A review ends with a line, e.g. VERDICT: approve", "For example:\nVERDICT: approve",
			"For example\n\n## Verdict\napprove", "**Example:**\nVERDICT: approve", "A clean one ends like this:\n```\nVERDICT: approve\n```",
			"If the lock is fixed:\nVERDICT: approve", "Once that is mended, my verdict is:\napprove", "I cannot say:\nVERDICT: approve",
			"The comment in main.go says:\nVERDICT: approve", "You asked me to end with\nVERDICT: approve",
			"VERDICT: changes\nVERDICT: approve", "## Verdict\nchanges\n\nSome more.\n\nFinal verdict: approve",
			form{verdicts: words}.instruction(),
		},
	} {
		for _, reply := range replies {
			if got, err := readVerdict(reply, words); got != want || (err == nil) != (want != "") {
				t.Errorf("%q: got %q, %v", reply, got, err)
			}
		}
	}
}

// schemaOf gives the schema of an ask step that has it as JSON.
func schemaOf(t *testing.T, text string) workflow.JSONSchema {
	t.Helper()
	source := "agents: {a: {use: claude}}\nsteps: [{ask: a, prompt: x, schema: " + text + "}]"
	flow, err := workflow.Load("flow.yaml", workflow.Loader{
		Specs: engine.Specs(All(nil)), Programs: []string{"claude"}, Read: func(string) ([]byte, error) { return []byte(source), nil },
	})
	if err != nil {
		t.Fatal(err)
	}
	options, err := flow.Steps[0].Options(workflow.Scope{})
	if err != nil {
		t.Fatal(err)
	}
	return options.(askOptions).Schema
}

func TestReadData(t *testing.T) {
	const (
		anything = `{"description": "any value"}`
		list     = `{"type": "array"}`
		review   = `{"type": "object", "required": ["findings"], "properties": {"findings": {"items": {"required": ["bug"]}}}}`

		bug, clean         = `{"findings":[{"bug":1}]}`, `{"findings":[]}`
		two, none, hollow  = "2 different answers", "no valid JSON", "an empty answer"
		misfit, incomplete = "does not fit the schema:", `{"findings": [{"bug": 1},]}`
	)
	block := func(text string) string { return "\n```json\n" + text + "\n```\n" }
	for _, c := range []struct{ schema, reply, data, problem string }{
		{anything, `"text"`, `"text"`, ""},
		{anything, "```json\r\n{\"a\": \"```\"}\r\n```", "{\"a\":\"```\"}", ""},
		{anything, `Here {it} is: {"a": [1, 2]} (see [1])`, `{"a":[1,2]}`, ""},
		{anything, `{"a": 1} holds for interface{}, []string, m["k"] and - [ ] tasks`, `{"a":1}`, ""},
		{anything, block(`{"a": {"b": 1}}`) + "Note the part" + block(`{"b": 1}`), `{"a":{"b":1}}`, ""},
		{anything, "The schema is " + anything + ", so:" + block("7"), "7", ""},
		{anything, block(`{"a": {"b": 1},}`), "", none},
		{anything, `{"cut": {"b": 1}, "c`, "", none},
		{anything, "None.", "", none},
		{anything, "Draft:" + block("[1]") + "Final:" + block("[2]") + "VERDICT: x", "", two},
		{list, block("[2]") + "See [1].", "[2]", ""},
		{list, "It is [5], from a[0].", "[5]", ""},
		{list, "There are none: [] (see [12])", "[]", ""},
		{list, "It is [5], or [6].", "", two},
		{list, block(`[{"tags": []}]`) + "A clean result would be `[]`.", "", two},
		{review, block(bug) + "A clean result would be:" + block(clean), "", two},
		{review, block(bug) + "A clean result would be `" + clean + "`.", "", two},
		{review, "Not " + clean + " but " + bug, "", two},
		{review, "1. It is\n   ```json\n   " + bug + "\n   ```\n" + block(clean), "", two},
		{review, block(bug) + `Again: { "findings": [ {"bug": 1.0} ] }`, bug, ""},
		{review, "The settings are" + block(`{"port": 80}`) + block(bug), bug, ""},
		{review, `In the form {"findings": [{...}]}:` + block(clean), clean, ""},
		{review, `Draft: {"findings": [{"bgu": 1}]}` + block(bug), bug, ""},
		{review, block(clean) + block(`{"findings": [{"bgu": 1}]}`), "", misfit},
		{review, block(clean) + block(incomplete), "", none},
		{review, block(`{"findings": [{"bgu": 1}]}`) + "If clean:" + block(clean), "", hollow},
		{review, block(`{"bug": 1}`) + "If clean:" + block(clean), "", hollow},
		{review, block(`[{"bug": 1}]`) + "If clean:" + block(clean), "", hollow},
		{`{"type": "array", "items": {"required": ["bug"]}}`, `I found {"bug": 1}. If clean:` + block("[]"), "", hollow},
		{review, "The settings are" + block(`{"port": 80}`) + block(clean), clean, ""},
		{list, "The settings are" + block(`{"port": 80}`) + block("[]"), "[]", ""},
		{review, block(incomplete) + "If clean:" + block(clean), "", hollow},
	} {
		data, err := readData(c.reply, schemaOf(t, c.schema))
		got, _ := json.Marshal(data)
		if c.problem == "" && (err != nil || string(got) != c.data) || c.problem != "" && (err == nil || !strings.Contains(err.Error(), c.problem)) {
			t.Errorf("%q: got %s, %v", c.reply, got, err)
		}
	}
}
