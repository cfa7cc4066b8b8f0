package workflow

import (
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

func (c *checker) readControl(s *Step, sec section, at *place) {
	n, inner := sec.nodes[s.Verb], *at
	inner.site = s.Site + "."
	switch s.Verb {
	case "set":
		c.readSet(s, n, at)
	case "do":
		s.Steps = c.readSteps(n, "do", &inner)
	case "branch":
		c.readCases(s, n, at)
	case "loop":
		s.Loop = &Loop{Max: c.key(sec, "max", at).value, Exhausted: c.key(sec, "exhausted", at).value}
		inner.leave, inner.cut = s, ""
		round := inner.with("loop", object("field").add("round", typeOfData(0)))
		s.Steps = c.readSteps(n, "loop", round)
		s.Loop.Until = c.condition(sec.nodes["until"], "until", round)
		s.Loop.Stuck, s.Loop.Offer = c.key(sec, "stuck", round).value, c.key(sec, "offer", round).value
		if n := sec.nodes["offer"]; n != nil && n.Kind == yaml.MappingNode {
			for key := range pairs(n) {
				if !isName(key.Value) || key.Value != strings.ToLower(key.Value) || key.Value == "more" || key.Value == "stop" {
					c.errorf(key, "an offer is one word in small letters, other than more and stop; %q does not fit", key.Value)
				}
			}
		}
	case "break", "continue":
		c.readJump(s, at)
	case "parallel":
		s.FailFast = c.key(sec, "fail_fast", at).value
		inner.beside, inner.cut = "inside parallel", "inside parallel"
		s.Steps = c.readSteps(n, "parallel", &inner)
	case "each":
		c.readEach(s, sec, at, inner)
	case "call":
		c.readCall(s, sec, at)
	}
}

func (c *checker) readSet(s *Step, n *yaml.Node, at *place) {
	if !c.expect(n, yaml.MappingNode, "set") {
		return
	}
	for _, each := range at.eaches {
		each.Serial = true
	}
	for key, value := range pairs(n) {
		name, v := key.Value, c.value(value, at)
		s.Set = append(s.Set, Binding{name, v})
		switch {
		case c.vars.field(name) == nil && nearest(name, c.vars.names) == "":
			c.errorf(key, "unknown variable %q; declare it under vars", name)
		case c.vars.field(name) == nil:
			c.errorf(key, "unknown variable %q%s", name, suggest(name, c.vars.names))
		case at.beside != "":
			c.errorf(key, "steps that run side by side cannot set a variable, and this one is %s; give the steps ids and read their results afterwards", at.beside)
		}
		c.later(func() {
			t, was := v.infer(), c.vars.field(name)
			if was != nil && join(was, t) != was {
				c.vars.add(name, join(was, t))
				c.widened = true
			}
		})
	}
}

func (c *checker) readCases(s *Step, n *yaml.Node, at *place) {
	if !c.expect(n, yaml.SequenceNode, "branch") {
		return
	}
	if len(n.Content) == 0 {
		c.errorf(n, "branch has no cases")
	}
	for i, item := range n.Content {
		inner := *at
		inner.site = s.Site + "[" + strconv.Itoa(i+1) + "]."
		isElse := false
		for key := range pairs(item) {
			isElse = isElse || key.Value == "else"
		}
		switch {
		case !isElse:
			sec := c.section(item, "a case", caseFields())
			s.Cases = append(s.Cases, Case{c.condition(sec.nodes["when"], "when", at), c.readSteps(sec.nodes["then"], "then", &inner)})
			continue
		case len(item.Content) > 2:
			c.errorf(item, `else is a case of its own; start it with "- else:"`)
			continue
		case i < len(n.Content)-1:
			c.errorf(item, "else must be the last case")
		}
		s.Cases = append(s.Cases, Case{Steps: c.readSteps(item.Content[1], "else", &inner)})
	}
}

func (c *checker) readJump(s *Step, at *place) {
	switch {
	case at.leave == nil:
		c.errorAt(s.Pos, "%s is outside a loop", s.Verb)
	case at.cut != "":
		c.errorAt(s.Pos, "%s cannot leave steps that run side by side, and this one is %s", s.Verb, at.cut)
	case s.Verb == "continue":
	case at.leave.Loop != nil:
		at.leave.Loop.Breaks = true
	case at.leave.Each.concurrent():
		c.errorAt(s.Pos, "break cannot leave an each with a concurrency above 1")
	default:
		at.leave.Each.Serial = true
	}
}

// concurrent reports whether the each's concurrency may be above 1.
func (e *Each) concurrent() bool { return e.Concurrency != nil && e.Concurrency.typed != 1 }

func (c *checker) readEach(s *Step, sec section, at *place, inner place) {
	n := sec.nodes["each"]
	e := &Each{Concurrency: c.key(sec, "concurrency", at).value, KeepGoing: c.key(sec, "keep_going", at).value, As: c.plain(sec.nodes["as"], "as")}
	if s.Each = e; n.Kind == yaml.SequenceNode {
		e.Items = c.value(n, at)
	} else {
		e.Items = c.bare(n, "each", at)
	}
	inner.leave, inner.cut = s, ""
	inner.eaches = append(slices.Clone(inner.eaches), e)
	if e.concurrent() {
		inner.beside = "inside an each with a concurrency above 1"
	}
	own := object("step")
	own.outer = at.names.field("steps")
	body := inner.with("steps", own).with("index", typeOfData(0)).with("item", anyType())
	names := []string{"item"}
	switch as := sec.nodes["as"]; {
	case e.As == "" || e.As == "item":
	case slices.Contains([]string{"inputs", "vars", "steps", "run", "env", "loop", "index"}, e.As):
		c.errorf(as, "the name %q is taken; choose another", e.As)
	default:
		c.checkName(as, "an item")
		names = append(names, e.As)
		body.names.add(e.As, anyType())
		c.aliases.add(e.As, anyType())
	}
	c.later(func() {
		t := e.Items.infer()
		if !t.is(listKind) {
			c.errorf(n, "each needs a list, but this is %s", t)
		}
		for _, name := range names {
			body.names.add(name, t.element())
		}
	})
	if n := sec.nodes["needs"]; n != nil {
		e.Needs = c.value(n, body)
	}
	s.Steps = c.readSteps(sec.nodes["steps"], "steps", body)
	e.Title, e.Outcome = c.key(sec, "title", body).value, c.key(sec, "outcome", body).value
	s.result.add("results", listOf(&valueType{kind: objectKind, noun: "step", names: own.names, fields: own.fields}))
}

func (c *checker) readCall(s *Step, sec section, at *place) {
	callee := c.callee(sec.nodes["call"])
	s.Call = &Call{Flow: callee, Agents: map[string]string{}}
	if callee != nil {
		c.flow.size += callee.size
		c.flow.depth = max(c.flow.depth, callee.depth+1)
		s.result.add("outputs", callee.outputs)
	}
	c.readWith(s.Call, sec, at)
	for key, value := range c.entries(sec.nodes["agents"], "agents") {
		name, ok := c.fixedPath(value, "a lent agent")
		if !ok {
			continue
		}
		s.Call.Agents[key.Value] = name
		lent := field{key: "this call", agent: true}
		if callee != nil {
			theirs, err := callee.Agent(key.Value)
			if err != nil {
				c.errorf(key, "in the flow %s: %v", callee.Name, err)
			}
			lent.shellAgent = err == nil && theirs.needsShell
		}
		c.checkAgents(lent, value)
	}
	switch n := sec.nodes["worktree"]; {
	case n == nil:
	case n.Kind == yaml.MappingNode:
		tree := c.section(n, "worktree", worktreeFields())
		s.Call.Worktree = &Worktree{Branch: c.key(tree, "branch", at).value, Base: c.key(tree, "base", at).value, Setup: c.key(tree, "setup", at).command}
		s.Call.Worktree.Name, s.Call.Worktree.Temporary = c.key(tree, "name", at).value, c.key(tree, "temporary", at).value
	default:
		s.Call.Worktree = &Worktree{Enabled: c.option(field{key: "worktree", shape: boolShape}, n, at).value}
	}
}

func (c *checker) readWith(call *Call, sec section, at *place) {
	callee, meant := call.Flow, map[string]bool{}
	for key, n := range c.entries(sec.nodes["with"], "with") {
		v := c.value(n, at)
		call.With = append(call.With, Binding{key.Value, v})
		want := anyType()
		if callee != nil {
			in, ok := callee.Input(key.Value)
			meant[key.Value], want = true, in.valueType()
			if !ok {
				c.errorf(key, "the flow %s has no input %q%s", callee.Name, key.Value, suggest(key.Value, callee.inputNames()))
				meant[nearest(key.Value, callee.inputNames())] = true
			} else if v.isLiteral() {
				if _, err := in.Fill(v, nil); err != nil {
					c.errorf(n, "%v", err)
					continue
				}
			}
		}
		c.later(func() {
			t := v.infer()
			scalarForText := want.kind == textKind && (v.form == textForm || t.kind == anyKind)
			if !alike(want, t) && t.kind != textKind && !scalarForText {
				c.errorf(n, "the input %s takes %s, but this is %s", key.Value, want, t)
			}
		})
	}
	if callee == nil {
		return
	}
	for _, in := range callee.Inputs {
		if in.Required && !meant[in.Name] {
			c.errorf(sec.nodes["call"], "the flow %s needs the input %q; give it under with", callee.Name, in.Name)
		}
	}
}
