package engine

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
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

	if out, stoodIn := w.standIn(a, inputs, request); stoodIn {
		return out
	}

	f := a.inner()
	f.item = ""
	f.flow = &flowRun{
		Flow: call.Flow, prefix: f.prefix, dir: a.flow.dir,
		deny: slices.Concat(policy.Deny, a.flow.deny), lent: map[string]func() (AgentRef, error){},
	}
	var tree Worktree
	if request != nil {
		var out outcome
		request.Waiter = &Call{hold: func(person bool) func() { return w.hold(ctx, a.frame, person) }}
		tree, out = w.openWorktree(ctx, *request)
		if a.result["dir"], a.result["branch"] = tree.Dir, tree.Branch; out.failure != nil {
			return out
		}
		f.flow.dir, f.flow.copies = tree.Dir, tree.Root != ""
	}
	for theirs, ours := range call.Agents {
		f.flow.lent[theirs] = func() (AgentRef, error) {
			ref, err := w.agent(a.frame, ours)
			if err == nil && f.flow.copies {
				return tree.copyOf(ref, f.prefix+theirs)
			}
			return ref, err
		}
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

func (w *walk) openWorktree(ctx context.Context, request WorktreeRequest) (Worktree, outcome) {
	return hostEffect(ctx, w, request.Path, "open", func(ctx context.Context, address string) (Worktree, error) {
		return w.Host.OpenWorktree(ctx, address, request)
	})
}

// copyOf gives the instance of a lent agent that works in the worktree. A program cannot be moved once it runs.
func (t Worktree) copyOf(ref AgentRef, name string) (AgentRef, error) {
	inside, err := filepath.Rel(t.Origin, ref.Config.Dir)
	switch {
	case err != nil || !filepath.IsLocal(inside) || ref.Config.Host != "": // it never worked in the checkout
	case ref.Config.Pane != "":
		return ref, fmt.Errorf("%s runs in a pane of its own, so it cannot work in the call's worktree; do not lend it", ref.Role)
	default:
		ref.Name, ref.Config.Dir = name, filepath.Join(t.Root, inside)
	}
	return ref, nil
}

// standIn lets the Host take the place of a call, and reports whether it has.
func (w *walk) standIn(a *attempt, inputs workflow.Inputs, worktree *WorktreeRequest) (outcome, bool) {
	host, ok := w.Host.(StandIn)
	if !ok {
		return outcome{}, false
	}
	_ = w.store.flush() // the Host knows the call by its event; an error abandons the walk
	result, err := host.StandIn(a.path, inputs, worktree)
	if isAbort(err) {
		w.abandon(err)
	}
	if result != nil {
		a.result["outputs"], a.result["branch"], a.result["dir"] = result.Outputs, result.Branch, cmp.Or(result.Dir, a.flow.dir)
	}
	if err != nil {
		return failed(a.path, err), true
	}
	return outcome{}, result != nil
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
	var errs [5]error
	request = &WorktreeRequest{Path: numbered(a.path, a.number), Dir: a.flow.dir}
	request.Branch, errs[0] = tree.Branch.Text(a.scope)
	request.Base, errs[1] = tree.Base.Text(a.scope)
	request.Setup, errs[2] = tree.Setup.Fill(a.scope)
	request.Words, errs[3] = tree.Name.Text(a.scope)
	request.Temporary, errs[4] = tree.Temporary.Bool(a.scope, "temporary", false)
	return request, cmp.Or(errs[:]...)
}
