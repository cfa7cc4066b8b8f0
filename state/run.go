package state

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/rkflow/rkflow/internal/usage"
)

// Status is how far a run has come.
type Status string

// The statuses. Paused and Interrupted are never stored: they follow from
// Summary.Pause and from the runner's lock.
const (
	Running     Status = "running"
	Waiting     Status = "waiting"
	Paused      Status = "paused"
	Interrupted Status = "interrupted"
	Failed      Status = "failed"
	Done        Status = "done"
	Cancelled   Status = "cancelled"
)

// Final reports whether a run with this status can never be resumed.
func (s Status) Final() bool { return s == Done || s == Cancelled }

// Summary is the small record that every listing of runs reads.
type Summary struct {
	Flow    string          `json:"flow"`
	Dir     string          `json:"dir"`
	Created time.Time       `json:"created"`
	Ended   time.Time       `json:"ended,omitzero"`
	Status  Status          `json:"status"`
	Step    string          `json:"step,omitempty"` // the step that failed
	Error   string          `json:"error,omitempty"`
	Reason  string          `json:"reason,omitempty"` // the kind of failure, as a word for scripts
	Outputs json.RawMessage `json:"outputs,omitempty"`
	Head    string          `json:"head,omitempty"`    // the commit that it started from
	Commits []string        `json:"commits,omitempty"` // those made on top of that by its end
	Branch  string          `json:"branch,omitempty"`  // of the worktree that the whole run is in
	Work    []Work          `json:"work,omitempty"`    // what it had done at its end that is not in those commits
	Tokens  int             `json:"tokens,omitempty"`  // the sum of its turns' tokens
	Usage   usage.Usage     `json:"usage,omitzero"`
	Budget  Budget          `json:"budget,omitzero"`
	Rewind  *Rewind         `json:"rewind,omitempty"` // a person asked for one
	Pause   bool            `json:"pause,omitempty"`  // a person asked for a pause
	Cancel  bool            `json:"cancel,omitempty"` // a person asked to cancel
}

// Work is a commit that holds what a run has left unfinished in a checkout.
type Work struct {
	Commit string `json:"commit"`
	Dir    string `json:"dir,omitempty"` // the checkout that still has the files
}

// Rewind is a request to put a run back to before a step.
type Rewind struct {
	Step string `json:"step"`
	Note string `json:"note,omitempty"`
	ID   string `json:"id"`
}

// Budget is where a run stops by itself. Zero is no limit.
type Budget struct {
	Deadline time.Time `json:"deadline,omitzero"`
	Tokens   int       `json:"tokens,omitempty"`
	Cost     float64   `json:"cost,omitempty"`  // in US dollars
	Quota    float64   `json:"quota,omitempty"` // the percentage of a subscription's window from which a program gets no new turn
}

const summaries Table[Summary] = "summary"

// Run is one run's file and folder.
type Run struct {
	*File
	ID   string
	Home Home
}

// Errors about which runs there are.
var (
	ErrNoRun     = errors.New("no such run")
	ErrRunExists = errors.New("a run with this id exists")
)

// CheckName refuses what cannot name a run or a tmux server.
func CheckName(name string) error {
	const allowed = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"
	if name == "" || len(name) > 64 || strings.Trim(name, allowed) != "" {
		return fmt.Errorf("%q is not a valid name: use 1 to 64 letters, digits, _ and -", name)
	}
	return nil
}

func (h Home) run(id string) *Run {
	return &Run{File: &File{path: h.Path("runs", id, "run.db")}, ID: id, Home: h}
}

