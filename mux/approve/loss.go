package approve

// Disk gives the facts by which a deletion is found to be recoverable. All paths are absolute.
type Disk interface {
	// Expand lists the existing paths that a shell pattern may match, hidden ones too.
	Expand(pattern string) []string
	// Find lists the paths at or below root whose last part matches a pattern.
	Find(root, name string) []string
	// Vital lists the folders that the run needs, beside the agent's own and its home.
	Vital() []string
	// Recover says on what ground a loss can be undone, or with an error why it cannot.
	Recover(Loss) (ground string, err error)
}

// Loss is something that a command destroys.
type Loss struct {
	Kind      LossKind
	Dir       string   // where git runs
	Paths     []string // the files and folders concerned, with links followed; for git, none means the whole checkout
	Revisions []string // what git may take the files from; of MovedRef and DroppedStash, the names that go
}

// LossKind says what a command destroys.
type LossKind int

// The kinds of loss.
const (
	Deleted        LossKind = iota // all that is at the paths
	Discarded                      // edits to tracked files
	Cleaned                        // files that git neither tracks nor ignores
	CleanedIgnored                 // those, and the ignored ones
	DroppedStash                   // entries of the stash
	MovedRef                       // the commits that branches point at
)
