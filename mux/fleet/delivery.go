package fleet

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/internal/host/fault"
	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/mux/screen"
	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
)

// doubtPatience is how long a paste may take to show, and an Enter to be taken.
const doubtPatience = 15 * time.Second

// delivery is one text for one agent. Its run is safe to repeat, in any process.
type delivery struct {
	ID      string // letters, digits and dashes; never used for another text
	To      recipient
	Text    string
	Command bool      // the program is to take it as one of its own commands
	Steer   bool      // it may join a turn, where the program allows that
	Claim   mux.Claim // the caller's, which the caller releases; "" to hold the pane for this text alone

	// Waiting, if set, hears why the text cannot go yet, and "" once it goes.
	Waiting func(why string)
}

// undelivered is a delivery's final failure.
type undelivered string

func (u undelivered) Error() string { return string(u) }

// docket is a delivery's journal. It is first written just before the paste.
type docket struct {
	Parcel     mux.Parcel `json:"parcel"`
	Text       string     `json:"text,omitempty"` // as pasted, if it was made one line
	Writes     int        `json:"writes"`
	State      string     `json:"state"`
	Transcript string     `json:"transcript,omitempty"`
	Offset     int64      `json:"offset"`
	Sent       time.Time  `json:"sent"`
	Echoed     bool       `json:"echoed,omitempty"`
	Over       bool       `json:"over,omitempty"`
	Failure    string     `json:"failure,omitempty"`
}

// dockets are by delivery id. The caller deletes one in the transaction that records its outcome.
const dockets state.Table[docket] = "dockets"

// carrier is a delivery under way.
type carrier struct {
	delivery
	docket
	*readiness
	courier  *mux.Courier
	staged   bool // there is a docket
	doubting time.Time
	told     *string
}

// run waits until the agent can take the text, and returns nil once it has. An
// undelivered is final. After any other error, run again: that pastes nothing twice.
func (d delivery) run(ctx context.Context, home state.Home) (err error) {
	c := &carrier{delivery: d, readiness: newReadiness(home, d.To)}
	if c.courier, err = mux.NewCourier(c.server, c.program, d.Text); err != nil {
		return undelivered(err.Error())
	} else if d.Command {
		c.courier.Text = screen.Sanitize(d.Text)
	}
	if c.docket, c.staged, err = dockets.Read(home.Shared(), d.ID); err != nil {
		return err
	}
	if c.courier.Parcel = c.Parcel; c.docket.Text != "" {
		c.courier.Text = c.docket.Text
	}
	if err := c.follow(ctx, func() (bool, error) {
		if c.Over {
			return true, nil
		}
		err := c.step()
		return c.Over, err
	}); err != nil {
		return err
	}
	if c.staged && c.Failure != "" {
		c.courier.Discard()
	}
	if err := c.release(); err != nil {
		return err
	} else if c.Failure != "" {
		return undelivered(c.Failure)
	}
	return nil
}

func (c *carrier) claim() mux.Claim {
	if c.Claim != "" {
		return c.Claim
	}
	return mux.QueuedClaim(c.ID)
}

func (c *carrier) release() error {
	if c.Claim != "" {
		return nil
	}
	return c.server.Release(c.To.Pane, c.claim())
}

func (c *carrier) save() error { return dockets.Write(c.server.Home.Shared(), c.ID, c.docket) }

func (c *carrier) end(failure string) error {
	c.Over, c.Failure, c.Parcel.Before = true, failure, screen.Screen{}
	return c.save()
}

func (c *carrier) unknown(why string) error {
	return c.end("its fate is unknown: " + why + "; look at the pane before you send it again")
}

// doubt gives up once a doubt has lasted.
func (c *carrier) doubt(why string) error {
	if c.doubting.IsZero() {
		c.doubting = time.Now()
	} else if time.Since(c.doubting) > doubtPatience {
		return c.unknown(why)
	}
	return nil
}

