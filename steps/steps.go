// Package steps holds the steps that act on the world, a file for each: its
// options, its result and its effect. The control steps are the engine's own.
package steps

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/rkflow/rkflow/internal/desk"
	"github.com/rkflow/rkflow/internal/host/diffs"
	"github.com/rkflow/rkflow/internal/host/git"
	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/internal/workspace"
	"github.com/rkflow/rkflow/mux/agent"
	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
	"github.com/rkflow/rkflow/workflow"
	"github.com/rkflow/rkflow/workflow/engine"
)

// World is what steps act on.
type World struct {
	Crew *agent.Crew

	// Agent, if set, has the last word on how an agent is started.
	Agent func(role string, spec *agent.Spec)

	// Stop, if set, is asked before each new step whether it has stopped the run.
	Stop func(state.Summary) bool

	// Double, if set, takes the place of every effect, and gives its result as JSON.
	Double func(ctx context.Context, c *engine.Call, r Request) (json.RawMessage, error)

	// Workspaces, if set, knows where the flow commits. Without it, no step's changes are known to be the run's own.
	Workspaces *workspace.Set

	// Rewindable takes a checkpoint before each step that may write, also where the flow does not commit.
	Rewindable bool

	// ExactCost makes an ask wait for its cost, which a program may tell only a moment after its reply.
	ExactCost bool

	// SleepAfter is for the agents that have none.
	SleepAfter time.Duration

	// NoEarlyStart makes an ask ignore its next.
	NoEarlyStart bool

	diffs         diffs.Recorder
	prepare       sync.Once
	remoteEffects sync.Map // the effects that another host may request, by name
	guestLocks    sync.Map // a *guestLock for each guest run
}

// Request describes an effect to a World's Double.
type Request struct {
	Kind  string // the verb; or "files" or "question" for what a step does on the side
	Agent string // its name in its flow
	Text  string // the prompt, command, question or message
}

// All lists the steps. With a nil World they can be checked and described, not run.
func All(w *World) []engine.Step {
	return []engine.Step{
		w.ask(), w.send(), w.await(), w.capture(), w.classify(), w.answer(), w.kill(), w.spawn(), w.compact(),
		w.run(), w.checkpoint(), w.commit(), w.restore(), w.baseline(), w.evidence(), ledger(), w.progress(),
		w.findings(), w.sarif(), w.plan(), w.queue(), w.shelve(), w.crosstest(), w.pullRequest(), w.checks(),
		w.human(), w.log(), w.notify(), w.sleep(), fail(),
	}
}

// effect does something to the world once, however often its step is walked.
func effect[T any](ctx context.Context, w *World, c *engine.Call, r Request, do func(context.Context, site) (T, error)) (T, error) {
	return engine.Do(ctx, c, func(e engine.Effect) (result T, err error) {
		if w.Double != nil {
			data, err := w.Double(ctx, c, r)
			if data != nil {
				err = errors.Join(err, json.Unmarshal(data, &result))
			}
			return result, err
		}
		ctx, stop := leaving(ctx)
		defer stop()
		d := &desk.Desk{Run: w.Crew.Run, Bell: w.Crew.Bell, Clock: c, Step: c.Path(), Address: e.Address, Resumed: e.Resumed}
		result, err = do(ctx, site{e, d})
		return result, blame(err)
	})
}

// site is where an effect takes place.
type site struct {
	engine.Effect
	desk *desk.Desk
}

// left gives what remains of a time that began with the effect. A clock that was set back does not add to it.
func (s site) left(whole time.Duration) time.Duration {
	return min(time.Until(s.Started.Add(whole)), whole)
}

// leaving gives a context whose cause is agent.ErrLeft where the engine's is ErrAbandoned.
func leaving(ctx context.Context) (context.Context, func()) {
	inner, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	end := func() {
		cause := context.Cause(ctx)
		if errors.Is(cause, engine.ErrAbandoned) {
			cause = errors.Join(cause, agent.ErrLeft)
		}
		cancel(cause)
	}
	if ctx.Err() != nil {
		end()
	}
	unhook := context.AfterFunc(ctx, end)
	return inner, func() { unhook(); cancel(nil) }
}

// blame keeps a fault of the machine from counting as a failure of the step.
func blame(err error) error {
	if isFault(err) {
		return engine.Abort(err)
	}
	return err
}

func isFault(err error) bool {
	faults := []error{agent.ErrLeft, tmux.ErrMissing, tmux.ErrNoAnswer, git.ErrUnknown, syscall.EROFS}
	return proc.DiskFull(err) || errors.As(err, new(*state.Error)) || slices.ContainsFunc(faults, func(fault error) bool { return errors.Is(err, fault) })
}

// SpecOf gives how an agent is started, by its flow alone.
func SpecOf(name string, a workflow.Agent) agent.Spec {
	spec := agent.Spec{
		Name: name, Use: a.Use, Command: a.Command, Pane: a.Pane, Args: a.Args, Env: a.Env, Dir: a.Dir,
		Host: a.Host, Model: a.Model, Ready: a.Ready, Busy: a.Busy, Readonly: a.Readonly, MCP: a.MCP, Policy: a.Approve, CompactAt: a.CompactAt,
		Effort: a.Effort, Instructions: a.Instructions, Sandbox: a.Sandbox, SleepAfter: *cmp.Or(a.SleepAfter, new(time.Duration)),
	}
	for _, use := range a.Programs[min(1, len(a.Programs)):] {
		spec.Fallback = append(spec.Fallback, agent.Alternative{Use: use})
	}
	return spec
}

// spec gives how an agent of a step is started.
func (w *World) spec(ref engine.AgentRef) agent.Spec {
	ref.Config.SleepAfter = cmp.Or(ref.Config.SleepAfter, &w.SleepAfter)
	spec := SpecOf(ref.Name, ref.Config)
	if w.Agent != nil {
		w.Agent(ref.Role, &spec)
	}
	return spec
}

// use gives a step its agent, once the steps beside it are done with that.
func (w *World) use(ctx context.Context, c *engine.Call, name string) (agent.Spec, error) {
	ref, err := c.Agent(name)
	if err != nil {
		return agent.Spec{}, err
	}
	err = hold(ctx, c, ref.Name)
	return w.spec(ref), err
}

// hold waits until a step has an agent, or anything else of that name, to itself. The engine lets go
// as the step ends, and the step must not sooner: it is to keep its place if a fault stops the runner.
func hold(ctx context.Context, c *engine.Call, name string) error {
	_, err := c.Use(ctx, engine.AgentRef{Name: name})
	return err
}

// question asks a person something on a step's behalf.
func (w *World) question(ctx context.Context, c *engine.Call, q state.Question) (state.Answer, error) {
	return effect(ctx, w, c, Request{Kind: "question", Text: q.Text}, func(ctx context.Context, at site) (state.Answer, error) {
		return at.desk.Wait(ctx, "", q)
	})
}

type nothing struct{}
