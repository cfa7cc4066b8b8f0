package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/cmd/rkflow/internal/view"
	"github.com/rkflow/rkflow/internal/review"
	"github.com/rkflow/rkflow/internal/runner"
	"github.com/rkflow/rkflow/state"
)

// step is one attempt at a step.
type step struct {
	view.Result
	ID, Attempt                     int
	Path, Verb, Title, Agent, Error string
	Start, End                      time.Time
	Unfinished                      bool
	Prompts                         []string
	Events                          []event
	Diff                            *diff
	Findings                        review.Ledger // of a ledger step
	Evidence                        string        // of an evidence step

	ended     state.Entry
	section   *section
	container bool // other steps ran inside it
}

func (s *step) Took() time.Duration { return s.End.Sub(s.Start) }

// Word is what the step came to, if that is a word.
func (s *step) Word() string { return cmp.Or(s.Verdict, s.Answer, s.Report) }

// Name is the step's path within its section.
func (s *step) Name() string { return strings.TrimPrefix(s.Path, s.section.Path+".") }

// section is a round, an item, or with no Path a stretch of steps outside any.
type section struct {
	Path, Title string
	Steps       []*step
	Open        bool
}

func (s *section) Took() time.Duration {
	return slices.MaxFunc(s.Steps, func(a, b *step) int { return a.End.Compare(b.End) }).End.Sub(s.Steps[0].Start)
}

// Ledger gives the findings as they stood at the end of a round.
func (s *section) Ledger() review.Ledger {
	for _, step := range slices.Backward(s.Steps) {
		if step.Verb == "ledger" && s.Path != "" {
			return step.Findings
		}
	}
	return nil
}

// Notable lists the steps that a section's one line mentions.
func (s *section) Notable() []*step {
	all := slices.DeleteFunc(slices.Clone(s.Steps), func(s *step) bool { return s.Verdict == "" && s.Error == "" && !s.Unfinished })
	return all[max(0, len(all)-3):]
}

type event struct {
	Time       time.Time
	What, Text string
	Step       *step
}

type approval struct {
	state.Entry
	During *step
}

// wait is a time in which a step, or the whole run, stood still.
type wait struct {
	lane, label string
	start, end  time.Time
	step        *step
}

// story turns a log into a report.
type story struct {
	*Report
	steps    map[string]*step    // the last attempt, by path
	sections map[string]*section // by the path of a round or item, or of a step inside one
	turns    map[string]*step    // by agent
	open     map[string]*wait    // by the path of the step; the run's own has none
}

func build(status runner.Status, log []state.Entry, now time.Time) *Report {
	t := story{&Report{Status: status, Made: now, End: now}, map[string]*step{}, map[string]*section{}, map[string]*step{}, map[string]*wait{}}
	for _, e := range log {
		t.add(e)
	}
	if status.Ended != nil {
		t.End = *status.Ended
	} else if status.Status == state.Interrupted && len(log) > 0 {
		t.End = log[len(log)-1].Time
	}
	for path := range t.open {
		t.endWait(path, t.End)
	}
	t.arrange()
	return t.Report
}

