package mux

import (
	"errors"
	"os"

	"github.com/rkflow/rkflow/mux/tmux"
)

// ErrBareKill is GuardTmux's refusal.
var ErrBareKill = errors.New("refused: tmux kill-server without -L or -S ends the server that you are in, with all its panes, whatever TMUX_TMPDIR says")

// GuardTmux is `rkflow mux guard`. It replaces this process with tmux, unless
// that would kill a server that the arguments do not name.
func GuardTmux(args []string) error {
	off := false
	for _, name := range []string{"RKFLOW_TMUX_GUARD", "RK_TMUX_GUARD"} {
		off = off || os.Getenv(name) == "off"
		// A new server would hand it on to every pane.
		if err := os.Unsetenv(name); err != nil {
			return err
		}
	}
	if !off && tmux.KillsUnnamedServer(args) {
		return ErrBareKill
	}
	return tmux.Become(args)
}
