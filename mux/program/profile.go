package program

import (
	"bytes"
	"time"
)

// Profile is what a supervisor wants to know of a conversation, beyond its Memory.
type Profile struct {
	Name string
	Goal *Goal // nil if unknown
}

// Goal is a condition that an agent works towards, over as many turns as it takes.
type Goal struct {
	Text  string // "" if none is active
	Since time.Time
}

// ProfileOf reads the profile of a conversation that Recall has found.
func ProfileOf(p Program, c Conversation, m Memory) (Profile, error) {
	if _, ok := p.(claude); !ok || m.Session == "" {
		return Profile{}, nil
	}
	var goal Goal
	_, err := recall(m, func(t *transcript, _ *Memory) { goal = claudeGoal(t) })
	if err != nil {
		return Profile{}, err
	}
	return Profile{Name: claudeStatusOf(c).Name, Goal: &goal}, nil
}

// claudeGoal reads back to the record that set or ended the latest goal.
func claudeGoal(t *transcript) Goal {
	for line := range t.lines(t.size) {
		if !bytes.Contains(line, []byte(`"goal_status"`)) {
			continue
		}
		r, _ := decode[struct {
			Timestamp  string `json:"timestamp"`
			Sidechain  bool   `json:"isSidechain"`
			Attachment struct {
				Type      string `json:"type"`
				Condition string `json:"condition"`
				Met       bool   `json:"met"`
				Failed    bool   `json:"failed"`
				Sentinel  bool   `json:"sentinel"` // a command wrote it, and not a check of the condition
			} `json:"attachment"`
		}](line)
		switch a := r.Attachment; {
		case a.Type != "goal_status" || r.Sidechain:
		case a.Met || a.Failed:
			return Goal{}
		case a.Sentinel:
			return Goal{Text: a.Condition, Since: written(r.Timestamp)}
		}
	}
	return Goal{}
}
