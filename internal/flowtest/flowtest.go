// Package flowtest runs a flow's test file: the real engine and the real steps,
// with a script in place of the world.
package flowtest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/rkflow/rkflow/internal/runner"
	"github.com/rkflow/rkflow/workflow"
)

// Report is how a flow's cases came out.
type Report struct {
	Flow      string      `json:"flow"`
	File      string      `json:"file"`
	Cases     []Result    `json:"cases"`
	Unreached []Unreached `json:"unreached"` // in the flow's own file
}

// Result is how one case came out.
type Result struct {
	Name     string            `json:"name"`
	OK       bool              `json:"ok"`
	Problems workflow.Problems `json:"problems,omitempty"`
}

// Unreached is a step that no case starts.
type Unreached struct {
	workflow.Pos
	Step  string `json:"step"`
	Title string `json:"title"`
}

// Failed counts the cases that failed.
func (r Report) Failed() (n int) {
	for _, c := range r.Cases {
		if !c.OK {
			n++
		}
	}
	return n
}

// Run tests a flow, given by its name, its path or its test file's path. An
// error means that no case could run.
func Run(ctx context.Context, target string) (Report, error) {
	flow, path, data, err := find(target)
	if err != nil {
		return Report{}, err
	}
	f, err := readFile(flow, path, data)
	if err != nil {
		return Report{}, err
	}
	report := Report{Flow: flow.File, File: path, Unreached: []Unreached{}}
	reached := map[string]bool{}
	for _, c := range f.cases {
		trail, problems := f.run(ctx, c)
		report.Cases = append(report.Cases, Result{c.name, len(problems) == 0, problems})
		for _, e := range trail {
			if e.Pos.File == flow.File {
				reached[e.Site] = true
			}
		}
	}
	for s := range flow.AllSteps() {
		if !reached[s.Site] {
			report.Unreached = append(report.Unreached, Unreached{s.Pos, s.Site, s.Title})
		}
	}
	return report, nil
}

// find loads the flow, and reads its test file.
func find(target string) (flow *workflow.Flow, path string, data []byte, err error) {
	stem := func(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) }
	if name, isTest := strings.CutSuffix(stem(target), ".test"); isTest {
		path, target = target, existing(name)
	}
	if flow, _, err = runner.Load(target); err != nil {
		return nil, "", nil, err
	}
	if path == "" {
		path = existing(stem(flow.File) + ".test")
	}
	if data, err = runner.ReadFile(path); errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%s has no tests: write %s, as `rkflow test --help` shows", flow.File, path)
	}
	return flow, path, data, err
}

// existing gives stem.yaml, unless there is only a stem.yml.
func existing(stem string) string {
	if _, err := runner.ReadFile(stem + ".yaml"); errors.Is(err, fs.ErrNotExist) {
		if _, err := runner.ReadFile(stem + ".yml"); err == nil {
			return stem + ".yml"
		}
	}
	return stem + ".yaml"
}
