package view

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/rkflow/rkflow/internal/runner"
	"github.com/rkflow/rkflow/internal/text"
	"github.com/rkflow/rkflow/mux/agent"
	"github.com/rkflow/rkflow/state"
)

// Table prints rows in columns, with - for an empty cell.
func Table(w io.Writer, rows [][]string) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			if cells[i] = strings.NewReplacer("\n", " ", "\t", " ").Replace(text.Safe(cell)); cell == "" {
				cells[i] = "-"
			}
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	_ = table.Flush()
}

// Status prints where a run stands.
func Status(w io.Writer, s runner.Status) {
	for _, field := range [][2]string{
		{"run", s.Run}, {"flow", s.Flow}, {"status", string(s.Status)}, {"step", s.Step},
		{"error", s.Error}, {"why", s.Why}, {"server", s.Server}, {"branch", s.Branch}, {"work", strings.Join(unfinished(s), "\n")},
		{"usage", s.Usage.String()}, {"notes", strings.Join(slices.Concat(s.Notes, Incidents(s)), "\n")},
	} {
		if field[1] != "" {
			fmt.Fprintf(w, "%-8s%s\n", field[0]+":", text.Indent(text.Safe(field[1]), "        ")[8:])
		}
	}
	if len(s.Tasks) > 0 {
		fmt.Fprint(w, "\n", Tasks(s.Tasks))
		s.Agents = slices.DeleteFunc(slices.Clone(s.Agents), func(a agent.Standing) bool { return a.State == "gone" })
	}
	if len(s.Agents) > 0 {
		rows := [][]string{{"AGENT", "PROGRAM", "PANE", "PID", "STATE"}}
		for _, a := range s.Agents {
			rows = append(rows, []string{a.Name, a.Program, a.Pane, strconv.Itoa(a.PID), a.State})
		}
		fmt.Fprintln(w)
		Table(w, rows)
	}
	for _, q := range s.Pending {
		fmt.Fprint(w, "\n", Question(q))
	}
	if outputs := Outputs(s.Outputs); outputs != "" {
		fmt.Fprint(w, "\n", outputs)
	}
}

// Tasks gives a row for each task.
func Tasks(tasks []state.Task) string {
	rows := [][]string{{"TASK", "STATE", "TITLE", "OUTCOME"}}
	for _, t := range tasks {
		rows = append(rows, []string{t.Path, t.State, text.Line(t.Title, 50), text.Line(t.Outcome, 120)})
	}
	var b strings.Builder
	Table(&b, rows)
	return b.String()
}

// Question gives a pending question with its choices, and what to type.
func Question(q runner.Pending) string {
	body := strings.TrimSpace(q.Question) + state.Menu(q.Choices)
	if !q.Until.IsZero() {
		body += "\nWith no answer by " + q.Until.Local().Format(time.TimeOnly) + ", it is denied."
	}
	return fmt.Sprintf("%s (%s) at %s:\n%s\n  → %s\n", q.ID, q.Kind, text.Safe(q.Step), text.Indent(text.Exact(body), "  "), text.Safe(q.Command))
}

// Outputs gives a flow's outputs as "name: value", in the flow's order. A text of several lines starts on the next.
func Outputs(object json.RawMessage) string {
	var b strings.Builder
	decoder := json.NewDecoder(bytes.NewReader(object))
	for _, err := decoder.Token(); err == nil && decoder.More(); {
		var raw json.RawMessage
		name, _ := decoder.Token()
		err = decoder.Decode(&raw)
		value, gap := string(raw), " "
		if _ = json.Unmarshal(raw, &value); strings.Contains(strings.TrimRight(value, "\n"), "\n") {
			gap = "\n"
		}
		fmt.Fprintf(&b, "%s:%s%s\n", name, gap, strings.TrimRight(value, "\n"))
	}
	return text.Safe(b.String())
}

// Runs prints a list of runs.
func Runs(w io.Writer, runs []runner.Row) {
	rows := [][]string{{"RUN", "FLOW", "STATUS", "STARTED", "DIR"}}
	for _, r := range runs {
		row := []string{r.Run, r.Flow, string(r.Status), r.Created.Local().Format(time.DateTime), r.Dir}
		if r.Created.IsZero() {
			row[3], row[4] = "", r.Error
		}
		rows = append(rows, row)
	}
	Table(w, rows)
}
