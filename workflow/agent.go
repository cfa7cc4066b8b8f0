package workflow

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/rkflow/rkflow/mux/approve"
)

// Agent is an agent's keys with their templates filled in.
type Agent struct {
	Use       string            `json:"use,omitempty"` // the first of Programs
	Programs  []string          `json:"-" flow:"use" doc:"the agent program, or shell for a plain shell; in a list, the later ones take over when the first cannot serve"`
	Command   []string          `json:"command,omitempty" flow:"command,argv,atmost=start" doc:"any terminal program, as its words; with use, a wrapper or another path for that program"`
	Pane      string            `json:"pane,omitempty" flow:"pane,atmost=start" doc:"a running pane to adopt in place of launching one"`
	Args      []string          `json:"args,omitempty" flow:"args,argv" doc:"more arguments for the program"`
	Env       map[string]string `json:"env,omitempty" flow:"env" doc:"more environment variables"`
	Dir       string            `json:"dir,omitempty" flow:"dir" doc:"where it works, relative to the run's directory"`
	Model     string            `json:"model,omitempty" flow:"model" doc:"the model that it is launched with"`
	Ready     string            `json:"ready,omitempty" flow:"ready,pattern" doc:"for a program without hooks, a pattern of its idle screen"`
	Busy      string            `json:"busy,omitempty" flow:"busy,pattern" doc:"for a program without hooks, a pattern of its working screen"`
	Readonly  bool              `json:"readonly,omitempty" flow:"readonly" doc:"deny its edits, and tell a person if files change all the same"`
	PerItem   bool              `json:"per_item,omitempty" flow:"per_item" doc:"give each item of an each its own instance; its keys may then use item"`
	MCP       bool              `json:"mcp,omitempty" flow:"mcp" doc:"give it rkflow's MCP tools"`
	Approve   approve.Policy    `json:"approve,omitzero" flow:"approve" doc:"its own policy, in place of the flow's"`
	CompactAt int               `json:"compact_at,omitempty" flow:"compact_at" doc:"compact between turns from this many tokens of context"`
	Host      string            `json:"host,omitempty" flow:"host" doc:"the SSH host to run it on"`

	Effort       string `json:"effort,omitempty" flow:"effort" doc:"how hard its model thinks: low, medium, high, or another word of its program's"`
	Instructions string `json:"instructions,omitempty" flow:"instructions" doc:"a standing role, which survives compaction and fresh"`
	Sandbox      bool   `json:"sandbox,omitempty" flow:"sandbox" doc:"turn on its program's own sandbox, with writes confined to its directory"`

	SleepAfter *time.Duration `json:"sleep_after,omitempty" flow:"sleep_after" doc:"end its process once it has been idle so long; its next use brings it back in its conversation. 0 for never"`
}

// AgentDecl is an agent as a flow declares it.
type AgentDecl struct {
	Name    string
	Pos     Pos
	Literal Agent // those of its keys that have no ${{ }}

	options    []option
	approve    *policyDecl // its own, or else the flow's
	needsShell bool        // a step runs commands in it
}

// Fill works out the agent's keys. Approve is its own policy, or else the flow's.
func (d *AgentDecl) Fill(scope Scope) (Agent, error) {
	var agent Agent
	err := fillStruct(&agent, d.options, scope)
	if len(agent.Programs) > 0 {
		agent.Use = agent.Programs[0]
	}
	if len(agent.Programs) > 1 && slices.Contains(agent.Programs, "shell") {
		err = errors.New("shell cannot be one of several programs")
	} else if err == nil && scope != nil && agent.Programs == nil && d.Has("use") {
		err = errors.New("use names no program")
	}
	if err == nil {
		agent.Approve, err = d.approve.fill(scope)
	}
	if err != nil {
		return agent, fmt.Errorf("the agent %s: %w", d.Name, err)
	}
	return agent, nil
}

// mayBeShell reports whether the agent's use is shell, or is not known yet.
func (d *AgentDecl) mayBeShell() bool {
	return d.Literal.Use == "shell" || slices.ContainsFunc(d.options, func(o option) bool { return o.key == "use" && !o.value.isLiteral() })
}

func agentFields(programs []string) []field {
	fields := fieldsOf(reflect.TypeFor[Agent]())
	if fields[0].enum = slices.Clone(programs); programs != nil && !slices.Contains(programs, "shell") {
		fields[0].enum = append(fields[0].enum, "shell")
	}
	return fields
}

func (c *checker) readAgents(n *yaml.Node, flowWide *place) {
	perItem := flowWide.with("index", typeOfData(0)).with("item", anyType())
	c.aliases = perItem.names
	fields := agentFields(c.Programs)
	for key, value := range c.entries(n, "agents") {
		if !isName(strings.ReplaceAll(key.Value, "-", "_")) || key.Value[0] == '-' {
			c.errorf(key, "the name of an agent has only letters, digits, _ and -, and starts with a letter; %q does not fit", key.Value)
		}
		d := &AgentDecl{Name: key.Value, Pos: c.pos(key), approve: c.flow.approve}
		c.flow.Agents, c.agents[d.Name] = append(c.flow.Agents, d), d
		if value.Kind == yaml.ScalarNode && !isNull(value) {
			c.errorf(value, "an agent is a map; write {use: %s}", shorten(value.Value, 40))
			continue
		}
		before := len(c.problems)
		sec, at := c.section(value, "an agent", fields), flowWide
		if len(c.problems) == before && sec.nodes["use"] == nil && sec.nodes["command"] == nil && sec.nodes["pane"] == nil {
			c.errorf(key, "the agent %q needs use, command or pane", d.Name)
		}
		if n := sec.nodes["per_item"]; n != nil {
			if on, _ := parseBool(n.Value); on {
				at = perItem
			} else if strings.Contains(n.Value, "${{") {
				c.errorf(n, "per_item must be a plain true or false")
			}
		}
		d.options = c.options(sec, at)
		if n := sec.nodes["approve"]; n != nil {
			d.approve = c.readPolicy(n, at)
		}
		var err error
		if d.Literal, err = d.Fill(nil); err != nil && len(c.problems) == before {
			c.errorf(key, "%v", err)
		} else if n := sec.nodes["use"]; n != nil && n.Kind == yaml.SequenceNode && len(n.Content) == 0 {
			c.errorf(n, "use names no program")
		}
	}
}

// Agent returns the agent of that name, or an error that names the nearest.
func (f *Flow) Agent(name string) (*AgentDecl, error) {
	names := make([]string, len(f.Agents))
	for i, a := range f.Agents {
		if names[i] = a.Name; a.Name == name {
			return a, nil
		}
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("unknown agent %q; declare it under agents", name)
	}
	return nil, fmt.Errorf("unknown agent %q%s", name, suggest(name, names))
}

// checkAgents checks the names that a key with an agent flag gives literally.
func (c *checker) checkAgents(f field, n *yaml.Node) {
	for _, item := range n.Content {
		c.checkAgents(f, item)
	}
	if n.Kind != yaml.ScalarNode || strings.Contains(n.Value, "${{") {
		return
	}
	d, err := c.flow.Agent(n.Value)
	switch {
	case err != nil:
		c.errorf(n, "%v", err)
	case f.shellAgent && !d.mayBeShell():
		c.errorf(n, "%s needs an agent with use: shell, and %q is not one", f.key, d.Name)
	case f.shellAgent:
		d.needsShell = true
	}
}
