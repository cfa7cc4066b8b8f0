package workflow

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// checker reads one flow file. It first builds the tree, and then, with every
// step's result known, runs the checks of expressions that it put off.
type checker struct {
	*loading
	*source
	flow     *Flow
	own      []*source // the file and its prompt files
	deferred []func()
	vars     *valueType
	widened  bool                  // a set gave a variable a wider type
	ids      map[*valueType]idSet  // for the flow and for each each
	agents   map[string]*AgentDecl // by name
	aliases  *valueType            // the names that a per_item agent sees
}

type idSet map[string]*yaml.Node

func newChecker(l *loading, file string) *checker {
	s := l.newSource(file)
	return &checker{
		loading: l, source: s, own: []*source{s},
		flow: &Flow{File: file, env: map[string]bool{}},
		vars: object("variable"), ids: map[*valueType]idSet{}, agents: map[string]*AgentDecl{},
	}
}

// place is what is known at some point of a flow.
type place struct {
	names     *valueType
	hidden    map[string]bool // the ids that are inside an each
	declaring map[string]bool // the names of all variables
	site      string
	leave     *Step   // the loop or each that a break would leave
	cut       string  // why a break cannot be here
	beside    string  // why a set cannot be here
	eaches    []*Each // those that enclose it
}

// with returns a place that also knows name.
func (p place) with(name string, t *valueType) *place {
	names := object("name").add(name, t)
	names.outer, p.names = p.names, names
	return &p
}

func (c *checker) later(check func()) { c.deferred = append(c.deferred, check) }

func (c *checker) readFlow(root *yaml.Node) {
	sec, f := c.section(root, "a flow", flowFields()), c.flow
	f.Name = c.plain(sec.nodes["name"], "name")
	if f.Name == "" {
		base := filepath.Base(strings.TrimPrefix(c.file, "builtin:"))
		f.Name = strings.TrimSuffix(base, filepath.Ext(base))
	}
	f.Description = strings.TrimSpace(c.plain(sec.nodes["description"], "description"))

	text := typeOfData("")
	run := object("field").add("id", text).add("dir", text)
	start := &place{hidden: map[string]bool{}, names: object("name").
		add("inputs", c.readInputs(sec.nodes["inputs"])).add("vars", c.vars).add("run", run).add("env", mapOf(text))}
	c.readVars(sec.nodes["vars"], start)

	at := start.with("steps", object("step"))
	f.Stall = c.key(sec, "stall", at).value
	f.approve = c.readPolicy(sec.nodes["approve"], at)
	c.readAgents(sec.nodes["agents"], at)
	f.Steps = c.readSteps(sec.nodes["steps"], "steps", at)

	ended := object("field").add("error", text).
		add("status", &valueType{kind: textKind, limited: true, words: []string{"done", "failed", "cancelled"}})
	ended.outer = run
	at = at.with("run", ended)
	at.site = "finally."
	if n := sec.nodes["finally"]; n != nil && !isNull(n) {
		f.Finally = c.readSteps(n, "finally", at)
	}
	f.outputs = object("output")
	for key, n := range c.entries(sec.nodes["outputs"], "outputs") {
		v := c.value(n, at)
		f.Outputs = append(f.Outputs, Binding{key.Value, v})
		c.later(func() { f.outputs.add(key.Value, v.infer()) })
	}
	c.checkIDs()
	c.runDeferred()
	if f.size > maxSteps {
		c.errorf(root, "with its calls expanded, the flow has more than the limit of %d steps", maxSteps)
		f.size = 0
	}
}

// readVars gives each variable the type of its first value, in which only the
// variables above it are known.
func (c *checker) readVars(n *yaml.Node, start *place) {
	above := object("variable")
	at := start.with("vars", above)
	at.declaring = map[string]bool{}
	c.later(func() { above.names, above.fields = nil, map[string]*valueType{} })
	for key, value := range c.entries(n, "vars") {
		name, v, typed := key.Value, c.value(value, at), false
		c.checkName(key, "a variable")
		c.flow.Vars = append(c.flow.Vars, Binding{name, v})
		c.vars.add(name, anyType())
		at.declaring[name] = true
		c.later(func() {
			t := v.infer()
			above.add(name, t)
			if !typed && t.kind != nilKind {
				c.vars.add(name, t)
			}
			typed = true
		})
	}
}

// runDeferred checks the expressions. When a set widens a variable's type,
// what was found under the narrower one is dropped and they are checked again.
func (c *checker) runDeferred() {
	const passes = 5
	counts := make([]int, len(c.own))
	for i, s := range c.own {
		counts[i] = len(s.problems)
	}
	for pass := 1; ; pass++ {
		c.widened = false
		for _, check := range c.deferred {
			check()
		}
		if !c.widened {
			return
		}
		for i, s := range c.own {
			s.problems = s.problems[:counts[i]]
		}
		if pass == passes {
			for name := range c.vars.fields {
				c.vars.add(name, anyType())
			}
		}
	}
}

// checkIDs reports an id inside an each that would hide one outside it.
func (c *checker) checkIDs() {
	for steps, ids := range c.ids {
		for _, id := range slices.Sorted(maps.Keys(ids)) {
			for outer := steps.outer; outer != nil; outer = outer.outer {
				if other := c.ids[outer][id]; other != nil {
					c.errorf(ids[id], "the id %q is also used on line %d", id, other.Line)
				}
			}
		}
	}
}

func isName(s string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
	return s != "" && strings.IndexByte(letters, s[0]) >= 0 && strings.Trim(s, letters+"0123456789") == ""
}

// checkName reports a name that an expression could not refer to.
func (c *checker) checkName(n *yaml.Node, what string) {
	if !isName(n.Value) {
		c.errorf(n, "the name of %s has only letters, digits and _, and does not start with a digit; %q does not fit", what, n.Value)
	}
}

// Env picks from an environment, given as os.Environ does, the variables that
// expressions of the flow and of those it calls can read.
func (f *Flow) Env(environ []string) (set map[string]string, unset []string) {
	names, all := map[string]bool{}, false
	for _, flow := range f.Flows() {
		maps.Copy(names, flow.env)
		all = all || flow.wholeEnv
	}
	set = map[string]string{}
	for _, entry := range environ {
		if name, value, _ := strings.Cut(entry, "="); all || names[name] {
			set[name] = value
		}
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if _, ok := set[name]; !ok {
			unset = append(unset, name)
		}
	}
	return set, unset
}
