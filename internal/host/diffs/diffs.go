// Package diffs records, for the report, what changed between the checkpoints round each of a run's turns.
// It works beside the turns, so that no hand-off waits for git, and it never fails one.
package diffs

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/rkflow/rkflow/internal/host/git"
)

const (
	patchLimit = 256_000
	gitLimit   = time.Minute
	patience   = 3 * time.Second // the longest that a run waits for the recorder
)

// Turn names an attempt at a step of the run with this folder.
type Turn struct {
	Folder, Step string
	Attempt      int
}

// Diff is what changed during a turn.
type Diff struct {
	Dir     string        `json:"dir"`
	Before  *git.Snapshot `json:"before,omitempty"` // lets a resumed turn keep its start
	After   string        `json:"after,omitempty"`  // a checkpoint
	Repo    string        `json:"repo,omitempty"`   // has the checkpoints, also once Dir is gone
	Done    bool          `json:"done,omitempty"`
	Patch   string        `json:"patch,omitempty"`
	Cut     bool          `json:"cut,omitempty"`
	Large   []string      `json:"large,omitempty"`   // changed too, and no checkpoint holds it
	Blurred bool          `json:"blurred,omitempty"` // files were written while a snapshot was due
	Missing string        `json:"missing,omitempty"` // why there is no patch
}

func (t Turn) path() string {
	return filepath.Join(t.Folder, "diffs", fmt.Sprintf("%.10x-%d.json", sha256.Sum256([]byte(t.Step)), t.Attempt))
}

// Read gives what has been recorded of the turn, or nil.
func (t Turn) Read() *Diff {
	var d Diff
	if data, err := os.ReadFile(t.path()); err != nil || json.Unmarshal(data, &d) != nil {
		return nil
	}
	return &d
}

func (t Turn) write(d Diff) {
	data, _ := json.Marshal(d)
	_ = os.Mkdir(filepath.Dir(t.path()), 0o700)
	if os.WriteFile(t.path()+".new", data, 0o600) == nil {
		_ = os.Rename(t.path()+".new", t.path())
	}
}

// Recorder records the turns of one run. The zero value is ready.
type Recorder struct {
	cameras sync.Map // by the top of the work tree
	started sync.Map // the agents that have had a turn
	pending sync.Map // a channel for each write that is due
}

// Begin notes the start of an agent's turn in a checkout, and returns the function that notes its end.
// Each takes the files as they are, if the caller has just read them, and else reads them itself.
func (r *Recorder) Begin(t Turn, agent string, checkout *git.Checkout, files *git.Snapshot) (end func(*git.Snapshot)) {
	// Format 1 kept a run's trees in this store of objects. A turn that began there is resumed from it.
	objects := filepath.Join(t.Folder, "diffs", fmt.Sprintf("%.6x", sha256.Sum256([]byte(checkout.Top))))
	found, _ := r.cameras.LoadOrStore(checkout.Top, &camera{checkout: checkout.InBackground(), objects: objects})
	c, d := found.(*camera), Diff{Dir: checkout.Top, Repo: checkout.Repo}

	var before *shot
	var begun <-chan struct{}
	if earlier := t.Read(); earlier != nil && earlier.Before != nil {
		before, d.Blurred = &shot{Snapshot: *earlier.Before}, earlier.Blurred
		begun = r.beside(func() {})
	} else {
		before = c.shoot(files)
		begun = r.beside(func() {
			if <-before.done; before.err == nil {
				d.Before, d.Blurred = &before.Snapshot, before.late()
				t.write(d)
			}
		})
	}
	if _, again := r.started.LoadOrStore(agent, true); !again { // it has a program to start anyway
		select {
		case <-begun:
		case <-time.After(patience):
		}
	}
	return func(files *git.Snapshot) {
		after := c.shoot(files)
		r.beside(func() {
			<-begun
			<-after.done
			d.Before = &before.Snapshot
			if before.err != nil {
				d.Before = nil
			}
			t.write(c.compare(d, before, after))
		})
	}
}

func (r *Recorder) beside(work func()) <-chan struct{} {
	done := make(chan struct{})
	r.pending.Store(done, nil)
	go func() {
		work()
		r.pending.Delete(done)
		close(done)
	}()
	return done
}

// Settle waits, for a short time at most, until the turns so far are recorded.
func (r *Recorder) Settle() {
	limit := time.After(patience)
	for done := range r.pending.Range {
		select {
		case <-done.(chan struct{}):
		case <-limit:
			return
		}
	}
}

// camera runs one git at a time on a work tree. All who ask while it is busy share the next snapshot.
type camera struct {
	busy     sync.Mutex
	checkout *git.Checkout
	objects  string

	mu   sync.Mutex
	next *shot
}

type shot struct {
	git.Snapshot
	asked time.Time
	done  chan struct{}
	err   error
}

func (s *shot) late() bool { return s.Newest.After(s.asked) }

func (c *camera) shoot(files *git.Snapshot) *shot {
	if files != nil {
		s := &shot{Snapshot: *files, asked: files.Newest, done: make(chan struct{})}
		close(s.done)
		return s
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.next == nil {
		s := &shot{asked: time.Now(), done: make(chan struct{})}
		c.next = s
		go c.use(func(ctx context.Context) {
			c.mu.Lock()
			c.next = nil
			c.mu.Unlock()
			s.Snapshot, s.err = c.checkout.Snapshot(ctx)
			close(s.done)
		})
	}
	return c.next
}

func (c *camera) use(work func(context.Context)) {
	c.busy.Lock()
	defer c.busy.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), gitLimit)
	defer cancel()
	work(ctx)
}

func (c *camera) compare(d Diff, before, after *shot) Diff {
	d.Done, d.Blurred = true, d.Blurred || after.late()
	err := cmp.Or(before.err, after.err)
	if err == nil {
		patch := git.Diff{From: before.Tree, To: after.Tree}
		if d.After = after.Commit; before.Commit == "" {
			patch.Objects = c.objects
		}
		c.use(func(ctx context.Context) { d.Patch, err = patch.Text(ctx, d.Repo) })
	}
	switch {
	case err != nil:
		d.Missing = err.Error()
	case before == after:
		d.Missing = "the turn was over before git was free to read the files"
	default:
		for _, path := range after.UnstoredSince(before.Snapshot) {
			d.Large = append(d.Large, string(path))
		}
	}
	d.Patch, d.Cut = Shorten(d.Patch)
	return d
}

// Shorten cuts a patch to a size that a report can show, and reports whether it had to.
func Shorten(patch string) (string, bool) {
	if len(patch) <= patchLimit {
		return patch, false
	}
	return patch[:strings.LastIndexByte(patch[:patchLimit], '\n')+1], true
}
