package doctor

import (
	"context"
	"os/exec"
	"slices"
	"strings"

	"github.com/rkflow/rkflow/internal/runner"
	"github.com/rkflow/rkflow/mux/program"
)

// keychain checks that macOS's Keychain is unlocked, if an installed program keeps its login there. It reads nothing in it.
func keychain(ctx context.Context) []Finding {
	users := slices.DeleteFunc(program.Names(), func(name string) bool {
		p, known := program.Named(name)
		if !known || !p.Traits().Keychain {
			return true
		}
		_, err := exec.LookPath(runner.Executable(p))
		return err != nil
	})
	security, err := exec.LookPath("security")
	if err != nil || len(users) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, patience) // on a desktop, a locked one asks for its password
	defer cancel()
	if exec.CommandContext(ctx, security, "show-keychain-info").Run() == nil {
		return []Finding{{"keychain", OK, "unlocked", ""}}
	}
	return []Finding{{"keychain", Note, "it is locked, as it is over ssh, so " + strings.Join(users, " and ") + " cannot read a login that is kept there",
		"`security unlock-keychain`, in the shell that starts the run"}}
}
