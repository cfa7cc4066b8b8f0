//go:build agents

package agenttest

import (
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rkflow/rkflow/internal/test/testrig"
	"github.com/rkflow/rkflow/internal/test/testrig/agents"
	"github.com/rkflow/rkflow/internal/test/testrig/model"
)

var fullWaits = flag.Bool("full-waits", false, "wait as long as a user would for background work, a wake-up and a slow hook")

const (
	askOnce = "steps:\n  - {id: one, ask: a, prompt: the task}\noutputs:\n  reply: ${{ steps.one.reply }}\n"

	stillWaiting = "You have stopped with work still running"
	noReply      = "Your last turn ended with no reply"
)

func newNight(t *testing.T, p model.Program) night {
	t.Parallel()
	return night{agents.New(t), t, p}
}

// replied waits for a run to succeed, and checks its output called reply.
func (n night) replied(runner *testrig.Proc, want string) {
	n.t.Helper()
	runner.Wait().Want(0)
	var outputs struct{ Reply string }
	if err := json.Unmarshal(n.status().Outputs, &outputs); err != nil || outputs.Reply != want {
		n.t.Errorf("the reply is %q (%v), want %q", outputs.Reply, err, want)
	}
}

// waitWhy waits until the run gives a reason for its wait.
func (n night) waitWhy(runner *testrig.Proc, part string) {
	n.t.Helper()
	n.Wait("a why with "+part, func() bool {
		if !runner.Running() {
			n.t.Fatalf("the run ended before it said %q: %v", part, runner.Wait())
		}
		return strings.Contains(n.Run("status", "r", "--json").Stdout, part)
	})
}

func (n night) waitCalls(count int) {
	n.t.Helper()
	n.Wait(fmt.Sprint("model call ", count), func() bool { return len(n.Model.Calls(n.program)) >= count })
}

// shortenWake cuts the minute that background work has to wake an agent.
func (n night) shortenWake() {
	if n.Timeout *= 2; !*fullWaits {
		n.Setenv("RKFLOW_TEST_WAKE", "1s")
	}
}

func inBackground(command string) model.Step {
	return model.Tool("Bash", fmt.Sprintf(`{"command": %q, "description": "Start it", "run_in_background": true}`, command))
}

const untilOpen = "until test -e open; do sleep 0.1; done"

func TestBackgroundWorkThatEndsIsWaitedFor(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]model.Step{
		"a shell":   inBackground(untilOpen + "; echo go test ./server"),
		"a monitor": model.Tool("Monitor", `{"command": "`+untilOpen+`", "description": "tests", "timeout_ms": 90000, "persistent": false}`),
	} {
		t.Run(name, func(t *testing.T) {
			n := newNight(t, model.Claude)
			n.script(start, model.Say("The tests are running."), model.Say("FINAL"))
			runner := n.start(askOnce)
			n.waitWhy(runner, "in the background")
			n.Write("open", "")
			n.replied(runner, "FINAL")
		})
	}
}

func TestBackgroundWorkThatNeverEndsIsAskedAbout(t *testing.T) {
	n := newNight(t, model.Claude)
	n.shortenWake()
	n.script(inBackground("sleep 600"), model.Say("Started."), model.Say("WAITING"), model.Say("No, that is the server."))
	n.replied(n.start(askOnce), "Started.")
	n.got("the task", stillWaiting, stillWaiting)
}

func TestBackgroundWorkMayEndAfterTheAgentSaidThatItWaits(t *testing.T) {
	n := newNight(t, model.Claude)
	n.shortenWake()
	n.script(inBackground(untilOpen), model.Say("The tests are running."), model.Say("WAITING"), model.Say("FINAL"))
	runner := n.start(askOnce)
	n.waitCalls(3)
	n.Write("open", "")
	n.replied(runner, "FINAL")
	n.knew(3, stillWaiting)
}

