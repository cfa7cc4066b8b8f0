package e2e

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/rkflow/rkflow/internal/scripted"
)

// pid waits for a file that holds a process id.
func (r rig) pid(file string) (pid int) {
	r.Wait(file, func() bool {
		data, _ := os.ReadFile(r.Path(file))
		pid, _ = strconv.Atoi(strings.TrimSpace(string(data)))
		return pid > 0
	})
	return pid
}

func (r rig) waitEnded(pid int) {
	r.Wait("a process to end", func() bool { return syscall.Kill(pid, 0) != nil })
}

// timesOut runs a flow that times out after %d seconds, and gives it longer until its command has written to a file by then.
func (r rig) timesOut(flow, file string, flags ...string) {
	for seconds := 1; !r.Exists(file) || r.Read(file) == ""; seconds *= 2 {
		r.flow(fmt.Sprintf(flow, seconds))
		contains(r.t, r.run(append(flags, "--id", fmt.Sprint("r", seconds))...).Want(1).Stderr, "timed out")
	}
}

func TestACommandsResult(t *testing.T) {
	r := newRig(t)
	r.Write("sub/file", "")
	r.flow(`
steps:
  - {id: c, run: 'echo "$X $(ls)"; echo bad >&2; exit 7', dir: sub, env: {X: "1"}, check: false}
  - {id: big, run: "head -c 3000000 /dev/zero | tr '\\0' x; printf '\\377end'"}
  - run: test "$(wc -c <${{ steps.big.output_file }})" -eq 3000004
outputs:
  c: ${{ [steps.c.ok, steps.c.exit_code, steps.c.output, steps.c.stdout] }}
  big: ${{ [steps.big.truncated, steps.big.output endsWith "x\uFFFDend"] }}
`)
	result := r.run().Want(0)
	squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
	equal(t, "c", squeeze(output(t, result, "c")), `[false,7,"1file\nbad","1file"]`)
	equal(t, "big", squeeze(output(t, result, "big")), `[true,true]`)
}

func TestATimeoutEndsAllThatACommandStarted(t *testing.T) {
	r := newRig(t)
	r.timesOut("steps:\n  - {run: 'sleep 600 & echo $! >child; wait', timeout: %d}\n", "child")
	r.waitEnded(r.pid("child"))
}

func TestACommandOfUnknownFateGoesToAPerson(t *testing.T) {
	r := newRig(t)
	r.flow("steps:\n  - run: echo x >>tries; test -e wrapper || { echo $$ >shell; echo $PPID >wrapper; sleep 600; }\n")
	runner := r.start("--unattended")
	_ = syscall.Kill(r.pid("wrapper"), syscall.SIGKILL)
	runner.Wait().Want(3)
	equal(t, "the choices", r.pending("unknown_fate").Choices, []string{"rerun", "skip"})
	r.resume().Want(3)
	r.answer("rerun").Want(0)
	equal(t, "tries", r.Read("tries"), "x\nx\n")
	r.waitEnded(r.pid("shell"))
}

func TestCancelTearsDownWithOrWithoutARunner(t *testing.T) {
	t.Parallel()
	for name, signal := range map[string]syscall.Signal{"alive": syscall.SIGHUP, "interrupted": syscall.SIGINT, "killed": syscall.SIGKILL} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			a := r.solo(scripted.Script{}, "steps:\n  - {ask: a, prompt: x}\n  - run: echo $$ >shell; sleep 600\nfinally:\n  - run: echo ${{ run.status }} >>finally\n")
			runner := r.start()
			shell := r.pid("shell")
			if runner.Signal(signal); signal != syscall.SIGHUP {
				runner.Wait().Want(128 + int(signal))
				equal(t, "the command lives", syscall.Kill(shell, 0), nil)
			}
			r.Run("cancel", "r").Want(0)
			if signal == syscall.SIGHUP {
				equal(t, "the reason", runner.Wait().Want(1).JSON(nil).Error.Reason, "cancelled")
			}
			equal(t, "the status", r.status().Status, "cancelled")
			equal(t, "finally", r.Read("finally"), "cancelled\n")
			equal(t, "servers left", r.Servers(), nil)
			r.waitEnded(shell)
			r.waitEnded(a.WaitFor(scripted.Started, 1).PID)
			r.resume().Want(1)
		})
	}
}

func TestResumeTriesAFailedStepAgain(t *testing.T) {
	r := newRig(t)
	r.flow("steps:\n  - run: echo x >>first\n  - run: test -e mended\n")
	r.run().Want(1)
	r.Write("mended", "")
	r.resume().Want(0)
	equal(t, "the first step's runs", r.Read("first"), "x\n")
}

func TestAPersonsAnswerAndDefault(t *testing.T) {
	r := newRig(t)
	r.flow(`
steps:
  - {id: timed, human: Quick, choices: [yes, no], default: no, timeout: 50ms}
  - {id: asked, human: Ship, choices: [yes, no]}
outputs:
  said: ${{ steps.timed.answer }} ${{ steps.asked.answer }} ${{ steps.asked.note }}
`)
	r.run().Want(3)
	equal(t, "the status", r.status().Status, "waiting")
	contains(t, r.Run("answer", "r", "YES", "on Friday").Want(0).Stdout, "rkflow resume r")
	r.Run("answer", "r", "no").Want(1)
	equal(t, "the answers", output(t, r.resume().Want(0), "said"), "no yes on Friday")
}

func TestWrongUseExitsTwoAndStartsNothing(t *testing.T) {
	r := newRig(t)
	bad := r.Write("bad.yaml", "steps:\n  - run: touch ran\n  - if: steps.nope.ok\n    log: x\n")
	for want, args := range map[string][]string{
		"bad.yaml:3:":     {"run", bad},
		"task":            {"run", "review"},
		`no agent called`: {"run", "review", "task=x", "--agent", "tester=codex"},
		"not one of":      {"run", "review", "task=x", "--agent", "builder=nope"},
		"no flow called":  {"run", "help"},
		"has no flag":     {"status", "--nope"},
		"needs a value":   {"run", "review", "--id"},
		"no command":      {"stauts"},
		"unexpected":      {"runs", "extra"},
	} {
		e := r.Run(append([]string{"--json"}, args...)...).Want(2).JSON(nil)
		equal(t, "the code", e.Error.Code, "usage")
		contains(t, e.Error.Message, want)
	}
	equal(t, "something started", r.Exists("ran") || r.Exists(r.State), false)
}

func TestMissingTmuxSaysHowToInstallIt(t *testing.T) {
	r := newRig(t)
	r.solo(scripted.Script{}, askOnce)
	cmd := r.Rkflow(r.runArgs(nil)...)
	cmd.Env = append(cmd.Env, "RKFLOW_TMUX=no-such-tmux")
	contains(t, r.Exec(cmd).Want(1).Stderr, "apt install tmux")
}

func TestKeepMarksTheServerEphemeral(t *testing.T) {
	r := newRig(t)
	r.solo(scripted.Script{}, askOnce)
	r.run("--keep").Want(0)
	equal(t, "the mark", r.Tmux("rkflow-r", "show", "-sv", "@rk_srv_ephemeral"), "1")
}

func TestAStrangersServerIsLeftAlone(t *testing.T) {
	r := newRig(t)
	r.NewPane("rkflow-r", "cat")
	r.solo(scripted.Script{}, twoTurns)
	r.run().Want(3)
	equal(t, "the server", r.status().Server, "rkflow-r-2")
	r.answer("yes").Want(0)
	equal(t, "servers left", r.Servers(), []string{"rkflow-r"})
}
