package git

import (
	"crypto/rand"
	"strings"
)

// chain is a ref that keeps any number of checkpoints. Each is joined to it by a commit whose parents
// are the chain so far and the checkpoint. A store has as many chains as it has made checkpoints at once.
type chain struct {
	ref string
	tip string // empty until it holds a checkpoint
}

// newRef gives a name that cannot meet the lock of a git that was killed.
func (s *Store) newRef() string { return s.Prefix + strings.ToLower(rand.Text()[:10]) }

// takeChain gives a chain in a repository, which is the caller's alone.
func (s *Store) takeChain(repo string) chain {
	s.mu.Lock()
	defer s.mu.Unlock()
	free := s.chains[repo]
	if len(free) == 0 {
		return chain{ref: s.newRef()}
	}
	s.chains[repo] = free[1:]
	return free[0]
}

// returnChain lets a chain be taken again. One that git has failed on is not returned, as it may be locked.
func (s *Store) returnChain(repo string, c chain) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.chains[repo] = append(s.chains[repo], c)
}
