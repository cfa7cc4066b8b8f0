package opencode

import (
	"github.com/rkflow/rkflow/internal/usage"
	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/internal/programs/transcript"
)

// usageRecord is what the plugin records of a model call, a subagent's too.
type usageRecord struct {
	Timestamp string `json:"timestamp"`
	Call      struct {
		ID     string  `json:"id"`
		Model  string  `json:"model"`
		Cost   float64 `json:"cost"` // 0 if OpenCode has no price for the model
		Tokens struct {
			Input     int `json:"input"`
			Output    int `json:"output"`
			Reasoning int `json:"reasoning"`
			Cache     struct {
				Read  int `json:"read"`
				Write int `json:"write"`
			} `json:"cache"`
		} `json:"tokens"`
	} `json:"call"`
}

func (Program) Calls(file string, offset int64) (programs.Calls, error) {
	return transcript.Calls(file, offset, func(r usageRecord, calls *programs.Calls) {
		if r.Call.ID == "" {
			return
		}
		t := r.Call.Tokens
		call := programs.Call{
			ID: r.Call.ID, Model: r.Call.Model, Time: transcript.Written(r.Timestamp),
			Tokens: usage.Tokens{Input: t.Input, CacheRead: t.Cache.Read, CacheWrite: t.Cache.Write, Output: t.Output + t.Reasoning},
		}
		if r.Call.Cost > 0 {
			call.Cost = &r.Call.Cost
		}
		calls.List = append(calls.List, call)
	})
}
