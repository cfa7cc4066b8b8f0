package state

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

const notes Table[string] = "notes"

func newRun(t *testing.T) (*Run, *Owner) {
	t.Helper()
	run, owner, err := Home(t.TempDir()).CreateRun("r", Summary{}, func(tx *Tx) { notes.Put(tx, "k", "a precious value") })
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(owner.Release)
	return run, owner
}

func TestDamageIsAnErrorThatNamesTheFile(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"emptied":        func([]byte) []byte { return nil },
		"cut to 100 B":   func(b []byte) []byte { return b[:100] },
		"cut to 2 pages": func(b []byte) []byte { return b[:2*os.Getpagesize()] },
		"cut in a page":  func(b []byte) []byte { return b[:2*os.Getpagesize()+800] },
		"zeroed pages":   func(b []byte) []byte { clear(b[2*os.Getpagesize():]); return b },
		"a changed byte": func(b []byte) []byte { return bytes.ReplaceAll(b, []byte("precious"), []byte("previous")) },
	} {
		t.Run(name, func(t *testing.T) {
			run, _ := newRun(t)
			whole, _ := os.ReadFile(run.path)
			_ = os.WriteFile(run.path, damage(bytes.Clone(whole)), 0o600)
			_, err := notes.Change(run.File, "k", func(*string) {})
			if !errors.As(err, new(*Error)) || !strings.Contains(err.Error(), run.path) {
				t.Fatalf("got %v", err)
			}
			_ = os.WriteFile(run.path, whole, 0o600)
			if _, err := notes.Change(run.File, "k", func(*string) {}); err != nil {
				t.Errorf("once restored: %v", err)
			}
		})
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	run, _ := newRun(t)
	_ = run.Update(func(tx *Tx) error { return tx.bolt.Bucket([]byte("format")).Put([]byte("version"), []byte("99")) })
	if _, err := run.Summary(); err == nil || !strings.Contains(err.Error(), "a newer rkflow wrote it (format 99") {
		t.Errorf("got %v", err)
	}
}

func TestNoUpdateIsLost(t *testing.T) {
	const counts Table[int] = "counts"
	home := Home(t.TempDir())
	var writers sync.WaitGroup
	for range 8 {
		writers.Go(func() {
			for range 10 {
				if _, err := counts.Change(home.Shared(), "n", func(n *int) { *n++ }); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	if n, _, err := counts.Read(home.Shared(), "n"); n != 80 {
		t.Errorf("got %d, %v", n, err)
	}
}

func TestAWriterCanGiveUpWaiting(t *testing.T) {
	run, _ := newRun(t)
	other, _ := run.Home.Run("r")
	_ = run.Update(func(*Tx) error {
		if err := other.UpdateWithin(time.Millisecond, func(*Tx) error { return nil }); !errors.As(err, new(*Error)) {
			t.Errorf("got %v", err)
		}
		return nil
	})
	if err := notes.Write(other.File, "k", "later"); err != nil {
		t.Error(err)
	}
}

func TestARunHasOneOwner(t *testing.T) {
	run, owner := newRun(t)
	rung, stop := owner.Subscribe("topic")
	defer stop()
	run.Ring("topic")
	<-rung
	if _, err := run.Own(); !errors.Is(err, ErrOwned) || !run.HasRunner() {
		t.Errorf("got %v", err)
	}
	if owner.Release(); run.HasRunner() {
		t.Error("it still has a runner")
	}
}

func TestWhichAnswersFit(t *testing.T) {
	choices := Question{Choices: []string{"2", "Yes, go on"}}
	exhausted := Question{Kind: Exhausted, Choices: []string{"more", "stop"}}
	for _, c := range []struct {
		q          Question
		give, want Answer
	}{
		{choices, Answer{Text: "yes, GO on", Note: "x"}, Answer{Text: "Yes, go on", Note: "x"}},
		{choices, Answer{Text: "2"}, Answer{Text: "2"}},
		{choices, Answer{Text: "1"}, Answer{Text: "2"}},
		{choices, Answer{Text: "3"}, Answer{}},
		{Question{}, Answer{Text: "anything"}, Answer{Text: "anything"}},
		{Question{}, Answer{Text: " "}, Answer{}},
		{exhausted, Answer{Text: "more 2"}, Answer{Text: "more", Note: "2"}},
		{exhausted, Answer{Text: "more", Note: "2"}, Answer{Text: "more", Note: "2"}},
		{exhausted, Answer{Text: "more", Note: "two"}, Answer{}},
		{exhausted, Answer{Text: "more 0", Note: "Use the cache"}, Answer{}},
		{exhausted, Answer{Text: "more 1", Note: "Use the cache"}, Answer{Text: "more 1", Note: "Use the cache"}},
		{exhausted, Answer{Text: "More 1 Use the cache"}, Answer{Text: "more 1", Note: "Use the cache"}},
		{exhausted, Answer{Text: "more 1", Note: "Hurry"}, Answer{Text: "more 1", Note: "Hurry"}},
		{exhausted, Answer{Text: "more", Note: "3 tests still fail"}, Answer{Text: "more", Note: "3 tests still fail"}},
		{exhausted, Answer{Text: "stop", Note: "Enough"}, Answer{Text: "stop", Note: "Enough"}},
	} {
		got, err := c.q.accept(c.give)
		if refused := errors.Is(err, ErrBadAnswer); refused != (c.want == Answer{}) || !refused && got != c.want {
			t.Errorf("%+v: got %+v, %v", c.give, got, err)
		}
	}
}

func TestABugInATransactionIsNotDamage(t *testing.T) {
	file := &File{path: filepath.Join(t.TempDir(), "a.db"), lazy: true}
	defer func() {
		if report := fmt.Sprint(recover()); !strings.Contains(report, "bug in rkflow") || !strings.Contains(report, t.Name()) {
			t.Errorf("it reports %q", report)
		}
		if err := file.Update(func(*Tx) error { return nil }); err != nil {
			t.Error(err)
		}
	}()
	t.Error(file.Update(func(*Tx) error { panic("a bug") }))
}
