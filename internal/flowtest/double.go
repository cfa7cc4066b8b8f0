package flowtest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rkflow/rkflow/mux/agent"
	"github.com/rkflow/rkflow/state"
	"github.com/rkflow/rkflow/steps"
	"github.com/rkflow/rkflow/workflow"
	"github.com/rkflow/rkflow/workflow/engine"
)

// effect stands in for what a step does to the world.
func (s *stage) effect(_ context.Context, c *engine.Call, r steps.Request) (json.RawMessage, error) {
	if r.Kind == "files" { // a read-only agent changes none
		return json.RawMessage("null"), nil
	}
	e, err := s.take(c.Path(), r.Text)
	if err != nil {
		return nil, err
	}
	var result any = e.result
	switch err = e.failure(cmp.Or(r.Agent, "the command")); {
	case r.Kind == "await" && e.fault != "":
		e.result["report"], err = map[string]string{"death": "gone", "timeout": "running"}[e.fault], nil
	case r.Kind == "await":
		e.result["report"], e.result["agent"] = cmp.Or(e.text("report"), "idle"), cmp.Or(e.text("agent"), r.Agent)
	case r.Kind == "classify" && e.fault == "death":
		e.result["state"], err = "gone", nil
	case r.Kind == "ask" && e.error != "":
		result, err = agent.Outcome{Ending: agent.Errored, Text: e.error}, nil
	case r.Kind == "ask":
		result = e.turn()
	case r.Kind == "human":
		result = state.Answer{Text: e.text("answer"), Note: e.text("note"), By: e.by()}
	case r.Kind == "run":
		stdout := strings.TrimSuffix(e.text("stdout"), "\n")
		e.result["output"] = cmp.Or(strings.TrimSuffix(e.text("output"), "\n"), stdout)
		if e.result["stdout"] = stdout; r.Agent != "" { // a pane has one stream
			e.result["stdout"] = ""
		}
	}
	text, encodeErr := workflow.EncodeJSON(result)
	return text, errors.Join(err, encodeErr)
}

func (e entry) failure(who string) error {
	switch {
	case e.error != "":
		return errors.New(e.error)
	case e.fault == "timeout":
		return engine.ErrTimeout
	case e.fault == "death":
		return fmt.Errorf("%s died", who)
	}
	return nil
}

func (e entry) by() string { return cmp.Or(e.text("by"), "test") }

func (e entry) turn() agent.Outcome {
	out := agent.Outcome{Ending: agent.Replied, Text: e.text("reply")}
	out.Tokens, _ = e.result["tokens"].(int)
	if value, given := e.result["data"]; given {
		text, _ := workflow.EncodeJSON(value) // the step finds out if it is no JSON
		out.Text = strings.TrimSpace(fmt.Sprintf("```json\n%s\n```\n%s", text, out.Text))
	}
	return out
}

func (s *stage) Ask(_ context.Context, _ string, q engine.Question) (engine.Answer, error) {
	e, err := s.take(q.Path, q.Text)
	if word, _, _ := strings.Cut(e.text("answer"), " "); word != "" && !slices.Contains(q.Choices, word) {
		return engine.Answer{}, engine.Abort(fmt.Errorf("%s does not offer %q now, only %s", q.Path, word, strings.Join(q.Choices, ", ")))
	}
	return engine.Answer{Choice: e.text("answer"), Note: e.text("note"), By: e.by()}, cmp.Or(err, e.failure("the loop"))
}

func (s *stage) OpenWorktree(_ context.Context, _ string, req engine.WorktreeRequest) (engine.Worktree, error) {
	path := req.Path
	if i := strings.LastIndexAny(path, "~."); i >= 0 && path[i] == '~' { // a second attempt of the call
		path = path[:i]
	}
	e, err := s.take(path, req.Setup.Display)
	return e.worktree(req.Path, req.Branch), cmp.Or(err, e.failure("the worktree's setup"))
}

func (e entry) worktree(path, branch string) engine.Worktree {
	name := strings.NewReplacer("[", "-", "]", "", ".", "-", "~", "-").Replace(path)
	return engine.Worktree{Dir: cmp.Or(e.text("dir"), "/worktrees/"+name), Branch: cmp.Or(e.text("branch"), branch, "rkflow/test/"+name)}
}

// StandIn takes the place of a call whose entry has outputs, or that has an entry and no worktree for it to be about.
func (s *stage) StandIn(path string, inputs workflow.Inputs, worktree *engine.WorktreeRequest) (*engine.CallResult, error) {
	next, scripted := s.peek(path)
	if !scripted || next.result["outputs"] == nil && s.stepAt(path).Call.Worktree != nil {
		return nil, nil
	}
	var given strings.Builder
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		fmt.Fprintf(&given, "%s=%s\n", name, workflow.AsText(inputs[name]))
	}
	e, err := s.take(path, given.String())
	if err != nil {
		return nil, err
	}
	var result engine.CallResult
	if result.Outputs, _ = e.result["outputs"].(map[string]any); result.Outputs == nil {
		result.Outputs, _ = s.stepAt(path).Unrun()["outputs"].(map[string]any)
	}
	if worktree != nil {
		result.Worktree = e.worktree(worktree.Path, worktree.Branch)
	}
	return &result, e.failure("the call")
}

func (*stage) CloseWorktree(context.Context, string, engine.Worktree) error { return nil }
func (*stage) EndAgents(context.Context, []string) error                    { return nil }
func (*stage) Checkpoint(context.Context) error                             { return nil }
