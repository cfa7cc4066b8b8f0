package view

import (
	"fmt"
	"strings"
	"time"

	"github.com/rkflow/rkflow/internal/runner"
	"github.com/rkflow/rkflow/internal/text"
	"github.com/rkflow/rkflow/workflow"
)

// Tokens gives a count of tokens as short as a person would.
func Tokens(n int) string {
	switch {
	case n >= 1e6:
		return fmt.Sprintf("%.1fM tokens", float64(n)/1e6)
	case n >= 1e4:
		return fmt.Sprintf("%dk tokens", n/1e3)
	}
	return fmt.Sprintf("%d tokens", n)
}

// Summary is the last word on a run that has ended: its outcome, its commits and where to read more.
func Summary(s runner.Status) string {
	var took time.Duration
	if s.Ended != nil {
		took = s.Ended.Sub(s.Created)
	}
	lines := []string{fmt.Sprintf("%s: %s after %s", s.Run, s.Status, Duration(took))}
	if s.Tokens > 0 {
		lines[0] += ", " + Tokens(s.Tokens)
	}
	for _, commit := range s.Commits {
		lines = append(lines, "  commit "+text.Line(commit, 70))
	}
	for _, work := range unfinished(s) {
		lines = append(lines, "  unfinished work: "+text.Line(work, 300))
	}
	if s.Branch != "" {
		lines = append(lines, "  on the branch "+text.Line(s.Branch, 200))
	}
	for _, note := range s.Notes {
		lines = append(lines, "  "+text.Line(note, 400))
	}
	return strings.Join(append(lines, "What happened: rkflow report "+s.Run), "\n")
}

// unfinished names each commit that holds work which a run has not finished.
func unfinished(s runner.Status) (lines []string) {
	for _, work := range s.Work {
		lines = append(lines, strings.TrimSuffix(fmt.Sprintf("commit %.12s, and the files in %s", work.Commit, work.Dir), ", and the files in "))
	}
	return lines
}

// Inputs lists a flow's inputs.
func Inputs(flow *workflow.Flow) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s: %s\n\n", flow.Name, text.Safe(flow.Description))
	if len(flow.Inputs) == 0 {
		return b.String() + "It has no inputs.\n"
	}
	rows := [][]string{{"INPUT", "TYPE", "DEFAULT", "DESCRIPTION"}}
	for _, in := range flow.Inputs {
		value, _ := workflow.EncodeJSON(in.Default)
		if in.Required {
			value = []byte("(required)")
		}
		rows = append(rows, []string{in.Name, in.Type, text.Line(string(value), 24), in.Description})
	}
	Table(&b, rows)
	return b.String()
}
