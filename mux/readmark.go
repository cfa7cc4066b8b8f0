package mux

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
)

// readLasts is how long a read allows a write.
const readLasts = 5 * time.Minute

// ErrUnread is the read guard's refusal.
var ErrUnread = errors.New("must read the pane before interacting")

// readMarks holds when each caller last read each pane.
const readMarks state.Table[time.Time] = "read_marks"

// Bridge is the verbs under the read guard, for one caller: each write to a pane uses up a Read of it.
type Bridge struct {
	Server Server
	Caller string
}

// Bridge gives the verbs for this process's caller: $RKFLOW_CALLER, else its
// pane, else its session, which the commands of one script or terminal share.
func (s Server) Bridge() Bridge {
	if name := os.Getenv("RKFLOW_CALLER"); name != "" {
		return Bridge{s, "name " + name}
	}
	if pane := os.Getenv("TMUX_PANE"); pane != "" {
		return Bridge{s, "pane " + pane + " " + os.Getenv("TMUX")}
	}
	return Bridge{s, fmt.Sprint("session ", proc.CallersSession())}
}

func (b Bridge) markKey(pane tmux.Ref) string {
	return fmt.Sprintf("%s %s %d %s %s", b.Server.Tmux.Socket, pane.ID, pane.PID, pane.Incarnation, b.Caller)
}

// Excerpt is the end of what a pane has printed.
type Excerpt struct {
	Pane  string   `json:"pane"`
	Lines []string `json:"lines"`
}

// Read gives a pane's last lines, with wrapped rows joined, and allows one write.
func (b Bridge) Read(pane tmux.Ref, count int) (Excerpt, error) {
	if count < 1 {
		return Excerpt{}, usagef("the number of lines must be at least 1")
	}
	text, err := b.Server.Tmux.Capture(pane.ID, -1, true)
	if err != nil {
		return Excerpt{}, err
	}
	lines := []string{}
	for line := range strings.Lines(strings.TrimRight(text, " \n")) {
		lines = append(lines, strings.TrimRight(line, " \n"))
	}
	return Excerpt{pane.ID, lines[max(0, len(lines)-count):]}, b.mark(pane, time.Now())
}

// mark records a read, and forgets the stale ones.
func (b Bridge) mark(pane tmux.Ref, at time.Time) error {
	return b.Server.Home.Shared().Update(func(tx *state.Tx) error {
		var stale []string
		for key, read := range readMarks.Scan(tx, "") {
			if time.Since(read) > readLasts {
				stale = append(stale, key)
			}
		}
		for _, key := range stale {
			readMarks.Delete(tx, key)
		}
		readMarks.Put(tx, b.markKey(pane), at)
		return nil
	})
}

// spend uses up the mark, and gives its time.
func (b Bridge) spend(pane tmux.Ref) (read time.Time, err error) {
	err = b.Server.Home.Shared().Update(func(tx *state.Tx) error {
		read, _ = readMarks.Get(tx, b.markKey(pane))
		readMarks.Delete(tx, b.markKey(pane))
		return nil
	})
	if err != nil {
		return read, err
	}
	return read, checkRead(read)
}

func checkRead(at time.Time) error {
	if at.IsZero() {
		return ErrUnread
	} else if time.Since(at) > readLasts {
		return fmt.Errorf("%w: the last read is over %.0f minutes old", ErrUnread, readLasts.Minutes())
	}
	return nil
}
