package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/rkflow/rkflow/internal/text"
	"github.com/rkflow/rkflow/internal/usage"
	"github.com/rkflow/rkflow/state"
)

func (m *top) View() tea.View {
	lines := m.list()
	r, room := m.row(m.chosen), size{m.size.width, m.size.height - len(lines) - 1}
	keys := "Enter answer  t tell  w rewind  a attach  p pause  r resume  c cancel  q quit"
	switch {
	case m.question != nil:
		lines, keys = append(lines, m.question.lines(room)...), "Esc back"
	case m.steering != nil:
		lines, keys = append(lines, m.steering.lines(room)...), "Esc back"
	case r.run != "":
		lines = append(lines, m.detail(r, room)...)
	}
	lines = append(lines, make([]string, m.size.height)...)[:max(0, m.size.height-1)]
	if keys = faint(keys); m.cancelling != "" {
		keys = paint(yellow, "End "+m.cancelling+" for good, and remove its agents? y/N")
	} else if m.said != "" {
		keys = paint(yellow, m.said)
	}
	v := tea.NewView(m.size.frame(append(lines, keys)))
	v.AltScreen = true
	return v
}

func (m *top) list() []string {
	if len(m.rows) == 0 {
		if m.err != nil {
			return []string{paint(red, text.Line(m.err.Error(), 200))}
		}
		return []string{"No runs yet. Try: rkflow run review task=\"…\""}
	}
	width := 8
	for _, r := range m.rows {
		width = min(30, max(width, len(r.run), len(r.place.agent)+2, len(r.task.Title)+2))
	}
	lines := []string{faint("  " + pad("RUN", width) + "  STATUS       AGE    COST    AT")}
	at, most := m.index(m.chosen), max(3, m.size.height/3)
	first := max(0, min(at-most/2, len(m.rows)-most))
	for i, r := range m.rows[first:min(len(m.rows), first+most)] {
		name, status, age, where := r.run, string(r.status.Status), ago(r.status.Created), cmp.Or(r.status.Step, r.status.Dir)
		if r.place.agent != "" {
			name, status, age, where = "  "+text.Line(r.agent.Name, width-2), r.agent.State, "", r.agent.Program+" "+r.agent.Host
		} else if r.place.task != "" {
			name, status, age, where = "  "+text.Line(r.task.Title, width-2), r.task.State, "", r.task.Outcome
		}
		if n := len(r.pending()); n > 0 {
			where = paint(yellow, "needs you: ") + text.Line(r.pending()[0].Question, 200)
		} else {
			where = faint(text.Line(where, 200))
		}
		if name = "  " + pad(name, width); first+i == at {
			name = bold("▸" + name[1:])
		}
		lines = append(lines, name+"  "+mood(pad(status, 13))+pad(age, 7)+pad(strings.Replace(r.usage().Price(), "over ", ">", 1), 8)+where)
	}
	return lines
}

// detail shows the chosen pane, or for a run with none how it stands.
func (m *top) detail(r row, room size) []string {
	lines := []string{room.rule(r.run + " " + text.Line(r.agent.Name, 40))}
	if used := r.usage().String(); used != "" {
		lines = append(lines, faint(used))
	}
	if r.place.agent == "" && r.status.Status != state.Running {
		why := strings.TrimSpace(r.status.Error + "\n" + r.status.Why)
		lines = append(lines, wrap(text.Safe(cmp.Or(why, "rkflow report "+r.run+" tells what happened")), room.width)...)
		lines = lines[:min(len(lines), max(1, room.height/2))]
	}
	if m.of != r.place {
		return lines
	}
	rows := slices.DeleteFunc(strings.Split(text.Safe(m.preview), "\n"), func(row string) bool { return strings.TrimSpace(row) == "" })
	return append(lines, last(rows, room.height-len(lines))...)
}

func ago(t time.Time) string {
	switch d := time.Since(t); {
	case t.IsZero():
		return ""
	case d < time.Hour:
		return fmt.Sprintf("%dm", int(d.Minutes()))
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh", int(d.Hours()))
	default:
		return fmt.Sprintf("%dd", int(d.Hours()/24))
	}
}

// usage is that of the row's agent, or else of its run.
func (r row) usage() usage.Usage {
	if r.place.agent != "" {
		return r.status.Usages[r.agent.Name]
	} else if r.place.task != "" {
		return r.status.UsageOf(r.task)
	}
	return r.status.Usage
}
