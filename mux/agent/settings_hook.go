package agent

import (
	"io"
	"os"
	"strconv"

	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/mux/tmux"
)

// SettingsHook is Hook for a hook in a user's own settings, which every copy of
// the program calls. It heeds only the one that has the pane: a daemon, a nested
// agent or an editor's terminal inherits TMUX_PANE from a pane that is not its own.
func SettingsHook(p program.Program, stdin io.Reader) (response []byte, err error) {
	reported := os.Getenv("RKFLOW_RUN") != "" && !p.Traits().Unhooked // by the launch's own hooks
	if reported || !callerHasPane() {
		_, err = io.Copy(io.Discard, stdin) // the program takes a broken pipe for a failure
		return nil, err
	}
	return Hook(p, "", stdin)
}

func callerHasPane() bool {
	pane := os.Getenv("TMUX_PANE")
	if pane == "" || os.Getenv("TMUX") == "" {
		return false
	}
	value, _ := tmux.Ambient().Expand(hookPatience, pane, "#{pane_pid}")
	pid, err := strconv.Atoi(value)
	return err == nil && proc.InFront(proc.Caller(), pid)
}
