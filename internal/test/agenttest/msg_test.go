//go:build agents

package agenttest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rkflow/rkflow/internal/test/testrig/agents"
	"github.com/rkflow/rkflow/internal/test/testrig/model"
	"github.com/rkflow/rkflow/mux/fleet"
	"github.com/rkflow/rkflow/mux/program"
)

// The programs are started by hand, with no hooks.
func TestMessages(t *testing.T) {
	for _, name := range []string{"claude", "codex"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, p := agents.New(t), model.Program(name)
			config := r.Home + "/.codex/config.toml"
			r.Write(config, "approval_policy = \"never\"\n"+r.Read(config))
			pane := startByHand(t, r, name)
			send := func(want fleet.Status, args ...string) {
				t.Helper()
				var m fleet.Message
				if r.Run(append([]string{"msg", "send", "-L", "own", "--json", pane.ID}, args...)...).Want(0).JSON(&m); m.Status != want {
					t.Fatalf("%+v", m)
				}
			}
			info := func() (i fleet.Info) {
				r.Run("msg", "info", "-L", "own", pane.ID, "--json").Want(0).JSON(&i)
				return i
			}
			last := func(want string) {
				t.Helper()
				r.Wait("the reply "+want, func() bool { return r.Run("msg", "last", "-L", "own", pane.ID).Want(0).Stdout == want+"\n" })
			}

			release := make(chan struct{})
			r.Model.Script(p, model.Say("Worked.").Until(release))
			send(fleet.Delivered, "Work.")
			r.Wait("the turn", func() bool { return len(r.Model.Calls(p)) == 1 })
			want := []string{"Work."}
			for i := range 5 {
				want = append(want, fmt.Sprintf("Message %d.", i))
				r.Model.Script(p, model.Say(fmt.Sprintf("Reply %d.", i)))
				send(fleet.Queued, want[i+1], "--no-wait")
			}
			if i := info(); i.Queued != 5 || i.Doing() != program.Active {
				t.Errorf("%d are queued, and it is %s", i.Queued, i.Doing())
			}
			close(release)
			r.Wait("the five", func() bool { return len(r.Model.Calls(p)) == 6 })
			last("Reply 4.")
			if got := r.Model.Prompts(p); !slices.EqualFunc(got, want, func(got, want string) bool {
				return strings.Count(got, "[rkflow message from:") == 1 && strings.Contains(got, "] "+want)
			}) {
				t.Errorf("the model got %q", got)
			}

			release = make(chan struct{})
			r.Model.Script(p, model.Run("echo step").Until(release), model.Say("Steered."))
			send(fleet.Delivered, "Work again.")
			r.Wait("the turn", func() bool { return len(r.Model.Calls(p)) == 7 })
			send(fleet.Delivered, "Turn left.", "--steer")
			close(release)
			last("Steered.")
			calls := r.Model.Calls(p)
			if said := strings.Join(calls[7].Prompts, "\n") + calls[7].Result; len(calls) != 8 || strings.Count(said, "Turn left.") != 1 {
				t.Errorf("%d calls, and the one after the tool had %q", len(calls), said[max(len(said)-1500, 0):])
			}
			if got := r.Run("msg", "last", "-L", "own", pane.ID, "-n", "2").Stdout; got != "Reply 4.\n\n---\n\nSteered.\n" {
				t.Errorf("the steered message did not join the turn: %q", got)
			}

			// What tells work from a mere reply.
			transcript := *info().Transcript
			offset := int64(len(r.Read(transcript)))
			for _, command := range []string{"echo rkflow msg send", "echo work"} {
				r.Model.Script(p, model.Run(command), model.Say(command))
				send(fleet.Delivered, "Go on.")
				if last(command); program.Worked(transcript, offset) != (command == "echo work") {
					t.Errorf("%q is misjudged", command)
				}
			}
		})
	}
}
