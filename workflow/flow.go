package workflow

import (
	"fmt"
	"iter"
)

// Flow is a flow that has passed its checks, with the flows that it calls.
type Flow struct {
	File        string
	Name        string // the file's base name, unless the flow gives one
	Description string
	Inputs      []Input
	Agents      []*AgentDecl
	Vars        []Binding
	Steps       []*Step
	Finally     []*Step
	Outputs     []Binding
	Stall       *Value // nil: DefaultStall

	approve  *policyDecl
	env      map[string]bool // the variables that its expressions name
	wholeEnv bool            // an expression reads env by a computed name
	outputs  *valueType
	size     int // its steps, with those of the flows that it calls
	depth    int // the longest chain of calls that starts here
}

// Pos is a place in a file. Lines and columns count from 1, columns in characters.
type Pos struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
}

func (p Pos) String() string { return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column) }

// Binding is one entry of vars, set, with or outputs.
type Binding struct {
	Name  string
	Value *Value
}

// Step is a node of a flow's tree. A *Value or *Expr is nil where its key is absent.
type Step struct {
	ID, Verb string
	Pos      Pos
	Title    string // its name as written, or its verb with a short value
	Segment  string // its part of a path: its id, or else like run-2 for the second run without one
	Site     string // its path without rounds and items; unique within its flow's file

	If                          *Expr
	Name, Timeout, Stall, Check *Value
	RetryCount, RetryDelay      *Value
	Steps                       []*Step // the body of do, loop, parallel and each
	Cases                       []Case  // of branch
	Set                         []Binding
	FailFast                    *Value
	Loop                        *Loop
	Each                        *Each
	Call                        *Call

	spec    *stepSpec
	options []option
	result  *valueType
}

// Case is one case of a branch. When is nil for else.
type Case struct {
	When  *Expr
	Steps []*Step
}

// Loop holds the options of a loop.
type Loop struct {
	Max, Exhausted *Value
	Stuck, Offer   *Value
	Until          *Expr
	Breaks         bool // its body has a break
}

// Each holds the options of an each.
type Each struct {
	Items                 *Value
	As                    string
	Concurrency           *Value
	KeepGoing             *Value // nil: false
	Needs, Title, Outcome *Value // nil: none
	Serial                bool   // its body has a set or a break, so its items never overlap
}

// Call holds the options of a call.
type Call struct {
	Flow     *Flow
	With     []Binding
	Agents   map[string]string // the callee's name, to the caller's
	Worktree *Worktree         // nil: none
}

// Worktree holds the options of a call's worktree.
type Worktree struct {
	Enabled         *Value // nil: true
	Branch, Base    *Value
	Name, Temporary *Value
	Setup           *Command
}

func walk(steps []*Step, yield func(*Step) bool) bool {
	for _, s := range steps {
		if !yield(s) || !walk(s.Steps, yield) {
			return false
		}
		for _, c := range s.Cases {
			if !walk(c.Steps, yield) {
				return false
			}
		}
	}
	return true
}

// AllSteps yields every step of this flow's file, finally included.
func (f *Flow) AllSteps() iter.Seq[*Step] {
	return func(yield func(*Step) bool) { _ = walk(f.Steps, yield) && walk(f.Finally, yield) }
}

// Flows returns f and the flows that it calls at any depth, each once.
func (f *Flow) Flows() []*Flow {
	flows := []*Flow{f}
	seen := map[*Flow]bool{f: true}
	for i := 0; i < len(flows); i++ {
		for s := range flows[i].AllSteps() {
			if s.Call != nil && !seen[s.Call.Flow] {
				seen[s.Call.Flow] = true
				flows = append(flows, s.Call.Flow)
			}
		}
	}
	return flows
}

// AllAgents returns the agents that f and the flows it calls declare, less
// those that every call replaces with a lent one.
func (f *Flow) AllAgents() []*AgentDecl {
	agents := append([]*AgentDecl(nil), f.Agents...)
	seen := map[*AgentDecl]bool{}
	for _, flow := range f.Flows() {
		for s := range flow.AllSteps() {
			if s.Call == nil {
				continue
			}
			for _, a := range s.Call.Flow.Agents {
				if _, lent := s.Call.Agents[a.Name]; !lent && !seen[a] {
					seen[a] = true
					agents = append(agents, a)
				}
			}
		}
	}
	return agents
}
