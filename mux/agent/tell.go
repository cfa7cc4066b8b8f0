package agent

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/rkflow/rkflow/internal/desk"
	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/internal/pane"
	"github.com/rkflow/rkflow/mux/internal/turn"
	"github.com/rkflow/rkflow/state"
)

// Tell is a person's word to a run's agents. Each of them hears it once: inside the turn that
// it is working on, or else before its next prompt.
type Tell struct {
	ID      string   `json:"id"`
	Text    string   `json:"text"`
	Agent   string   `json:"agent,omitempty"`   // the name, the role or the item's path of those that it is for; empty for all
	Working []string `json:"working,omitempty"` // the agents whose turns it is to join
}

const (
	tells  state.Table[Tell]  = "tells"  // by their ids, which sort by time
	told   state.Table[bool]  = "told"   // by Tell.key
	steers state.Table[steer] = "steers" // likewise: the deliveries into a turn that have begun
)

// steer is how far a tell has come on its way into a turn.
type steer struct {
	Journal turn.Journal `json:"journal"`
	Taken   time.Time    `json:"taken,omitzero"`
}

func (t Tell) key(agent string) string { return agent + "/" + t.ID }

func (t Tell) words() string { return "The person in charge says: " + t.Text }

func (t Tell) isFor(agent string) bool {
	return t.Agent == "" || t.Agent == agent || strings.HasSuffix(agent, "."+t.Agent) || strings.HasPrefix(agent, t.Agent+".")
}

func (t Tell) deliver(tx *state.Tx, agent string) { told.Put(tx, t.key(agent), true) }

func untold(tx *state.Tx, agent string) []Tell {
	return slices.DeleteFunc(tells.All(tx, ""), func(t Tell) bool {
		_, heard := told.Get(tx, t.key(agent))
		return heard || !t.isFor(agent)
	})
}

// Tells lists all that a person has told a run's agents.
func Tells(tx *state.Tx) []Tell { return tells.All(tx, "") }

// AddTell stores a word for the agents' next prompts.
func AddTell(tx *state.Tx, text, agent string) Tell {
	t := Tell{ID: state.Numbered(tells.Next(tx)), Text: text, Agent: agent}
	tells.Put(tx, t.ID, t)
	return t
}

// TellNow stores a word, and gives it to those agents that are at work and can take it. It needs no runner.
// now names those, and later the ones at work that get it as soon as their programs stop.
func TellNow(ctx context.Context, run *state.Run, text, agent string) (now, later []string, err error) {
	var t Tell
	err = run.Update(func(tx *state.Tx) error {
		t = AddTell(tx, text, agent)
		for _, r := range records.All(tx, "") {
			if j, _ := journals.Get(tx, r.Exchange); t.isFor(r.Name) && !r.Ended && !r.Shell && j.Parcel != nil {
				t.Working = append(t.Working, r.Name)
			}
		}
		tells.Put(tx, t.ID, t)
		state.Log(tx, state.Entry{Kind: state.Said, Agent: agent, Incident: state.Told, Text: "you told " + cmp.Or(agent, "the agents") + ": " + text})
		return nil
	})
	run.Ring(state.Logged)
	c := &Crew{Run: run}
	for _, name := range t.Working {
		if err == nil {
			err = c.steer(ctx, name, true)
		}
		if s, _, _ := steers.Read(run.File, t.key(name)); s.Taken.IsZero() {
			later = append(later, name)
		} else {
			now = append(now, name)
		}
	}
	return now, later, err
}

// steer finishes the deliveries into an agent's turn that a process has left half done. With begin it also makes new ones.
func (c *Crew) steer(ctx context.Context, name string, begin bool) error {
	var open []Tell
	list := func(tx *state.Tx) error {
		open = slices.DeleteFunc(untold(tx, name), func(t Tell) bool { return !slices.Contains(t.Working, name) })
		return nil
	}
	if err := c.Run.View(list); len(open) == 0 || err != nil {
		return err
	}
	lock := flock.New(c.Run.Path("tell-" + turn.Digest(name) + ".lock"))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	err := c.Run.View(list)
	for _, t := range open {
		s, begun, unreadable := steers.Read(c.Run.File, t.key(name))
		if err = errors.Join(err, unreadable); err == nil && (begun || begin) {
			err = c.post(ctx, name, t, s.Journal)
		}
	}
	return err
}

