package engine_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/rkflow/rkflow/workflow/engine"
)

// TestScripts plays the lines that start with > at the top of each file in
// testdata, on a simulated clock. Below each stand the effects that it caused,
// sorted, and its outcome. With UPDATE=1 it rewrites them.
func TestScripts(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			want := string(archive.Comment)
			synctest.Test(t, func(t *testing.T) { archive.Comment = []byte(play(t, archive)) })
			if os.Getenv("UPDATE") != "" {
				err = os.WriteFile(path, txtar.Format(archive), 0o600)
			} else if diff := cmp.Diff(want, string(archive.Comment)); diff != "" {
				err = errors.New(diff)
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
}

func play(t *testing.T, archive *txtar.Archive) string {
	t.Helper()
	files := map[string]string{}
	for _, f := range archive.Files {
		files[f.Name] = string(f.Data)
	}
	w := newWorld()
	load := func() engine.Config {
		cfg, err := w.config(files, "flow.yaml")
		if err != nil {
			t.Fatal(err)
		}
		return cfg
	}
	var out strings.Builder
	for line := range strings.Lines(string(archive.Comment)) {
		if line[0] == '>' || line[0] == '#' {
			out.WriteString(line)
		}
		switch verb, arg, _ := strings.Cut(strings.TrimSpace(line), " "); verb {
		case ">run", ">cancel":
			start := time.Now()
			result, err := w.run(load(), verb == ">cancel")
			for _, act := range w.sortedActs() {
				fmt.Fprintln(&out, " ", act)
			}
			if w.acts = nil; err != nil {
				fmt.Fprintln(&out, "  =", err)
			} else {
				fmt.Fprintln(&out, " ", strings.TrimSpace(fmt.Sprintf("= %s after %s %s %s %s", result.Status, time.Since(start), result.Outputs, result.Step, result.Error)))
			}
		case ">answer":
			w.answers = append(w.answers, arg)
		case ">wait":
			time.Sleep(time.Hour)
		case ">reopen":
			if w.broken = false; engine.Reopen(w) != nil {
				t.Fatal("cannot reopen")
			}
		case ">rewind":
			if err := engine.Rewind(w, arg); err != nil {
				fmt.Fprintln(&out, "  =", err)
			}
		case ">edit":
			from, to, _ := strings.Cut(arg, " => ")
			old, text := load(), files["flow.yaml"]
			files["flow.yaml"] = strings.Replace(text, from, to, 1)
			if err := engine.Compatible(old.Flow, load()); err != nil {
				files["flow.yaml"] = text
				fmt.Fprintln(&out, "  =", err)
			}
		}
	}
	return out.String()
}

func TestCostOfTheJournal(t *testing.T) {
	big := strings.Repeat("<&\u2028", 100_000)
	w := newWorld()
	cfg, err := w.config(map[string]string{"f": "inputs: {v: {}}\nsteps: [{loop: [act: x], max: 1000}, {id: a, act: '${{ inputs.v }}'}]\noutputs: {v: '${{ steps.a.reply == inputs.v }}'}"}, "f")
	if err != nil {
		t.Fatal(err)
	}
	cfg.Inputs = map[string]any{"v": big}
	synctest.Test(t, func(t *testing.T) {
		if out, err := w.run(cfg, false); err != nil || string(out.Outputs) != `{"v":true}` || w.puts > 2*1001+1 {
			t.Errorf("%+v, %v, %d puts", out, err, w.puts)
		}
	})
	copies := 0
	for _, key := range w.Keys() {
		if value, _ := w.Get(key); len(value) > len(big) {
			copies++
		}
	}
	if copies != 1 {
		t.Errorf("the reply is stored %d times", copies)
	}
}
