package engine

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
)

// agent resolves a name at this place in the walk.
func (w *walk) agent(f frame, name string) (AgentRef, error) {
	if lender := f.flow.lent[name]; lender != nil {
		return lender()
	}
	decl, err := f.flow.Agent(name)
	if err != nil {
		return AgentRef{}, err
	}
	config, err := decl.Fill(f.scope)
	if err != nil {
		return AgentRef{}, err
	}
	config.Approve.Deny = slices.Concat(config.Approve.Deny, f.flow.deny)
	if config.Host == "" || config.Dir == "" {
		config.Dir = w.absolute(f.flow.dir, config.Dir)
	}
	ref := AgentRef{Name: f.flow.prefix + name, Role: name, Config: config}
	if config.PerItem && f.item != "" {
		ref.Name = f.item + "." + name
	}
	return ref, nil
}

func (w *walk) absolute(base, dir string) string {
	if dir == "~" || strings.HasPrefix(dir, "~/") {
		for _, entry := range w.Env {
			if home, ok := strings.CutPrefix(entry, "HOME="); ok {
				return filepath.Join(home, dir[1:])
			}
		}
	}
	if filepath.IsAbs(dir) {
		return filepath.Clean(dir)
	}
	return filepath.Join(base, dir)
}

// endAgents ends the instances that belong to the item or the call at path.
func (w *walk) endAgents(f frame, path string, perItem bool) outcome {
	var names []string
	for _, decl := range f.flow.Agents {
		lent := f.flow.lent[decl.Name] != nil
		if !lent && (decl.Literal.PerItem || !perItem) || lent && f.flow.copies && !perItem {
			names = append(names, path+"."+decl.Name)
		}
	}
	if names == nil {
		return outcome{}
	}
	_, out := hostEffect(w.base, w, path, "agents", func(ctx context.Context, _ string) (bool, error) {
		return true, w.Host.EndAgents(ctx, names)
	})
	return out
}

// agentLock lets one attempt at a time use an agent. Its owner is journalled,
// so a step that was in flight has its agent again as soon as the run resumes.
type agentLock struct {
	owner string
	uses  int
	queue []*wait
}

// takeAgent gives owner the agent and returns nil, or returns its place in the queue.
func (s *scheduler) takeAgent(ctx context.Context, t *task, name, owner string) (*agentLock, *wait) {
	s.mu.Lock()
	defer s.unlock()
	lock := s.agents[name]
	if lock == nil {
		lock = &agentLock{owner: s.store.get(agentKey + name).Owner}
		s.agents[name] = lock
		if lock.owner == "" || s.store.get(stepKey+lock.owner).End != nil {
			s.setOwner(name, owner)
		}
	}
	if lock.owner == owner {
		lock.uses++
		return lock, nil
	}
	w := s.enter(ctx, t)
	w.owner, lock.queue = owner, append(lock.queue, w)
	return lock, w
}

func (s *scheduler) setOwner(name, owner string) {
	s.agents[name].owner = owner
	s.store.update(agentKey+name, func(r *record) { r.Owner = owner })
}

func (s *scheduler) releaseAgent(name, owner string) {
	s.mu.Lock()
	defer s.unlock()
	if lock := s.agents[name]; lock != nil && lock.owner == owner {
		if lock.uses--; lock.uses == 0 {
			s.passOn(name, lock)
		}
	}
}

// releaseAgents lets go of all that an attempt still owns at its end.
func (s *scheduler) releaseAgents(owner string) {
	s.mu.Lock()
	defer s.unlock()
	for name, lock := range s.agents {
		if lock.owner == owner {
			s.passOn(name, lock)
		}
	}
}

func (s *scheduler) passOn(name string, lock *agentLock) {
	if len(lock.queue) == 0 {
		s.setOwner(name, "")
		delete(s.agents, name)
		return
	}
	next := lock.queue[0]
	lock.queue, lock.uses = lock.queue[1:], 1
	s.setOwner(name, next.owner)
	s.wake(next)
}
