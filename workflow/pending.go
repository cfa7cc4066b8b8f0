package workflow

import "github.com/rkflow/rkflow/mux/approve"

type (
	Value      struct{}
	Expr       struct{}
	Command    struct{}
	policyDecl struct{}
	valueType  struct{}
	stepSpec   struct{}
	option     struct{}
)

// Input is a declared input of a flow.
type Input struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Type        string `json:"type"`              // string, int, bool or list
	Default     any    `json:"default,omitempty"` // a string, int, bool or []any
	Required    bool   `json:"required"`
}

// Inputs are the typed values of a flow's inputs. They survive JSON.
type Inputs map[string]any

// MissingInputs is the error for required inputs that were not given.
type MissingInputs []Input

func (m MissingInputs) Error() string { panic("pending") }

// Bind turns texts from a command line into typed inputs, defaults included.
func (f *Flow) Bind(given map[string][]string) (Inputs, error) { panic("pending") }

// Agent is an agent's keys with their templates filled in.
type Agent struct {
	Use       string            `json:"use,omitempty"`
	Command   []string          `json:"command,omitempty"`
	Pane      string            `json:"pane,omitempty"`
	Args      []string          `json:"args,omitempty"`
	Env       map[string]string `json:"env,omitempty"`
	Dir       string            `json:"dir,omitempty"`
	Model     string            `json:"model,omitempty"`
	Ready     string            `json:"ready,omitempty"` // a valid pattern
	Busy      string            `json:"busy,omitempty"`  // a valid pattern
	Readonly  bool              `json:"readonly,omitempty"`
	PerItem   bool              `json:"per_item,omitempty"`
	MCP       bool              `json:"mcp,omitempty"`
	Approve   approve.Policy    `json:"approve,omitzero"`
	CompactAt int               `json:"compact_at,omitempty"`
	Host      string            `json:"host,omitempty"`
}

// AgentDecl is an agent as a flow declares it.
type AgentDecl struct {
	Name    string
	Pos     Pos
	Literal Agent // those of its keys that have no ${{ }}
}

// LiteralPolicy returns the flow's approve block, less what has a ${{ }}.
func (f *Flow) LiteralPolicy() approve.Policy { panic("pending") }

// ParsePolicy reads a stand-alone approve file. The error is a [Problems].
func ParsePolicy(file string, data []byte) (approve.Policy, error) { panic("pending") }

// JSONSchema is a checked JSON Schema. The zero value is "none".
type JSONSchema struct{ text string }

// IsZero reports whether no schema was given.
func (s JSONSchema) IsZero() bool { return s.text == "" }

// String returns the schema as JSON.
func (s JSONSchema) String() string { return s.text }

// Validate checks a value as encoding/json decodes it.
func (s JSONSchema) Validate(value any) error { panic("pending") }

// Schema returns the JSON Schema of flow files, for editors.
func Schema(specs []Spec) ([]byte, error) { panic("pending") }

// Reference returns Markdown tables of all keys, steps and results.
func Reference(specs []Spec) string { panic("pending") }

// Mermaid draws the flow as a Mermaid flowchart.
func (f *Flow) Mermaid() string { panic("pending") }
