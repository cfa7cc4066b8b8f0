package fleet

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rkflow/rkflow/internal/host/fault"
	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/internal/pane"
	"github.com/rkflow/rkflow/mux/internal/turn"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
)

// stage is a job's next step. Each sends at most one text, by a delivery of its own.
type stage string

const (
	settle    stage = "settle"
	compact   stage = "compact"
	clearGoal stage = "clear" // a goal that outlived the compaction would make the catch-up turn last until it is met
	catchUp   stage = "prompt"
	setGoal   stage = "goal"
	finished  stage = ""
)

// jobQueue has a lane for each job that has not ended.
func jobQueue() queue {
	return queue{advance: advanceJob, lanes: func(tx *state.Tx) (ids []string) {
		for id, o := range workOrders.Scan(tx, "") {
			if !o.Over() {
				ids = append(ids, id)
			}
		}
		return ids
	}}
}

// jobWorker is a worker at one stage of a job.
type jobWorker struct {
	workOrder
	server mux.Server
}

// advanceJob takes a job through one stage.
func advanceJob(ctx context.Context, home state.Home, id string) error {
	o, found, err := workOrders.Read(home.Shared(), id)
	if err != nil || !found || o.Over() {
		return err
	}
	w := &jobWorker{o, mux.At(home, o.To.Socket)}
	next, err := w.work(ctx)
	if failure, final := errors.AsType[undelivered](err); final {
		w.Status, w.Error, next = JobFailed, new(w.explain(failure)), finished
	} else if err != nil {
		return err
	}
	// The pane is held from the command to the catch-up prompt, so that no message comes between.
	if next == setGoal || next == finished {
		if err := w.server.Release(w.To.Pane, mux.QueuedClaim(id)); err != nil {
			return err
		}
	}
	if next == finished {
		if w.Ended = new(time.Now()); w.Status == JobQueued || w.Status == JobRunning {
			w.Status = JobDone
		}
	}
	fault.Point("before a job's step is journalled")
	spent := w.deliveryID()
	w.Stage, w.Waiting = next, nil
	return home.Shared().Update(func(tx *state.Tx) error {
		journals.Delete(tx, spent)
		workOrders.Put(tx, id, w.workOrder)
		return nil
	})
}

func (w *jobWorker) deliveryID() string { return w.ID + "-" + string(w.Stage) }

func (w *jobWorker) explain(failure undelivered) string {
	switch {
	case w.Stage == settle || w.Stage == compact:
		return "it did not compact: " + failure.Error()
	case w.Kind == "goal":
		return "its goal was not set: " + failure.Error()
	case w.Stage == setGoal:
		return "it compacted, but its goal was not set again: " + failure.Error()
	case w.Goal != nil:
		return "it compacted, but did not get its prompt or its goal: " + failure.Error()
	}
	return "it compacted, but did not get its prompt: " + failure.Error()
}

func (w *jobWorker) work(ctx context.Context) (next stage, err error) {
	p, _ := program.Named(w.To.Program)
	command, unsettable := program.GoalCommand(p, value(w.Goal))
	switch w.Stage {
	case settle:
		return w.settle(ctx)
	case compact:
		return w.compact(ctx, p)
	case clearGoal:
		if command, err = program.GoalCommand(p, program.ClearGoal); err == nil {
			err = w.send(ctx, command, true)
		}
		return catchUp, err
	case catchUp:
		if w.Goal != nil {
			next = setGoal
		}
		return next, w.send(ctx, w.Prompt, false)
	default:
		if unsettable != nil {
			return finished, undelivered(unsettable.Error())
		}
		return finished, w.setGoal(ctx, command)
	}
}

// settle waits for the agent to be idle, and sees whether it is still large enough.
func (w *jobWorker) settle(ctx context.Context) (stage, error) {
	next := compact
	if w.From == 0 {
		return next, nil
	}
	err := w.observe(ctx, func(a Agent) (bool, error) {
		if a.Doing() != program.Idle {
			return false, w.wait("it is not idle")
		} else if a.Tokens == nil || *a.Tokens < w.From {
			w.Status, w.TokensBefore, next = JobSkipped, a.Tokens, finished
		}
		return true, nil
	})
	return next, err
}

