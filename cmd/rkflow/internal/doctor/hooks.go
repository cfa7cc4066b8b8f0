package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/rkflow/rkflow/cmd/rkflow/internal/setup"
	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
)

func hookRoundTrip(ctx context.Context, scratch string) Finding {
	s, nonce := mux.At(state.Home(filepath.Join(scratch, "state")), filepath.Join(scratch, "socket")), mux.Token()
	err := s.Create(state.Server{Nonce: nonce})
	if err == nil {
		err = report(ctx, s)
	}
	if err = errors.Join(err, s.Destroy(nonce)); err != nil {
		return Finding{"hooks", Fail, err.Error(), "see that `tmux -L try new` opens a shell, and that rkflow runs in it"}
	}
	return Finding{"hooks", OK, "an event went from a pane through `rkflow hook` to tmux", ""}
}

// report has a pane call the hook, as an agent does, and waits for the state that this sets.
func report(ctx context.Context, s mux.Server) error {
	self, err := proc.Self()
	if err != nil {
		return err
	}
	const script = `"$0" hook custom waiting </dev/null; read -r _`
	place, err := s.Tmux.Open(tmux.Window{Session: "doctor", Name: "hook", Argv: []string{"/bin/sh", "-c", script, self}})
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for err == nil {
		var look tmux.Look
		if look, err = s.Tmux.Look(place.ID); mux.StateOf(look.Pane).State == program.Waiting {
			return nil
		} else if ctx.Err() != nil {
			shown, _ := s.Tmux.Capture(place.ID, 0, true)
			return fmt.Errorf("`rkflow hook` set no state in a pane, which shows %q", strings.TrimSpace(shown))
		}
		time.Sleep(20 * time.Millisecond)
	}
	return err
}

// setups checks what `rkflow setup` has put in the programs' own settings.
func setups() (found []Finding) {
	var without []string
	for _, name := range program.Names() {
		needs, configurable := program.SetupOf(name, "", os.Getenv)
		if !configurable {
			continue
		}
		binary, err := setup.Installed(needs)
		_, missing := exec.LookPath(binary)
		switch {
		case err != nil:
			found = append(found, Finding{"setup", Note, err.Error(), "let your user read that file"})
		case binary == "":
			if _, err := exec.LookPath(name); err == nil {
				without = append(without, name)
			}
		case missing != nil:
			fix := fmt.Sprintf("`rkflow setup %s --yes`, or with --undo", name)
			found = append(found, Finding{"setup", Fail, fmt.Sprintf("%s's settings call %s, which cannot be run", name, binary), fix})
		default:
			found = append(found, Finding{"setup", OK, fmt.Sprintf("%s's settings call %s", name, binary), ""})
		}
	}
	if len(without) > 0 {
		detail := "not in place for " + strings.Join(without, ", ") + "; runs need none"
		found = append(found, Finding{"setup", Note, detail, "for agents that you start by hand: `rkflow setup " + without[0] + "`"})
	}
	return found
}
