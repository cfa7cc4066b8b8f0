package screen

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
	Input    Input  `json:"-"` // how an option is picked

	Subject Subject `json:"-"` // what the Detail of a Permission is
}

// Subject says what a permission dialog shows.
type Subject string

// The subjects. Any other tool's dialog has none.
const (
	Command Subject = "command" // a shell command line
	Files   Subject = "files"   // the paths of an edit, one a line
)

// Input says which keys a dialog takes.
type Input int

// The ways to pick an option.
const (
	Arrows     Input = iota // Up and Down, then Enter
	Digit                   // the option's number, which acts at once
	DigitEnter              // the option's number, then Enter
	Buttons                 // Left and Right, then Enter
	Blocked                 // none, until a person has dealt with the pane
)