func (t story) add(e state.Entry) {
	s := t.steps[e.Step]
	if outer := t.steps[e.Parent]; outer != nil {
		outer.container = true
	}
	switch e.Kind {
	case state.RoundStarted, state.ItemStarted:
		t.sections[e.Step] = &section{Path: e.Step, Title: e.Text}
	case state.StepStarted:
		t.sections[e.Step] = t.sections[e.Parent]
		t.steps[e.Step] = t.begin(e)
	case state.StepEnded:
		if t.endWait(e.Step, e.Time); s != nil {
			s.ended, s.Result, s.Error, s.End, s.Unfinished = e, view.ResultOf(e), e.Error, e.Time, false
			// Entries are written in batches, so the engine's own measure is the better one.
			s.Start = e.Time.Add(-time.Duration(e.Seconds * float64(time.Second)))
		}
	case state.Prompted:
		if s != nil {
			s.Agent, s.Prompts, t.turns[e.Agent] = e.Agent, append(s.Prompts, e.Text), s
		}
	case state.Decided:
		t.Approvals = append(t.Approvals, approval{e, t.turns[e.Agent]})
	case state.Asked:
		if s == nil || s.container { // such as a loop that is out of rounds
			s = t.begin(state.Entry{Step: e.Step, Verb: "human", Text: "a question", Time: e.Time})
		}
		t.beginWait(e.Step, wait{lane: personLane, label: e.Text, start: e.Time, step: s})
		t.tell(e, s, "Asked", e.Text)
	case state.Replied, state.Withdrawn:
		if w := t.endWait(e.Step, e.Time); w != nil && w.step != s {
			s = w.step
			s.End, s.Unfinished = e.Time, false
		}
		if e.Kind == state.Replied {
			t.tell(e, s, "Answered", strings.TrimSpace(e.Text+" "+e.Detail))
		} else {
			t.tell(e, s, "Withdrawn", e.Text+" needed no answer any more")
		}
	case state.Delayed:
		t.beginWait(e.Step, wait{lane: delayLane, label: e.Text, start: e.Time, step: s})
		t.tell(e, s, "Waited", e.Text)
	case state.Proceeded:
		t.endWait(e.Step, e.Time)
	case state.Said, state.Notified:
		if s != nil && !s.container {
			s.Events = append(s.Events, event{e.Time, "Said", e.Text, s})
		} else {
			t.tell(e, nil, "Note", e.Text)
		}
	case state.AgentChanged:
		t.tell(e, nil, "Agent", e.Agent+" "+e.Text)
	case state.RunChanged:
		if e.Text == string(state.Paused) || e.Text == string(state.Failed) {
			t.beginWait("", wait{lane: stoppedLane, label: e.Text, start: e.Time})
		} else if e.Text != "edited" {
			t.endWait("", e.Time)
		}
		t.tell(e, nil, "Run", strings.TrimSuffix(e.Text+": "+e.Error, ": "))
	}
}

func (t story) begin(e state.Entry) *step {
	s := &step{Path: e.Step, Attempt: e.Attempt, Verb: e.Verb, Title: e.Text, Start: e.Time, Unfinished: true, section: t.sections[e.Step]}
	t.Steps = append(t.Steps, s)
	return s
}

func (t story) tell(e state.Entry, s *step, what, text string) {
	if s != nil && s.container {
		s = nil
	}
	t.Events = append(t.Events, event{e.Time, what, text, s})
	if s != nil {
		s.Events = append(s.Events, t.Events[len(t.Events)-1])
	}
}

func (t story) beginWait(path string, w wait) {
	t.endWait(path, w.start)
	t.open[path], t.waits = &w, append(t.waits, &w)
}

func (t story) endWait(path string, at time.Time) *wait {
	w := t.open[path]
	if delete(t.open, path); w != nil {
		w.end = at
	}
	return w
}

// arrange drops the steps that only steer, and puts the rest in their sections.
func (t story) arrange() {
	t.Steps = slices.DeleteFunc(t.Steps, func(s *step) bool {
		return s.container || s.Error == "" && len(s.Events) == 0 && slices.Contains([]string{"set", "do", "break", "continue"}, s.Verb)
	})
	for i, s := range t.Steps {
		if s.ID = i + 1; s.Unfinished {
			s.End = t.End
		}
		if n := len(t.Sections); s.section == nil && n > 0 && t.Sections[n-1].Path == "" {
			s.section = t.Sections[n-1]
		} else if s.section == nil {
			s.section = &section{}
		}
		if s.section.Steps = append(s.section.Steps, s); len(s.section.Steps) == 1 {
			t.Sections = append(t.Sections, s.section)
		}
	}
	const few = 40
	for i, s := range t.Sections {
		s.Open = len(t.Steps) <= few || i >= len(t.Sections)-2 && len(s.Steps) <= few
	}
}
