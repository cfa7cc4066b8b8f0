package pane

import (
	"strings"
	"time"

	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/internal/turn"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/mux/tmux"
)

// Files follows a program's own files from a mark on.
type Files struct {
	turn.Files
	marked     time.Time
	transcript string
	offset     int64
}

// Refresh reads what is new. text is the journal's prompt, by which some programs' conversations are found.
// Files that cannot be read leave the state unknown.
func (f *Files) Refresh(p programs.Program, c programs.Conversation, j turn.Journal, text string) {
	if !Readable(p) {
		return
	}
	f.Follow(j.Mark)
	if c.Offset = -1; j.Parcel != nil {
		c.Offset, c.Prompt, c.Sent = f.offset, text, j.Mark.Time
	}
	began := time.Now()
	m, err := p.Recall(c)
	if err == nil && c.Offset > 0 && m.Transcript != f.transcript && m.Transcript != "" { // another conversation's file
		c.Offset, f.Recorded = 0, nil
		m, err = p.Recall(c)
	}
	if f.Read = began; err != nil {
		f.State = programs.Unknown
		return
	}
	if f.Memory = m; m.Transcript != "" {
		f.transcript, f.offset = m.Transcript, m.Size
	}
	for _, e := range m.Events {
		f.Recorded = append(f.Recorded, turn.Event{Event: e, Time: began})
	}
}

// Follow starts again from a mark, if that is a new one.
func (f *Files) Follow(mark turn.Mark) {
	if !f.marked.Equal(mark.Time) {
		f.marked, f.transcript, f.offset, f.Recorded = mark.Time, mark.Transcript, mark.Offset, nil
	}
}

// Conversation says where a pane's agent has its files: by the agent's own environment, and by what its hooks have noted.
func Conversation(client tmux.Client, pane tmux.Pane, dir string, tree proc.Process, p programs.Program) programs.Conversation {
	c := programs.Conversation{Dir: dir, Offset: -1}
	for _, process := range tree.Flat() {
		c.PIDs = append(c.PIDs, process.PID)
		if _, is := program.Detect([][]string{process.Argv}); is && c.Getenv == nil {
			c.Getenv = proc.Getenv(process.PID)
		}
	}
	if Told(pane).State != programs.Unknown { // else the note is of an agent that has left
		noted, _ := client.PaneOption(0, pane.ID, tmux.SessionOption)
		if name, id, _ := strings.Cut(noted, ":"); name == p.Name() {
			c.Session = id
		}
	}
	return c
}

// glanceSpan is how many bytes at the end of a transcript a glance reads.
const glanceSpan = 256 << 10

// Glance observes the agent in a pane outside any run, all at once. If its files
// say idle and its hooks do not, the last events of its transcript tell why.
func Glance(client tmux.Client, pane tmux.Pane, p programs.Program) (turn.Observation, error) {
	var files Files
	if Readable(p) {
		c := Conversation(client, pane, "", proc.TreeOf(pane.PID), p)
		if files.Refresh(p, c, turn.Journal{}, ""); files.State == programs.Idle && Told(pane).State == programs.Active {
			tail := turn.Mark{Time: files.Read, Transcript: files.Transcript, Offset: max(files.Size-glanceSpan, 0)}
			files.Refresh(p, c, turn.Journal{Parcel: &turn.Parcel{}, Mark: tail}, "")
		}
	}
	look, err := (&Terminal{Tmux: client, Ref: pane.Ref(), Program: p}).Look()
	return turn.Observation{Files: files.Files, Looked: true, Pane: look}, err
}

// Doing gives the state of that agent by weigh, which is turn.StateOf or turn.AwaitedState. The hook for a reply
// runs a moment before its program is idle, so it gives those two a little time to agree.
func Doing(client tmux.Client, pane tmux.Pane, p programs.Program, weigh func(turn.Target, turn.Observation, time.Time) programs.State) programs.State {
	told := Told(pane).State
	if !Readable(p) {
		return told
	}
	target := Target(pane.ID, p)
	for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		o, err := Glance(client, pane, p)
		doing := weigh(target, o, time.Now())
		switch {
		case err != nil || doing == programs.Unknown:
			return told
		case doing != programs.Active || o.Pane.Told != programs.Idle || o.Pane.Writes != pane.Writes || time.Since(start) > target.Timings.Transcript:
			return doing
		}
	}
}
