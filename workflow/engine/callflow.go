package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/rkflow/rkflow/workflow"
)

// callFlow runs a call step.
func (w *walk) callFlow(ctx context.Context, a *attempt) outcome {
	call, path := a.step.Call, numbered(a.path, a.number)
	inputs, inputsErr := a.inputs()
	request, requestErr := a.worktree()
	policy, policyErr := a.flow.Policy(a.scope)
	if err := cmp.Or(inputsErr, requestErr, policyErr); err != nil {
		return failed(a.path, err)
	}

	f := a.inner()
	f.item = ""
	f.flow = &flowRun{
		Flow: call.Flow, prefix: f.prefix, dir: a.flow.dir,
		deny: slices.Concat(policy.Deny, a.flow.deny), lent: map[string]func() (AgentRef, error){},
	}
	for theirs, ours := range call.Agents {
		f.flow.lent[theirs] = func() (AgentRef, error) { return w.agent(a.frame, ours) }
	}
	var tree Worktree
	if request != nil {
		var out outcome
		tree, out = hostEffect(ctx, w, path, "open", func(ctx context.Context, address string) (Worktree, error) {
			return w.Host.OpenWorktree(ctx, address, *request)
		})
		if a.result["dir"], a.result["branch"] = tree.Dir, tree.Branch; out.failure != nil {
			return out
		}
		f.flow.dir = tree.Dir
	}
	a.result["dir"] = f.flow.dir

	outputs, out := w.flow(ctx, f, inputs)
	if a.result["outputs"] = outputs; f.keeps(out) {
		return out
	}
	a.closed = out.failure != nil
	out = out.andThen(w.endAgents(f, path, false))
	if request != nil {
		_, closed := hostEffect(w.base, w, path, "close", func(ctx context.Context, address string) (bool, error) { //nolint:contextcheck // cleaning up outlives ctx
			return true, w.Host.CloseWorktree(ctx, address, tree)
		})
		out = out.andThen(closed)
	}
	return out
}

func (a *attempt) inputs() (workflow.Inputs, error) {
	callee, given := a.step.Call.Flow, workflow.Inputs{}
	for _, b := range a.step.Call.With {
		in, _ := callee.Input(b.Name) // the checker has seen that it exists
		var err error
		if given[b.Name], err = in.Fill(b.Value, a.scope); err != nil {
			return nil, err
		}
	}
	return callee.Complete(given)
}

// worktree returns the call's request for a worktree, or nil if it wants none.
func (a *attempt) worktree() (request *WorktreeRequest, err error) {
	tree := a.step.Call.Worktree
	if tree == nil {
		return request, nil
	}
	if wanted, err := tree.Enabled.Bool(a.scope, "worktree", true); !wanted || err != nil {
		return nil, err
	}
	var errs [3]error
	request = &WorktreeRequest{Path: numbered(a.path, a.number), Dir: a.flow.dir}
	request.Branch, errs[0] = tree.Branch.Text(a.scope)
	request.Base, errs[1] = tree.Base.Text(a.scope)
	request.Setup, errs[2] = tree.Setup.Fill(a.scope)
	return request, cmp.Or(errs[:]...)
}
