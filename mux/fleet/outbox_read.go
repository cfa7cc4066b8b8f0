package fleet

import (
	"context"
	"fmt"
	"time"

	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/agent"
	"github.com/rkflow/rkflow/mux/internal/pane"
	"github.com/rkflow/rkflow/mux/internal/turn"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/state"
)

// maxReplies is the most replies that Last gives.
const maxReplies = 20

// Replies is what an agent said at the ends of its last turns, oldest first.
type Replies struct {
	Pane    string   `json:"pane"`
	Replies []string `json:"replies"`
}

// Info is an agent, with what stands between it and a message.
type Info struct {
	Agent
	Steers     bool    `json:"steers"` // a message can join its turn
	Dialog     *string `json:"dialog"` // the question that it shows
	Queued     int     `json:"queued"` // messages on their way to it
	Held       int     `json:"held"`
	Transcript *string `json:"transcript"`
}

// Last gives an agent's last n replies, from 1 to 20.
func (o Outbox) Last(ctx context.Context, to string, n int) (r Replies, err error) {
	if n < 1 || n > maxReplies {
		return r, fmt.Errorf("%w: the number of replies must be from 1 to %d", mux.ErrUsage, maxReplies)
	}
	if far := o.route(to); far.Host != "" {
		err = far.call(ctx, opLast, farLast{far, n}, &r)
		return r, err
	}
	return lastReplies(o.Server, to, n)
}

// Info describes an agent.
func (o Outbox) Info(ctx context.Context, to string) (i Info, err error) {
	if far := o.route(to); far.Host != "" {
		err = far.call(ctx, opInfo, far, &i)
		return i, err
	}
	return infoOf(o.Server, to)
}

func lastReplies(s mux.Server, to string, n int) (Replies, error) {
	a, err := Find(s, to)
	if err != nil {
		return Replies{}, err
	}
	r := Replies{Pane: a.Pane, Replies: []string{}}
	if a.Memory.Transcript == "" {
		if run, record := agent.In(s, a.Place.Pane); run != nil && record.Hooked {
			events, err := agent.Heard(run, record.Name)
			return Replies{a.Pane, replies(events, n)}, err
		} else if a.Memory.Session == "" || a.Runs.Traits().NoTranscript {
			return r, fmt.Errorf("rkflow knows no transcript of what runs in %s; `rkflow mux capture %[1]s` shows its screen", a.Pane)
		}
		return r, nil
	}
	// The hook that says idle runs before the reply is written down, and a short turn's prompt is written with it.
	told, lag := mux.StateOf(a.View.Pane), turn.Default().Transcript
	start := time.Now()
	err = pane.Loop(context.Background(), nil, func(bool) (_ time.Duration, _ bool, err error) {
		var ended bool
		r.Replies, ended, err = recordedReplies(a, n)
		return 20 * time.Millisecond, ended && time.Since(start) > lag/4 || told.State != program.Idle || time.Since(told.Since).Abs() > time.Second+lag, err
	})
	return r, err
}

// recordedReplies reads a transcript from its end, in ever larger pieces. It reports whether its last turn has ended.
func recordedReplies(a Agent, n int) (texts []string, ended bool, err error) {
	for talk, span := a.Conversation, int64(256<<10); ; span *= 4 {
		talk.Offset = max(a.Memory.Size-span, 0)
		m, err := a.Runs.Recall(talk)
		if texts = replies(m.Events, n); err != nil || len(texts) == n || talk.Offset == 0 {
			return texts, len(m.Events) > 0 && m.Events[len(m.Events)-1].Kind != program.Prompt, err
		}
	}
}

func replies(events []program.Event, n int) []string {
	texts := []string{}
	for _, e := range events {
		if e.Kind == program.Reply || e.Kind == program.Working && e.Shells {
			texts = append(texts, e.Text)
		}
	}
	return texts[max(len(texts)-n, 0):]
}

func infoOf(s mux.Server, to string) (Info, error) {
	a, err := Find(s, to)
	if err != nil {
		return Info{}, err
	}
	i := Info{Agent: a, Steers: a.Runs.Traits().Steers, Transcript: known(a.Memory.Transcript)}
	if d := a.View.Reading.Dialog; d != nil {
		i.Dialog = &d.Question
	}
	err = s.Home.Shared().View(func(tx *state.Tx) error {
		for _, l := range letters.Scan(tx, "") {
			switch {
			case l.Recipient.Socket != s.Tmux.Socket || l.Recipient.Pane != a.Place.Ref():
			case l.Status == Held:
				i.Held++
			case !l.Status.Settled():
				i.Queued++
			}
		}
		return nil
	})
	return i, err
}
