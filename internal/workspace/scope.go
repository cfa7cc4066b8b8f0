package workspace

import "github.com/rkflow/rkflow/workflow"

// Scope says where a flow can commit. Only there does a run pay for telling its work apart, and take the lease.
type Scope struct {
	Dir      string // the run's own directory; any other is a worktree
	Anywhere bool
	MayHere  bool // in Dir, for some inputs at least
	Here     bool // in Dir, whatever its inputs
	Early    bool // and no command comes first that could make the checkout fit for that
	Worktree bool // the whole run is in a worktree
	Detaches bool // it, or one of its calls, is
}

// ScopeOf reads a flow that is started in dir.
func ScopeOf(flow *workflow.Flow, dir string, inWorktree bool) Scope {
	s := Scope{Dir: dir, Worktree: inWorktree, Detaches: inWorktree}
	first := ""
	var visit func(flow *workflow.Flow, may, sure bool)
	visit = func(flow *workflow.Flow, may, sure bool) {
		for step := range flow.AllSteps() {
			if first == "" && sure && step.IsEffect() {
				first = step.Verb
			}
			switch {
			case step.Verb == "commit":
				s.Anywhere, s.MayHere, s.Here = true, s.MayHere || may, s.Here || sure
			case step.Call != nil && step.Call.Worktree == nil:
				visit(step.Call.Flow, may, sure)
			case step.Call != nil:
				enabled, unknown := step.Call.Worktree.Enabled.Bool(workflow.Scope{}, "worktree", true)
				s.Detaches = true
				visit(step.Call.Flow, may && (unknown != nil || !enabled), sure && unknown == nil && !enabled)
			}
		}
	}
	visit(flow, !inWorktree, !inWorktree)
	s.Early = s.Here && (first == "checkpoint" || first == "ask")
	return s
}

// Tracks reports whether the run tells its work from other changes in one of its directories.
func (s Scope) Tracks(dir string) bool {
	if dir == s.Dir {
		return s.MayHere
	}
	return s.Anywhere || s.Worktree
}

// Commits reports whether the run is sure to want a directory for its commits.
func (s Scope) Commits(dir string) bool {
	if dir == s.Dir {
		return s.Here
	}
	return s.Anywhere
}
