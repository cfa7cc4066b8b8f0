// Package screen reads terminal screens. It is pure: lines in, facts out.
package screen

import "strings"

// Screen is one look at a pane.
type Screen struct {
	Lines   []string // the rows as plain text, top first
	styled  []string // the same rows with their SGR escapes
	Title   string
	CursorX int
	CursorY int
}

// New reads the output of capture-pane -p, with or without -e. The caller
// fills in the title and the cursor.
func New(capture string) Screen {
	if capture == "" {
		return Screen{}
	}
	styled := strings.Split(strings.TrimSuffix(capture, "\n"), "\n")
	lines := make([]string, len(styled))
	for i, row := range styled {
		lines[i] = strings.TrimRight(Sanitize(strings.ReplaceAll(row, "\r", "")), " ")
	}
	return Screen{Lines: lines, styled: styled}
}
