package agent

import (
	"context"
	"reflect"
	"time"

	"github.com/rkflow/rkflow/internal/host/git"
	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/internal/text"
	"github.com/rkflow/rkflow/internal/undo"
	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/mux/internal/turn"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/state"
)

// checkpointLimit bounds the look at what a request would lose, with its checkpoint. Some programs give a hook only 30 seconds.
const checkpointLimit = 20 * time.Second

// decide judges a request by the agent's policy, and by what a person has allowed for the run.
// If a checkpoint is the ground for allowing it, that is taken first. So git may run, and no transaction may be open.
func (r Record) decide(run *state.Run, granted []approve.Request, request approve.Request) approve.Verdict {
	scope := r.Scope
	scope.Granted, scope.Resolve = granted, proc.RealPath
	if r.Policy.Recoverable == "" {
		return r.Policy.Decide(scope, request)
	}
	ctx, cancel := context.WithTimeout(context.Background(), checkpointLimit)
	defer cancel()
	summary, _ := run.Summary() // without it, nothing counts as made during the run
	disk := undo.Survey(ctx, scope.Dir, summary.Created, string(run.Home), summary.Dir)
	scope.Disk = disk
	verdict := r.Policy.Decide(scope, request)
	if verdict.Decision != approve.Allow {
		return verdict
	}
	store := git.NewStore(run.Path(), run.ID, string(run.Home))
	store.Guest = true
	var err error
	if verdict.Undo, err = disk.Keep(store); err != nil {
		scope.Disk = nil // a person or a pattern may have allowed it anyway
		if verdict = r.Policy.Decide(scope, request); verdict.Decision != approve.Allow {
			verdict.Reason += " (no checkpoint could be taken: " + err.Error() + ")"
		}
	}
	return verdict
}

// heldVerdict is the last verdict that went to a person.
type heldVerdict struct {
	approve.Verdict
	request approve.Request
	grants  int
	until   time.Time
}

// decide is asked at every look at a dialog. While a person is waited for, it does not run git each time.
func (x *exchange) decide(granted []approve.Request, request approve.Request) approve.Verdict {
	if h := x.held; time.Now().Before(h.until) && h.grants == len(granted) && reflect.DeepEqual(h.request, request) {
		return h.Verdict
	}
	verdict := x.agent.decide(x.Run, granted, request)
	if x.held = (heldVerdict{}); verdict.Decision == approve.Ask {
		x.held = heldVerdict{verdict, request, len(granted), time.Now().Add(time.Minute)}
	}
	return verdict
}

// judge decides the request that a hook has reported. It gives nil if the answer is left to the runner.
func (n report) judge(run *state.Run, p program.Program) *approve.Verdict {
	if n.Event.Request == nil || p.Respond(approve.Verdict{Decision: approve.Allow}) == nil {
		return nil
	}
	var r Record
	var granted []approve.Request
	var found bool
	err := run.ViewWithin(hookPatience, func(tx *state.Tx) error {
		r, found = records.Get(tx, n.Agent)
		granted = grants.All(tx, "")
		return nil
	})
	if err != nil || !found || r.Token != n.Token {
		return nil
	}
	return new(r.decide(run, granted, *n.Event.Request))
}

func logDecision(tx *state.Tx, agent string, request approve.Request, v approve.Verdict) {
	state.Log(tx, state.Entry{Kind: state.Decided, Agent: agent, Verb: string(v.Decision), Text: turn.Describe(request), Detail: v.Reason})
	if v.Recoverable && v.Decision == approve.Allow {
		said := agent + " was allowed this, as it loses nothing: " + text.Line(turn.Describe(request), 80)
		if v.Undo != "" {
			said += "\nto undo it: " + v.Undo
		}
		state.Log(tx, state.Entry{Kind: state.Said, Agent: agent, Incident: state.Recoverable, Text: said})
	}
}
