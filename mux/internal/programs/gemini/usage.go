package gemini

import (
	"path/filepath"

	"github.com/rkflow/rkflow/internal/usage"
	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/internal/programs/transcript"
)

type usageRecord struct {
	Session   string `json:"sessionId"`
	ID        string `json:"id"`
	Timestamp string `json:"timestamp"`
	Model     string `json:"model"`
	Tokens    *struct {
		Input    int `json:"input"` // with the cached ones
		Output   int `json:"output"`
		Cached   int `json:"cached"`
		Thoughts int `json:"thoughts"`
		Tool     int `json:"tool"`
	} `json:"tokens"`
}

func (Program) Calls(file string, offset int64) (programs.Calls, error) {
	return transcript.Calls(file, offset, func(r usageRecord, calls *programs.Calls) {
		if transcript.SessionID().MatchString(r.Session) {
			calls.More = append(calls.More, programs.Files{Dir: filepath.Join(filepath.Dir(file), r.Session), Pattern: "*.jsonl"})
		}
		if t := r.Tokens; t != nil {
			tokens := usage.Tokens{Input: t.Input - t.Cached + t.Tool, CacheRead: t.Cached, Output: t.Output + t.Thoughts}
			calls.List = append(calls.List, programs.Call{ID: r.ID, Model: r.Model, Time: transcript.Written(r.Timestamp), Tokens: tokens})
		}
	})
}
