package gemini

import (
	"slices"
	"testing"

	"github.com/rkflow/rkflow/mux/screen"
)

func TestBareUntilTheConversationShows(t *testing.T) {
	box := []string{"────────", " Shift+Tab to accept edits", " >   Type your message or @path/to/file"}
	banner := []string{" ▝▜▄     Gemini CLI v0.72.0"}
	for name, c := range map[string]struct {
		above []string
		bare  bool
	}{
		"before the banner":       {nil, true},
		"a banner and notices":    {slices.Concat(banner, slices.Repeat([]string{"ℹ A notice"}, 15)), true},
		"a conversation":          {slices.Concat(banner, []string{" > first", "✦ Done."}), false},
		"the end of a long reply": {slices.Repeat([]string{"  words"}, 21), false},
	} {
		lines := make([]string, 24)
		copy(lines, slices.Concat(c.above, box))
		if got := (Program{}).Read(screen.Screen{Lines: lines}); got.Bare != c.bare || !got.Box {
			t.Errorf("%s: %+v", name, got)
		}
	}
}
