package runner

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/internal/text"
	"github.com/rkflow/rkflow/internal/usage"
	"github.com/rkflow/rkflow/mux/agent"
	"github.com/rkflow/rkflow/state"
	"github.com/rkflow/rkflow/steps"
)

// Row is a run as `rkflow runs` lists it.
type Row struct {
	Run     string       `json:"run"`
	Flow    string       `json:"flow"`
	Status  state.Status `json:"status"`
	Dir     string       `json:"dir"`
	Created time.Time    `json:"created_at"`
	Ended   *time.Time   `json:"ended_at"`
	Error   string       `json:"error"`
}

// Status is a run as `rkflow status` shows it.
type Status struct {
	Row
	Step      string           `json:"step"`
	Why       string           `json:"why"`
	Server    string           `json:"server"`
	Agents    []agent.Standing `json:"agents"`
	Pending   []Pending        `json:"pending"`
	Outputs   json.RawMessage  `json:"outputs"`
	Tokens    int              `json:"tokens"`
	Commits   []string         `json:"commits"`
	Runner    bool             `json:"runner"`           // one is alive
	Branch    string           `json:"branch,omitempty"` // with --worktree
	Work      []state.Work     `json:"work,omitempty"`   // what it has left unfinished
	Notes     []string         `json:"notes,omitempty"`  // what its flow has put in the summary
	Usage     usage.Usage      `json:"usage"`
	Tasks     []state.Task     `json:"tasks,omitempty"`
	Incidents []Incident       `json:"incidents,omitempty"` // what it has got past by itself

	Usages map[string]usage.Usage `json:"-"` // by agent
	Reason string                 `json:"-"`
	Active []state.Activity       `json:"-"`
}

// Incident is something that a run has got past.
type Incident struct {
	Kind state.Incident `json:"kind"`
	Time time.Time      `json:"time"`
	Text string         `json:"text"`
}

// Pending is a question that waits for a person.
type Pending struct {
	ID       string             `json:"id"`
	Kind     state.QuestionKind `json:"kind"`
	Question string             `json:"question"`
	Choices  []string           `json:"choices"`
	Step     string             `json:"step"`
	Agent    string             `json:"agent"`
	Since    time.Time          `json:"since"`
	Command  string             `json:"command"` // what to type to answer it
	Free     bool               `json:"-"`
	Until    time.Time          `json:"until,omitzero"` // when it is denied, if nobody answers
}

// look reads all that the run's file says of where it stands.
func look(run *state.Run) (s Status, err error) {
	// The lock is tried first: a runner that ends after that has stored its status by the time of the read.
	s = Status{Runner: run.HasRunner(), Agents: []agent.Standing{}, Pending: []Pending{}, Outputs: json.RawMessage("{}")}
	var summary state.Summary
	err = run.View(func(tx *state.Tx) error {
		summary, s.Active = state.SummaryIn(tx), state.Activities.All(tx, "")
		s.Branch, s.Work, s.Notes = cmp.Or(steps.QueueIn(tx).Branch, branchIn(tx)), summary.Work, state.Notes(tx)
		for _, q := range state.Pending(tx) {
			command := "rkflow answer " + run.ID + " " + q.HowToAnswer()
			s.Pending = append(s.Pending, Pending{q.ID, q.Kind, q.Text, append([]string{}, q.Choices...), q.Step, q.Agent, q.Asked, command, q.Free, q.Until})
		}
		return nil
	})
	s.Row = Row{Run: run.ID, Flow: summary.Flow, Status: summary.Status, Dir: summary.Dir, Created: summary.Created, Error: summary.Error}
	s.Step, s.Reason, s.Tokens, s.Usage = summary.Step, summary.Reason, summary.Tokens, summary.Usage
	s.Commits = append([]string{}, summary.Commits...)
	if summary.Outputs != nil && string(summary.Outputs) != "null" {
		s.Outputs = summary.Outputs
	}
	switch {
	case !summary.Ended.IsZero():
		s.Ended = &summary.Ended
	case !s.Runner && s.Status == state.Waiting && len(s.Pending) > 0:
	case !s.Runner && !summary.Pause:
		s.Status = state.Interrupted
	case summary.Pause:
		s.Status = state.Paused
	case len(s.Pending) > 0:
		s.Status = state.Waiting
	}
	return s, err
}

// StatusOf says where a run stands, and why.
func StatusOf(run *state.Run) (Status, error) {
	s, err := look(run)
	if err != nil {
		return s, err
	}
	err = run.View(func(tx *state.Tx) error {
		s.Usages, s.Tasks = agent.Usages(tx), state.Tasks(tx)
		for _, e := range state.Incidents(tx) {
			if e.Incident == state.Restarted {
				e.Text = "its runner was stopped or killed, and the run was resumed"
			}
			s.Incidents = append(s.Incidents, Incident{e.Incident, e.Time, e.Text})
		}
		return nil
	})
	if err != nil {
		return s, err
	}
	socket, err := agent.Socket(run)
	if socket != "" {
		s.Server = filepath.Base(socket)
	}
	if err == nil {
		s.Agents, err = agent.Standings(run)
	}
	guests, unreadable := steps.Guests.List(run.File, "")
	for _, g := range guests {
		if g.Pane != "" { // asking its host could take long
			s.Agents = append(s.Agents, agent.Standing{Name: g.Agent, Pane: g.Pane, State: "unknown", Program: g.Program, Host: g.Host})
		}
	}
	err = cmp.Or(err, unreadable)
	s.explain()
	s.explainTasks()
	return s, err
}

