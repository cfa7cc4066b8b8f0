package workflow

// Loader gives [Load] the steps that exist and the files that a flow uses.
type Loader struct {
	Specs    []Spec   // the effect steps; the control steps are built in
	Programs []string // the valid values of an agent's use, shell included

	// Read returns a file's bytes. Its path is the one given to Load, one that
	// Find returned, or one joined to the directory of either. What a flow at
	// builtin:NAME refers to has the path builtin:FILE.
	Read func(path string) ([]byte, error)

	// Find returns the path of the flow that a call names. A call with a slash
	// or a .yaml or .yml ending is a path and does not come here.
	Find func(name string) (path string, err error)
}

// Load reads, parses and checks a flow with all that it uses. If file itself
// cannot be read the error is Read's; any other is a [Problems].
func Load(file string, env Loader) (*Flow, error) { panic("pending") }
