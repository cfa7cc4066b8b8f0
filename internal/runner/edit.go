package runner

import (
	"errors"
	"fmt"
	"maps"
	"os"

	"github.com/rkflow/rkflow/state"
	"github.com/rkflow/rkflow/workflow"
	"github.com/rkflow/rkflow/workflow/engine"
)

// Misfit is the error for an edited flow that cannot take a run over.
type Misfit struct{ error }

// Edit gives the run an edited flow, if that fits all that has happened. Otherwise it changes nothing.
func (r *Runner) Edit(flow *workflow.Flow, sources Sources) error {
	summary, err := r.Run.Summary()
	if err != nil {
		return err
	} else if summary.Status.Final() {
		return Misfit{fmt.Errorf("%s is %s, so its flow cannot change; start a new run", r.Run.ID, summary.Status)}
	}
	plan, _, err := plans.Read(r.Run.File, "plan")
	if err != nil {
		return err
	}
	old, err := plan.Sources.Flow()
	if err != nil {
		return err
	}
	inputs, err := carryOver(plan.Inputs, old, flow)
	if err != nil {
		return Misfit{fmt.Errorf("the edit does not fit this run: %w", err)}
	}
	cfg := engine.Config{Flow: flow, Inputs: maps.Clone(inputs), RunID: r.Run.ID, Dir: summary.Dir, Env: os.Environ(), Worktree: plan.Worktree.request(summary)}
	maps.Copy(cfg.Inputs, plan.Inputs) // the old flow is replayed too
	if cfg.Journal, err = openJournal(r.Run, func() {}); err != nil {
		return err
	}
	if err := engine.Compatible(old, cfg); err != nil {
		return Misfit{err}
	}
	if sources.Profiles, err = sources.Profiles.Trusted(r.Run.Home); err != nil {
		return err
	}
	sources.Profiles = plan.Sources.Profiles.with(sources.Profiles)
	plan.Sources, plan.Inputs = sources, inputs
	return r.Run.Amend(func(tx *state.Tx, s *state.Summary) error {
		s.Flow = flow.Name
		plans.Put(tx, "plan", plan)
		return nil
	}, state.Entry{Kind: state.RunChanged, Text: "edited", Detail: sources.Root})
}

// carryOver gives the edited flow's inputs: the run's values, and the defaults of new ones.
func carryOver(values workflow.Inputs, old, edited *workflow.Flow) (workflow.Inputs, error) {
	for _, in := range edited.Inputs {
		if was, ok := old.Input(in.Name); ok && was.Type != in.Type {
			return nil, fmt.Errorf("the input %s was given as %s, and is now %s; keep its type", in.Name, was.Type, in.Type)
		}
	}
	inputs, err := edited.Complete(values)
	if missing, ok := errors.AsType[workflow.MissingInputs](err); ok {
		return nil, fmt.Errorf("the input %s is new; give it a default", missing[0].Name)
	}
	return inputs, err
}
