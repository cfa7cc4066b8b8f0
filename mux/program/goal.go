package program

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/rkflow/rkflow/mux/screen"
)

// Goal is a condition that an agent works towards, over as many turns as it takes.
type Goal struct {
	Text  string // "" if none is active
	Since time.Time
}

// ClearGoal is the goal that ends the active one.
const ClearGoal = "clear"

// ClearsGoal reports whether a goal is one of the words that end the active one.
func ClearsGoal(text string) bool {
	return slices.Contains([]string{ClearGoal, "stop", "off", "reset", "none", "cancel"}, strings.ToLower(strings.TrimSpace(text)))
}

// GoalCommand gives the command that sets a goal. It is one short line, since
// Claude Code takes a longer paste for a prompt.
func GoalCommand(p Program, text string) (string, error) {
	const longest = 790
	words := strings.Join(strings.Fields(screen.Sanitize(text)), " ")
	switch length := len(utf16.Encode([]rune(words))); {
	case p.Traits().Goal == "":
		return "", fmt.Errorf("rkflow knows no goal command of its program (%s)", p.Name())
	case length == 0:
		return "", fmt.Errorf("the goal is blank; to end the active one, say %s", ClearGoal)
	case length > longest:
		return "", fmt.Errorf("the goal has %d characters, and a pasted one can have %d; put the details in a file, and name that", length, longest)
	}
	return closed(p.Traits().Goal + " " + withoutStrays(words)), nil
}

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

// claudeGoal reads back to the record that set or ended the latest goal. A goal
// that outlives a compaction is recorded again after it.
func claudeGoal(t *transcript) Goal {
	for line := range t.lines(t.size) {
		if !bytes.Contains(line, []byte(`"goal_status"`)) && !bytes.Contains(line, []byte(`"compact_boundary"`)) {
			continue
		}
		if r, _ := decode[goalRecord](line); r.ends() {
			break
		} else if r.sets() {
			return Goal{Text: r.Attachment.Condition, Since: written(r.Timestamp)}
		}
	}
	return Goal{}
}

// GoalSet reports whether a goal was set after an offset in a transcript, even if it has since been met.
func GoalSet(path string, offset int64) (set bool, err error) {
	_, err = recall(Memory{Transcript: path}, func(t *transcript, _ *Memory) {
		for _, r := range forward[goalRecord](t, offset) {
			set = set || r.sets()
		}
	})
	return set, err
}
