package mux

import (
	"strings"

	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/mux/screen"
	"github.com/rkflow/rkflow/mux/tmux"
)

// Captured is a pane's text, with what is known of its agent.
type Captured struct {
	Pane     string         `json:"pane"`
	Lines    int            `json:"lines"`
	Content  string         `json:"content"`
	Dir      string         `json:"cwd"`
	State    *program.State `json:"agent_state"`
	Duration *string        `json:"agent_state_duration"`
	*Classified
}

// Classified says whether a pane is asking something.
type Classified struct {
	Questions Questions      `json:"questions"`
	Dialog    *screen.Dialog `json:"dialog"`
}

// Questions is screen.Classification in HexoKit's JSON, where no reason is null.
type Questions struct {
	Indicator string  `json:"indicator"`
	Snippet   string  `json:"snippet"`
	Reason    *string `json:"reason"`
}

// Capture reads a pane: as in HexoKit, so many rows of history and then the whole screen.
func (s Server) Capture(place tmux.Place, lines int, classify bool) (c Captured, err error) {
	if lines < 1 {
		return c, usagef("the number of lines must be at least 1")
	}
	c = Captured{Pane: place.ID, Lines: lines, Dir: place.Dir}
	c.State, c.Duration = StateOf(place.Pane).Report()
	if c.Content, err = s.Tmux.Capture(place.ID, lines, false); err != nil || !classify {
		return c, err
	}
	found := screen.Classify(strings.Split(strings.TrimSuffix(c.Content, "\n"), "\n"))
	c.Classified = &Classified{Questions: Questions{Indicator: found.Indicator, Snippet: found.Snippet}}
	if found.Reason != "" {
		c.Questions.Reason = &found.Reason
	}
	if !place.Dead { // a dead pane keeps the picture of its last dialog
		v, failed := s.View(place.Ref(), Custom())
		c.Dialog, err = v.Reading.Dialog, failed
	}
	return c, err
}
