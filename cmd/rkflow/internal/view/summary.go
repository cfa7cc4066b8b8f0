package view

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/internal/runner"
	"github.com/rkflow/rkflow/internal/text"
	"github.com/rkflow/rkflow/internal/usage"
	"github.com/rkflow/rkflow/state"
	"github.com/rkflow/rkflow/workflow"
)

// Spent gives a run's usage in a few words; failing that, its tokens; or "".
func Spent(s runner.Status) string {
	if text := s.Usage.String(); text != "" || s.Tokens == 0 {
		return text
	}
	return usage.Count(s.Tokens) + " tokens"
}

// Incidents gives a line for each thing that a run has got past, and for many of one kind their number.
func Incidents(s runner.Status) (lines []string) {
	const most = 5
	counts := map[state.Incident]int{}
	for _, i := range s.Incidents {
		if counts[i.Kind]++; counts[i.Kind] <= most {
			lines = append(lines, i.Time.Local().Format("15:04 ")+text.Line(i.Text, 300))
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		if counts[kind] > most {
			lines = append(lines, fmt.Sprintf("and %d more of the kind %s, in `rkflow log %s`", counts[kind]-most, kind, s.Run))
		}
	}
	return lines
}

// Summary is the last word on a run that has ended: its outcome, its commits and where to read more.
func Summary(s runner.Status) string {
	var took time.Duration
	if s.Ended != nil {
		took = s.Ended.Sub(s.Created)
	}
	lines := []string{fmt.Sprintf("%s: %s after %s", s.Run, s.Status, Duration(took))}
	if spent := Spent(s); spent != "" {
		lines[0] += ", " + spent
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
	if len(s.Tasks) > 0 {
		lines = append(lines, text.Indent(Tasks(s.Tasks), "  "))
	}
	for _, note := range slices.Concat(s.Notes, Incidents(s)) {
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
	fmt.Fprintf(&b, "%s: %s\n\n", text.Safe(flow.Name), text.Safe(flow.Description))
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