// CreateRun stores a new run, with whatever fill writes, and makes the caller its runner.
func (h Home) CreateRun(id string, s Summary, fill func(*Tx)) (*Run, *Owner, error) {
	if err := CheckName(id); err != nil {
		return nil, nil, err
	}
	if _, err := h.Run(id); err == nil {
		return nil, nil, ErrRunExists
	}
	r := h.run(id)
	if err := os.MkdirAll(r.Path(), 0o700); err != nil {
		return nil, nil, &Error{r.path, err}
	}
	owner, err := r.Own()
	if errors.Is(err, ErrOwned) {
		return nil, nil, ErrRunExists
	} else if err != nil {
		return nil, nil, err
	}
	err = create(r.path, func(tx *Tx) error {
		summaries.Put(tx, "run", s)
		fill(tx)
		return nil
	})
	if errors.Is(err, fs.ErrExist) {
		err = ErrRunExists
	}
	if err != nil {
		owner.Release()
		return nil, nil, err
	}
	return r, owner, nil
}

// Run finds a run by its id.
func (h Home) Run(id string) (*Run, error) {
	r := h.run(id)
	if _, err := os.Stat(r.path); CheckName(id) != nil || errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w: %q", ErrNoRun, id)
	}
	return r, nil
}

// Runs lists every run, in no useful order.
func (h Home) Runs() ([]*Run, error) {
	ids, err := h.RunFolders()
	var runs []*Run
	for _, id := range ids {
		if r, err := h.Run(id); err == nil {
			runs = append(runs, r)
		}
	}
	return runs, err
}

// RunFolders lists the ids that have a folder. A run's folder is made a moment before its file.
func (h Home) RunFolders() (ids []string, err error) {
	entries, err := os.ReadDir(h.Path("runs"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		ids = append(ids, entry.Name())
	}
	return ids, nil
}

// RunsChanged gives when a run's folder was last made or removed, or zero.
func (h Home) RunsChanged() time.Time { return modified(h.Path("runs")) }

// Written gives when the run's file was last written, or zero.
func (r *Run) Written() time.Time { return modified(r.path) }

func modified(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// Path gives the path of a file in the run's folder.
func (r *Run) Path(parts ...string) string {
	return filepath.Join(append([]string{filepath.Dir(r.path)}, parts...)...)
}

// Summary reads the run's summary.
func (r *Run) Summary() (Summary, error) {
	s, _, err := summaries.Read(r.File, "run")
	return s, err
}

// Amend changes the run's summary, logs the entries with it, and wakes the runner.
func (r *Run) Amend(change func(*Tx, *Summary) error, entries ...Entry) error {
	defer r.Ring(Control)
	return r.Update(func(tx *Tx) error {
		s, _ := summaries.Get(tx, "run")
		if err := change(tx, &s); err != nil {
			return err
		}
		summaries.Put(tx, "run", s)
		Log(tx, entries...)
		return nil
	})
}

// Delete removes the run and all its files.
func (r *Run) Delete() error {
	if err := os.Remove(r.path); err != nil {
		return err
	}
	return os.RemoveAll(r.Path())
}

// SummaryIn reads the run's summary inside a transaction.
func SummaryIn(tx *Tx) Summary {
	s, _ := summaries.Get(tx, "run")
	return s
}

// Spend adds to the run's tokens.
func Spend(tx *Tx, tokens int) {
	s := SummaryIn(tx)
	s.Tokens += tokens
	summaries.Put(tx, "run", s)
}

// Use adds to the run's usage.
func Use(tx *Tx, u usage.Usage) {
	s := SummaryIn(tx)
	s.Usage = s.Usage.Plus(u)
	summaries.Put(tx, "run", s)
}

// EndRewind drops the run's request for a rewind.
func EndRewind(tx *Tx) {
	s := SummaryIn(tx)
	s.Rewind = nil
	summaries.Put(tx, "run", s)
}

// Restart makes a run that has ended, or waits, one that is under way again.
func Restart(tx *Tx) {
	s := SummaryIn(tx)
	summaries.Put(tx, "run", s.Restarted())
}

// Restarted gives the summary without what an end has put in it, and without a pause.
func (s Summary) Restarted() Summary {
	s.Status, s.Ended, s.Pause, s.Step, s.Error, s.Reason, s.Outputs, s.Commits, s.Work = Running, time.Time{}, false, "", "", "", nil, nil, nil
	return s
}
