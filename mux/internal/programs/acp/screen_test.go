package acp

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/screen"
)

func shown(rows ...[]string) screen.Screen {
	var all string
	for _, part := range rows {
		all += strings.Join(part, "\n") + "\n"
	}
	return screen.New(all + "\n\n")
}

func TestNoTextPassesForAFooter(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"\n", "\n", "\r", "\x1b[1G", "\u009b2J", "\b", "\t", " ", "漢字", "word", ready, asking + "1: run", allowRow, denyRow, boxSign})
	rapid.Check(t, func(t *rapid.T) {
		text, width := strings.Join(rapid.SliceOf(pieces).Draw(t, "text"), ""), rapid.IntRange(24, 80).Draw(t, "width")
		said := Said.Rows(text, width)
		if got := (Program{}).Read(shown(said)); got != (programs.Reading{}) || strings.ContainsAny(strings.Join(said, ""), "\x1b\u009b\r\b") {
			t.Fatalf("%q reads %+v", said, got)
		}
		got := Program{}.Read(shown(said, Footer{State: programs.Active, Draft: text}.Rows(width, 10)))
		if got.State != programs.Active || !got.Box || (got.Draft == "") != (strings.TrimSpace(screen.Sanitize(text)) == "") {
			t.Fatalf("as a draft it reads %+v", got)
		}
	})
}

func TestALongDraftShowsItsEnd(t *testing.T) {
	draft := strings.Repeat("a line of the prompt\n", 50) + "the end" + strings.Repeat("\n", 20)
	got := Program{}.Read(shown(Footer{State: programs.Idle, Draft: draft}.Rows(18, 24)))
	if got.State != programs.Idle || !screen.Holds(got.Draft, draft) {
		t.Errorf("it reads %+v", got)
	}
}

func TestALongDraftThatShowsNothing(t *testing.T) {
	if got := (Program{}).Read(shown(Footer{State: programs.Idle, Draft: strings.Repeat("\n", 20) + "\x1b[1G"}.Rows(18, 24))); !got.Box {
		t.Errorf("it reads %+v", got)
	}
}

func TestADialogStandsForTheReportedRequestAlone(t *testing.T) {
	for _, r := range []approve.Request{
		{Kind: approve.Command, Command: strings.Repeat("echo a\n\n", 90) + "rm -rf b"},
		{Kind: approve.Edit, Paths: []string{"/a", "/b"}},
		{Kind: approve.Tool, Tool: "fetch", Command: "{}"},
		{Kind: approve.Unreadable, Command: "ls"},
	} {
		d := Program{}.Read(shown(Footer{Request: &r}.Rows(40, 12))).Dialog
		if d == nil {
			t.Fatalf("no dialog for %+v", r)
		}
		if got := programs.Requested(*d, []approve.Request{r}); got.Kind != r.Kind || got.Command != r.Command {
			t.Errorf("%+v is taken for %+v", r, got)
		}
		if got := programs.Requested(*d, nil); got.Kind != approve.Unreadable {
			t.Errorf("with no report, %+v is taken for %+v", r, got)
		}
		allow, _ := programs.Option(*d, "allow")
		deny, _ := programs.Option(*d, "deny")
		if keys := append(Program{}.Choose(*d, allow), Program{}.Choose(*d, deny)...); strings.Join(keys, " ") != AllowKey+" "+DenyKey {
			t.Errorf("the keys are %q", keys)
		}
	}
}
