package tmux

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/rkflow/rkflow/internal/host/proc"
)

func TestOnlyAPanesOwnValueIsItsState(t *testing.T) {
	t.Parallel()
	c := server(t)
	must(t, c.Do(Command{"split-window", "-d", "cat", "-"}, Command{"new-session", "-d", "cat", "-"}, SetPane("%1", StateOption, "idle:1")))
	for _, scope := range [][]string{{"-s"}, {"-g"}, {"-gw"}, {"-t", "$0"}, {"-w", "-t", "@0"}} {
		for _, option := range []string{StateOption, legacyStateOption} {
			for _, value := range []string{"active:2", fmt.Sprint("idle:2:", os.Getpid())} {
				must(t, c.Do(append(append(Command{"set-option"}, scope...), option, value)))
				panes, err := c.Panes()
				must(t, err)
				places, err := c.Places()
				must(t, err)
				changed, _, err := c.Change(t.Context(), "")
				must(t, err)
				for i, want := range []string{"", "idle:1", ""} {
					looked, err := c.Look(panes[i].ID)
					must(t, err)
					for reader, got := range map[string]Pane{"Panes": panes[i], "Places": places[i].Pane, "Change": changed[i], "Look": looked.Pane} {
						if got.State != want || got.Writes != i%2 {
							t.Errorf("%v %s %s: %s gives %s the state %q after %d writes", scope, option, value, reader, got.ID, got.State, got.Writes)
						}
					}
				}
				must(t, c.Do(append(append(Command{"set-option", "-u"}, scope...), option)))
			}
		}
	}
}

func TestStatesThatAgentsWroteNeedNoSecondCall(t *testing.T) {
	t.Parallel()
	c := server(t)
	pid := look(t, c).PID
	for deadline := time.Now().Add(10 * time.Second); !proc.InSession(pid, pid) && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	panes := []*Pane{{ID: "%0"}, {ID: "%1", PID: pid, State: fmt.Sprint("idle:1:", pid)}, {ID: "%2", State: "active:1", Trail: "ia"}, {ID: "%3", State: "active:1", Trail: "a"}}
	if got := doubtful(panes, ""); len(got) > 0 {
		t.Errorf("%s is asked about", got[0].ID)
	}
}
