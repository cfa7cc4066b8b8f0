package mux

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
)

// hardName draws from all that tmux's parsers give a meaning to.
func hardName(extra ...string) *rapid.Generator[string] {
	parts := append(extra, ";", `\;`, `\`, `\t`, `\101`, "#", "#{pid}", "#[fg=red]", "##", "[", "}", "{", ",", "'", `"`, "$HOME", "$", "~", "-", "=", "%d", " ", "é", "日本", "a")
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(parts), 1, 5), func(p []string) string { return strings.Join(p, "") })
}

func TestAnyNameSurvivesSaveAndRestore(t *testing.T) {
	root, err := os.MkdirTemp("/tmp", "rk") // a socket's path is short
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	for name, value := range map[string]string{"HOME": root, "TMUX_TMPDIR": root, "TMUX": "", "SHELL": "/bin/sh"} {
		t.Setenv(name, value)
	}
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "15"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			_ = f.Value.Set(value)
			t.Cleanup(func() { _ = f.Value.Set(f.DefValue) })
		}
	}
	s := Server{tmux.Named("s"), state.Home(filepath.Join(root, "state"))}
	end := func() { _, _ = Reap(s.Home, ReapRequest{Prefix: "s", Force: true, Act: true}) }

	rapid.Check(t, func(t *rapid.T) {
		check := func(_ any, err error) {
			if err != nil {
				t.Fatal(err)
			}
		}
		session, window := hardName("\t", "\n").Draw(t, "session"), hardName(".", ":").Draw(t, "window")
		label, dir := hardName("\t", "\n").Draw(t, "label"), filepath.Join(root, hardName("\t", "\n", ":").Draw(t, "dir"))
		check(nil, os.MkdirAll(dir, 0o700))
		defer end()
		check(nil, s.furnish(false, func(env []string) error {
			_, err := s.Tmux.Spawn(env,
				tmux.Command{"new-session", "-d", "-s", tmux.Literal(session), "-n", tmux.Literal(window), "-c", tmux.Literal(dir)},
				tmux.SetPane("%0", tmux.LabelOption, label))
			return err
		}))
		for i := range rapid.IntRange(0, 3).Draw(t, "splits") {
			way := rapid.SampledFrom([]string{"-h", "-v", "-bh", "-fv"}).Draw(t, "way")
			check(nil, s.Tmux.Do(tmux.Command{"split-window", way, "-l", strconv.Itoa(3 + i), "-t", "%0", "-c", tmux.Literal(dir)}))
		}
		describe := func() (lines []string) {
			for deadline := time.Now().Add(10 * time.Second); ; time.Sleep(5 * time.Millisecond) {
				places, err := s.Tmux.Places()
				check(nil, err)
				if !slices.ContainsFunc(places, func(p tmux.Place) bool { return p.Dir != dir }) {
					for _, p := range places {
						if p.WindowName != window || p.Label != "" && p.Label != label {
							t.Fatalf("the window is %q, and the label %q", p.WindowName, p.Label)
						}
						lines = append(lines, p.Session, p.Label, strconv.Itoa(p.Width), strconv.Itoa(p.Height), strconv.FormatBool(p.Active))
					}
					return lines
				} else if time.Now().After(deadline) {
					t.Fatalf("not all panes are in %q: %+v", dir, places)
				}
			}
		}
		before := describe()
		if got := tmux.Unescape(before[0]); got != session || !slices.Contains(before, label) {
			t.Fatalf("the session is %q, in %q", got, before)
		}
		check(s.Save())
		end()
		restored, err := s.Restore(0)
		check(nil, err)
		if after := describe(); !slices.Equal(before, after) || len(restored.Notes) > 0 {
			t.Fatalf("before %q, after %q, notes %q", before, after, restored.Notes)
		}
	})
}
