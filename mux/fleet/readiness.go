package fleet

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
)

// recipient names an agent for good, so that it can be stored.
type recipient struct {
	Socket  string   `json:"socket"`
	Pane    tmux.Ref `json:"pane"`
	Program string   `json:"program"`
	Command string   `json:"command"`           // in the pane's foreground
	Reports bool     `json:"reports,omitempty"` // it keeps the pane's state
}

func recipientOf(s mux.Server, a Agent) recipient {
	return recipient{s.Tmux.Socket, a.View.Ref(), a.Runs.Name(), a.View.Command, mux.StateOf(a.View.Pane).State != program.Unknown}
}

// settling is the reason for a wait of a moment, which is not worth telling.
const settling = "it has only just become idle"

// readiness follows an agent from look to look, to tell when it can take a text.
type readiness struct {
	to      recipient
	server  mux.Server
	program program.Program
	memory  program.Memory // as of the last call of unready

	agent     Agent
	described time.Time
	since     map[string]time.Time
	capture   string
	stirred   time.Time
}

func newReadiness(home state.Home, to recipient) *readiness {
	p, ok := program.Named(to.Program)
	if !ok {
		p = mux.Custom()
	}
	return &readiness{to: to, server: mux.At(home, to.Socket), program: p, since: map[string]time.Time{}}
}

// hurry makes the next looks come soon.
func (r *readiness) hurry() { r.stirred = time.Now() }

// lasted reports whether a condition has held at every asking for so long.
func (r *readiness) lasted(name string, holds bool, d time.Duration) bool {
	if !holds {
		delete(r.since, name)
		return false
	} else if r.since[name].IsZero() {
		r.since[name] = time.Now()
		r.hurry()
	}
	return time.Since(r.since[name]) >= d
}

// describe gives the agent as it was at most a few seconds ago.
func (r *readiness) describe(within time.Duration) Agent {
	if time.Since(r.described) >= within {
		if a, err := agentAt(r.server, r.to.Pane); err == nil {
			r.agent, r.described = a, time.Now()
		}
	}
	return r.agent
}

func (r *readiness) conversation() program.Conversation {
	talk := r.describe(3 * time.Second).Conversation
	talk.Offset = -1
	return talk
}

// left reports whether something else has the pane now.
func (r *readiness) left(v mux.View) bool {
	switch {
	case mux.AtShell(v.Pane):
		return true
	case mux.Known(r.program):
		return v.Command != r.to.Command && r.describe(0).Runs != nil && r.agent.Runs.Name() != r.to.Program
	}
	return v.Command != r.to.Command || r.to.Reports && mux.StateOf(v.Pane).State == program.Unknown
}

// unready says why the agent cannot take a text now, or gives "".
func (r *readiness) unready(v mux.View, steer bool) string {
	known := mux.Known(r.program)
	if known {
		r.memory, _ = r.program.Recall(r.conversation()) // without its files, the screen tells
	}
	doing := stateOf(Agent{Runs: r.program, View: v, Memory: r.memory})
	if v.Capture != r.capture {
		r.capture = v.Capture
		delete(r.since, "still")
	}
	// A program looks idle for an instant after a person's Enter, and between two turns that it has queued.
	drafted := mux.Drafted(v) || !known && looksDrafted(v)
	rested := r.lasted("idle", doing == program.Idle && !drafted, max(200*time.Millisecond, r.program.Traits().Warmup))
	switch {
	case v.Reading.Dialog != nil:
		return "it shows a dialog: " + v.Reading.Dialog.Question
	case doing == program.Waiting:
		return "it waits for an answer in its pane"
	case doing == program.Active && (!steer || !r.program.Traits().Steers):
		return "it is at work"
	case known && doing == program.Unknown:
		return "it is starting"
	case drafted:
		return "its input box holds a draft"
	case doing == program.Idle && !rested:
		return settling
	case doing == program.Unknown && !r.lasted("still", true, 5*time.Second):
		return "its screen is changing"
	}
	return ""
}

// looksDrafted guesses, for a program whose input box rkflow cannot read,
// whether something has been typed after its prompt.
func looksDrafted(v mux.View) bool {
	const marks = ">❯›»$#%:"
	if !v.CursorShown || v.CursorY >= len(v.Screen.Lines) {
		return false
	}
	row := strings.TrimRight(v.Screen.Lines[v.CursorY], " \u00a0│|")
	if runes := []rune(row); len(runes) > v.CursorX { // a placeholder stands after the cursor
		row = strings.TrimRight(string(runes[:v.CursorX]), " \u00a0")
	}
	last, _ := utf8.DecodeLastRuneInString(row)
	return unicode.In(last, unicode.Letter, unicode.Digit) || strings.ContainsAny(row, marks) && !strings.ContainsRune(marks, last)
}

// follow calls look until it is done: when tmux reports a change, at every
// sweep, and more often just after a change. A server that does not answer is asked again.
func (r *readiness) follow(ctx context.Context, look func() (done bool, err error)) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	changed := make(chan struct{}, 1)
	if err := r.server.Tmux.Do(tmux.Instrument()...); err != nil && !tmux.Gone(err) {
		return err
	}
	go func() {
		var last tmux.Pane
		_ = r.server.Watch(ctx, func(panes []tmux.Pane) bool { // without it, the sweep is left
			i := slices.IndexFunc(panes, func(p tmux.Pane) bool { return p.ID == r.to.Pane.ID })
			if i >= 0 && (panes[i].Writes != last.Writes || panes[i].Claim != last.Claim) {
				last = panes[i]
				select {
				case changed <- struct{}{}:
				default:
				}
			}
			return false
		})
	}()
	for r.hurry(); ; {
		if done, err := look(); err == nil && done || err != nil && !errors.Is(err, tmux.ErrNoAnswer) {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-changed:
			r.hurry()
		case <-time.After(max(mux.Backoff(time.Since(r.stirred)), 5*time.Millisecond)):
		}
	}
}
