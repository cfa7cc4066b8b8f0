package agent

import (
	"context"
	"errors"
	"os"
	"regexp"
	"time"

	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/internal/pane"
	"github.com/rkflow/rkflow/mux/internal/turn"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
)

// Wait is what Await waits for. The first condition to hold ends it.
type Wait struct {
	Until       []program.State
	File        string
	Match       *regexp.Regexp // in what the pane has printed since the last Send, or else on its screen
	Quiet       time.Duration
	Ready       bool
	AfterActive bool
}

// Woken is how an Await ended.
type Woken struct {
	Report string
	Agent  int // an index of the turns; -1 for none
	Reply  string
}

// awaits is keyed by the await's address and the agent's name.
const awaits state.Table[turn.Since] = "watches"

// awaited is the world of a [turn.Await].
type awaited struct {
	watcher
	await  turn.Await
	report turn.Report // of the last pass
}

func (c *Crew) awaited(t Turn, wait Wait, alone bool) (*awaited, error) {
	w, err := c.watcher(t)
	if err != nil {
		return nil, err
	}
	a := &awaited{watcher: w, await: turn.Await{
		Exchange: w.machine, Until: wait.Until, Match: wait.Match, Quiet: wait.Quiet, Started: wait.Ready, AfterActive: wait.AfterActive,
		Turn: w.prompt.Key == w.last.Exchange, Alone: alone,
	}}
	if w.history = 0; w.last.Exchange != "" {
		w.history, a.await.Sent = -1, &turn.Sent{Text: w.last.Text, History: w.last.History}
	}
	since, found, err := awaits.Read(c.Run.File, a.key())
	if found {
		a.await.From = &since
	}
	return a, err
}

func (a *awaited) key() string { return a.Desk.Address + "/" + a.Agent.Name }

// Perform performs one action.
func (a *awaited) Perform(action turn.Action) (bool, error) {
	switch action := action.(type) {
	case turn.NoteSince:
		return true, awaits.Write(a.Run.File, a.key(), action.Since)
	case turn.Report:
		if a.report = action; action.TurnEnded {
			return true, a.takeEnd()
		} else if action.Word != mux.ReportGone {
			return true, a.noteSeen(action.Saw)
		}
		return true, nil
	}
	return a.exchange.Perform(action)
}

// finishCheck sends the Enter of a check that is in the input box as the await ends. It would hold the next prompt back.
func (a *awaited) finishCheck() error {
	if !a.await.Checking {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), a.await.Timings.Echo)
	defer cancel()
	return pane.Loop(ctx, nil, func(over bool) (time.Duration, bool, error) {
		pause, ended, err := pane.Pass(&a.await.Exchange, a)
		return pause, ended || over || !a.await.Checking, err
	})
}

// takeEnd uses up the end of the turn that a Send began. Only a reply, or a request that the flow denied, is idle.
func (a *awaited) takeEnd() error {
	_, err := sents.Change(a.Run.File, a.Agent.Name, func(s *sent) { s.Taker = a.Desk.Address })
	if out := a.outcome(); err == nil && out.Ending != Ending(turn.Denied) {
		if out.Ending == Ending(turn.Limited) {
			out.Ending = Errored
		}
		err = out.Err(a.Agent.Name)
	}
	return err
}

// Await waits on the agents of the turns, which share one desk. After a Send,
// idle is the end of that turn. When ctx ends it returns its cause.
func (c *Crew) Await(ctx context.Context, turns []Turn, w Wait) (woken Woken, err error) {
	watching, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	all, topics := make([]*awaited, len(turns)), []string{state.Answered}
	for i, t := range turns {
		defer c.keepAwake(t.Agent)()
		if all[i], err = c.awaited(t, w, len(turns) == 1); err != nil {
			return woken, err
		}
		if topics = append(topics, t.Agent.Name); !all[i].agent.Prompts {
			all[i].relay(watching)
		}
	}
	rung, stop := c.Bell.Subscribe(topics...)
	defer stop()
	err = pane.Loop(ctx, rung, func(over bool) (pause time.Duration, ended bool, err error) {
		woken, pause, err = w.pass(all)
		switch {
		case errors.Is(err, tmux.ErrNoAnswer) && !over:
			return turn.Sweep, false, turns[0].Desk.Explain(err.Error())
		case woken.Report != "" || err != nil:
			return 0, true, err
		case errors.Is(context.Cause(ctx), ErrLeft):
			return 0, true, ErrLeft
		}
		return pause, over, context.Cause(ctx)
	})
	if errors.Is(err, ErrLeft) {
		return woken, ErrLeft
	}
	for _, a := range all {
		if failed := a.finishCheck(); failed != nil {
			err = failed
		}
		if a.terminal.Last.Claim == string(c.claim(a.Turn)) { // it has asked about background work
			c.release(ctx, a.Turn)
		}
	}
	return woken, errors.Join(err, turns[0].Desk.Clear())
}

// pass looks at everything once. What has come beats a death.
func (w Wait) pass(all []*awaited) (woken Woken, pause time.Duration, err error) {
	if _, err := os.Stat(w.File); err == nil {
		return Woken{Report: mux.ReportFile, Agent: -1}, 0, nil
	}
	if woken.Agent, pause = -1, turn.Sweep; w.File != "" || w.Match != nil || w.Quiet > 0 {
		pause = 200 * time.Millisecond
	}
	for i, a := range all {
		a.report = turn.Report{}
		own, ended, err := pane.Pass(&a.await, a)
		if ended && err == nil { // its turn has; the next step reports that, and there may be no other pass
			own, _, err = pane.Pass(&a.await, a)
		}
		if pause = min(pause, own); err == nil && a.outcome().Ending == Stalled {
			err = a.outcome().Err(a.Agent.Name)
		}
		if word := a.report.Word; word != "" && word != mux.ReportGone || err != nil {
			return Woken{word, i, a.report.Reply}, pause, err
		} else if word != "" && woken.Report == "" {
			woken = Woken{Report: word, Agent: i}
		}
	}
	return woken, pause, nil
}
