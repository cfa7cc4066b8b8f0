// Package screen reads terminal screens. It is pure: lines in, facts out.
package screen

// Screen is one look at a pane.
type Screen struct {
	Lines   []string // the rows as plain text, top first
	Styled  []string // the same rows with their SGR escapes
	Title   string
	CursorX int
	CursorY int
}

// DialogKind says what a dialog is for.
type DialogKind string

// The kinds of dialog.
const (
	Permission DialogKind = "permission" // the agent wants to run or edit something
	Question   DialogKind = "question"   // the agent's question tool
	Wall       DialogKind = "wall"       // trust, login, update: before the agent is usable
	Menu       DialogKind = "menu"       // any other list that takes the next Enter
)

// Dialog is a live prompt that would take the next key for its answer.
type Dialog struct {
	Kind     DialogKind `json:"kind"`
	Question string     `json:"question"`
	Options  []string   `json:"options"`

	Selected int    `json:"-"` // the index of the highlighted option, or -1
	Detail   string `json:"-"` // the command, file or other text that it shows
	Partial  bool   `json:"-"` // some of Detail is, or may be, hidden
}
