package fleet

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/internal/pane"
	"github.com/rkflow/rkflow/mux/internal/turn"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/mux/tmux"
)

// Agent is a pane that runs an agent, with what the agent's own files say. What is unknown is nil.
type Agent struct {
	Pane       string         `json:"pane"`
	Label      *string        `json:"label"`
	Name       *string        `json:"name"`
	Program    *string        `json:"program"`
	SessionID  *string        `json:"session_id"`
	Dir        *string        `json:"cwd"`
	State      *program.State `json:"state"`
	Tokens     *int           `json:"context_tokens"`
	GoalActive *bool          `json:"goal_active"`
	GoalAge    *string        `json:"goal_age"`
	Goal       *string        `json:"goal"`

	Place        tmux.Place           `json:"-"`
	Runs         program.Program      `json:"-"` // mux.Custom() for one that rkflow does not know
	Conversation program.Conversation `json:"-"` // with no Offset
	Memory       program.Memory       `json:"-"`
	View         mux.View             `json:"-"`
}

// Doing gives the agent's state, which may be program.Unknown.
func (a Agent) Doing() program.State { return value(a.State) }

// Agents lists the panes that run a known agent program, or that have an agent's state.
func Agents(s mux.Server) ([]Agent, error) {
	places, err := s.Tmux.Places()
	if err != nil {
		return nil, err
	}
	agents, seen, table := []Agent{}, map[string]bool{}, proc.Snapshot()
	for _, place := range places {
		if seen[place.ID] || place.Dead {
			continue
		}
		seen[place.ID] = true
		tree := table.Tree(place.PID)
		if !mux.Known(mux.ProgramIn(tree)) && mux.StateOf(place.Pane).State == program.Unknown {
			continue
		}
		if a, err := describe(s, place, tree); err == nil {
			agents = append(agents, a)
		} else if !errors.Is(err, mux.ErrGone) {
			return nil, err
		}
	}
	return agents, nil
}

// agentAt describes the pane that a Ref names, whatever runs in it.
func agentAt(s mux.Server, ref tmux.Ref) (Agent, error) {
	places, err := s.Tmux.Places()
	if err != nil && !tmux.Gone(err) {
		return Agent{}, err
	}
	i := slices.IndexFunc(places, func(p tmux.Place) bool { return p.Ref() == ref })
	if i < 0 {
		return Agent{}, fmt.Errorf("pane %s is %w", ref.ID, mux.ErrGone)
	}
	return describe(s, places[i], proc.TreeOf(ref.PID))
}

// Find gives the one agent that a target, a name or a session id stands for. A
// target may also name a pane in which no agent is known to run.
func Find(s mux.Server, to string) (Agent, error) {
	place, missed := s.Resolve(to)
	if missed == nil && strings.ContainsAny(to[:1], "%@=") {
		return describe(s, place, proc.TreeOf(place.PID))
	}
	if to == "" || missed != nil && !errors.Is(missed, mux.ErrUsage) && !errors.Is(missed, tmux.ErrNoTarget) {
		return Agent{}, missed
	}
	agents, err := Agents(s)
	if err != nil {
		return Agent{}, err
	}
	var panes []string
	var found Agent
	for _, a := range agents {
		if value(a.Label) == to || value(a.Name) == to || value(a.SessionID) == to {
			found, panes = a, append(panes, a.Pane)
		}
	}
	if missed == nil && !slices.Contains(panes, place.ID) {
		if panes = append(panes, place.ID); len(panes) == 1 {
			return describe(s, place, proc.TreeOf(place.PID))
		}
	}
	switch len(panes) {
	case 0:
		return Agent{}, fmt.Errorf("%w agent or pane: %s; `rkflow agents` lists them", tmux.ErrNoTarget, to)
	case 1:
		return found, nil
	}
	return Agent{}, fmt.Errorf("%q stands for more than one pane (%s): name one by its id", to, strings.Join(panes, ", "))
}

func describe(s mux.Server, place tmux.Place, tree proc.Process) (Agent, error) {
	a := Agent{Pane: place.ID, Label: known(place.Label), Dir: known(place.Dir), Place: place, Runs: mux.ProgramIn(tree)}
	a.Conversation = pane.Conversation(s.Tmux, place.Pane, place.Dir, tree, a.Runs)
	// Files that cannot be read leave their facts unknown.
	a.Memory, _ = a.Runs.Recall(a.Conversation)
	profile, _ := program.ProfileOf(a.Runs, a.Conversation, a.Memory)
	var err error
	if a.View, err = s.View(place.Ref(), a.Runs); err != nil {
		return a, err
	}
	if mux.Known(a.Runs) {
		a.Program = known(a.Runs.Name())
	}
	seen := turn.Observation{Files: turn.Files{Memory: a.Memory}, Looked: true, Pane: pane.Describe(a.View.Look, a.View.Screen, a.View.Reading, true)}
	doing := turn.StateOf(pane.Target(place.ID, a.Runs), seen, time.Now())
	a.Conversation.Session, a.Conversation.Transcript = a.Memory.Session, a.Memory.Transcript
	a.Name, a.SessionID, a.Tokens, a.State = known(profile.Name), known(a.Memory.Session), a.Memory.Tokens, known(doing)
	if goal := profile.Goal; goal != nil {
		if a.Goal, a.GoalActive = known(goal.Text), new(goal.Text != ""); *a.GoalActive {
			a.GoalAge = mux.Age(max(time.Since(goal.Since), time.Second))
		}
	}
	return a, nil
}

// known gives nil for a zero value.
func known[T comparable](v T) *T {
	if v == *new(T) {
		return nil
	}
	return &v
}

// value gives the zero value for nil.
func value[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}
