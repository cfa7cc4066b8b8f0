package agent

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/rkflow/rkflow/internal/usage"
	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/state"
)

// account is what an agent has used, and how far its files have been read.
type account struct {
	Usage   usage.Usage      `json:"usage"`
	Offsets map[string]int64 `json:"offsets"` // by file
	More    []programs.Files `json:"more,omitempty"`
}

const (
	accounts state.Table[account]        = "accounts" // by the agent's name
	counted  state.Table[usage.Usage]    = "calls"    // by the agent's name and the call's id: files repeat calls, and revise them
	quotas   state.Table[[]usage.Window] = "quotas"   // by program
)

// meter lets one goroutine at a time read the agents' files.
type meter struct{ sync.Mutex }

// Usages gives what each of a run's agents has used.
func Usages(tx *state.Tx) map[string]usage.Usage {
	all := map[string]usage.Usage{}
	for name, a := range accounts.Scan(tx, "") {
		all[name] = a.Usage
	}
	return all
}

// Meter adds the model calls that the agents have made since it last ran to the run's usage.
func (c *Crew) Meter() error {
	all, err := allRecords(c.Run)
	for _, r := range all {
		if !r.Ended && err == nil {
			_, err = c.read(r)
		}
	}
	return err
}

func (c *Crew) costLog(r Record) string { return c.Run.Path("agents", r.Token, programs.CostLog) }

// costLag is how long after a reply a program may take to log its cost.
const costLag = time.Second

// costPending reports whether an agent logs its cost, and has yet to do so for its last reply.
func (c *Crew) costPending(r Record) bool {
	log, err := os.Stat(c.costLog(r))
	return err == nil && time.Since(r.Replied).Abs() < costLag && log.ModTime().Before(r.Replied)
}

// lastReading reads all that an agent has used so far, and waits for its cost if that is on its way.
func (c *Crew) lastReading(r Record) error {
	for c.costPending(r) {
		time.Sleep(10 * time.Millisecond)
	}
	_, err := c.read(r)
	return err
}

// read brings an agent's account up to date, and gives its total. A file that cannot be read is tried again next time.
func (c *Crew) read(r Record) (usage.Usage, error) {
	c.meter.Lock()
	defer c.meter.Unlock()
	p, metered := programs.As[programs.Metered](r.program())
	a, _, err := accounts.Read(c.Run.File, r.Name)
	if !metered || err != nil {
		return a.Usage, err
	}
	offsets := map[string]int64{}
	maps.Copy(offsets, a.Offsets)
	var news programs.Calls
	visit := func(file string) {
		if info, err := os.Stat(file); err != nil || info.Size() <= offsets[file] {
			return
		}
		calls, err := p.Calls(file, offsets[file])
		if err != nil {
			return
		}
		offsets[file], news.List = calls.Size, append(news.List, calls.List...)
		if calls.Quota != nil {
			news.Quota = calls.Quota
		}
		for _, more := range calls.More {
			if !slices.Contains(a.More, more) {
				a.More = append(a.More, more)
			}
		}
	}
	visit(cmp.Or(r.Transcript, c.transcriptOf(r)))
	visit(c.costLog(r))
	for i := 0; i < len(a.More); i++ { // a subagent may have subagents
		names, _ := fs.Glob(os.DirFS(a.More[i].Dir), a.More[i].Pattern)
		for _, name := range names {
			visit(filepath.Join(a.More[i].Dir, name))
		}
	}
	if maps.Equal(offsets, a.Offsets) {
		return a.Usage, nil
	}
	a.Offsets = offsets
	err = c.Run.Update(func(tx *state.Tx) error {
		stored, _ := accounts.Get(tx, r.Name) // the process that wakes an agent counts too
		a.Usage = stored.Usage
		c.count(tx, r, &a, news.List)
		if accounts.Put(tx, r.Name, a); news.Quota != nil {
			quotas.Put(tx, r.Program, news.Quota)
		}
		return nil
	})
	return a.Usage, err
}

// transcriptOf finds the transcript of an agent that has no hooks to name it.
func (c *Crew) transcriptOf(r Record) string {
	if r.Transcript != "" || r.Session == "" || r.Turns == 0 {
		return ""
	}
	spec, _, _ := specs.Read(c.Run.File, r.Name)
	m, _ := r.program().Recall(programs.Conversation{Session: r.Session, Offset: -1, Getenv: spec.getenv})
	return m.Transcript
}

// count adds calls to an agent's account and to the run's.
func (c *Crew) count(tx *state.Tx, r Record, a *account, calls []programs.Call) {
	_, noLog := os.Stat(c.costLog(r))
	before := a.Usage
	for _, call := range calls {
		key := r.Name + "/" + call.ID
		earlier, known := counted.Get(tx, key)
		if !known && call.Time.Before(r.Launched.Truncate(time.Millisecond)) && (r.Adopted || r.Turns == 0) { // from before the run
			continue
		}
		u := usage.Usage{Tokens: call.Tokens, Cost: call.Cost}
		if call.Cost == nil && (!call.InCostLog || noLog != nil) {
			u = c.Prices.Of(call.Model, call.Tokens)
		}
		counted.Put(tx, key, u)
		if a.Usage.Unpriced == 0 && u.Unpriced > 0 && state.SummaryIn(tx).Budget.Cost > 0 {
			state.Log(tx, state.Entry{Kind: state.Said, Agent: r.Name, Incident: state.Unpriced, Text: fmt.Sprintf(
				"--max-cost does not count %s, as there is no price for its model %q", r.Name, call.Model)})
		}
		a.Usage = a.Usage.Plus(u).Minus(earlier)
	}
	state.Use(tx, a.Usage.Minus(before))
}

// usageMarks holds, by a turn's address, its agent's total when it began.
const usageMarks state.Table[usage.Usage] = "usage_marks"

// markUsage gives the agent's total at the start of a turn.
func (c *Crew) markUsage(t Turn) (mark usage.Usage, err error) {
	var r Record
	var marked, begun bool
	err = c.Run.View(func(tx *state.Tx) error {
		mark, marked = usageMarks.Get(tx, t.Desk.Address)
		_, begun = journals.Get(tx, exchangeKey(t.Desk.Address, 1))
		r, _ = records.Get(tx, t.Agent.Name)
		return nil
	})
	if err != nil || marked || begun {
		return mark, err
	}
	if mark, err = c.read(r); err != nil || mark == (usage.Usage{}) {
		return mark, err
	}
	return mark, usageMarks.Write(c.Run.File, t.Desk.Address, mark)
}

// usageSince gives what an agent has used since a mark. Without wait, a cost that is still on its way is left out.
func (c *Crew) usageSince(mark usage.Usage, name string, wait bool) (usage.Usage, error) {
	r, _, err := records.Read(c.Run.File, name)
	if err == nil && wait {
		err = c.lastReading(r)
	}
	if err != nil {
		return usage.Usage{}, err
	}
	pending := c.costPending(r)
	total, err := c.read(r)
	used := total.Minus(mark)
	if pending || used.Unpriced > 0 && used.Dollars() == 0 {
		used.Cost = nil
	}
	return used, err
}