// step looks at the pane, and does what is next.
func (c *carrier) step() error {
	v, err := c.server.View(c.To.Pane, c.program)
	gone := errors.Is(err, mux.ErrGone)
	if err != nil && !gone {
		return err
	}
	if gone && c.staged { // the buffers outlive the pane
		names, _ := c.server.Tmux.Run(tmux.Command{"list-buffers", "-F", "#{buffer_name}"})
		v.Buffers = strings.Fields(names)
	}
	gone = gone || c.left(v)
	pasted := c.staged && c.Parcel.Phase(v) != mux.Staged
	switch {
	case pasted && c.recorded():
		c.server.Tmux.Discard(c.Parcel.Enter) // a person may have pressed it
		return c.end("")
	case gone && pasted:
		return c.unknown("the agent in " + c.To.Pane.ID + " left during the delivery")
	case gone:
		return c.end("the agent in " + c.To.Pane.ID + " has left; nothing was sent")
	case !pasted:
		return c.paste(v)
	}
	if taken, err := c.server.Take(&v.Pane, c.claim()); !taken {
		return err
	}
	if c.courier.Reports = mux.StateOf(v.Pane).State != program.Unknown; c.Parcel.Phase(v) == mux.Pasted {
		return c.submit(v)
	}
	return c.confirm(v)
}

func (c *carrier) tell(why string) {
	if c.Waiting != nil && (c.told == nil || *c.told != why) {
		c.Waiting(why)
	}
	c.told = &why
}

func (c *carrier) paste(v mux.View) error {
	why := c.unready(v, c.Steer)
	if why == settling {
		return nil
	} else if why == "" {
		why = c.courier.Obstacle(v)
	}
	if why != "" {
		if c.tell(why); v.Claim == string(c.claim()) {
			return c.release()
		}
		return nil
	}
	if taken, err := c.server.Take(&v.Pane, c.claim()); !taken {
		c.tell("its pane is taken by " + mux.Claim(v.Claim).String())
		return err
	}
	c.tell("")
	if c.courier.Note(v); !c.staged {
		if !mux.Known(c.program) && proc.ByLines(v.TTY) { // each line would be a prompt, and only the first has the sender
			c.courier.Text = strings.ReplaceAll(strings.Trim(c.courier.Text, "\n"), "\n", " ")
			c.docket.Text = c.courier.Text
		}
		if err := c.courier.Stage(v, "rkflow-"+c.ID+"-"); errors.Is(err, mux.ErrUsage) {
			return c.end(err.Error())
		} else if err != nil {
			return errors.Join(err, c.release())
		}
	}
	c.Parcel, c.Writes, c.State, c.Sent = c.courier.Parcel, v.Writes, v.State, time.Now()
	c.Transcript, c.Offset = c.memory.Transcript, c.memory.Size
	if err := c.save(); err != nil {
		return err
	}
	c.staged = true
	_, err := c.courier.Paste(v)
	fault.Point("after a paste")
	c.hurry()
	return err
}

func (c *carrier) submit(v mux.View) error {
	if v.Reading.Dialog != nil { // the text may be under it
		c.doubting = time.Time{}
		return nil
	} else if !c.courier.Echoed(v) {
		return c.doubt("it was pasted, but does not show in the input box")
	}
	if c.doubting = (time.Time{}); !c.Echoed {
		c.Echoed = true
		c.hurry()
		return c.save() // the Enter goes by the next look, which is fresh
	}
	sent, err := c.courier.Submit(v)
	if sent {
		fault.Point("after an Enter")
		c.hurry()
	}
	return err
}

// confirm waits for a sign that the Enter was taken.
func (c *carrier) confirm(v mux.View) error {
	known, unsent := mux.Known(c.program), c.courier.Unsent(v)
	stirred := v.Writes != c.Writes || v.State != c.State
	switch {
	case !c.Echoed:
		return c.unknown("its tmux buffers were removed")
	case !known && stirred, known && !unsent && (v.Reading.Box && v.Reading.Dialog == nil || c.Command):
		return c.end("")
	case !known && !unsent && v.Reading.Dialog == nil:
		// Its report may be late, and the next text must not go before that.
		if c.lasted("taken", true, time.Second) {
			return c.end("")
		}
		return nil
	}
	if hopeful, err := c.courier.Nudge(v); err != nil {
		return err
	} else if !hopeful {
		return c.unknown("it stays in the input box")
	}
	return c.doubt("the agent shows no sign of having taken it")
}

// recorded reports whether the program's own transcript has the text as a prompt.
func (c *carrier) recorded() bool {
	if c.Command {
		return false
	}
	talk := c.conversation()
	talk.Offset, talk.Prompt, talk.Sent = c.Offset, c.courier.Text, c.Sent
	m, err := c.program.Recall(talk)
	return err == nil && (c.Transcript == "" || c.Transcript == m.Transcript) && slices.ContainsFunc(m.Events, func(e program.Event) bool {
		return e.Kind == program.Prompt && program.Same(c.courier.Text, e.Text)
	})
}
