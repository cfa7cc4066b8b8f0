package mux

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rkflow/rkflow/internal/test/testrig"
	"github.com/rkflow/rkflow/state"
)

func TestANudgeThatWasRefusedIsTriedAgain(t *testing.T) {
	r := testrig.New(t)
	pane := r.NewPane("s", "sh", "-c", `stty raw -echo; : >got; printf '> the text'; exec cat >got`)
	pane.WaitFor("> the text")
	s := At(state.Home(r.State), pane.Format("#{socket_path}"))
	r.Wait("the program", func() bool { return pane.Format("#{pane_current_command}") == "cat" })
	look, err := s.Tmux.Look(pane.ID)
	if err != nil {
		t.Fatal(err)
	}
	fresh, err := s.View(look.Ref(), Custom())
	if err != nil {
		t.Fatal(err)
	}
	stale := fresh
	stale.Command = "sh"

	synctest.Test(t, func(t *testing.T) { // its clock lets the time before a nudge pass at once
		c := &Courier{Server: s, Program: Custom(), Text: "the text"}
		for _, v := range []View{fresh, stale, fresh} { // too soon, refused, and sent
			if hopeful, err := c.Nudge(v); !hopeful || err != nil {
				t.Fatalf("it gave up: %v", err)
			}
			time.Sleep(time.Minute)
		}
	})
	pane.Keys(".")
	r.Wait("the last key", func() bool { return strings.HasSuffix(r.Read("got"), ".") })
	if got := r.Read("got"); got != " ." {
		t.Errorf("the program got %q, and not one space before the last key", got)
	}
}
