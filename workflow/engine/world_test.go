package engine_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rkflow/rkflow/workflow"
	"github.com/rkflow/rkflow/workflow/engine"
)

var errCrash = errors.New("crash")

// world is all that outlives a runner: the journal, and a host whose effects
// are idempotent by address. The text of an act says what it does.
type world struct {
	engine.Memory
	mu      sync.Mutex
	acts    []string
	done    map[string]bool
	answers []string
	broken  bool // "flaky" fails
	puts    int
	crashAt int // the put that ends the runner; a negative one is lost
	cancel  context.CancelCauseFunc
}

func (w *world) Put(records []engine.Record, events []engine.Event) error {
	if w.puts++; w.puts == -w.crashAt {
		return errCrash
	}
	if err := w.Memory.Put(records, events); w.puts != w.crashAt {
		return err
	}
	return errCrash
}

func (w *world) act(address, text string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.done[address] {
		w.done[address], w.acts = true, append(w.acts, strings.TrimSpace(address+" "+text))
	}
}

func (w *world) Ask(ctx context.Context, address string, q engine.Question) (engine.Answer, error) {
	w.act(address, strings.ReplaceAll(q.Text, "\n", " | "))
	answer, err := w.answer(ctx, q.Hold)
	return engine.Answer{Choice: answer}, err
}

func (w *world) answer(ctx context.Context, hold func() func()) (answer string, err error) {
	w.mu.Lock()
	if len(w.answers) > 0 {
		defer w.mu.Unlock()
		answer, w.answers = w.answers[0], w.answers[1:]
		return answer, nil
	}
	w.mu.Unlock()
	defer hold()()
	<-ctx.Done()
	return "", ctx.Err()
}

func (w *world) OpenWorktree(_ context.Context, address string, r engine.WorktreeRequest) (engine.Worktree, error) {
	w.act(address, r.Setup.Display)
	return engine.Worktree{Dir: "/tree", Branch: r.Branch}, nil
}

func (w *world) CloseWorktree(_ context.Context, address string, _ engine.Worktree) error {
	w.act(address, "")
	return nil
}

func (w *world) EndAgents(_ context.Context, names []string) error {
	w.act("end "+strings.Join(names, " "), "")
	return nil
}

func (w *world) Checkpoint(context.Context) error { return nil }

type actOptions struct {
	Text   string `flow:"act"`
	Agent  string `flow:"agent,agent"`
	Prompt string `flow:"prompt"`
}

type actResult struct {
	Reply string `json:"reply"`
}

func (w *world) step(ctx context.Context, c *engine.Call, o actOptions) (actResult, error) {
	text := o.Text + o.Prompt
	if o.Agent != "" {
		ref, err := c.Agent(o.Agent)
		if err != nil {
			return actResult{}, err
		}
		if _, err := c.Use(ctx, ref); err != nil {
			return actResult{}, err
		}
		text += fmt.Sprint(" by ", ref.Name, " in ", ref.Config.Dir, " ", ref.Config.Approve.Deny)
	}
	if earlier := c.Earlier(); earlier != nil {
		text += fmt.Sprint(" after ", earlier)
	}
	return engine.Do(ctx, c, func(e engine.Effect) (actResult, error) {
		if w.act(e.Address, text); o.Text == "slow" {
			time.Sleep(time.Second)
		}
		switch o.Text {
		case "person":
			answer, err := w.answer(ctx, c.HoldForPerson)
			return actResult{answer}, err
		case "cancel", "hang":
			if o.Text == "cancel" {
				w.cancel(engine.ErrCancelled)
			}
			if <-ctx.Done(); !errors.Is(context.Cause(ctx), engine.ErrAbandoned) {
				w.act("undo "+e.Address, "")
			}
			return actResult{}, ctx.Err()
		}
		if o.Text == "bad" || o.Text == "once" && c.Attempt() == 1 || o.Text == "flaky" && w.broken {
			return actResult{"kept"}, errors.New("it broke")
		}
		return actResult{o.Text}, nil
	})
}

func (w *world) config(files map[string]string, name string) (engine.Config, error) {
	steps := []engine.Step{engine.Define("act", "", w.step)}
	flow, err := workflow.Load(name, workflow.Loader{Specs: engine.Specs(steps), Read: func(path string) ([]byte, error) { return []byte(files[path]), nil }})
	return engine.Config{Flow: flow, Steps: steps, Journal: w, Host: w, Dir: "/repo"}, err
}

// run walks until the run ends, crashes or is blocked. It needs a simulated clock.
func (w *world) run(cfg engine.Config, cancelled bool) (engine.Outcome, error) {
	limit, stop := context.WithTimeout(context.Background(), 1000*time.Hour)
	defer stop()
	ctx, cancel := context.WithCancelCause(limit)
	defer cancel(nil)
	if w.cancel, w.puts = cancel, 0; cancelled {
		cancel(engine.ErrCancelled)
	}
	cfg.OnBlocked = func() { cancel(errors.New("blocked")) }
	return engine.Run(ctx, cfg)
}

func (w *world) sortedActs() []string { return slices.Sorted(slices.Values(w.acts)) }

func newWorld() *world { return &world{done: map[string]bool{}, broken: true} }
