//go:build agents

package agenttest

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/rkflow/rkflow/internal/test/testrig"
	"github.com/rkflow/rkflow/internal/test/testrig/agents"
	"github.com/rkflow/rkflow/internal/test/testrig/model"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/state"
)

// startByHand types a program's name into a new shell, and waits until it is ready.
func startByHand(t *testing.T, r *agents.Rig, name string) testrig.Pane {
	t.Helper()
	pane := r.NewPane("own", "bash", "--norc")
	asking := map[string]string{"claude": " --permission-mode manual"}
	pane.Keys(name+asking[name], "Enter")
	r.Wait(name+" to start", func() bool { return pane.Format("#{pane_current_command}") != "bash" })
	if got := r.Run("mux", "await", "-L", "own", pane.ID, "--ready").Want(0); !strings.HasPrefix(got.Stdout, "ready "+pane.ID) {
		t.Fatal(got)
	}
	return pane
}

func TestSetupByHand(t *testing.T) {
	for name, count := range map[string]int{"claude": 1, "codex": 2, "gemini": 1, "opencode": 1, "copilot": 1} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := agents.New(t)
			if name == "codex" { // the trust has to hold through a link
				config := r.Home + "/.codex/config.toml"
				r.Write(config, "approval_policy = \"on-request\"\nsandbox_mode = \"read-only\"\n"+r.Read(config))
				r.Exec(r.Command("ln", "-s", r.Home+"/.codex", r.Root+"/linked")).Want(0)
				r.Setenv("CODEX_HOME", r.Root+"/linked")
			}
			r.Run("setup", name, "--yes").Want(0)
			var panes []testrig.Pane
			for range count {
				panes = append(panes, startByHand(t, r, name))
			}
			send := func(pane testrig.Pane, prompt string) *testrig.Proc {
				return r.Start("mux", "send", "-L", "own", pane.ID, prompt, "--await")
			}
			for round := range 2 {
				var sends []*testrig.Proc
				for i, pane := range panes {
					prompt := fmt.Sprintf("Question %d for agent %d.\nIt has a second line.", round, i)
					r.Model.Script(model.Program(name), model.Say(fmt.Sprintf("Answer %d of agent %d.", round, i)).When(prompt))
					sends = append(sends, send(pane, prompt))
				}
				for i, pane := range panes {
					if got := sends[i].Wait().Want(0); got.Stdout != "idle "+pane.ID+"\n" {
						t.Fatal(got)
					}
					pane.WaitFor(fmt.Sprintf("Answer %d of agent %d.", round, i))
				}
			}
			if got := r.Model.Prompts(model.Program(name)); len(got) != 2*count {
				t.Errorf("the model got %q", got)
			}
			var sessions []string
			for _, pane := range panes {
				session := pane.Format("#{@rk_pane_agent_session}")
				if !strings.HasPrefix(session, name+":") || slices.Contains(sessions, session) {
					t.Errorf("pane %s has the session %q, after %q", pane.ID, session, sessions)
				}
				sessions = append(sessions, session)
			}

			// A permission is left to the person.
			r.Model.Script(model.Program(name), model.Write(r.Path("new.txt"), "text\n"))
			if got := send(panes[0], "Write the file.").Wait().Want(0); got.Stdout != "waiting "+panes[0].ID+"\n" || r.Exists("new.txt") {
				t.Error(got)
			}
		})
	}
}

// A Codex that joins a running daemon has hooks that see the pane which started the daemon.
func TestSetupCodexDaemon(t *testing.T) {
	t.Parallel()
	r := agents.New(t)
	r.Run("setup", "codex", "--yes").Want(0)
	t.Cleanup(func() { r.Exec(r.Command("codex", "app-server", "daemon", "stop")) })
	first := r.NewPane("own", "sh", "-c", "codex app-server daemon start && echo daemon is up; exec cat")
	first.WaitFor("daemon is up")
	second := startByHand(t, r, "codex")
	r.Model.Script(model.Codex, model.Say("Heard."))
	r.Run("mux", "send", "-L", "own", second.ID, "Hello.").Want(0)
	second.WaitFor("Heard.")
	if got := first.Format("#{@rk_pane_agent_state}"); got != "" {
		t.Errorf("the pane that started the daemon has the state %q", got)
	}
}

func TestSetupThenAdopt(t *testing.T) {
	t.Parallel()
	r := agents.New(t)
	r.Run("setup", "claude", "--yes").Want(0)
	pane := startByHand(t, r, "claude")
	r.Model.Script(model.Claude, model.Write(r.Path("new.txt"), "text\n"), model.Say("Written."))
	r.Write("flow.yaml", "name: adopt\nagents: {a: {use: claude}}\napprove: {otherwise: allow}\nsteps: [{id: one, ask: a, prompt: Write.}]\n")
	r.Run("run", "flow.yaml", "--pane", "a="+pane.ID, "-L", "own", "--unattended").Want(0)
	if !r.Exists("new.txt") {
		t.Error("the run's policy did not allow the edit")
	}
}

func TestSetupThenRun(t *testing.T) {
	for _, name := range program.Names() {
		if _, configurable := program.SetupOf(name, "", os.Getenv); !configurable {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := agents.New(t)
			r.Run("setup", name, "--yes").Want(0)
			r.Model.Script(model.Program(name), model.Say("One."), model.Run("command -v tmux > found.txt"), model.Say("Two."))
			r.Write("flow.yaml", "name: twice\nagents: {a: {use: "+name+"}}\napprove: {otherwise: allow}\n"+
				"steps: [{id: one, ask: a, prompt: First.}, {id: two, ask: a, prompt: Second.}]\n")
			r.Run("run", "flow.yaml", "--id", "r", "--unattended").Want(0)

			run, err := state.Home(r.State).Run("r")
			if err != nil {
				t.Fatal(err)
			}
			events, err := state.Table[program.Event]("events/a").List(run.File, "")
			var got []string
			for _, e := range events {
				if e.Kind == program.Prompt || e.Kind == program.Reply {
					got = append(got, strings.TrimSpace(e.Text))
				}
			}
			if err != nil || !slices.Equal(got, []string{"First.", "One.", "Second.", "Two."}) {
				t.Errorf("the hooks reported %q (%v)", got, err)
			}
			if got := r.Read("found.txt"); !strings.HasSuffix(got, "/tmux-guard/tmux\n") {
				t.Errorf("the agent's commands find %q, and not the guard", got)
			}
		})
	}
}
