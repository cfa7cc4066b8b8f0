// Package doctor checks that this machine can run flows, and says how to mend what cannot.
package doctor

import (
	"context"
	"os"
	"slices"
	"sync"

	"github.com/rkflow/rkflow/internal/config"
	"github.com/rkflow/rkflow/internal/runner"
	"github.com/rkflow/rkflow/state"
)

// Level is how much a finding matters.
type Level string

// The levels. Only Fail keeps rkflow from working.
const (
	OK   Level = "ok"
	Note Level = "note"
	Fail Level = "fail"
)

// Finding is the outcome of one check. All but those that are OK have a fix.
type Finding struct {
	Check  string `json:"check"`
	Level  Level  `json:"level"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// Examine runs every check. What it has to make, it makes in a folder that it removes.
func Examine(ctx context.Context, home state.Home) ([]Finding, error) {
	scratch, err := os.MkdirTemp("/tmp", "rkflow-doctor") // a socket's path must be short
	if err != nil {
		return nil, err
	}
	var wg sync.WaitGroup
	profiles := runner.FindProfiles()
	trusted, _ := profiles.Trusted(home) // the state folder has a check of its own
	names, protocol := overProtocol(profiles)
	agents := make([]Finding, len(names))
	for i, name := range names {
		wg.Go(func() { agents[i] = agentProgram(ctx, name, scratch, profiles, trusted) })
	}
	tools := []Finding{tmuxVersion(ctx), gitVersion(ctx)}
	hook := Finding{"hooks", Note, "not tried, as that takes a working tmux", "mend tmux, and run `rkflow doctor` again"}
	if tools[0].Level == OK {
		hook = hookRoundTrip(ctx, scratch)
	}
	wg.Wait()
	place := []Finding{locale(), stateFolder(home), socketPath()}
	if _, err := config.Load(); err != nil {
		place = append(place, Finding{"config", Fail, err.Error(), "mend that file; no run starts until then"})
	}
	for _, line := range runner.StrayDefaults() {
		place = append(place, Finding{"config", Note, line, "mend or remove that entry"})
	}
	return slices.Concat(tools, agents, protocol, keychain(ctx), []Finding{hook}, setups(), place, leftovers(home)), os.RemoveAll(scratch)
}
