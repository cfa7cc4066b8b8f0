package fleet

import (
	"slices"
	"testing"
	"time"

	"github.com/rkflow/rkflow/state"
)

func TestBounces(t *testing.T) {
	words := []string{"a", "b", "c", "d", "e", "f", "g", "h", "i", "j"}
	for name, c := range map[string]struct {
		speakers string
		worked   bool
		gap      time.Duration
		heldAt   int
	}{
		"only replies": {speakers: "xyxyxyxyxy", heldAt: 6},
		"one way":      {speakers: "xxxxxxxxxx", heldAt: -1},
		"with work":    {speakers: "xyxyxyxyxy", worked: true, heldAt: -1},
		"slowly":       {speakers: "xyxyxyxyxy", gap: time.Hour, heldAt: -1},
	} {
		e, now, heldAt := exchange{}, time.Now(), -1
		for i, speaker := range c.speakers {
			now = now.Add(c.gap)
			if e.add(string(speaker), words[i], c.worked, now); e.Held != "" && heldAt < 0 {
				heldAt = i
			}
		}
		if heldAt != c.heldAt {
			t.Errorf("%s: held at %d, want %d", name, heldAt, c.heldAt)
		}
	}
}

func TestPruneKeepsWhatIsNotOver(t *testing.T) {
	err := state.Home(t.TempDir()).Shared().Update(func(tx *state.Tx) error {
		for _, status := range []Status{Delivered, Failed, Held, Queued} {
			l := letter{Message: Message{ID: string(status), Status: status}, Seq: slots.Next(tx)}
			bodies.Put(tx, l.ID, l.ID)
			l.put(tx)
		}
		if prune(tx, time.Now().Add(keepSettled/2)); len(letters.All(tx, "")) != 4 {
			t.Error("pruned too soon")
		}
		prune(tx, time.Now().Add(2*keepSettled))
		if left := bodies.All(tx, ""); len(letters.All(tx, "")) != 2 || !slices.Equal(left, []string{"held", "queued"}) {
			t.Errorf("left: %q", left)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
