package fleet

import (
	"errors"
	"strings"
	"testing"

	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/internal/host/sh"
	"github.com/rkflow/rkflow/internal/test/testrig"
	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
)

func TestATextThatCannotBeStagedLeavesNoClaim(t *testing.T) {
	for name, c := range map[string]struct {
		text, failure string
		final         bool
	}{
		"tmux refuses it":           {"hello", "no room", false},
		"the terminal would cut it": {strings.Repeat("x", proc.MaxCanonicalLine+1), "would cut a line", true},
	} {
		t.Run(name, func(t *testing.T) {
			r := testrig.New(t)
			pane := r.NewPane("s", "cat")
			r.Wait("the program", func() bool { return pane.Format("#{pane_current_command}") == "cat" })
			r.Tmux("s", "set", "-p", "-t", pane.ID, tmux.StateOption, "idle:1")
			client := tmux.Client{Socket: pane.Format("#{socket_path}")}
			look, err := client.Look(pane.ID)
			if err != nil {
				t.Fatal(err)
			}
			t.Setenv("RKFLOW_TMUX", r.Write(r.Root+"/full-tmux", `#!/bin/sh
case "$*" in *load-buffer*) echo no room >&2; exit 1 ;; esac
exec `+sh.Quote(r.Tools+"/tmux")+` "$@"`))

			to := recipient{Socket: client.Socket, Pane: look.Ref(), Command: look.Command}
			err = delivery{ID: "m-1", To: to, Text: c.text}.run(t.Context(), state.Home(r.State))
			if err == nil || !strings.Contains(err.Error(), c.failure) || errors.As(err, new(undelivered)) != c.final {
				t.Errorf("it failed with %#v, want %q, final: %t", err, c.failure, c.final)
			}
			if claim := pane.Format("#{" + tmux.ClaimOption + "}"); claim != "" {
				t.Errorf("the pane is still claimed by %s", claim)
			}
		})
	}
}
