package e2e

import (
	"strings"
	"testing"

	"github.com/rkflow/rkflow/internal/scripted"
	"github.com/rkflow/rkflow/internal/test/testrig"
	"github.com/rkflow/rkflow/state"
)

// terminal runs rkflow in an 80x24 pane, and then shows its exit code.
func (r rig) terminal(args ...string) testrig.Pane {
	argv := append([]string{"new-session", "-d", "-x", "80", "-y", "24", "-P", "-F", "#{pane_id}", "sh", "-c", `trap : INT; "$@"; echo "exit $?"; exec cat`, "-", testrig.Bin(r.t)}, args...)
	return r.Pane("own", r.Tmux("own", argv...))
}

// fill types into a question's input line, once that takes keys.
func (r rig) fill(pane testrig.Pane, text string) {
	r.Wait("the typed text", func() bool {
		if strings.Contains(pane.Screen(), "> "+text+"█") {
			return true
		}
		pane.Keys("C-u", text)
		return false
	})
	pane.Keys("Enter")
}

// hostile would set the pane's title, if it reached the terminal.
const hostile = "\x1b]2;owned\x07"

func TestAQuestionIsAnsweredInTheProgressView(t *testing.T) {
	r := newRig(t)
	script := asking("rm -rf build " + hostile)
	script.Default.Reply = "without it " + hostile
	a := r.solo(script, "inputs: {task: {description: What to do}}\n"+policy+"steps:\n  - {ask: a, prompt: '${{ inputs.task }}'}\n  - run: git commit -q --allow-empty -m Made\n")
	pane := r.terminal("run", r.Root+"/flow.yaml", "--id", "r")
	pane.WaitFor("task (What to do):")
	pane.Keys("Tidy up", "Enter")
	pane.WaitFor("1 allow   2 allow-for-run   3 deny")
	contains(t, pane.Screen(), "rm -rf build", "waiting", "ask a")
	r.fill(pane, "maybe")
	pane.WaitFor("is not one of")
	r.fill(pane, "deny not that one")
	pane.WaitFor("exit 0")
	contains(t, pane.Screen(), "✓ ask a", "without it", "r: done after", "Made", "rkflow report r")
	equal(t, "the first prompt", a.Prompts()[0], "Tidy up")
	contains(t, a.Prompts()[1], "not that one")
	if strings.Contains(pane.Format("#{pane_title}")+r.Run("log", "r").Stdout+r.Run("status", "r").Stdout, "\x1b") || pane.Format("#{pane_title}") == "owned" {
		t.Error("an escape sequence got through")
	}
}

func TestAClosedTerminalDoesNotStopTheRun(t *testing.T) {
	r := newRig(t)
	gate := r.Gate("reply")
	r.solo(scripted.Script{Default: scripted.Turn{Wait: gate.Pause()}}, askOnce)
	r.terminal("run", r.Root+"/flow.yaml", "--id", "r").WaitFor("active")
	r.killServer("own")
	gate.Open()
	r.waitStatus(state.Done)
}

func TestTopSteersARun(t *testing.T) {
	r := newRig(t)
	r.solo(scripted.Script{Default: scripted.Turn{Reply: "on its screen"}}, "steps:\n  - {ask: a, prompt: x}\n  - {human: Ship it, choices: [yes, no]}\n  - human: Again\n")
	progress := r.terminal("run", r.Root+"/flow.yaml", "--id", "r")
	progress.WaitFor("1 yes")
	progress.Keys("C-c")
	progress.WaitFor("exit 130")

	top := r.terminal("top")
	top.WaitFor("needs you: Ship it")
	top.WaitFor("on its screen")
	top.Keys("a")
	top.WaitFor("To leave")
	top.Keys("C-b", "d")
	top.WaitFor("Enter answer")
	top.Keys("Enter")
	r.fill(top, "1")
	top.WaitFor("r resumes")
	top.Keys("r")
	top.WaitFor("needs you: Again")
	top.Keys("p")
	r.waitStatus(state.Paused)
	top.Keys("c", "y")
	r.waitStatus(state.Cancelled)
	top.Keys("q")
	top.WaitFor("exit 0")
}

func TestTopTellsAndRewinds(t *testing.T) {
	r := newRig(t)
	a := r.solo(scripted.Script{Default: scripted.Turn{Write: map[string]string{"f{{n}}.txt": "work"}}}, "steps: [{id: build, ask: a, prompt: x}, {id: end, human: Ship it}]")
	r.run().Want(3)
	top := r.terminal("top")
	top.WaitFor("needs you: Ship it")
	top.Keys("t")
	top.WaitFor("what they are to hear")
	top.Keys("Never mind", "Escape")
	r.Wait("the line to close", func() bool { return !strings.Contains(top.Screen(), "what they are to hear") })
	top.Keys("t")
	r.fill(top, "quick, mind the gap")
	top.WaitFor("told r")
	top.Keys("w")
	top.WaitFor("rewind r")
	r.fill(top, "nothing")
	top.WaitFor(`no step "nothing"`)
	top.Keys("w")
	r.fill(top, "build Try another way")
	top.WaitFor("rewound r")
	equal(t, "that the first turn's file is there", r.Exists("f1.txt"), false)
	r.resume().Want(3)
	contains(t, a.Prompts()[1], "says: quick, mind the gap\n", "before the step build", "Try another way\n\nx")
	equal(t, "the incidents", r.incidents()[:2], []string{string(state.Told), string(state.Rewound)})
}

func TestHelpListsAFlowsInputs(t *testing.T) {
	contains(t, newRig(t).Run("run", "review", "--help").Want(0).Stdout, "--unattended", "task", "(required)", "What to build")
}