// explain fills in Step and Why.
func (s *Status) explain() {
	// The innermost step that has run longest, unless another has something to say.
	inner := slices.DeleteFunc(slices.Clone(s.Active), func(a state.Activity) bool {
		return slices.ContainsFunc(s.Active, func(b state.Activity) bool { return within(b, a) })
	})
	slices.SortStableFunc(inner, func(a, b state.Activity) int { return cmp.Or(len(b.Why)-len(a.Why), a.Since.Compare(b.Since)) })
	if len(inner) > 0 {
		a := inner[0]
		s.Step, s.Why = a.Step, fmt.Sprintf("%s, since %s", cmp.Or(a.Why, "waiting on "+a.Title), a.Since.Local().Format(time.DateTime))
	}
	resume := "`rkflow resume " + s.Run + "`"
	switch s.Status {
	case state.Waiting:
		q := s.Pending[0]
		s.Step = q.Step
		s.Why = fmt.Sprintf("waiting for a person since %s: %s; answer with `%s`", q.Since.Local().Format(time.DateTime), text.Line(q.Question, 200), q.Command)
	case state.Interrupted:
		s.Why = "no runner is alive, though agents and commands may be at work; carry on with " + resume
	case state.Paused:
		s.Why = "paused: no new step starts; carry on with " + resume
	case state.Failed:
		what := "try the step again"
		if slices.ContainsFunc(s.Tasks, func(t state.Task) bool { return t.State == "failed" }) {
			what = "carry on what has failed"
		}
		s.Why = what + " with " + resume + ", or end the run with `rkflow cancel " + s.Run + "`"
	default:
	}
}

// explainTasks says of each task that is under way what it is doing.
func (s *Status) explainTasks() {
	for i, task := range s.Tasks {
		if task.State != "running" {
			continue
		}
		for _, a := range s.Active { // an inner step comes after the one round it
			if rest, inside := strings.CutPrefix(a.Step, task.Path+"."); inside {
				s.Tasks[i].Outcome = cmp.Or(a.Why, rest+": "+a.Title)
			}
		}
		if at := slices.IndexFunc(s.Pending, func(q Pending) bool { return strings.HasPrefix(q.Step, task.Path+".") }); at >= 0 {
			s.Tasks[i].Outcome = "needs you: " + text.Line(s.Pending[at].Question, 200)
		}
	}
}

// within reports whether one step runs inside another.
func within(inner, outer state.Activity) bool {
	return inner.Parent == outer.Step || strings.HasPrefix(inner.Parent, outer.Step+"[")
}

// Rows lists every run, newest first. One whose file cannot be read has the status "damaged", or "stopped" if its runner is.
func Rows(home state.Home) ([]Row, error) {
	runs, err := home.Runs()
	rows := make([]Row, len(runs))
	for i, run := range runs {
		rows[i] = rowOf(run)
	}
	slices.SortFunc(rows, newestFirst)
	return rows, err
}

func rowOf(run *state.Run) Row {
	s, err := look(run)
	if err != nil {
		s.Status, s.Error = "damaged", err.Error()
		if stopped := interface{ Stopped() }(nil); errors.As(err, &stopped) {
			s.Status = "stopped"
		}
	}
	return s.Row
}

func newestFirst(a, b Row) int {
	return cmp.Or(b.Created.Compare(a.Created), strings.Compare(a.Run, b.Run))
}

// Latest finds the newest run that was started in a directory.
func Latest(home state.Home, dir string) (*state.Run, error) {
	rows, err := Rows(home)
	if i := slices.IndexFunc(rows, func(r Row) bool { return r.Dir == dir }); i >= 0 {
		return home.Run(rows[i].Run)
	}
	return nil, cmp.Or(err, errors.New("no run was started in this directory: name one, from `rkflow runs`"))
}

// Interrupted lists the runs that have lost their runners, oldest first.
func Interrupted(home state.Home) (runs []*state.Run, err error) {
	rows, err := Rows(home)
	for _, row := range slices.Backward(rows) {
		if run, missing := home.Run(row.Run); missing == nil && row.Status == state.Interrupted && row.Flow != steps.GuestFlow {
			runs = append(runs, run)
		}
	}
	return runs, err
}

// UsageOf sums what a task's agents have used.
func (s Status) UsageOf(task state.Task) (sum usage.Usage) {
	for name, u := range s.Usages {
		if strings.HasPrefix(name, task.Path+".") {
			sum = sum.Plus(u)
		}
	}
	return sum
}
