package engine

import (
	"context"
	"encoding/json"
	"time"

	"github.com/rkflow/rkflow/workflow"
)

// Run walks the flow to its end. An error means that the walk was abandoned and can be resumed.
func Run(ctx context.Context, cfg Config) (Outcome, error) { panic("pending") }

// Reopen voids a failed run's failure. On any other run it does nothing.
func Reopen(j Journal) error { panic("pending") }

// Compatible checks, by a replay without effects, that edited.Flow can take over old's journal.
func Compatible(old *workflow.Flow, edited Config) error { panic("pending") }

// Result returns the whole result of the step that a StepEnded event reports.
func Result(j Journal, e Event) (json.RawMessage, error) { panic("pending") }

// Call is one attempt of a step.
type Call struct{}

func (c *Call) Path() string                                                      { panic("pending") }
func (c *Call) Dir() string                                                       { panic("pending") }
func (c *Call) Attempt() int                                                      { panic("pending") }
func (c *Call) Agent(name string) (AgentRef, error)                               { panic("pending") }
func (c *Call) Stall() time.Duration                                              { panic("pending") }
func (c *Call) Timeout() time.Duration                                            { panic("pending") }
func (c *Call) HoldForPerson() (release func())                                   { panic("pending") }
func (c *Call) HoldForTime() (release func())                                     { panic("pending") }
func (c *Call) Use(ctx context.Context, ref AgentRef) (release func(), err error) { panic("pending") }
func (c *Call) Earlier() []string                                                 { panic("pending") }

// Effect is one act on the world.
type Effect struct {
	Address string    // unique within the run: path@attempt.number
	Started time.Time // when its intent was journalled
	Resumed bool      // an earlier runner journalled the intent
}

// Do carries out an effect once.
func Do[T any](ctx context.Context, c *Call, effect func(e Effect) (T, error)) (T, error) {
	panic("pending")
}
