package tmux

import (
	"errors"
	"strconv"
	"strings"
)

// Session is a session as it was at one instant.
type Session struct {
	Name    string
	ID      string
	Group   string // "" if it is in none
	Windows int
	Dir     string
	Viewers int // attached terminals; a client in control mode is none
}

// Sessions lists the sessions, by name.
func (c Client) Sessions() ([]Session, error) {
	q := NewQuery(func(s *Session) []Column {
		return []Column{
			{"#{session_name}", &s.Name}, {"#{session_id}", &s.ID}, {"#{session_group}", &s.Group},
			{"#{session_windows}", &s.Windows}, {"#{session_path}", &s.Dir},
		}
	})
	out, err := c.Run(Command{"list-sessions", "-F", q.Format()}, Command{"list-clients", "-F", "#{?client_control_mode,,#{session_id}}"})
	if errors.Is(err, ErrNoTarget) {
		return nil, nil
	}
	rows, viewers := q.Rows(out)
	for i := range rows {
		rows[i].Viewers = strings.Count(viewers, rows[i].ID+"\n")
	}
	return rows, err
}

// Spawn runs commands that start panes. tmux gives those the client's PATH and
// some more of its variables, so the client runs in env.
func (c Client) Spawn(env []string, list ...Command) (string, error) {
	out, err := c.effect(call{list: list, env: env})
	return strings.TrimSuffix(out, "\n"), err
}

// Unescape gives the text from which tmux made a session's name. It keeps a
// backslash, a control character and, in some versions, $ as an escape.
func Unescape(name string) string {
	var b strings.Builder
	for {
		plain, rest, found := strings.Cut(name, `\`)
		if b.WriteString(plain); !found {
			return b.String()
		}
		name = rest
		if c, _, tail, err := strconv.UnquoteChar(`\`+rest, 0); err == nil {
			b.WriteByte(byte(c))
			name = tail
		}
	}
}
