package runner

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"

	"github.com/rkflow/rkflow/internal/config"
	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/agent"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
	"github.com/rkflow/rkflow/workflow"
)

// takeDefaults lays the command line over the user's config.yaml. Its agents are for the built-in flows, as a user's own name theirs.
func (p *Plan) takeDefaults(flow *workflow.Flow) error {
	settings, err := config.Load()
	if err != nil {
		return err
	}
	p.Approve = settings.Policy.Merge(p.Approve)
	agents := flow.AllAgents()
	for _, a := range agents {
		programs, set := settings.Agents[a.Name]
		_, given := p.Agents[a.Name]
		if !set || given || isChosen(a) || slices.ContainsFunc(agents, func(other *workflow.AgentDecl) bool { return other.Name == a.Name && !isBuiltIn(other) }) {
			continue
		}
		if p.Agents == nil {
			p.Agents = map[string]Override{}
		}
		if p.Agents[a.Name], err = ParseOverride(string(programs)); err != nil {
			return fmt.Errorf("%s: agents: %s: %w", config.Path(), a.Name, err)
		}
	}
	return nil
}

// isChosen reports whether the inputs of a built-in flow say which program an agent has.
func isChosen(a *workflow.AgentDecl) bool {
	return strings.Contains(a.Written("use"), "inputs.") || strings.Contains(a.Written("use"), "item")
}

// StrayDefaults names each entry under agents in config.yaml that no built-in flow can take. Those of some agents are known to be good.
func StrayDefaults(good ...*workflow.AgentDecl) (lines []string) {
	settings, _ := config.Load() // its error is reported by itself
	left := slices.Sorted(maps.Keys(settings.Agents))
	for _, name := range left {
		if _, err := ParseOverride(string(settings.Agents[name])); err != nil {
			lines = append(lines, fmt.Sprintf("%s: agents: %s: %v", config.Path(), name, err))
		}
	}
	strike := func(agents []*workflow.AgentDecl) {
		left = slices.DeleteFunc(left, func(name string) bool {
			return slices.ContainsFunc(agents, func(a *workflow.AgentDecl) bool { return a.Name == name && isBuiltIn(a) && !isChosen(a) })
		})
	}
	if strike(good); len(left) == 0 {
		return lines
	}
	for _, l := range List() {
		if l.Source != BuiltIn || len(left) == 0 {
			continue
		} else if flow, _, err := Load(l.Path); err == nil {
			strike(flow.AllAgents())
		}
	}
	for _, name := range left {
		lines = append(lines, fmt.Sprintf("%s: agents: no built-in flow takes a program for %s", config.Path(), name))
	}
	return lines
}

func isBuiltIn(a *workflow.AgentDecl) bool { return strings.HasPrefix(a.Pos.File, builtinPrefix) }

// preflight finds what would stop the run later: no tmux, or an agent program that is missing.
func (p Plan) preflight(flow *workflow.Flow, home state.Home) error {
	agents := flow.AllAgents()
	if len(agents) == 0 {
		return nil
	}
	if _, err := tmux.Version(); err != nil {
		return err
	}
	var problems []error
	add := func(err error) { // a flow that is called twice has its agents twice
		if err != nil && !slices.ContainsFunc(problems, func(known error) bool { return known.Error() == err.Error() }) {
			problems = append(problems, err)
		}
	}
	for _, a := range agents {
		spec := p.literalSpec(a)
		_, overridden := p.Agents[a.Name]
		if p.Worktree != nil && a.Literal.Host == "" && (spec.Pane != "" || a.Has("pane") && !overridden) {
			add(fmt.Errorf("%s runs in a pane of its own, so it cannot work in a worktree; leave --worktree out", a.Name))
		} else if spec.Pane != "" && a.Literal.Host == "" {
			if _, err := mux.At(home, p.Adopt).Resolve(spec.Pane); err != nil {
				add(fmt.Errorf("cannot adopt %s for %s: %w", spec.Pane, a.Name, err))
			}
		}
		add(p.checkPrograms(a))
	}
	return errors.Join(problems...)
}

// alternatives gives an agent's spec for each of its programs that is known before the run.
func (p Plan) alternatives(a *workflow.AgentDecl) []agent.Spec {
	first := p.literalSpec(a)
	if first.Use == "" && first.Pane == "" && a.Has("use") {
		return nil
	}
	all := []agent.Spec{first}
	for _, other := range first.Fallback {
		spec := first
		spec.Use, spec.Model, spec.Command, spec.Args, spec.MCP = other.Use, other.Model, nil, nil, false
		all = append(all, spec)
	}
	return all
}

// checkPrograms refuses an agent one of whose programs is missing, or cannot do what must be done.
func (p Plan) checkPrograms(a *workflow.AgentDecl) error {
	_, overridden := p.Agents[a.Name]
	for i, spec := range p.alternatives(a) {
		err := p.Sources.Profiles.describe(&spec)
		ownStart := spec.Pane != "" || spec.Command != nil || i == 0 && !overridden && (a.Has("command") || a.Has("pane"))
		if err == nil && !ownStart && Executable(spec.Program()) == "" {
			err = fmt.Errorf("%s needs a command with use: %s, which stands for any program that speaks that protocol", a.Name, spec.Use)
		}
		if err == nil && !ownStart && !a.Has("env") && !a.Has("host") {
			err = p.installed(a, spec)
		}
		if spec.Sandbox = spec.Sandbox && !a.Has("host") && !a.Has("env"); err == nil { // its launch checks again, there and with those
			err = spec.Check()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Executable gives the name that a program is looked for by on the PATH. A bare protocol has none.
func Executable(p program.Program) string {
	if p.Traits().Protocol {
		return p.Traits().Command
	}
	return cmp.Or(p.Traits().Command, p.Name())
}

func (p Plan) installed(a *workflow.AgentDecl, spec agent.Spec) error {
	wanted := spec.Program()
	if _, err := exec.LookPath(Executable(wanted)); err == nil || wanted == mux.Custom() || strings.ContainsAny(Executable(wanted), "/{") {
		return nil
	}
	advice := "install it"
	if install := wanted.Traits().Install; install != "" {
		advice += " with `" + install + "`"
	}
	for _, name := range p.Sources.Profiles.Names() {
		other, invalid := p.Sources.Profiles.Program(name)
		if _, err := exec.LookPath(Executable(other)); err != nil || invalid != nil {
			continue
		}
		if advice += fmt.Sprintf(", or add --agent %s=%s", a.Name, name); isBuiltIn(a) {
			advice += fmt.Sprintf("\nTo have that in every run, put this line in %s: agents: {%s: %s}", config.Path(), a.Name, name)
		}
		break
	}
	return fmt.Errorf("%s needs %s, which is not on the PATH: %s", a.Name, Executable(wanted), advice)
}

// ignored says which of the agents' keys their programs cannot be given, and which of the user's defaults are for no agent.
func (p Plan) ignored(flow *workflow.Flow) (lines []string) {
	if slices.ContainsFunc(flow.AllAgents(), isBuiltIn) {
		lines = StrayDefaults(flow.AllAgents()...)
	}
	for _, a := range flow.AllAgents() {
		for _, spec := range p.alternatives(a) {
			traits := spec.Program().Traits()
			for key, can := range map[string]bool{"effort": traits.Effort, "instructions": traits.Instructions} {
				if a.Has(key) && (!can || spec.Pane != "") {
					lines = append(lines, fmt.Sprintf("%s goes without its %s, which rkflow cannot give to %s", a.Name, key, cmp.Or(spec.Pane, spec.Use, "a command")))
				}
			}
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}
