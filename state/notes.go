package state

import (
	"slices"
	"strings"
)

// note is something that a flow wants in the run's summary.
type note struct {
	Order uint64 `json:"order"`
	Step  string `json:"step"`
	Text  string `json:"text"`
}

// summaryNotes is keyed by the step's path, without the marks of later attempts.
const summaryNotes Table[note] = "notes"

// PutNote adds a step's text to the run's summary, in place of what an earlier attempt of it said.
func PutNote(tx *Tx, step, text string) {
	step = unmarked(step)
	summaryNotes.Put(tx, step, note{summaryNotes.Next(tx), step, text})
}

// unmarked gives a path without the marks of later attempts.
func unmarked(path string) string {
	var parts []string
	for part := range strings.SplitSeq(path, ".") {
		name, rest, marked := strings.Cut(part, "~")
		if _, index, indexed := strings.Cut(rest, "["); marked && indexed {
			name += "[" + index
		}
		parts = append(parts, name)
	}
	return strings.Join(parts, ".")
}

// Notes lists the lines of the run's summary. Those from an item or a round start with its path.
func Notes(tx *Tx) (lines []string) {
	all := summaryNotes.All(tx, "")
	slices.SortFunc(all, func(a, b note) int { return int(a.Order) - int(b.Order) })
	for _, n := range all {
		where := n.Step[:strings.LastIndexByte(n.Step, ']')+1]
		for line := range strings.Lines(n.Text) {
			if line = strings.TrimSpace(line); line != "" {
				lines = append(lines, strings.TrimPrefix(where+": "+line, ": "))
			}
		}
	}
	return lines
}
