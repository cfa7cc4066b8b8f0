package steps

import (
	"encoding/json"

	"github.com/rkflow/rkflow/mux/agent"
	"github.com/rkflow/rkflow/state"
)

// visit is the request for an effect on another host.
type visit struct {
	Guest   string          `json:"guest"`
	Act     string          `json:"act"`
	Args    json.RawMessage `json:"args"`
	Turn    agent.Turn      `json:"turn"`
	Step    string          `json:"step"`
	Address string          `json:"address"`
	Resumed bool            `json:"resumed"`
	Logged  uint64          `json:"logged"` // the last entry of the guest's log that has come across
	Stop    bool            `json:"stop"`
}

// signal is what either end says while a visit lasts.
type signal struct {
	Entry    *state.Entry    `json:"entry,omitempty"`
	Standing *standing       `json:"standing,omitempty"`
	Done     bool            `json:"done,omitempty"`
	Result   json.RawMessage `json:"result,omitempty"`
	Error    string          `json:"error,omitempty"`
	Fault    bool            `json:"fault,omitempty"` // the error is the machine's, and not the step's
	Tokens   int             `json:"tokens,omitempty"`

	To     string        `json:"to,omitempty"` // a question's id
	Answer *state.Answer `json:"answer,omitempty"`
	Stop   bool          `json:"stop,omitempty"`
}

// standing is what the far end's desk shows.
type standing struct {
	Question *state.Question `json:"question,omitempty"`
	Why      string          `json:"why,omitempty"`
	Held     bool            `json:"held,omitempty"`
}
