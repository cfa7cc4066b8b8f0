package steps

import (
	"encoding/json"

	"github.com/rkflow/rkflow/internal/usage"
	"github.com/rkflow/rkflow/mux/agent"
	"github.com/rkflow/rkflow/state"
)

// effectRequest asks another host for an effect. Released versions read and
// write the JSON names in this file, so those must not change.
type effectRequest struct {
	Guest   string          `json:"guest"`
	Effect  string          `json:"act"`
	Args    json.RawMessage `json:"args"`
	Turn    agent.Turn      `json:"turn"`
	Step    string          `json:"step"`
	Address string          `json:"address"`
	Resumed bool            `json:"resumed"`
	Logged  uint64          `json:"logged"` // the last entry of the guest's log that the caller has
	Stop    bool            `json:"stop"`
}

// linkMessage is what either side sends while a request is in progress.
type linkMessage struct {
	Entry  *state.Entry    `json:"entry,omitempty"`
	Status *deskStatus     `json:"standing,omitempty"`
	Done   bool            `json:"done,omitempty"`
	Result json.RawMessage `json:"result,omitempty"`
	Error  string          `json:"error,omitempty"`
	Fault  bool            `json:"fault,omitempty"` // the error is the machine's, and not the step's
	Tokens int             `json:"tokens,omitempty"`
	Usage  *usage.Usage    `json:"usage,omitempty"` // the guest's so far; it comes with a status, or the end

	To     string        `json:"to,omitempty"` // a question's id
	Answer *state.Answer `json:"answer,omitempty"`
	Stop   bool          `json:"stop,omitempty"`
}

// deskStatus is what the serving side's desk shows.
type deskStatus struct {
	Question *state.Question `json:"question,omitempty"`
	Why      string          `json:"why,omitempty"`
	Held     bool            `json:"held,omitempty"`
}
