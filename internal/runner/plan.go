// Package runner puts the parts together to run a flow: it finds and stores the
// flow, walks it with the engine, and tears the run down.
package runner

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/internal/host/git"
	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/agent"
	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
	"github.com/rkflow/rkflow/steps"
	"github.com/rkflow/rkflow/workflow"
)

// Plan is all that a run was asked to do. It is stored, so a resume needs no flag and no file.
type Plan struct {
	Sources  Sources             `json:"sources"`
	Inputs   workflow.Inputs     `json:"inputs"`
	Agents   map[string]Override `json:"agents,omitempty"` // by their names in their flows
	Adopt    string              `json:"adopt"`            // the socket of adopted panes
	Approve  approve.Policy      `json:"approve,omitzero"`
	Keep     bool                `json:"keep,omitempty"`
	Patient  bool                `json:"patient,omitempty"` // --patience was given, so an unattended runner outwaits a request
	TrustDir bool                `json:"trust_dir,omitempty"`

	Worktree *Worktree `json:"worktree,omitempty"` // the whole run is in one
}

const plans state.Table[Plan] = "plan"

// Override replaces part of what a flow says of an agent.
type Override struct {
	Use     string   `json:"use,omitempty"`
	Model   string   `json:"model,omitempty"`
	Command []string `json:"command,omitempty"`
	Pane    string   `json:"pane,omitempty"`

	Fallback []agent.Alternative `json:"fallback,omitempty"`
}

// ParseOverride reads programs such as codex:gpt-5,claude. A model's name may hold a comma too.
func ParseOverride(text string) (Override, error) {
	var all []agent.Alternative
	names := FindProfiles().Names()
	for part := range strings.SplitSeq(text, ",") {
		use, model, _ := strings.Cut(strings.TrimSpace(part), ":")
		switch last := len(all) - 1; {
		case slices.Contains(names, use):
			all = append(all, agent.Alternative{Use: use, Model: model})
		case last >= 0 && all[last].Model != "":
			all[last].Model += "," + part
		default:
			return Override{}, fmt.Errorf("%q is not one of: %s", use, strings.Join(names, ", "))
		}
	}
	return Override{Use: all[0].Use, Model: all[0].Model, Fallback: all[1:]}, nil
}

// adjust applies the command line to an agent, and gives it its profiles.
func (p Plan) adjust(role string, spec *agent.Spec) {
	p.override(role, spec)
	_ = p.Sources.Profiles.describe(spec) // the preflight and the launch report a profile's fault
}

func (p Plan) override(role string, spec *agent.Spec) {
	spec.Policy = spec.Policy.Merge(p.Approve)
	o, ok := p.Agents[role]
	if !ok {
		return
	}
	if o.Use != spec.Use { // what was meant for another program
		spec.Command, spec.Args, spec.Model = o.Command, nil, ""
		if o.Use != "" {
			spec.Ready, spec.Busy = "", ""
		}
	}
	if spec.Use != "shell" || o.Use != "" {
		spec.Use = o.Use // an adopted pane's program is told from its processes
	}
	if spec.Pane, spec.Fallback = o.Pane, o.Fallback; o.Model != "" {
		spec.Model = o.Model
	}
}

// literalSpec gives what is known of an agent before the run.
func (p Plan) literalSpec(a *workflow.AgentDecl) agent.Spec {
	spec := steps.SpecOf(a.Name, a.Literal)
	p.adjust(a.Name, &spec)
	return spec
}

// Changes are those to a plan that a resume can make. Each may be zero.
type Changes struct {
	Agents   map[string]Override
	Patience *time.Duration
	TrustDir bool
	Trust    bool // the repository's profiles that Agents name
}

// profiles adds to a run's those of the repository that the new programs need, and that it has not got.
func (c Changes) profiles(home state.Home, had Profiles) (_ Profiles, err error) {
	had = had.refreshed()
	s := Sources{Profiles: FindProfiles().with(had)}
	for _, o := range c.Agents {
		for _, a := range append(slices.Clone(o.Fallback), agent.Alternative{Use: o.Use}) {
			s.Asked += " " + a.Use
		}
	}
	if c.Trust {
		err = s.Trust(home)
	}
	if files, failed := s.Untrusted(home); err != nil || failed != nil {
		return had, cmp.Or(err, failed)
	} else if len(files) > 0 {
		return had, Misfit{fmt.Errorf("a profile can run any command: read %s, and add --trust", strings.Join(files, ", "))}
	}
	return had.with(Profiles{Repository: s.wantedProfiles()}), nil
}

