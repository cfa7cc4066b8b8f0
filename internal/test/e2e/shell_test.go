package e2e

import (
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/rkflow/rkflow/internal/test/testrig"
	"github.com/rkflow/rkflow/mux"
)

// eachShell runs a test with a pane of each shell that is installed, and a state folder with an awkward name.
func eachShell(t *testing.T, test func(r rig, t *testing.T, shell string, pane testrig.Pane)) {
	t.Parallel()
	for _, argv := range [][]string{{"bash", "--norc"}, {"zsh", "-f"}, {"fish", "--no-config"}, {"sh", "-i"}} {
		t.Run(argv[0], func(t *testing.T) {
			if _, err := exec.LookPath(argv[0]); err != nil {
				t.Skip(err)
			}
			r := newVariant(t)
			r.Link(argv[0], argv[0])
			r.Setenv("RKFLOW_HOME", r.Root+`/it's a \ $home!`)
			test(r, t, argv[0], r.NewPane("default", argv...))
		})
	}
}

func TestMuxRunInEachShell(t *testing.T) {
	eachShell(t, func(r rig, t *testing.T, shell string, pane testrig.Pane) {
		run := func(command string, code int) string {
			t.Helper()
			var ran mux.Ran
			r.Run("mux", "run", pane.ID, command, "--json").Want(code).JSON(&ran)
			return ran.Output
		}
		long := strings.Repeat("x", 100_000)
		for command, want := range map[string]string{
			"echo a # note":                       "a",
			"echo a;":                             "a",
			"echo a\necho b >&2":                  "a\nb",
			"printf %s 'a\tb! \"é\" $x'":          "a\tb! \"é\" $x",
			"echo a; sh -c 'echo b >/dev/stderr'": "a\nb",
			"echo " + long:                        long,
		} {
			equal(t, "the output of "+command[:min(len(command), 40)], run(command, 0), want)
		}
		run("sleep 0.1 &", 0)
		run("sh -c 'exit 125'", 125)
		equal(t, "lines", strings.Count(run("seq 5000", 0), "\n"), 4999)
		if result := r.Run("mux", "run", pane.ID, "echo 'open", "--json"); result.Code == 0 || !result.JSON(nil).OK {
			t.Errorf("a syntax error gave %s", result)
		}

		r.Write("sub/file", "")
		run("cd sub; export KEPT=yes", 0)
		equal(t, "the shell's state", run("ls; printenv KEPT", 0), "file\nyes")

		for _, draft := range [][]string{{"touch draft"}, {"touch draft", "Left", "Left"}, {`touch draft \`, "Enter"}, {"touch draft > "}} {
			run("clear", 0)
			r.Run("mux", "wait", pane.ID, "--idle", "100").Want(0)
			pane.Keys(draft...)
			r.Run("mux", "wait", pane.ID, "--idle", "100").Want(0)
			equal(t, "the files after a draft", run("ls", 0), "file")
		}
		contains(t, r.Run("mux", "run", pane.ID, "exec true").Want(1).Stderr, "gave no exit code")
	})
}

func TestRunInAnyShellIsBashSyntax(t *testing.T) {
	eachShell(t, func(r rig, t *testing.T, _ string, pane testrig.Pane) {
		r.Write("sub/file", "")
		r.flow(`
agents: {sh: {use: shell, pane: "` + pane.ID + `"}}
steps:
  - {id: one, in: sh, run: 'x=${{ "it''s $HOME" }}; echo "$x $Y $(ls) $(cat)"', dir: sub, env: {Y: "a 'b'"}, stdin: fed}
  - {id: two, in: sh, run: 'echo "<$Y>" *; exit 3', check: false}
outputs:
  said: ${{ steps.one.output }}|${{ steps.two.output }}|${{ steps.two.exit_code }}
`)
		equal(t, "the results", output(t, r.run().Want(0), "said"), "it's $HOME a 'b' file fed|<> sub|3")
		r.Run("mux", "run", pane.ID, "true").Want(0)
	})
}

const shellAgent = "agents: {sh: {use: shell}}\nsteps:\n"

func TestRunInKeepsTheShellsState(t *testing.T) {
	r := newRig(t)
	r.Write("sub/file", "")
	r.flow(shellAgent + `
  - {in: sh, run: cd sub; export X=1}
  - {in: sh, run: "set -e; false; touch never", check: false}
  - {id: c, in: sh, run: echo $X *}
outputs:
  said: ${{ steps.c.output }}
`)
	equal(t, "the output", output(t, r.run().Want(0), "said"), "1 file")
}

func TestRunInTimeoutEndsTheCommandAndSparesTheShell(t *testing.T) {
	r := newRig(t)
	r.timesOut(shellAgent+`
  - {in: sh, run: export X=kept}
  - {in: sh, run: "sleep 600 & echo $! >child; sleep 600; touch never", timeout: %d}
finally:
  - {in: sh, run: echo $X >after}
`, "child", "--keep")
	r.waitEnded(r.pid("child"))
	equal(t, "the shell's state", r.Read("after"), "kept\n")
	equal(t, "the rest ran", r.Exists("never"), false)
}

func TestRunInALostPaneGoesToAPerson(t *testing.T) {
	r := newRig(t)
	r.flow(shellAgent + "  - {in: sh, run: 'echo x >>tries; test -e shell || { echo $$ >shell; sleep 600; }'}\n")
	runner := r.start("--unattended")
	_ = syscall.Kill(r.pid("shell"), syscall.SIGKILL)
	runner.Wait().Want(3)
	r.pending("unknown_fate")
	r.answer("rerun").Want(0)
	equal(t, "tries", r.Read("tries"), "x\nx\n")
}

func TestRunInsResultOutlivesRunnerAndPane(t *testing.T) {
	r := newRig(t)
	r.flow(shellAgent + "  - {id: c, in: sh, run: 'echo $$ >shell; read x; echo got $x'}\noutputs:\n  said: ${{ steps.c.output }}\n")
	runner := r.start()
	r.pid("shell")
	runner.Kill()
	r.pane("sh").Keys("it", "Enter")
	r.Run("mux", "run", "-L", "rkflow-r", "sh", "true").Want(0)
	r.Tmux("rkflow-r", "kill-pane", "-t", r.pane("sh").ID)
	equal(t, "the output", output(t, r.resume().Want(0), "said"), "got it")
}

func TestRunInSurvivesACrashAtEveryPoint(t *testing.T) {
	atEveryPoint(t, 20, func(r rig) ([]string, func(testrig.Result)) {
		r.flow(shellAgent + "  - {id: c, in: sh, run: echo x | tee -a tries}\noutputs:\n  said: ${{ steps.c.output }}\n")
		return r.runArgs([]string{"--unattended"}), func(result testrig.Result) {
			equal(r.t, "the output", output(r.t, result, "said"), "x")
			equal(r.t, "tries", r.Read("tries"), "x\n")
		}
	})
}
