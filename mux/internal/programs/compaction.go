package programs

import "github.com/rkflow/rkflow/mux/screen"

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
	if judge, ok := As[CompactionJudge](p); ok {
		if verdict, decided := judge.JudgeCompaction(s.Lines, told); decided {
			return verdict
		}
	}
	if told.Kind != "" {
		return told
	}
	if ending := p.Read(s).Ending; ending != nil && ending.Text != "" {
		return Event{Kind: Failed, Text: ending.Text}
	}
	if p, ok := As[CompactionShower](p); ok {
		return p.ShownCompaction(s.Lines)
	}
	return Event{}
}