// steering is the world of a [turn.Post] that takes a tell into a turn.
type steering struct {
	*exchange
	tell   Tell
	pasted time.Time // when the last paste began, which in the end is that of the Enter
}

func (c *Crew) post(ctx context.Context, name string, t Tell, j turn.Journal) error {
	spec, _, err := specs.Read(c.Run.File, name)
	if spec.Name = name; err != nil {
		return err
	}
	x, err := c.exchange(Turn{Agent: spec, Desk: &desk.Desk{}}, turn.Prompt{Key: t.key(name), Text: turn.MessageHeader + " the person in charge]\n" + t.words()})
	if x.journal = j; err == nil {
		err = x.bind()
	}
	if err != nil {
		return err
	}
	post := turn.NewPost(x.machine.Target, turn.Digest(c.Run.ID, t.key(name)), x.machine.Text, false, true)
	post.JoinOnly = true
	world := &steering{exchange: x, tell: t}
	return pane.Loop(ctx, nil, func(over bool) (time.Duration, bool, error) {
		if over {
			return 0, true, context.Cause(ctx)
		}
		return pane.Pass(&post, world)
	})
}

// Supply adds to an observation.
func (s *steering) Supply(o *turn.Observation, need turn.Need) error {
	err := s.exchange.Supply(o, need)
	o.Pane.Steered = strings.HasPrefix(s.terminal.Last.Claim, string(mux.RunClaim(s.Run.ID, "")))
	return err
}

// Perform performs one action.
func (s *steering) Perform(action turn.Action) (bool, error) {
	name := s.Agent.Name
	switch a := action.(type) {
	case turn.Explain:
		return true, nil
	case turn.Paste:
		s.pasted = time.Now()
	case turn.Write:
		s.journal = a.Journal
		return true, steers.Write(s.Run.File, s.tell.key(name), steer{Journal: a.Journal})
	case turn.Finish:
		err := s.Run.Update(func(tx *state.Tx) error {
			if a.Outcome.Ending != turn.Replied { // it goes with the next prompt
				steers.Delete(tx, s.tell.key(name))
				return nil
			}
			s.tell.deliver(tx, name)
			steers.Put(tx, s.tell.key(name), steer{Taken: cmp.Or(s.pasted, time.Now())})
			t, _ := threads.Get(tx, name)
			t.add("It was told", s.tell.words())
			threads.Put(tx, name, t)
			return nil
		})
		if p := s.journal.Parcel; p != nil && err == nil {
			s.terminal.Tmux.Discard(p.Text, p.Enter)
		}
		return true, err
	}
	return s.terminal.Perform(action)
}

// heedTell is the prompt for an agent that has replied before it heard a tell that was meant for that turn.
const heedTell = "Take what the person in charge has said into account, and then give your whole answer again, as it was asked for."

// missedTell reports whether a reply came before its agent heard a tell: one made during the turn, or while the prompt waited to go.
func (c *Crew) missedTell(ctx context.Context, name string, replied time.Time) (missed bool, err error) {
	if err := c.steer(ctx, name, false); err != nil {
		return false, err
	}
	err = c.Run.View(func(tx *state.Tx) error {
		r, _ := records.Get(tx, name)
		missed = !r.Shell && len(untold(tx, name)) > 0 ||
			!replied.IsZero() && slices.ContainsFunc(steers.All(tx, name+"/"), func(s steer) bool { return s.Taken.After(replied) })
		return nil
	})
	return missed, err
}

// adoptTells stores the tells that a turn has brought from the run on another host.
func (c *Crew) adoptTells(t Turn) error {
	if len(t.Tells) == 0 {
		return nil
	}
	return c.Run.Update(func(tx *state.Tx) error {
		for _, tell := range t.Tells {
			tells.Put(tx, tell.ID, tell)
		}
		return nil
	})
}
