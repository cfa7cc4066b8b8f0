package plan

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const sample = `# Export

Keep the API as it is.

- [x] Add the model
  - [ ] Index it
- [ ] Write CSV, with a
  header row
  - one row a record
  - [ ] quote commas

  ` + "```" + `
  - [ ] not a task
  ` + "```" + `
- [ ] Add --csv (after Write CSV, 1)
- [ ] Document it
  Needs: a café

<!-- - [ ] not now -->

> - [ ] quoted
`

func TestAChecklist(t *testing.T) {
	want := Plan{
		Tasks: []Task{
			{"Index it", "", []int{}},
			{"Write CSV, with a header row", "- one row a record\n- [ ] quote commas\n\n```\n- [ ] not a task\n```", []int{}},
			{"Add --csv", "", []int{1}},
			{"Document it", "Needs: a café", []int{}},
		},
		Context: "# Export\n\nKeep the API as it is.\n\n> - [ ] quoted",
		Notes:   []string{`"a café" names no one task, so "Document it" does not wait for it.`, "Done already, and left out: 1."},
	}
	source := strings.Replace(sample, "Write CSV, 1)", "3, 1)", 1)
	for form, saved := range map[string]string{
		"clean": source, "CRLF": strings.ReplaceAll(source, "\n", "\r\n"), "CR": strings.ReplaceAll(source, "\n", "\r"), "BOM": "\ufeff" + source,
		"trailing spaces": strings.ReplaceAll(source, "\n", "  \n"), "no-break spaces": strings.ReplaceAll(source, "- [ ] ", "-\u00a0[\u00a0]\u00a0"),
		"decomposed": strings.ReplaceAll(source, "é", "e\u0301"), "no final newline": strings.TrimSpace(source),
		"typed": strings.NewReplacer("\n- [ ] Add", "\n-[ ] Add", "\n- [ ] Doc", "\n[] Doc", "\n- [ ] Write", "\n• [ ] Write", "[x]", "[X]").Replace(source),
	} {
		got, err := FromMarkdown(saved)
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("%s: %v\n%s", form, err, diff)
		}
	}
	again, err := FromMarkdown(want.Markdown())
	if diff := cmp.Diff(want.Tasks[:3], again.Tasks[:3]); diff != "" || err != nil {
		t.Errorf("written and read again: %v\n%s", err, diff)
	}
}

func outline(p Plan, err error) string {
	if err != nil {
		return err.Error()
	}
	var tasks []string
	for _, t := range p.Tasks {
		tasks = append(tasks, strings.TrimSuffix(fmt.Sprint(t.Title, t.after(), ": ", t.Brief), ": "))
	}
	return strings.Join(tasks, " | ")
}

func TestOtherPlans(t *testing.T) {
	for source, want := range map[string]string{
		"1. One\n2) Two\n   - detail\n":                                             "One | Two: - detail",
		"# Plan\n\n## Backend\n- One\n- ~~Old~~\n\n## Front end\n* Two\n":           "One: Part of: Backend | Two: Part of: Front end",
		"# Plan\n## API\n- [ ] Add tests\n## CLI\n- Flags:\n  - [ ] Add tests":      "Add tests: Part of: API | Add tests: Part of: CLI > Flags",
		"---\ntitle: Plan\ntags:\n- work\n---\n- One\n":                             "One",
		"- [ ] ~~Dropped~~\n- [ ] ~~Old~~ new ~~way~~":                              "~~Old~~ new ~~way~~",
		"- [ ] One\n- [ ] Restart (after a crash) (after 1)\n- [ ] Three (after 2)": "One | Restart (after a crash) (after 1) | Three (after 2)",
		"- [ ] One\n- [ ] Log (after a crash) twice (needs One)":                    "One | Log (after a crash) twice (after 1)",
		"- [ ] Review the docs (needs review)":                                      "Review the docs (needs review)",
		"# Plan\n## 1. Add login\n- by mail\n## 2. Add logout\nDepends on 1":        "Add login: - by mail | Add logout (after 1): Depends on 1",
		"Add login\n---\nBy mail.\n\nAdd logout\n---\n":                             "Add login: By mail. | Add logout",
		"## Background\n- a fact\n## Tasks\n- One\n- Two (needs one)\n":             "One | Two (after 1)",
		"## Notes\nx\n## Fix the parser\ny\n":                                       "Fix the parser: y",
		"## [ ] One\n- [ ] inner\n## [x] Two\n## [ ] Three":                         "One: - [ ] inner | Three",
		"- [ ] Fix [the parser](url)\n- [link](url)\n- [ ]\n":                       "Fix [the parser](url)",
		"- [ ] Restart (after a crash)":                                             "Restart (after a crash)",
		"- [ ] A (after B)\n- [ ] B (after A)":                                      `there is a cycle: "A" needs "B" needs "A"`,
		"- [x] One":                                                                 "every task of the plan is ticked as done",
		"Just prose.\n```\n- code\n```":                                             "there is no task: write each as a checkbox (- [ ] …), an item of a list, or a heading",
	} {
		if got := outline(FromMarkdown(source)); got != want {
			t.Errorf("%q: got %q, want %q", source, got, want)
		}
	}
}

func TestAList(t *testing.T) {
	if got := outline(FromList([]string{"One\nIts brief", "", `{"title": "Two", "needs": [1, "Three"]}`, "Three"})); got != "One: Its brief | Two (after 1, 3) | Three" {
		t.Error(got)
	}
	if got := outline(FromList([]string{`{"title": "One", "needs": [0]}`})); !strings.Contains(got, `needs "0", which is neither`) {
		t.Error(got)
	}
}
