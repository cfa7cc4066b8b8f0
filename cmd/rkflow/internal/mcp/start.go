package mcp

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/rkflow/rkflow/internal/runner"
	"github.com/rkflow/rkflow/state"
	"github.com/rkflow/rkflow/workflow"
)

// load loads a flow that is built in, the user's own, or trusted by the user.
// It takes no path, since a path needs no trust.
func (t tools) load(name string) (*workflow.Flow, runner.Sources, error) {
	if _, err := runner.Find(name); err != nil {
		return nil, runner.Sources{}, fmt.Errorf("there is no flow called %q, and a path is not taken: rkflow_flows lists the names", name)
	}
	flow, sources, err := runner.Load(name)
	if err != nil {
		return nil, sources, err
	}
	files, err := sources.Untrusted(t.own.Home)
	if len(files) > 0 {
		err = fmt.Errorf("the user has not trusted this repository's %s, and only a person can: ask the user, or pick another flow from rkflow_flows", strings.Join(files, ", "))
	}
	return flow, sources, err
}

type flowList struct {
	Flows []runner.Described `json:"flows"`
}

func (t tools) flows(context.Context, struct{}) (flowList, error) {
	all, err := runner.Catalog(t.own.Home)
	return flowList{all}, err
}

type startInput struct {
	Flow      string            `json:"flow" jsonschema:"a name from rkflow_flows; builtin:NAME for a built-in one that is hidden"`
	Inputs    map[string]string `json:"inputs,omitempty" jsonschema:"the flow's inputs, each as a string; a list is JSON in a string"`
	Deadline  string            `json:"deadline,omitempty" jsonschema:"fail the run after this time, such as 2h, or at one, such as 07:30"`
	MaxTokens uint32            `json:"max_tokens,omitempty" jsonschema:"fail the run once its turns add up to so many tokens"`
}

func (t tools) start(_ context.Context, in startInput) (none runner.Status, _ error) {
	flow, sources, err := t.load(in.Flow)
	if err != nil {
		return none, err
	}
	given := map[string][]string{}
	for name, value := range in.Inputs {
		given[name] = []string{value}
	}
	plan := runner.Plan{Sources: sources, Adopt: t.own.Tmux.Socket}
	if plan.Inputs, err = flow.Bind(given); err != nil {
		return none, err
	}
	budget := state.Budget{Tokens: int(in.MaxTokens)}
	if in.Deadline != "" {
		if budget.Deadline, err = runner.ParseDeadline(in.Deadline, time.Now()); err != nil {
			return none, err
		}
	}
	r, err := runner.Create(t.own.Home, "", t.dir, flow, plan)
	if err != nil {
		return none, err
	}
	if err = runner.SetBudget(r.Run, budget); err == nil {
		err = r.Detach()
	}
	if err != nil {
		r.Release()
		return none, fmt.Errorf("the run %s was stored, and is not under way: %w", r.Run.ID, err)
	}
	return runner.StatusOf(r.Run)
}
