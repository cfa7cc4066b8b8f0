package workflow

import "time"

// The limits of a flow. They are far above what real flows need, and keep a
// mistake from using up the machine.
const (
	maxFileSize  = 4 << 20  // bytes of a flow or a prompt file
	maxDepth     = 100      // levels of YAML nesting
	maxNodes     = 500_000  // YAML values of a file, once its aliases are expanded
	maxExpanded  = 16 << 20 // bytes of text of a file, once its aliases are expanded
	maxCallDepth = 16       // flows in a chain of calls
	maxSteps     = 100_000  // steps of a flow, once its calls are expanded
	MaxItems     = 10_000   // items of an each
)

// DefaultStall is how long a step may show no sign of life before a person is told.
const DefaultStall = 15 * time.Minute
