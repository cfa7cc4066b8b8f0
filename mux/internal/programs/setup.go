package programs

// FromSettings is the flag of `rkflow hook` that marks a hook in a user's own settings.
const FromSettings = "from-settings"

// Setup is what a program's own settings need, so that it reports its state
// when a person starts it. A file's name is empty if the program has no such file.
type Setup struct {
	// HookFile is JSON, and lists groups of hooks under hooks.EVENT.
	HookFile string
	Hooks    []SetupHook
	Command  string // what each hook runs
	Mark     string // how Command ends, wherever rkflow is installed

	// KeyFile is TOML. Keys is told the place of each hook in its event's list.
	KeyFile string
	Keys    func(places map[string]int) []SetupKey

	// OwnFile is rkflow's alone, and holds OwnText, with Mark in it.
	OwnFile, OwnText string

	Note string // what else the person has to know
}

// SetupHook is an event to report, and the tools that it is limited to.
type SetupHook struct{ Event, Matcher string }

// SetupKey is a key of a TOML file, and its value as TOML.
type SetupKey struct {
	Path  []string
	Value string
}