// Change stores changes to the run's plan.
func (r *Runner) Change(c Changes) error {
	if len(c.Agents) == 0 && c.Patience == nil && !c.TrustDir {
		return nil
	}
	p, _, err := plans.Read(r.Run.File, "plan")
	if err != nil {
		return err
	}
	if len(c.Agents) > 0 {
		flow, err := p.Sources.Flow()
		if err != nil {
			return err
		}
		if err := (Plan{Agents: c.Agents}).CheckOverrides(flow); err != nil {
			return Misfit{err}
		}
		if p.Sources.Profiles, err = c.profiles(r.Run.Home, p.Sources.Profiles); err != nil {
			return err
		}
		all := map[string]Override{}
		maps.Copy(all, p.Agents)
		maps.Copy(all, c.Agents)
		p.Agents = all
		for _, a := range flow.AllAgents() {
			if _, changed := c.Agents[a.Name]; changed {
				err = cmp.Or(err, p.checkPrograms(a))
			}
		}
		if err != nil {
			return err
		}
	}
	p.Approve.Patience, p.Patient, p.TrustDir = cmp.Or(c.Patience, p.Approve.Patience), p.Patient || c.Patience != nil, p.TrustDir || c.TrustDir
	return plans.Write(r.Run.File, "plan", p)
}

// CheckAgent refuses a name that is neither that of one of a run's agents, nor a role in its flow.
func CheckAgent(run *state.Run, name string) error {
	p, _, err := plans.Read(run.File, "plan")
	if err != nil {
		return err
	}
	flow, err := p.Sources.Flow()
	standings, _ := agent.Standings(run)
	if err != nil || slices.ContainsFunc(standings, func(s agent.Standing) bool { return s.Name == name || strings.HasPrefix(s.Name, name+".") }) {
		return err
	}
	return Plan{Agents: map[string]Override{name: {}}}.CheckOverrides(flow)
}

// CheckOverrides refuses one for an agent that the flow does not have.
func (p Plan) CheckOverrides(flow *workflow.Flow) error {
	var names []string
	for _, a := range flow.AllAgents() {
		names = append(names, a.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(p.Agents)) {
		if !slices.Contains(names, name) {
			slices.Sort(names)
			return fmt.Errorf("the flow has no agent called %q; its agents are: %s", name, strings.Join(slices.Compact(names), ", "))
		}
	}
	return nil
}

// Create stores a new run in dir, and makes the caller its runner. With no id it makes one up.
func Create(home state.Home, id, dir string, flow *workflow.Flow, p Plan) (*Runner, error) {
	err := p.takeDefaults(flow)
	if err == nil {
		p.Sources.Profiles, err = p.Sources.Profiles.Trusted(home)
	}
	if err := cmp.Or(err, p.preflight(flow, home)); err != nil {
		return nil, err
	}
	if id == "" {
		name := strings.Map(func(r rune) rune {
			if state.CheckName(string(r)) != nil {
				return -1
			}
			return r
		}, flow.Name)
		id = strings.TrimLeft(fmt.Sprintf("%.16s-%.6s", name, mux.Token()), "-")
	}
	if err := tmux.Named("rkflow-" + id).CheckSocket(); err != nil && len(flow.AllAgents()) > 0 {
		return nil, err
	}
	summary := state.Summary{Flow: flow.Name, Dir: dir, Head: git.Head(dir), Created: time.Now(), Status: state.Running}
	if p.Worktree != nil {
		if err := p.Worktree.settle(dir, id, flow, p.Inputs); err != nil {
			return nil, err
		}
	}
	ignored := p.ignored(flow)
	run, owner, err := home.CreateRun(id, summary, func(tx *state.Tx) {
		plans.Put(tx, "plan", p)
		state.Log(tx, state.Entry{Kind: state.RunChanged, Text: "started", Detail: flow.Name})
		for _, line := range ignored {
			state.Log(tx, state.Entry{Kind: state.Said, Text: "warning: " + line})
		}
	})
	if errors.Is(err, state.ErrRunExists) {
		err = fmt.Errorf("%w: %s; carry it on with `rkflow resume %[2]s`, or choose another id", err, id)
	}
	if err != nil {
		return nil, err
	}
	if err := claim(run, p.scope(flow, dir)); err != nil {
		defer owner.Release()
		return nil, errors.Join(err, deleteRun(run))
	}
	return &Runner{Run: run, owner: owner, fresh: true}, nil
}
