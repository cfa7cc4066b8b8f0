package workflow

import "reflect"

// This file declares the language's own keys. Those of agents and of approve
// are the tags of their structs.

func flowFields() []field {
	return []field{
		{key: "name", doc: "the flow's name; by default its file's"},
		{key: "description", doc: "what the flow does, in one line"},
		{key: "inputs", shape: inputsShape, doc: "what a run is given, by name"},
		{key: "agents", shape: agentsShape, doc: "the agents that steps can name"},
		{key: "approve", shape: policyShape, doc: "how agents' requests for permission are decided"},
		{key: "vars", shape: bindingsShape, doc: "variables with their first values"},
		{key: "stall", shape: timeShape, doc: "how long a step may show no sign of life before a person is told; default 15m"},
		{key: "steps", shape: stepsShape, required: true, doc: "what to do, in order"},
		{key: "finally", shape: stepsShape, doc: "steps that run last, whether the flow succeeds, fails or is cancelled"},
		{key: "outputs", shape: bindingsShape, doc: "the flow's results, worked out on failure too"},
	}
}

func inputFields() []field {
	return []field{
		{key: "description", doc: "what to give"},
		{key: "type", enum: []string{"string", "int", "bool", "list"}, doc: "its type; default string"},
		{key: "default", shape: anyShape, doc: "its value when none is given; without one the input is required"},
	}
}

func commonFields() []field {
	return []field{
		{key: "id", doc: "makes the result available as steps.ID"},
		{key: "name", doc: "what progress and logs call the step"},
		{key: "if", shape: conditionShape, doc: "skip the step unless this holds"},
		{key: "timeout", shape: timeShape, doc: "the longest an attempt may take, not counting waits for a person or a usage limit"},
		{key: "retry", shape: retryShape, doc: "how many more times to try after a failure"},
		{key: "check", shape: boolShape, doc: "false lets the flow go on after a failure; default true"},
		{key: "stall", shape: timeShape, doc: "the flow's stall, for this step and those inside it"},
	}
}

func retryFields() []field {
	return []field{
		{key: "count", shape: intShape, required: true, doc: "how many more times to try"},
		{key: "delay", shape: timeShape, doc: "how long to wait before each"},
	}
}

func caseFields() []field {
	return []field{
		{key: "when", shape: conditionShape, required: true, doc: "the case's condition"},
		{key: "then", shape: stepsShape, required: true, doc: "its steps"},
	}
}

func elseFields() []field {
	return []field{{key: "else", shape: stepsShape, required: true, doc: "in the last case, alone: the steps for when no condition holds"}}
}

func worktreeFields() []field {
	return []field{
		{key: "branch", doc: "the new branch's name; by default one is made up"},
		{key: "name", doc: "without branch, words to make its name of; it gets a number if it is taken"},
		{key: "temporary", shape: boolShape, doc: "delete the branch with the worktree, if another branch has all its commits"},
		{key: "base", doc: "where the branch starts; default HEAD"},
		{key: "setup", shape: shellShape, doc: "a command to run there first"},
	}
}

// stepSpec is a verb with its keys and its result.
type stepSpec struct {
	verb, doc string
	fields    []field      // the verb's own, first, then its options
	options   reflect.Type // nil for a control step
	result    any
}