// Claude Code schedules no wake-up sooner than a minute ahead.
func TestAWakeUpIsWaitedFor(t *testing.T) {
	n := newNight(t, model.Claude)
	n.shortenWake()
	prompt := strings.Repeat("Check the tests. ", 80) // longer than the Stop hook reports
	n.script(model.Tool("ScheduleWakeup", `{"delaySeconds": 60, "reason": "tests", "prompt": "`+prompt+`"}`), model.Say("The tests are running."), model.Say("FINAL"))
	runner := n.start(askOnce)
	n.waitWhy(runner, "has set itself a wake-up")
	n.got("the task")
	if *fullWaits {
		n.replied(runner, "FINAL")
	}
}

func TestASlowStopHookMaySendTheAgentBackToWork(t *testing.T) {
	n := newNight(t, model.Claude)
	seconds := 4
	if *fullWaits {
		seconds = 35
	}
	hook := n.Write(n.Root+"/stop", fmt.Sprintf("#!/bin/sh\ngrep -q Early || exit 0\nsleep %d\necho Run the tests first. >&2\nexit 2\n", seconds))
	n.Write(n.Home+"/.claude/settings.json", `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "`+hook+`"}]}]}}`)
	// A program's second turn can be over before its status says that it is busy.
	n.script(model.Say("Hello."), model.Say("Early."), model.Say("FINAL"))
	n.replied(n.start(strings.Replace(askOnce, "steps:\n", "steps:\n  - {ask: a, prompt: hello}\n", 1)), "FINAL")
}

func TestThinkingAloneIsNoReply(t *testing.T) {
	n := newNight(t, model.Claude)
	// Claude Code itself asks once more before it ends such a turn.
	thoughts := slices.Repeat([]model.Step{model.Think("Hm.")}, 2)
	n.script(slices.Concat(thoughts, []model.Step{model.Say("At last.")}, thoughts, thoughts)...)
	result := n.start("steps:\n  - {id: one, ask: a, prompt: first}\n  - {ask: a, prompt: 'after ${{ steps.one.reply }}'}\n  - run: touch next\n").Wait().Want(1)
	n.holds(result.Stderr, "it gave no reply")
	n.exists("next", false)
	n.got("first", "first", noReply, "after At last.", "after At last.", noReply, noReply)
}

func TestALateNoticeAddsToTheAnswer(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]model.Step{
		"a subagent": model.Tool("Agent", `{"description": "look", "prompt": "Look around", "subagent_type": "general-purpose", "run_in_background": true}`),
		"a shell":    inBackground(untilOpen),
	} {
		t.Run(name, func(t *testing.T) {
			n := newNight(t, model.Claude)
			finish, answer := make(chan struct{}), make(chan struct{})
			n.script(model.Say("Found it.").When("Look around").Until(finish), start, model.Say("The answer is 42.").When("the task").Until(answer), model.Say("That has finished too."))
			runner := n.start(askOnce)
			n.Wait("the tool's result", func() bool {
				return slices.ContainsFunc(n.Model.Calls(n.program), func(c model.Call) bool { return c.AfterTool })
			})
			close(finish)
			n.Write("open", "")
			n.Wait("the notice to be queued", func() bool {
				return n.Exec(n.Command("grep", "-rq", `"operation":"enqueue"`, n.Home+"/.claude/projects")).Code == 0
			})
			close(answer)
			n.replied(runner, "The answer is 42.\n\nThat has finished too.")
		})
	}
}

// Gemini draws its input box before it reads it, and holds prompts back until its MCP servers have started.
func TestGeminiThatStartsSlowlyGetsItsPrompt(t *testing.T) {
	n := newNight(t, model.Gemini)
	n.Write(".gemini/settings.json", `{"mcpServers": {"slow": {"command": "sleep", "args": ["6"]}}}`)
	n.script(model.Say("Heard."))
	n.replied(n.start(askOnce), "Heard.")
	if got := n.Model.Prompts(n.program); len(got) != 1 || strings.TrimSpace(got[0]) != "the task" {
		t.Errorf("the model got %q", got)
	}
}
