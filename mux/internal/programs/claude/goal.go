package claude

import (
	"bytes"

	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/internal/programs/transcript"
)

// goalRecord is what Claude Code writes when a goal is set, checked or ended.
type goalRecord struct {
	Subtype    string `json:"subtype"`
	Timestamp  string `json:"timestamp"`
	Sidechain  bool   `json:"isSidechain"`
	Attachment struct {
		Type      string `json:"type"`
		Condition string `json:"condition"`
		Met       bool   `json:"met"`
		Failed    bool   `json:"failed"`
		Sentinel  bool   `json:"sentinel"` // no check of the condition wrote it
	} `json:"attachment"`
}

func (r goalRecord) ends() bool {
	a := r.Attachment
	return !r.Sidechain && (r.Subtype == "compact_boundary" || a.Type == "goal_status" && (a.Met || a.Failed))
}

func (r goalRecord) sets() bool {
	return !r.Sidechain && r.Attachment.Type == "goal_status" && r.Attachment.Sentinel && !r.ends()
}

// activeGoal reads back to the record that set or ended the latest goal. A goal
// that outlives a compaction is recorded again after it.
func activeGoal(t *transcript.File) programs.Goal {
	for line := range t.Lines(t.Size) {
		if !bytes.Contains(line, []byte(`"goal_status"`)) && !bytes.Contains(line, []byte(`"compact_boundary"`)) {
			continue
		}
		if r, _ := transcript.Decode[goalRecord](line); r.ends() {
			break
		} else if r.sets() {
			return programs.Goal{Text: r.Attachment.Condition, Since: transcript.Written(r.Timestamp)}
		}
	}
	return programs.Goal{}
}

// GoalSet reports whether a goal was set after an offset in a transcript, even if it has since been met.
func (Program) GoalSet(path string, offset int64) (set bool, err error) {
	_, err = transcript.Read(programs.Memory{Transcript: path}, func(t *transcript.File, _ *programs.Memory) {
		for _, r := range transcript.Forward[goalRecord](t, offset) {
			set = set || r.sets()
		}
	})
	return set, err
}

// Profile takes the name from the status file, and the goal from the transcript.
func (Program) Profile(c programs.Conversation, m programs.Memory) (programs.Profile, error) {
	var goal programs.Goal
	_, err := transcript.Read(m, func(t *transcript.File, _ *programs.Memory) { goal = activeGoal(t) })
	if err != nil {
		return programs.Profile{}, err
	}
	return programs.Profile{Name: readStatus(c).Name, Goal: &goal}, nil
}
