package program

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/rkflow/rkflow/mux/screen"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// testdata gives the path of a recording in a program's folder.
func testdata(p Program, name string) string {
	return filepath.Join("../internal/programs", p.Name(), "testdata", name)
}

func golden(t *testing.T, path, got string) {
	t.Helper()
	if *update {
		write(t, path, got)
	}
	equal(t, path, got, read(t, path))
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func write(t testing.TB, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func archive(t testing.TB, path string) []txtar.File {
	return txtar.Parse([]byte(read(t, path))).Files
}

type recording struct {
	name, label, capture string
	screen.Screen
}

func recordings(t testing.TB, p Program) []recording {
	var all []recording
	for _, file := range archive(t, testdata(p, "screens.txtar")) {
		fields := strings.SplitN(file.Name, " |", 3)
		r := recording{fields[0], strings.TrimSpace(fields[1]), string(file.Data), screen.New(string(file.Data))}
		r.Title = strings.TrimSpace(fields[2])
		all = append(all, r)
	}
	return all
}

func recorded(t *testing.T, p Program, name string) screen.Screen {
	all := recordings(t, p)
	return all[slices.IndexFunc(all, func(r recording) bool { return r.name == name })].Screen
}

func brief(e Event) string {
	text := fmt.Sprintf("%s %.60q", e.Kind, e.Text)
	if r := e.Request; r != nil {
		text += fmt.Sprintf(" %s %s %.60q %q", r.Kind, r.Tool, r.Command, r.Paths)
	}
	if e.Options != nil {
		text += fmt.Sprintf(" %q", e.Options)
	}
	if e.Cleared {
		text += " cleared"
	}
	if e.Shells {
		text += " shells"
	}
	return text
}

// fits reports whether a reading agrees with a screen's label.
func fits(r recording, got Reading) bool {
	switch {
	case r.label == "exited", r.name == "boot-early-composer":
		return got.State == Unknown && !got.Box
	case r.name == "streaming-with-staged-text-120x40": // nothing on it says busy
		return got.State == Unknown && got.Draft != ""
	case strings.HasPrefix(r.name, "question"): // asked in prose
		return got.State == Idle && got.Box
	case r.label == "waiting", r.label == "wall":
		return got.State == Waiting && got.Dialog != nil && !got.Box
	case r.label == "error":
		return got.State == Idle && got.Box && got.Ending != nil && got.Ending.Kind != Interrupted
	}
	return string(got.State) == r.label && got.Box && got.Dialog == nil
}

func TestReadsRecordedScreens(t *testing.T) {
	for _, p := range inGo() {
		var out strings.Builder
		for _, r := range recordings(t, p) {
			got := p.Read(r.Screen)
			if !fits(r, got) {
				t.Errorf("%s %s is labelled %s, but reads %+v", p.Name(), r.name, r.label, got)
			}
			equal(t, p.Name()+" "+r.name+": the kind for an unknown program", kindOf(other.Read(r.Screen).Dialog), kindOf(got.Dialog))
			fmt.Fprintf(&out, "%s: %q draft=%q", r.name, got.State, got.Draft)
			if got.Bare {
				out.WriteString(" bare")
			}
			if got.Ending != nil {
				fmt.Fprint(&out, " ", brief(*got.Ending))
			}
			if d := got.Dialog; d != nil {
				fmt.Fprintf(&out, "\n\t%s %.60q %.30q selected=%d\n\t%s %.50q partial=%v\n\t",
					d.Kind, d.Question, d.Options, d.Selected, d.Subject, d.Detail, d.Partial)
				for _, meaning := range []string{"allow", "always", "deny"} {
					option, _ := Option(*d, meaning)
					fmt.Fprintf(&out, "%s=%q;", meaning, p.Choose(*d, option))
				}
			}
			out.WriteString("\n")
		}
		golden(t, testdata(p, "screens.golden"), out.String())
	}
}

func kindOf(d *screen.Dialog) screen.DialogKind {
	if d == nil {
		return ""
	}
	return d.Kind
}

// A reply that quotes a whole dialog, pointer and key hint included, is no dialog.
func TestQuotedDialogIsProse(t *testing.T) {
	idle := map[string]string{"claude": "finished-120x40", "codex": "done", "gemini": "done", "opencode": "done", "copilot": "done"}
	for _, p := range inGo() {
		for _, r := range recordings(t, p) {
			if p.Read(r.Screen).Dialog == nil || r.name == "left-arrow-120x40" {
				continue
			}
			below := recorded(t, p, idle[p.Name()])
			quoted := screen.New("  " + strings.Join(r.Lines, "\n  ") + "\n" + strings.Join(below.Lines, "\n"))
			if got := p.Read(quoted); got.Dialog != nil || !got.Box || other.Read(quoted).Dialog != nil {
				t.Errorf("%s %s, quoted above an idle screen, reads %+v", p.Name(), r.name, got)
			}
		}
	}
}

func TestReadsRecordedHooks(t *testing.T) {
	var out strings.Builder
	for _, file := range archive(t, "testdata/hooks.txtar") {
		name, _, _ := strings.Cut(file.Name, "-")
		p, _ := Named(name)
		e, err := p.Hook("", file.Data)
		if err != nil || e.Kind != "" && e.Session == "" {
			t.Errorf("%s: %+v, %v", file.Name, e, err)
		}
		fmt.Fprintf(&out, "%s: %s\n", file.Name, brief(e))
	}
	golden(t, "testdata/hooks.golden", out.String())
}

func FuzzRead(f *testing.F) {
	for _, p := range inGo() {
		for _, r := range recordings(f, p) {
			if r.label != "active" && strings.HasSuffix(r.name, "80x24") {
				f.Add(r.capture, r.Title)
			}
		}
	}
	f.Fuzz(func(t *testing.T, capture, title string) {
		s := screen.New(capture)
		s.Title = title
		check(t, s)
	})
}

// Half-drawn frames: every recording, cut short at each row, and scrolled to each.
func TestPartScreens(t *testing.T) {
	for _, p := range inGo() {
		for _, r := range recordings(t, p) {
			for i := 0; i < len(r.Lines) && strings.HasSuffix(r.name, "80x24"); i++ {
				check(t, screen.Screen{Lines: r.Lines[:i]})
				check(t, screen.Screen{Lines: r.Lines[i:]})
			}
		}
	}
}

func check(t *testing.T, s screen.Screen) {
	for _, name := range append(Names(), "custom") {
		p, _ := Named(name)
		r := p.Read(s)
		if (r.State == Waiting) != (r.Dialog != nil) || r.Box && r.Dialog != nil {
			t.Fatalf("%s reads %+v from %q", name, r, s.Lines)
		}
		if d := r.Dialog; d != nil {
			if d.Selected >= len(d.Options) {
				t.Fatalf("%s selects no option: %+v", name, d)
			}
			FreeText(*d)
			Requested(*d, nil)
			p.Choose(*d, len(d.Options)-1)
		}
	}
}

func FuzzHook(f *testing.F) {
	for _, file := range archive(f, "testdata/hooks.txtar") {
		f.Add(file.Data)
	}
	f.Fuzz(func(t *testing.T, payload []byte) {
		for _, p := range inGo() {
			e, err := p.Hook("", payload)
			if err == nil && (e.Kind == Permission) != (e.Request != nil) {
				t.Fatalf("%s reads %+v", p.Name(), e)
			}
		}
	})
}
