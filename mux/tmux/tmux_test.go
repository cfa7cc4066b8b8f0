package tmux

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// server starts a tmux server whose one pane, %0, runs cat.
func server(t *testing.T) Client {
	t.Helper()
	dir, err := os.MkdirTemp("", "tmux")
	must(t, err)
	c := Client{filepath.Join(dir, "s")}
	must(t, c.Start(Birth{
		Setup: append(Instrument(), SetServer("exit-empty", "off"), SetServer(NonceOption, "n1")),
		Env:   []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8"},
	}))
	t.Cleanup(func() {
		_ = c.Do(Command{"kill-server"})
		must(t, os.RemoveAll(dir))
	})
	must(t, c.Do(Command{"new-session", "-d", "cat", "-"}))
	return c
}

func must(t interface{ Fatal(...any) }, err error) {
	if err != nil {
		t.Fatal(err)
	}
}

func look(t interface{ Fatal(...any) }, c Client) Look {
	l, err := c.Look("%0")
	must(t, err)
	return l
}

// awkward draws text from all that tmux's parsers give a meaning to.
func awkward(extra ...string) *rapid.Generator[string] {
	parts := append(extra, ";", `\;`, `\`, "#", "#{pid}", "#[fg=red]", "##", "[", "}", "{", ",", "'", `"`, "$HOME", "~", "-", "%d", " ", "é", "日本", "a")
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(parts), 1, 6), func(p []string) string { return strings.Join(p, "") })
}

func TestAnyTextSurvivesAnOptionAndAGuard(t *testing.T) {
	t.Parallel()
	c := server(t)
	guard := look(t, c).Ref().Guard()
	rapid.Check(t, func(t *rapid.T) {
		text := awkward("\n", "\t").Draw(t, "text")
		must(t, c.Do(SetPane("%0", LabelOption, text)))
		held, err := c.Guarded(guard.And("#{"+LabelOption+"}", text), SetPane("%0", AgentOption, text))
		must(t, err)
		if got := look(t, c); !held || got.Label != text || got.Agent != text {
			t.Fatalf("held %v, by argv %q, by script %q", held, got.Label, got.Agent)
		}
	})
}

func TestAnyTextSurvivesABuffer(t *testing.T) {
	t.Parallel()
	c := server(t)
	rapid.Check(t, func(t *rapid.T) {
		text := awkward("\n", "\r", "\x1b", strings.Repeat("long ", 5000)).Draw(t, "text")
		must(t, c.Load(Buffer{"b", text}))
		got, err := c.Run(Command{"save-buffer", "-b", "b", "-"})
		if err != nil || got != text {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

func TestAGuardRefusesAnotherPane(t *testing.T) {
	t.Parallel()
	c := server(t)
	ref := look(t, c).Ref()
	for name, other := range map[string]Ref{
		"a missing pane":   {"%9", ref.PID, ref.Incarnation},
		"a respawned pane": {ref.ID, ref.PID + 1, ref.Incarnation},
		"an older server":  {ref.ID, ref.PID, ref.Incarnation + "x"},
	} {
		if held, err := c.Guarded(other.Guard(), SetServer("@ran", "1")); held || err != nil {
			t.Errorf("%s: held %v, %v", name, held, err)
		}
	}
	if values, err := c.Options("@ran"); err != nil || values[0] != "" {
		t.Errorf("the list ran: %q, %v", values, err)
	}
}

func TestABufferIsPastedOnce(t *testing.T) {
	t.Parallel()
	c := server(t)
	must(t, c.Load(Buffer{"b", "once"}))
	for try, want := range []bool{true, false} {
		if pasted, err := c.Paste(look(t, c).Ref().Guard(), "b", true); pasted != want || err != nil {
			t.Errorf("try %d: pasted %v, %v", try, pasted, err)
		}
	}
}

func TestAWaiterSeesEveryStateThatItMissed(t *testing.T) {
	t.Parallel()
	c := server(t)
	before := look(t, c)
	_, tick, err := c.Change(t.Context(), "")
	must(t, err)
	for range 40 {
		must(t, c.Do(SetPane("%0", StateOption, "active:1"), SetPane("%0", StateOption, "idle:1")))
	}
	must(t, c.Do(SetPane("%0", StateOption, ""), SetPane("%0", legacyStateOption, "waiting:1")))
	list, tick, err := c.Change(t.Context(), tick)
	must(t, err)
	if p := list[0]; p.Writes != 82 || p.Since(78) != "ai-w" || len(p.Since(0)) != 64 || p.State != "waiting:1" {
		t.Errorf("got %+v", p)
	}
	if held, _ := c.Guarded(before.Unchanged(), SetServer("@ran", "1")); held {
		t.Error("a guard from before the writes still holds")
	}

	// One signal can be left over from when nobody waited.
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	for range 2 {
		_, _, err = c.Change(ctx, tick)
	}
	if !errors.Is(err, ErrNoAnswer) {
		t.Errorf("with no change the wait ended: %v", err)
	}
}

func TestOnlyProofIsGone(t *testing.T) {
	t.Parallel()
	c := server(t)
	if _, err := c.Look("%9"); !errors.Is(err, ErrNoTarget) {
		t.Errorf("a missing pane: %v", err)
	}
	must(t, c.Do(Command{"kill-pane", "-t", "%0"}))
	if _, err := c.Look("%0"); !errors.Is(err, ErrNoTarget) {
		t.Errorf("an empty server: %v", err)
	}
	if values, err := c.Options(NonceOption); err != nil || values[0] != "n1" {
		t.Errorf("an empty server's nonce: %q, %v", values, err)
	}
	if _, err := (Client{c.Socket + "x"}).Look("%0"); !errors.Is(err, ErrNoServer) {
		t.Errorf("a missing server: %v", err)
	}
}

func TestKeysArriveAsRawBytes(t *testing.T) {
	t.Parallel()
	c := server(t)
	must(t, c.Do(Command{"new-window", "-d", "sh", "-c", "stty raw -echo; echo ready; head -c 5 | od -An -tx1; exec cat"}))
	see := func(text string) (l Look) {
		for deadline := time.Now().Add(10 * time.Second); !strings.Contains(strings.Join(strings.Fields(l.Capture), " "), text); {
			if l, _ = c.Look("%1"); time.Now().After(deadline) {
				t.Fatalf("no %q in %q", text, l.Capture)
			}
		}
		return l
	}
	guard := see("ready").Ref().Guard()
	must(t, c.Load(Buffer{"b", Trigger}))
	for range 2 {
		_, err := c.PasteKey(guard, "b", "\x1b[B")
		must(t, err)
	}
	_, err := c.Press(guard, "\x15\r")
	must(t, err)
	see("1b 5b 42 15 0d")
}

// Windows that end at once take their session with them, again and again, while others are being opened.
func TestAWindowOpensAsItsSessionEnds(t *testing.T) {
	c := server(t)
	must(t, c.Do(Command{"kill-session"}))
	var group sync.WaitGroup
	for range 2 {
		group.Go(func() {
			for range 25 {
				if _, err := c.Open(Window{Session: "s", Name: "w", Argv: []string{"sh", "-c", ":"}}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
}
