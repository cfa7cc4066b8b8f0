package steps

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/rkflow/rkflow/internal/host/ssh"
	"github.com/rkflow/rkflow/internal/usage"
	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/state"
)

// Guest is a run on another host that holds one of this run's agents or commands.
type Guest struct {
	Host    string      `json:"host"`
	ID      string      `json:"id"`
	Agent   string      `json:"agent,omitempty"`
	Program string      `json:"program,omitempty"`
	Pane    string      `json:"pane,omitempty"`
	Reached bool        `json:"reached,omitempty"`
	Logged  uint64      `json:"logged,omitempty"`
	Tokens  int         `json:"tokens,omitempty"`
	Usage   usage.Usage `json:"usage,omitzero"`
}

// Guests is keyed by the agent's name, or by the command's address.
const Guests state.Table[Guest] = "guests"

// EndGuests removes the guests with these keys from their hosts, or with nil all.
// One whose host cannot be reached is left there, and the log says how to remove it.
func (w *World) EndGuests(keys []string) error {
	run, guests := w.Crew.Run, map[string]Guest{}
	err := run.View(func(tx *state.Tx) error {
		for _, key := range keys {
			if g, found := Guests.Get(tx, key); found {
				guests[key] = g
			}
		}
		if keys == nil {
			maps.Insert(guests, Guests.Scan(tx, ""))
		}
		return nil
	})
	down := map[string]error{}
	for key, g := range guests {
		if g.Reached && down[g.Host] == nil {
			ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
			for try := 0; try == 0 || try < 10 && errors.Is(down[g.Host], ssh.ErrLink) && ctx.Err() == nil; try++ {
				time.Sleep(time.Duration(try) * 100 * time.Millisecond)
				down[g.Host] = mux.Remote(g.Host).Call(ctx, "dismiss", g.ID, new(nothing))
			}
			cancel()
		}
		if g.Reached && down[g.Host] != nil {
			err = errors.Join(err, run.Log(state.Entry{Kind: state.Said, Text: fmt.Sprintf("%v; clean up there with `rkflow cancel %s`", down[g.Host], g.ID)}))
		}
		err = errors.Join(err, Guests.Remove(run.File, key))
	}
	return err
}
