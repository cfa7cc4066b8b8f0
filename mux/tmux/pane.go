package tmux

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Options that rkflow reads or keeps. The first three are shared with HexoKit.
const (
	StateOption       = "@rk_pane_agent_state"
	legacyStateOption = "@rk_agent_state"
	SessionOption     = "@rk_pane_agent_session" // PROGRAM:ID
	ClaimOption       = "@rkflow_claim"          // who is sending to the pane
	LabelOption       = "@rkflow_label"
	AgentOption       = "@rkflow_agent" // the run and agent that adopted the pane
	NonceOption       = "@rkflow_nonce" // of a server that rkflow made
	writesOption      = "@rkflow_writes"
	trailOption       = "@rkflow_trail"
)

// incarnation differs between any two servers that ever held a socket.
const incarnation = "#{pid}.#{start_time}.#{" + NonceOption + "}"

// Pane is a pane as it was at one instant.
type Pane struct {
	ID          string
	PID         int
	Incarnation string
	Dead        bool
	InputOff    bool
	InMode      bool
	Alternate   bool   // it shows the alternate screen, which has no history
	Command     string // in the foreground
	TTY         string
	Title       string
	Width       int
	Height      int
	CursorX     int
	CursorY     int
	CursorShown bool
	Activity    int // when its window last printed, in Unix seconds
	State       string
	Writes      int    // how often State was written since Instrument
	Trail       string // the first letters of the last values written, oldest first
	Claim       string
	Label       string
	Agent       string
}

func (p *Pane) columns() []Column {
	return []Column{
		{"#{pane_id}", &p.ID}, {"#{pane_pid}", &p.PID}, {incarnation, &p.Incarnation},
		{"#{pane_dead}", &p.Dead}, {"#{pane_input_off}", &p.InputOff}, {"#{pane_in_mode}", &p.InMode},
		{"#{alternate_on}", &p.Alternate},
		{"#{pane_current_command}", &p.Command}, {"#{pane_tty}", &p.TTY}, {"#{pane_title}", &p.Title},
		{"#{pane_width}", &p.Width}, {"#{pane_height}", &p.Height},
		{"#{cursor_x}", &p.CursorX}, {"#{cursor_y}", &p.CursorY}, {"#{cursor_flag}", &p.CursorShown},
		{"#{window_activity}", &p.Activity}, {stateFormat, &p.State},
		{"#{" + writesOption + "}", &p.Writes}, {"#{" + trailOption + "}", &p.Trail},
		{"#{" + ClaimOption + "}", &p.Claim}, {"#{" + LabelOption + "}", &p.Label}, {"#{" + AgentOption + "}", &p.Agent},
	}
}

const stateFormat = "#{?#{" + StateOption + "},#{" + StateOption + "},#{" + legacyStateOption + "}}"

// Ref names a pane for good. Ids start again with each server, and a respawned
// pane keeps its own.
type Ref struct {
	ID          string `json:"id"`
	PID         int    `json:"pid"`
	Incarnation string `json:"incarnation"`
}

// Ref names this pane.
func (p Pane) Ref() Ref { return Ref{p.ID, p.PID, p.Incarnation} }

// Guard holds while the pane is the one named.
func (r Ref) Guard() Guard {
	return Guard{Pane: r.ID}.And("#{pane_pid}", strconv.Itoa(r.PID)).And(incarnation, r.Incarnation)
}

// Unchanged holds while the pane can take input, and has the foreground program,
// state and claim that it had. A paste into a dead pane crashes tmux 3.3a.
func (p Pane) Unchanged() Guard {
	return p.Ref().Guard().And("#{pane_dead}#{pane_input_off}", "00").And("#{pane_current_command}", p.Command).
		And("#{e|+:0#{"+writesOption+"},0}", strconv.Itoa(p.Writes)).And("#{"+ClaimOption+"}", p.Claim)
}

// Quiet gives a time for which the pane's window has surely printed nothing.
func (p Pane) Quiet() time.Duration { return time.Since(time.Unix(int64(p.Activity)+1, 0)) }

// Since gives the first letters of the states written after the given count, as far as they are kept.
func (p Pane) Since(writes int) string {
	return p.Trail[len(p.Trail)-min(max(p.Writes-writes, 0), len(p.Trail)):]
}

// Panes lists every pane, once for each session that holds it.
func (c Client) Panes() ([]Pane, error) { return c.panes(c.Run, nil) }

func (c Client) panes(run func(...Command) (string, error), first []Command) ([]Pane, error) {
	return listPanes(c, run, first, (*Pane).columns, func(p *Pane) *Pane { return p })
}

// PanesWithin is Panes for a caller that can wait only so long.
func (c Client) PanesWithin(wait time.Duration) ([]Pane, error) {
	return c.panes(func(list ...Command) (string, error) { return c.timed(call{list: list, wait: wait}) }, nil)
}

// PaneOption reads an option that is set on the pane itself, waiting at most so long.
func (c Client) PaneOption(wait time.Duration, pane, option string) (string, error) {
	out, err := c.timed(call{list: []Command{{"show-options", "-pqv", "-t", pane, option}}, wait: wait})
	return strings.TrimSuffix(out, "\n"), err
}

// Look is a pane, its screen and the server's buffers, all at one instant.
type Look struct {
	Pane
	Capture string // with SGR escapes
	Buffers []string
}

// Look looks at a pane.
func (c Client) Look(pane string) (Look, error) {
	q, mark := NewQuery((*Pane).columns), separator()
	out, err := c.Run(append(showOwnState(pane, mark),
		Command{"list-panes", "-t", pane, "-f", Equal("#{pane_id}", pane), "-F", q.Format()},
		Command{"list-buffers", "-F", "#{buffer_name}"},
		Command{"display-message", "-p", mark},
		Command{"capture-pane", "-p", "-e", "-t", pane})...)
	if err != nil {
		return Look{}, err
	}
	state, out := readOwnState(out, mark)
	rows, rest := q.Rows(out)
	buffers, capture, whole := strings.Cut(rest, mark+"\n")
	if len(rows) == 0 || !whole {
		return Look{}, fmt.Errorf("%w about %s", ErrNoAnswer, pane)
	}
	rows[0].State = state
	return Look{rows[0], capture, strings.Fields(buffers)}, nil
}

// Capture gives a pane's screen as plain text, after so many rows of its
// history; all of them if negative. With join, wrapped rows become one line.
func (c Client) Capture(pane string, history int, join bool) (string, error) {
	command := Command{"capture-pane", "-p", "-t", pane, "-S", "-"}
	if history >= 0 {
		command[len(command)-1] += strconv.Itoa(history)
	}
	if join {
		command = append(command, "-J")
	}
	return c.Run(command)
}