func (w *jobWorker) compact(ctx context.Context, p program.Program) (stage, error) {
	if err := w.send(ctx, p.Traits().Compact, true); err != nil {
		return finished, err
	}
	var progress mux.Compaction
	kept := false
	err := w.since(ctx, func(a Agent, talk program.Conversation) (bool, error) {
		m, err := p.Recall(talk)
		idle := a.Doing() == program.Idle
		over, failure := progress.Over(p, a.View, idle, m.Events)
		switch {
		case err != nil || !over:
			return false, err
		case failure != nil:
			return true, undelivered(failure.Error())
		}
		w.TokensAfter, kept = a.Tokens, a.Goal != nil
		return idle || w.Goal == nil, nil // its goal is recorded again last of all
	})
	if _, unsettable := program.GoalCommand(p, value(w.Goal)); kept && unsettable != nil {
		w.Goal = nil // it could not be put back, so it stays where it is
	}
	switch {
	case w.Prompt != "" && w.Goal != nil && kept:
		return clearGoal, err
	case w.Prompt != "":
		return catchUp, err
	case w.Goal != nil:
		return setGoal, err
	}
	return finished, err
}

func (w *jobWorker) setGoal(ctx context.Context, command string) error {
	if err := w.send(ctx, command, true); err != nil {
		return err
	}
	start := time.Now()
	return w.since(ctx, func(a Agent, talk program.Conversation) (bool, error) {
		set, err := program.GoalSet(talk.Transcript, talk.Offset)
		if program.ClearsGoal(value(w.Goal)) {
			set = a.GoalActive != nil && !*a.GoalActive
		}
		if !set && time.Since(start) > turn.Default().PostTake {
			return true, undelivered("it has no record of the command; its pane ends with:\n" + a.View.Tail(12))
		}
		return set, err
	})
}

// send delivers the stage's text, once.
func (w *jobWorker) send(ctx context.Context, text string, command bool) error {
	var failed error
	d := delivery{ID: w.deliveryID(), To: w.To, Text: text, Command: command, Waiting: func(why string) {
		if why == "" {
			w.begin()
		}
		w.Waiting = known(why)
		failed = w.save()
	}}
	if w.Stage != setGoal {
		d.Claim = mux.QueuedClaim(w.ID)
	}
	if err := d.run(ctx, w.server.Home); err != nil {
		return err
	} else if failed != nil {
		return w.save()
	}
	return nil
}

// begin is called just before a paste. Before the compaction's, it notes what that will change.
func (w *jobWorker) begin() {
	if w.Status = JobRunning; w.Stage != compact {
		return
	}
	if a, err := agentAt(w.server, w.To.Pane); err == nil { // else what was seen at the start stands
		w.TokensBefore, w.Goal = a.Tokens, a.Goal
	}
}

func (w *jobWorker) wait(why string) error {
	if value(w.Waiting) == why {
		return nil
	}
	w.Waiting = &why
	return w.save()
}

func (w *jobWorker) save() error { return workOrders.Write(w.server.Home.Shared(), w.ID, w.workOrder) }

// since is observe, with the conversation from where it stood before the stage's paste.
func (w *jobWorker) since(ctx context.Context, look func(Agent, program.Conversation) (bool, error)) error {
	mark, _, err := journals.Read(w.server.Home.Shared(), w.deliveryID())
	if err != nil {
		return err
	}
	return w.observe(ctx, func(a Agent) (bool, error) {
		talk := a.Conversation
		// With no transcript before the paste, only a new file is free of older records.
		if mark.Transcript == talk.Transcript || mark.Transcript == "" && w.Stage == setGoal {
			talk.Offset, talk.Sent = mark.Offset, mark.Sent
		}
		return look(a, talk)
	})
}

// observe shows look the agent until that reports true.
func (w *jobWorker) observe(ctx context.Context, look func(Agent) (bool, error)) error {
	start := time.Now()
	return pane.Loop(ctx, nil, func(over bool) (_ time.Duration, done bool, err error) {
		a, err := agentAt(w.server, w.To.Pane)
		switch {
		case over:
			err = context.Cause(ctx)
		case errors.Is(err, mux.ErrGone), err == nil && a.Runs.Name() != w.To.Program:
			err = undelivered(fmt.Sprintf("the agent in %s has left", w.Pane))
		case errors.Is(err, tmux.ErrNoAnswer):
			err = nil
		case err == nil:
			done, err = look(a)
		}
		return max(mux.Backoff(time.Since(start)), 50*time.Millisecond), done, err
	})
}
