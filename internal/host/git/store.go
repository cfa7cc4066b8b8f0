package git

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// Store keeps the checkpoints of one run, under refs in each repository that the run works in.
type Store struct {
	Folder string // the run's own, for private indexes and the list of those repositories
	Prefix string // of the refs
	Guest  bool   // it works beside the runner's store, whose private indexes it leaves alone

	worktrees string // the folder that holds the run's own

	mu     sync.Mutex
	open   map[string]*Checkout // by their tops
	chains map[string][]chain   // that are not in use, by their repository
}

// NewStore gives the store of the run that has this folder, this id and this state folder.
func NewStore(folder, id, home string) *Store {
	// Runs of two state folders can have the same id.
	return &Store{Folder: folder, Prefix: fmt.Sprintf("refs/rkflow/%s/%.2x", id, sha256.Sum256([]byte(home))), worktrees: filepath.Join(home, "worktrees")}
}

// Open gives the checkout that holds dir.
func (s *Store) Open(ctx context.Context, dir string) (*Checkout, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.open[Top(dir)]; c != nil {
		return c, nil
	}
	c, err := Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	if s.open == nil {
		s.open, s.chains = map[string]*Checkout{}, map[string][]chain{}
		if !s.Guest {
			_ = os.RemoveAll(s.scratch()) // of a runner that was killed
		}
	}
	// A link is made whole or not at all.
	link := filepath.Join(s.Folder, "repositories", fmt.Sprintf("%.8x", sha256.Sum256([]byte(c.Repo))))
	err = errors.Join(os.MkdirAll(s.scratch(), 0o700), os.MkdirAll(filepath.Dir(link), 0o700))
	if linkErr := os.Symlink(c.Repo, link); !errors.Is(linkErr, fs.ErrExist) {
		err = errors.Join(err, linkErr)
	}
	if err != nil {
		return nil, err
	}
	c.store, s.open[c.Top] = s, c
	return c, nil
}

func (s *Store) scratch() string {
	if s.Guest {
		return filepath.Join(s.Folder, "guest-scratch")
	}
	return filepath.Join(s.Folder, "scratch")
}

// Delete removes the run's refs. git frees what only they held at a later gc.
func (s *Store) Delete(ctx context.Context) error {
	links, _ := os.ReadDir(filepath.Join(s.Folder, "repositories"))
	for _, link := range links {
		repo, _ := os.Readlink(filepath.Join(s.Folder, "repositories", link.Name()))
		if err := refLocks(repo, packedRefs).Settle(ctx); err != nil {
			return err
		}
		refs, err := run(ctx, repo, "--git-dir=.", "for-each-ref", "--format=%(refname)", s.Prefix+"*")
		if Refused(err) || err == nil && refs == "" { // the repository may be gone
			continue
		} else if err != nil {
			return err
		}
		r := request{dir: repo, args: []string{"--git-dir=.", "update-ref", "--stdin"}, stdin: "delete " + strings.ReplaceAll(refs, "\n", "\ndelete ") + "\n"}
		r.locks = refLocks(repo, append([]string{packedRefs}, strings.Fields(refs)...)...)
		if _, err := r.run(ctx); err != nil {
			return err
		}
	}
	return nil
}