func controlSpecs() []*stepSpec {
	type loopResult struct {
		Count  int    `json:"count" doc:"the rounds that started"`
		Answer string `json:"answer" doc:"in the round after a person was asked, more; at the end, the offer that they took"`
		Note   string `json:"note" doc:"what they added to that answer"`
		By     string `json:"by" doc:"their user name"`
	}
	type eachResult struct {
		Results []any    `json:"results" doc:"each item's steps, in item order"`
		States  []string `json:"states" doc:"for each item: done, failed, skipped for want of one that it needs, stopped, or waiting if it has not started"`
	}
	type callResult struct {
		Outputs map[string]any `json:"outputs" doc:"the called flow's outputs"`
		Branch  string         `json:"branch" doc:"the worktree's branch"`
		Dir     string         `json:"dir" doc:"where the called flow ran"`
	}
	return []*stepSpec{
		{verb: "set", doc: "Changes variables.", fields: []field{
			{key: "set", shape: bindingsShape, doc: "new values, all worked out before any is set"},
		}},
		{verb: "do", doc: "Groups steps under one if, timeout, retry or check.", fields: []field{
			{key: "do", shape: stepsShape, doc: "the steps"},
		}},
		{verb: "branch", doc: "Runs the first case whose condition holds.", fields: []field{
			{key: "branch", shape: casesShape, doc: "the cases"},
		}},
		{verb: "loop", doc: "Repeats steps.", result: loopResult{}, fields: []field{
			{key: "loop", shape: stepsShape, doc: "the steps of a round"},
			{key: "max", shape: intShape, required: true, positive: true, doc: "the most rounds it may take"},
			{key: "until", shape: conditionShape, doc: "ends the loop; tested after each round that reaches its end"},
			{key: "exhausted", enum: []string{"ask", "fail", "defer", "continue"}, doc: "what happens when a loop with an until or a break uses up max; default ask. defer fails, and gives a resume as many rounds again"},
			{key: "stuck", doc: "worked out after each round; any text is a reason to treat the loop as exhausted now"},
			{key: "offer", shape: mapShape, doc: "further answers that end an exhausted loop well, each with what it does; one with no text is not offered"},
		}},
		{verb: "break", doc: "Leaves the innermost loop or each.", fields: []field{
			{key: "break", shape: nothingShape, doc: "takes no value"},
		}},
		{verb: "continue", doc: "Goes on with the next round or item.", fields: []field{
			{key: "continue", shape: nothingShape, doc: "takes no value"},
		}},
		{verb: "parallel", doc: "Runs steps side by side.", fields: []field{
			{key: "parallel", shape: stepsShape, doc: "the steps"},
			{key: "fail_fast", shape: boolShape, doc: "stop the others when one fails"},
		}},
		{verb: "each", doc: "Runs steps for each item of a list.", result: eachResult{}, fields: []field{
			{key: "each", shape: itemsShape, doc: "the items"},
			{key: "steps", shape: stepsShape, required: true, doc: "the steps for an item; they see item, and index from 0"},
			{key: "as", doc: "another name for item"},
			{key: "concurrency", shape: intShape, positive: true, doc: "how many items work at once; default 1"},
			{key: "keep_going", shape: boolShape, doc: "a failed item stops neither the others nor the steps after the each; the failure comes after those. A resume carries on the failed items, and runs those steps again"},
			{key: "needs", shape: anyShape, doc: "a list, worked out for each item, of the items that must have succeeded before it starts: their indexes, or their titles"},
			{key: "title", doc: "worked out for each item; with it, status, top and the report show a row for each"},
			{key: "outcome", doc: "worked out when an item has succeeded, for its row"},
		}},
		{verb: "call", doc: "Runs another flow.", result: callResult{}, fields: []field{
			{key: "call", doc: "a flow's name, or a path relative to this file"},
			{key: "with", shape: bindingsShape, doc: "its inputs"},
			{key: "agents", shape: mapShape, doc: "agents to lend it, as its name: this flow's name"},
			{key: "worktree", shape: worktreeShape, doc: "run it in a git worktree, on a branch of its own"},
		}},
	}
}

// allSpecs returns the effect steps, then the control steps.
func allSpecs(specs []Spec) []*stepSpec {
	var all []*stepSpec
	for _, s := range specs {
		spec := &stepSpec{verb: s.Verb, doc: s.Doc, options: reflect.TypeOf(s.Options), result: s.Result}
		spec.fields = []field{{key: s.Verb, shape: nothingShape, doc: "takes no value"}}
		for _, f := range fieldsOf(spec.options) {
			if f.key == s.Verb {
				f.required = true
				spec.fields[0] = f
			} else {
				spec.fields = append(spec.fields, f)
			}
		}
		all = append(all, spec)
	}
	return append(all, controlSpecs()...)
}

// resultType returns a new type for the step's result, with the fields that every result has.
func (s *stepSpec) resultType() *valueType {
	t := object("field")
	if s.result != nil {
		if own := typeOfGo(reflect.TypeOf(s.result), 0); own.kind == objectKind {
			t = own
		}
	}
	return t.add("ran", &valueType{kind: boolKind, doc: "the step has run"}).
		add("ok", &valueType{kind: boolKind, doc: "it has run and succeeded"}).
		add("error", &valueType{kind: textKind, doc: "why it failed"})
}
