package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/rkflow/rkflow/cmd/rkflow/internal/view"
	"github.com/rkflow/rkflow/internal/text"
)

// Markdown writes the report's short form, for a pull request. Every text that
// is not rkflow's own stands in a code span or block.
func (r *Report) Markdown(w io.Writer) error {
	if r.queue.Branch != "" {
		_, err := io.WriteString(w, r.pullRequest())
		return err
	}
	var b strings.Builder
	fmt.Fprintf(&b, "## %s: %s\n\nRun %s, %s, %s", code(r.Flow), r.Headline(), code(r.Run), view.Duration(r.Took()), plural(r.Turns(), "turn"))
	if spent := view.Spent(r.Status); spent != "" {
		b.WriteString(", " + spent)
	}
	if len(r.Approvals) > 0 {
		b.WriteString(", " + plural(len(r.Approvals), "approval request"))
	}
	b.WriteString(".\n")
	for _, in := range r.Task {
		fmt.Fprintf(&b, "\n### %s\n\n%s", code(in.Name), fenced(in.Text))
	}
	var changed []string
	for _, c := range r.Changes {
		for _, f := range c.Diff.Files {
			changed = append(changed, fmt.Sprintf("%s (+%d −%d)", code(f.Name), f.Added, f.Removed))
		}
	}
	if most := 19; len(changed) > most+1 {
		changed = append(changed[:most], fmt.Sprintf("and %d more", len(changed)-most))
	}
	list(&b, "The whole change", changed)
	if r.Branch != "" {
		fmt.Fprintf(&b, "\nIt is on the branch %s.\n", code(r.Branch))
	}
	if r.Error != "" {
		fmt.Fprintf(&b, "\nIt stopped at %s:\n\n%s", code(cmp.Or(r.Step, r.Flow)), fenced(r.Error))
	}
	for _, q := range r.Pending {
		fmt.Fprintf(&b, "\nIt asks:\n\n%s\nAnswer with %s\n", fenced(text.Exact(q.Question)), code(q.Command))
	}
	for _, next := range r.Next() {
		fmt.Fprintf(&b, "\n%s: %s\n", next.Purpose, code(next.Command))
	}
	var commits, rounds []string
	for _, commit := range r.Commits {
		commits = append(commits, code(commit))
	}
	for _, s := range r.Sections {
		if s.Path != "" {
			rounds = append(rounds, s.markdown())
		}
	}
	list(&b, "Commits", commits)
	r.tasks(&b, "Tasks", r.Tasks)
	if lines := r.Summary(); len(lines) > 0 {
		b.WriteString("\n### Summary\n\n" + fenced(strings.Join(lines, "\n")))
	}
	list(&b, "Rounds", rounds)
	var ledger []string
	for _, s := range r.Ledgers() {
		ledger = append(ledger, s.Path)
		for _, f := range s.Ledger() {
			ledger = append(ledger, "  "+text.Line(f.Heading()+": "+f.Problem, 140))
		}
	}
	if ledger != nil {
		b.WriteString("\n### Findings, round by round\n\n" + fenced(strings.Join(ledger, "\n")))
	}
	if s := r.LastWord(); s != nil {
		fmt.Fprintf(&b, "\n### Last word, from %s\n\n%s", code(cmp.Or(s.Agent, s.Path)), fenced(s.Reply))
	}
	if outputs := view.Outputs(r.Outputs); outputs != "" {
		b.WriteString("\n### Outputs\n\n" + fenced(outputs))
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func (s *section) markdown() string {
	parts := []string{view.Duration(s.Took())}
	for _, step := range s.Steps {
		name := code(step.Name())
		if step.Program != "" && step.Program != "custom" {
			name += " (" + code(step.Program) + ")"
		}
		switch {
		case step.Error != "":
			parts = append(parts, name+" failed")
		case step.Unfinished:
			parts = append(parts, name+" has not ended")
		case step.Verdict != "":
			parts = append(parts, name+" said "+code(step.Verdict))
		case step.Diff != nil && len(step.Diff.Files) > 0:
			parts = append(parts, fmt.Sprintf("%s changed %s (+%d −%d)", name, plural(len(step.Diff.Files), "file"), step.Diff.Added, step.Diff.Removed))
		case step.Verb == "run":
			parts = append(parts, name+" passed")
		}
	}
	if most := 8; len(parts) > most {
		parts = slices.Replace(parts, 1, len(parts)-most+2, "…")
	}
	return code(s.Path) + ": " + strings.Join(parts, ", ")
}

func list(b *strings.Builder, title string, items []string) {
	if most := 20; len(items) > most {
		items = append([]string{fmt.Sprintf("%d earlier ones", len(items)-most)}, items[len(items)-most:]...)
	}
	if len(items) > 0 {
		fmt.Fprintf(b, "\n### %s\n\n- %s\n", title, strings.Join(items, "\n- "))
	}
}

// fence gives a row of at least so many backticks that is longer than any in s.
func fence(s string, least int) string {
	for row := range strings.FieldsFuncSeq(s, func(r rune) bool { return r != '`' }) {
		least = max(least, len(row)+1)
	}
	return strings.Repeat("`", least)
}

func code(s string) string { return codeOf(text.Line(s, 120)) }

func codeOf(s string) string {
	if s == "" || strings.Contains(s, "`") {
		s = " " + s + " "
	}
	return fence(s, 1) + s + fence(s, 1)
}

func fenced(s string) string {
	const most = 3000
	if s = strings.Trim(text.Safe(s), "\n"); len(s) > most {
		s = strings.ToValidUTF8(s[:most*2/3]+"\n…\n"+s[len(s)-most/3:], "")
	}
	return fence(s, 3) + "text\n" + s + "\n" + fence(s, 3) + "\n"
}
