package turn

import (
	"time"

	"github.com/rkflow/rkflow/mux/approve"
)

// Action is something to be done. Input to a pane goes only if the pane is still as it was
// observed. If that or a Claim is refused, the step's remaining actions are dropped.
type Action interface{ action() }

// Need asks for a part of the observation. It is then a step's only action.
type Need struct {
	Pane, Again, Scrollback bool
	Question                string
	Verdict                 *approve.Request
}

// Pause is how long nothing is expected to happen. It is a step's last action.
type Pause struct{ For time.Duration }

// Actions on the pane.
type (
	// Claim takes the right to send to the pane. Beside that, to save time, it may Stage a parcel.
	Claim struct{ Stage *Stage }
	// Release gives that right up.
	Release struct{}
	// Stage loads a text and its Enter into a parcel's buffers, and removes other buffers with the prefix.
	Stage struct {
		Parcel       Parcel
		Text, Prefix string
	}
	// Paste pastes a buffer and removes it, in one act.
	Paste struct {
		Buffer    string
		Bracketed bool
		Key       string // if set, the raw input that goes in the buffer's place
	}
	// Press sends raw input.
	Press struct{ Key string }
	// Discard removes buffers.
	Discard struct{ Buffers []string }
	// Launch starts the agent again.
	Launch struct{}
)

// Actions on the store.
type (
	// Write stores the journal. First is true for an exchange's first write.
	Write struct {
		Journal Journal
		First   bool
	}
	// NoteDialog stores what has been done about the dialog, after loading any of its keys into their buffers.
	NoteDialog struct {
		Dialog   Dialog
		Load     []string // the content of each key's buffer
		Decision *Decision
		Denial   *string // replaces the journal's
	}
	// Finish stores the outcome, and ends the machine.
	Finish struct {
		Outcome Outcome
		Arrived bool // the agent has the prompt in its conversation
		Entered bool
	}
	// Leave ends the machine with no outcome.
	Leave struct{ Error string }
)

// Decision is how a request was settled, for the log.
type Decision struct {
	Request approve.Request
	Verdict approve.Verdict
	Grant   bool // a person has allowed it for the whole run
	Lapsed  bool // nobody has answered in time
}

// Actions for a person.
type (
	// Ask opens a question.
	Ask struct {
		Key      string
		Question Question
	}
	// Forget drops an answer, so that its question can be asked again.
	Forget struct{ Key string }
	// Explain says what is waited for, in place of any question; with no Why, nothing is. Held stops the step's timeout.
	Explain struct {
		Why  string
		Held bool
	}
)

// Question is what a person is asked.
type Question struct {
	Kind    string // a state.QuestionKind
	Text    string
	Choices []string
	Free    bool      // any text will do, beside the choices
	Until   time.Time // when it is settled without an answer, if ever
}

func (Need) action()       {}
func (Pause) action()      {}
func (Claim) action()      {}
func (Release) action()    {}
func (Stage) action()      {}
func (Paste) action()      {}
func (Press) action()      {}
func (Discard) action()    {}
func (Launch) action()     {}
func (Write) action()      {}
func (NoteDialog) action() {}
func (Finish) action()     {}
func (Leave) action()      {}
func (Ask) action()        {}
func (Forget) action()     {}
func (Explain) action()    {}
