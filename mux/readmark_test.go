package mux

import (
	"errors"
	"testing"
	"time"

	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
)

func TestAReadGoesStale(t *testing.T) {
	b, pane := Bridge{At(state.Home(t.TempDir()), "socket"), "caller"}, tmux.Ref{ID: "%1"}
	for age, want := range map[time.Duration]error{readLasts - time.Minute: nil, readLasts + time.Second: ErrUnread} {
		if err := b.mark(pane, time.Now().Add(-age)); err != nil {
			t.Fatal(err)
		}
		if _, err := b.spend(pane); !errors.Is(err, want) {
			t.Errorf("a read %s old: got %v, want %v", age, err, want)
		}
	}
}
