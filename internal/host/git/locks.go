package git

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/rkflow/rkflow/internal/host/job"
	"github.com/rkflow/rkflow/internal/host/proc"
)

// Locks names the lock files that one call of git takes. A git that is killed leaves them, and every later one then refuses.
//
// git does not say whose a lock is. So one is removed only if a git of rkflow's that takes it was killed, it was
// made while that ran, and it has outlived every other git that was at work in the repository.
type Locks struct {
	repo  string
	files []string // calls that have the same first one take turns
}

const (
	staleAfter     = 2 * time.Second  // for programs with git built in, such as editors, which hold a lock for milliseconds
	othersPatience = 10 * time.Second // for other gits to end, where a lock is in the way
	takenBy        = 15 * time.Second // a call that runs no hook has taken its locks by then, or given up
)

// Command is git in a job, where it runs the user's hooks and outlives the runner. It can be run again.
type Command struct {
	job.Command
	Locks Locks
}

// Repo is the .git that holds the locks.
func (l Locks) Repo() string { return l.repo }

func refLocks(repo string, refs ...string) Locks {
	l := Locks{repo: repo}
	for _, ref := range refs {
		l.files = append(l.files, filepath.Join(repo, ref+".lock"))
	}
	return l
}

// packedRefs is locked to delete any ref.
const packedRefs = "packed-refs"

// headLocks are those of a call that moves HEAD.
func (c *Checkout) headLocks() Locks {
	l := Locks{repo: c.Repo}
	head, _ := os.ReadFile(filepath.Join(c.GitDir, "HEAD"))
	if ref, onBranch := strings.CutPrefix(strings.TrimSpace(string(head)), "ref: "); onBranch {
		l = refLocks(c.Repo, ref)
	}
	l.files = append(l.files, filepath.Join(c.GitDir, "HEAD.lock"))
	return l
}

// indexLocks has the index's lock only in a run's own worktree. In the user's checkout, a commit holds it for as long as their editor is open.
func (c *Checkout) indexLocks() Locks {
	l := Locks{repo: c.Repo}
	if c.store != nil && c.store.worktrees != "" && filepath.Dir(c.Top) == proc.RealPath(c.store.worktrees) {
		l.files = []string{c.IndexLock()}
	}
	return l
}

// Free removes the locks of a git that ran between two times, and is dead. Those that another git may hold are left to a later Settle.
func (l Locks) Free(ctx context.Context, from, to time.Time) error {
	if done, err := l.free(ctx, from, to, othersPatience); done || err != nil {
		return err
	}
	for _, file := range l.files {
		if found, made := madeBetween(file, from, to); made {
			if note := (Locks{l.repo, []string{file}}).note(ctx); note != nil {
				_ = os.Chtimes(note.Name(), time.Time{}, found.ModTime()) // or else the lock stays
				_ = note.Close()
			}
		}
	}
	return nil
}

// free reports whether it is done with them. It is not if another git, which may hold one, outlasts its patience.
func (l Locks) free(ctx context.Context, from, to time.Time, patience time.Duration) (done bool, _ error) {
	for _, file := range l.files {
		found, made := madeBetween(file, from, to)
		if !made || !within(file, l.repo) || filepath.Ext(file) != ".lock" {
			continue
		}
		seen, others := time.Now(), gitsAt(l.repo) // one that starts later cannot have made it
		for {
			others = slices.DeleteFunc(others, proc.Dead)
			if now, err := os.Lstat(file); err != nil || !os.SameFile(found, now) || !now.ModTime().Equal(found.ModTime()) {
				break // it was somebody's
			}
			if len(others) == 0 && max(time.Since(found.ModTime()), time.Since(seen)) >= staleAfter {
				removeLock(file)
				break
			}
			if len(others) > 0 && time.Since(seen) >= patience || ctx.Err() != nil {
				return false, context.Cause(ctx)
			}
			time.Sleep(20 * time.Millisecond)
		}
	}
	return true, nil
}

// madeBetween reports whether a lock is there, and dates from between two times.
func madeBetween(file string, from, to time.Time) (found os.FileInfo, made bool) {
	found, err := os.Lstat(file)
	return found, err == nil && !found.ModTime().Before(from) && !found.ModTime().After(to)
}

func removeLock(file string) {
	if filepath.Base(file) == packedRefs+".lock" {
		_ = os.Remove(filepath.Join(filepath.Dir(file), packedRefs+".new")) // it is in the way too
	}
	_ = os.Remove(file) // or else git names it
}

// notes is the folder with a file for each call that takes locks and has not been seen to end. The file names them, and its git holds it locked.
func (l Locks) notes() string { return filepath.Join(l.repo, "rkflow", "calls") }

// note writes that file. It gives nil if it cannot, since git may yet do its work, as in freeing a full disk.
func (l Locks) note(ctx context.Context) *os.File {
	if len(l.files) == 0 {
		return nil
	}
	_ = os.Mkdir(filepath.Dir(l.notes()), 0o777)
	_ = os.Mkdir(l.notes(), 0o777)
	file, err := proc.Inheritable(ctx, filepath.Join(l.notes(), rand.Text()))
	if err != nil {
		return nil
	}
	_, _ = file.WriteString(strings.Join(l.files, "\x00"))
	return file
}

// Settle frees the locks of the repository's calls that were killed, and waits for a git that has outlived its runner and is in this one's way.
func (l Locks) Settle(ctx context.Context) error {
	if l.repo == "" {
		return nil
	}
	entries, _ := os.ReadDir(l.notes())
	for _, entry := range entries {
		if err := l.settleOne(ctx, filepath.Join(l.notes(), entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

func (l Locks) settleOne(ctx context.Context, note string) error {
	data, _ := os.ReadFile(note)
	theirs := Locks{l.repo, fields(string(data))}
	if len(theirs.files) == 0 { // it is being written
		return nil
	}
	held := flock.New(note, flock.SetFlag(os.O_RDONLY))
	defer func() { _ = held.Unlock() }()
	dead, _ := held.TryLock()
	if !dead && len(l.files) > 0 && l.files[0] == theirs.files[0] {
		bounded, cancel := context.WithTimeout(ctx, 2*takenBy) // its runner may be stopped
		defer cancel()
		dead, _ = held.TryLockContext(bounded, 5*time.Millisecond)
	}
	info, ended := os.Stat(note)
	if !dead || ended != nil {
		return context.Cause(ctx)
	}
	var patience time.Duration
	if slices.ContainsFunc(l.files, func(file string) bool { return slices.Contains(theirs.files, file) }) {
		patience = othersPatience
	}
	done, err := theirs.free(ctx, info.ModTime(), info.ModTime().Add(takenBy), patience)
	if done {
		_ = os.Remove(note) // or it is looked at again
	}
	return err
}
