package codex

import (
	"path/filepath"
	"time"

	"github.com/rkflow/rkflow/internal/usage"
	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/internal/programs/transcript"
)

type window struct {
	Percent float64 `json:"used_percent"`
	Resets  int64   `json:"resets_at"`
}

type usageRecord struct {
	Type      string `json:"type"`
	Timestamp string `json:"timestamp"`
	Payload   struct {
		Response string `json:"response_id"`
		Model    string `json:"model"`
		Usage    struct {
			Input      int `json:"input_tokens"` // with those of the cache
			CacheRead  int `json:"cached_input_tokens"`
			CacheWrite int `json:"cache_write_input_tokens"`
			Output     int `json:"output_tokens"`
		} `json:"usage"`
		Limits struct {
			Primary   *window `json:"primary"`
			Secondary *window `json:"secondary"`
		} `json:"rate_limits"`
		Item struct {
			Subagents []string `json:"receiver_thread_ids"`
		} `json:"item"`
	} `json:"payload"`
}

func (Program) Calls(file string, offset int64) (programs.Calls, error) {
	return transcript.Calls(file, offset, func(r usageRecord, calls *programs.Calls) {
		p, at := r.Payload, transcript.Written(r.Timestamp)
		if u := p.Usage; r.Type == "token_usage_record" {
			u.Input -= u.CacheRead + u.CacheWrite
			calls.List = append(calls.List, programs.Call{ID: p.Response, Model: p.Model, Time: at, Tokens: usage.Tokens(u)})
		}
		var quota []usage.Window
		for _, w := range []*window{p.Limits.Primary, p.Limits.Secondary} {
			if w != nil {
				quota = append(quota, usage.Window{Percent: w.Percent, Resets: time.Unix(w.Resets, 0)})
				calls.Quota = quota
			}
		}
		// A conversation's file is in the folder of the day on which it began.
		for _, id := range p.Item.Subagents {
			calls.More = append(calls.More, programs.Files{Dir: filepath.Join(file, "../../../..", at.Format("2006/01/02")), Pattern: "rollout-*-" + id + ".jsonl"})
		}
	})
}
