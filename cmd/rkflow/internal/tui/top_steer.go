package tui

import (
	"strings"

	tea "charm.land/bubbletea/v2"
)

// steering is a tell or a rewind that is being typed.
type steering struct {
	command string
	place
	typed field
}

func newRewind(r row) *steering {
	s := &steering{command: "rewind", place: r.place}
	if r.status.Step != "" {
		s.typed = field(r.status.Step + " ")
	}
	return s
}

// args gives the command line for what has been typed.
func (s *steering) args() []string {
	typed := strings.TrimSpace(string(s.typed))
	if step, note, _ := strings.Cut(typed, " "); s.command == "rewind" {
		return []string{"rewind", "--", s.run, step, note}
	} else if s.agent != "" {
		return []string{"tell", "--agent", s.agent, "--", s.run, typed}
	}
	return []string{"tell", "--", s.run, typed}
}

func (s *steering) lines(room size) []string {
	title, help := "tell the agents of "+s.run, "type what they are to hear, then Enter"
	if s.command == "rewind" {
		title, help = "rewind "+s.run, "type the step to go back to before, a note for the agents if you like, then Enter"
	} else if s.agent != "" {
		title = "tell " + s.agent
	}
	return []string{room.rule(title), s.typed.line(room.width), faint(help)}
}

// steer handles a key or a paste while a steering is being typed.
func (m *top) steer(msg tea.Msg) tea.Cmd {
	s := m.steering
	switch key, _ := msg.(tea.KeyPressMsg); key.String() {
	case "esc":
		m.steering = nil
	case "enter":
		m.steering = nil
		return background(s.run, s.args()...)
	default:
		s.typed.edit(msg)
	}
	return nil
}
