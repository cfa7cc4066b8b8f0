package program

import (
	"testing"

	"github.com/rkflow/rkflow/mux/internal/programs/claude"
	"github.com/rkflow/rkflow/mux/internal/programs/codex"
	"github.com/rkflow/rkflow/mux/internal/programs/gemini"
	"github.com/rkflow/rkflow/mux/internal/programs/opencode"
	"github.com/rkflow/rkflow/mux/screen"
)

func TestCompactionNeedsTheProgramsWord(t *testing.T) {
	const box = "\n────────\n Shift+Tab to accept edits\n >   Type your message or @path/to/file\n"
	recorded := []Event{{Kind: Compacted}}
	for _, c := range []struct {
		program Program
		shown   string
		events  []Event
		want    EventKind
	}{
		{claude.Program{}, "❯ /compact\n  ⎿  Compacted (ctrl+o to see full summary)\n", nil, ""},
		{claude.Program{}, "❯ /compact\n", recorded, Compacted},
		{claude.Program{}, "❯ /compact\n  ⎿  Error: No messages to compact\n", nil, Failed},
		{codex.Program{}, "• Context compacted\n", []Event{{Kind: Interrupted}}, Failed},
		{gemini.Program{}, " > /compress\n✦ Chat history compressed from 1200 to 176 tokens." + box, nil, Compacted},
		{gemini.Program{}, " > /compress\n✦ Compression was not beneficial for this history size." + box, recorded, Failed},
		{gemini.Program{}, " > /compress\n✦ Chat history compressed from 1200 to 176 tokens.\n > /compress" + box, recorded, ""},
		{opencode.Program{}, "     ▣  Compaction · Lab · 146ms\n", nil, Compacted},
		{opencode.Program{}, "     ▣  Compaction · Lab · 146ms\n     ▣  Compaction · Lab\n", nil, ""},
	} {
		if got := Compaction(c.program, screen.New(c.shown), c.events); got.Kind != c.want {
			t.Errorf("%s, %q: got %+v, want %q", c.program.Name(), c.shown, got, c.want)
		}
	}
}
