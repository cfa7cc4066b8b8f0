package program

import (
	"slices"
	"strings"

	"github.com/rkflow/rkflow/mux/screen"
)

var opencodeCompacted = lazy(`▣ +Compaction · .* · [\d.]+(?:ms|s|m)`)

// Compaction says how far a program has come with its Traits.Compact, from its
// screen and its events since the command went. The Kind is Compacted, Working,
// Failed with the reason in Text, or none.
func Compaction(p Program, s screen.Screen, events []Event) Event {
	var told Event
	for _, e := range events {
		switch {
		case e.Kind == Compacted:
			told = e
		case told.Kind == Compacted:
		case e.Kind == Failed, e.Kind == Limited:
			told = Event{Kind: Failed, Text: e.Text}
		case e.Kind == Interrupted:
			told = Event{Kind: Failed, Text: "it was interrupted in its pane"}
		}
	}
	if _, is := p.(gemini); is { // its transcript has the same record whatever the outcome
		if shown := geminiCompaction(s.Lines); shown.Kind != "" || told.Kind == Compacted {
			return shown
		}
	}
	if told.Kind != "" {
		return told
	}
	if ending := p.Read(s).Ending; ending != nil && ending.Text != "" {
		return Event{Kind: Failed, Text: ending.Text}
	}
	switch p.(type) {
	case claude:
		rows := s.Lines[last(s.Lines, starts("❯ /compact"))+1:]
		if len(rows) > 0 && strings.Contains(rows[0], "⎿") && !strings.Contains(rows[0], "Compacted") {
			return Event{Kind: Failed, Text: strings.TrimSpace(strings.ReplaceAll(rows[0], "⎿", ""))}
		}
	case codex: // its transcript may not have been found
		if at := last(s.Lines, starts("•")); at >= 0 && strings.HasPrefix(s.Lines[at], "• Context compacted") {
			return Event{Kind: Compacted}
		}
	case opencode: // without its plugin it has only the screen
		if at := last(s.Lines, holds("▣")); at >= 0 && opencodeCompacted().MatchString(s.Lines[at]) {
			return Event{Kind: Compacted}
		}
	}
	return Event{}
}

// geminiCompaction reads the notice under the latest prompt, if that is /compress.
func geminiCompaction(rows []string) Event {
	rows = rows[:max(0, last(rows, starts("────")))]
	at := last(rows, starts(" > "))
	if at < 0 || strings.TrimSpace(rows[at]) != "> /compress" {
		return Event{}
	}
	rows = rows[at+1:]
	notice := slices.IndexFunc(rows, starts("✦", "✕"))
	switch {
	case slices.ContainsFunc(rows, holds("Chat history compressed")):
		return Event{Kind: Compacted}
	case slices.ContainsFunc(rows, holds("Compressing chat history")):
		return Event{Kind: Working}
	case notice >= 0:
		return Event{Kind: Failed, Text: strings.TrimLeft(paragraph(rows[notice:]), "✦✕ ")}
	}
	return Event{}
}
