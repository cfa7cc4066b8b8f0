package claude

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/rkflow/rkflow/internal/host/sh"
	"github.com/rkflow/rkflow/internal/usage"
	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/internal/programs/launch"
	"github.com/rkflow/rkflow/mux/internal/programs/transcript"
)

type tokens struct {
	Input      int `json:"input_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
	Output     int `json:"output_tokens"`
}

func (Program) Calls(file string, offset int64) (programs.Calls, error) {
	if filepath.Base(file) == programs.CostLog {
		return readCostLog(file, offset)
	}
	type message struct {
		Timestamp string `json:"timestamp"`
		Message   struct {
			ID    string `json:"id"`
			Model string `json:"model"`
			Usage tokens `json:"usage"`
		} `json:"message"`
	}
	calls, err := transcript.Calls(file, offset, func(r message, calls *programs.Calls) {
		if m := r.Message; m.Usage != (tokens{}) {
			calls.List = append(calls.List, programs.Call{ID: m.ID, Model: m.Model, Time: transcript.Written(r.Timestamp), Tokens: usage.Tokens(m.Usage), InCostLog: true})
		}
	})
	if !strings.HasPrefix(filepath.Base(file), "agent-") {
		subagents := filepath.Join(strings.TrimSuffix(file, ".jsonl"), "subagents")
		calls.More = []programs.Files{{Dir: subagents, Pattern: "agent-*.jsonl"}, {Dir: subagents, Pattern: "*/*/agent-*.jsonl"}}
	}
	return calls, err
}

// status is what Claude Code gives its status line, which is the only place where it tells its cost and its quota.
type status struct {
	Session string `json:"session_id"`
	Cost    struct {
		Total float64 `json:"total_cost_usd"`
	} `json:"cost"`
	Limits map[string]struct {
		Percent float64 `json:"used_percentage"`
		Resets  int64   `json:"resets_at"`
	} `json:"rate_limits"`
}

// readCostLog gives each conversation's cost so far as one call. A conversation that is resumed may start with its earlier cost.
func readCostLog(file string, offset int64) (programs.Calls, error) {
	var first status
	_, _ = transcript.Read(programs.Memory{Transcript: file}, func(t *transcript.File, _ *programs.Memory) { // Calls reports the error
		for _, first = range transcript.Forward[status](t, 0) {
			break
		}
	})
	return transcript.Calls(file, offset, func(s status, calls *programs.Calls) {
		if s.Session == first.Session {
			s.Cost.Total -= first.Cost.Total
		}
		if s.Cost.Total > 0 {
			calls.List = append(calls.List, programs.Call{ID: file + s.Session, Time: time.Now(), Cost: &s.Cost.Total})
		}
		if len(s.Limits) > 0 {
			calls.Quota = nil
		}
		for _, l := range s.Limits {
			calls.Quota = append(calls.Quota, usage.Window{Percent: l.Percent, Resets: time.Unix(l.Resets, 0)})
		}
	})
}

// statusLine gives the setting for a status line that logs its input, and then runs the user's own.
func statusLine(own json.RawMessage, l programs.Launch) json.RawMessage {
	sources, _ := launch.TakeFlag(l.Args, "--setting-sources")
	for _, source := range [][2]string{
		{"local", filepath.Join(l.Dir, ".claude", "settings.local.json")},
		{"project", filepath.Join(l.Dir, ".claude", "settings.json")},
		{"user", filepath.Join(configDir(l.Getenv), "settings.json")},
	} {
		if own == nil && (!launch.Sets(l, "--setting-sources") || strings.Contains(sources, source[0])) {
			text, _ := os.ReadFile(source[1]) // Claude Code reports a file that is at fault
			settings, _ := launch.Object(text)
			own = settings["statusLine"]
		}
	}
	setting, err := launch.Object(own)
	if err != nil {
		setting = map[string]json.RawMessage{}
	}
	command := `rkflow_status=$(cat); printf '%s\n' "$rkflow_status" >>` + sh.Quote(filepath.Join(l.Scratch, programs.CostLog))
	if theirs, _ := transcript.Decode[string](setting["command"]); strings.TrimSpace(theirs) != "" {
		command += `; printf '%s\n' "$rkflow_status" | {` + "\n" + theirs + "\n}"
	}
	setting["type"], setting["command"] = json.RawMessage(`"command"`), json.RawMessage(launch.JSON(command))
	return json.RawMessage(launch.JSON(setting))
}
