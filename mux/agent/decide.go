package agent

import (
	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/mux/internal/turn"
	"github.com/rkflow/rkflow/state"
)

// decide judges a request by the agent's policy, and by what a person has allowed for the run.
func (r Record) decide(tx *state.Tx, request approve.Request) approve.Verdict {
	scope := r.Scope
	scope.Granted, scope.Resolve = grants.All(tx, ""), proc.RealPath
	return r.Policy.Decide(scope, request)
}

func logDecision(tx *state.Tx, agent string, request approve.Request, v approve.Verdict) {
	state.Log(tx, state.Entry{Kind: state.Decided, Agent: agent, Verb: string(v.Decision), Text: turn.Describe(request), Detail: v.Reason})
}
