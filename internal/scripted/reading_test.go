package scripted_test

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/rkflow/rkflow/internal/scripted"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/mux/screen"
)

// The reader is tested on recordings of the real program, so this ties the double to them.
func TestClaudeReadsLikeTheRealOne(t *testing.T) {
	r := newRig(t)
	gate := r.Gate("reply")
	s := launch(t, r, r.Agent("a", scripted.Script{Report: scripted.Claude, Wall: true, Suggestion: "try this", Turns: []scripted.Turn{
		{Ask: []scripted.Request{{Command: "touch x"}, {Edit: "a.txt"}, {Question: "Which?", Options: []string{"A", "B"}}}, Wait: gate.Pause(), Reply: "hi"},
		{Error: "400 bad"},
		{Ask: []scripted.Request{{Command: "touch y"}}},
	}}))
	claude, _ := program.Named("claude")
	reads := func(want string) {
		t.Helper()
		r.Wait("a screen that reads as "+want, func() bool {
			shot := screen.New(r.Tmux("t", "capture-pane", "-p", "-e", "-t", s.pane.ID))
			if _, err := fmt.Sscan(s.pane.Format("#{cursor_x} #{cursor_y}"), &shot.CursorX, &shot.CursorY); err != nil {
				t.Fatal(err)
			}
			switch got := claude.Read(shot); {
			case got.Dialog != nil:
				return want == fmt.Sprint(got.Dialog.Kind, " of ", len(got.Dialog.Options))
			case got.Ending != nil:
				return want == string(got.Ending.Kind)
			default:
				return got.Box && want == string(got.State)+":"+got.Draft
			}
		})
	}
	reads("wall of 2")
	s.pane.Keys("Down", "Enter")
	reads("idle:")
	s.pane.Paste("go")
	reads("idle:go")
	s.pane.Keys("Enter")
	for i, dialog := range []string{"permission of 4", "permission of 3", "question of 3"} {
		s.WaitFor(scripted.Shown, i+2)
		reads(dialog)
		s.press(r, "1")
	}
	reads("active:")
	gate.Open()
	s.WaitFor(scripted.Ended, 1)
	reads("idle:")
	s.turn("fail")
	reads("failed")
	s.send("decline")
	s.WaitFor(scripted.Shown, 5)
	s.press(r, "Escape")
	s.WaitFor(scripted.Ended, 3)
	reads("interrupted")

	pid, _ := strconv.Atoi(s.pane.Format("#{pane_pid}"))
	memory, err := claude.Recall(program.Conversation{PIDs: []int{pid}, Getenv: r.Getenv})
	if err != nil || memory.State != program.Idle {
		t.Fatalf("state %q, error %v", memory.State, err)
	}
	var events []string
	for _, e := range memory.Events {
		events = append(events, string(e.Kind)+":"+e.Text)
	}
	same(t, "transcript", events, "prompt:go", "reply:hi", "prompt:fail", "failed:API Error: 400 bad", "prompt:decline", "interrupted:")
}
