package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rkflow/rkflow/internal/text"
	"github.com/rkflow/rkflow/state"
)

// pullRequest is the Markdown of a run that lands tasks on a branch. It is for whoever reviews that, and
// has nothing that changes between the last update of the pull request and the run's end.
func (r *Report) pullRequest() string {
	landed := slices.DeleteFunc(slices.Clone(r.Tasks), func(t state.Task) bool { return t.State != "done" })
	open := slices.DeleteFunc(slices.Clone(r.Tasks), func(t state.Task) bool { return t.State == "done" })
	var b strings.Builder
	fmt.Fprintf(&b, "The branch %s has %d of %s. Coding agents wrote and reviewed them, in the rkflow run %s.\n", code(r.queue.Branch), len(landed), plural(len(r.Tasks), "task"), code(r.Run))
	for _, in := range r.Task {
		fmt.Fprintf(&b, "\n### %s\n\n%s", code(in.Name), fenced(in.Text))
	}
	r.tasks(&b, "Not in this branch", open)
	r.tasks(&b, "In this branch, with the evidence and what the review left open", landed)
	var others []string
	for _, note := range r.Notes {
		if !slices.ContainsFunc(r.Tasks, func(t state.Task) bool { return strings.HasPrefix(note, t.Path+": ") }) {
			others = append(others, note)
		}
	}
	for _, i := range r.Incidents {
		if i.Kind == state.Unanswered {
			others = append(others, text.Line(i.Text, 200))
		}
	}
	if others != nil {
		b.WriteString("\n### Notes\n\n" + fenced(strings.Join(others, "\n")))
	}
	fmt.Fprintf(&b, "\n### Cost\n\n%s.\n", strings.TrimSuffix(plural(r.Turns(), "turn")+", "+r.Usage.String(), ", "))
	return b.String()
}

// tasks lists tasks with their notes, as many as fit well inside the 65,536 characters of a pull request's body.
func (r *Report) tasks(b *strings.Builder, title string, tasks []state.Task) {
	if len(tasks) == 0 {
		return
	}
	fmt.Fprintf(b, "\n### %s\n\n", title)
	for i, start := 0, b.Len(); i < len(tasks); i++ {
		if b.Len()-start > 20_000 {
			fmt.Fprintf(b, "- and %d more\n", len(tasks)-i)
			return
		}
		t := tasks[i]
		fmt.Fprintf(b, "- %s: %s\n", code(t.Title), t.State)
		lines := strings.Split(t.Outcome, "\n")
		for _, note := range r.Notes {
			if own, ok := strings.CutPrefix(note, t.Path+": "); ok {
				lines = append(lines, own)
			}
		}
		for _, line := range lines[:min(len(lines), 12)] {
			if strings.TrimSpace(line) != "" {
				fmt.Fprintf(b, "  - %s\n", codeOf(text.Line(line, 300)))
			}
		}
	}
}
