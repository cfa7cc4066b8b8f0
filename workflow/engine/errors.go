package engine

import (
	"errors"
	"fmt"
)

// The reasons why a step's context ends. Test context.Cause(ctx), or an error
// from [Do], with errors.Is. For the first three an effect tears down what it
// started.
var (
	// ErrTimeout says that the step's own timeout has passed.
	ErrTimeout = errors.New("timed out")
	// ErrCancelled cancels a run when it is the cause of the context given to Run.
	ErrCancelled = errors.New("the run was cancelled")
	// ErrStopped says that an enclosing step timed out, or that a sibling failed under fail_fast.
	ErrStopped = errors.New("stopped")
	// ErrAbandoned says that the walk is given up and will be resumed: an effect
	// returns at once, and leaves its work running.
	ErrAbandoned = errors.New("the walk was abandoned")
)

// ErrRewinding is a [Limit] after which no finally runs, since a [Rewind] is to follow.
const ErrRewinding = Limit("the run is being rewound")

// Limit, as the cause of the context given to Run, stops the run as a cancel
// does, but as a failure with this message, which a resume can follow.
type Limit string

func (l Limit) Error() string { return string(l) }

// Abort marks a fault of the machine, such as a full disk. When a step, an
// effect or the Host returns it, the walk is abandoned: nothing is journalled
// about it, and Run returns err.
func Abort(err error) error { return abortError{err} }

type abortError struct{ error }

func (e abortError) Unwrap() error { return e.error }

func isAbort(err error) bool { return errors.As(err, new(abortError)) }

func errOtherSpecs(verb string) error {
	return fmt.Errorf("the flow was loaded with another definition of the step %q", verb)
}
