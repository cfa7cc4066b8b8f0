package steps

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/rkflow/rkflow/internal/host/job"
	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/workflow"
	"github.com/rkflow/rkflow/workflow/engine"
)

type runOptions struct {
	Command    workflow.Shell    `flow:"run,required" doc:"The command, for bash or else sh"`
	In         string            `flow:"in,shellagent" doc:"A shell agent, in whose pane to run it"`
	Dir        string            `flow:"dir" doc:"Where to run it, relative to the run's directory"`
	Env        map[string]string `flow:"env" doc:"Variables to add to its environment"`
	Stdin      string            `flow:"stdin" doc:"Its standard input"`
	Repeatable bool              `flow:"repeatable" doc:"It is safe to run again when its fate is unknown"`
}

type runResult struct {
	ExitCode   int    `json:"exit_code" doc:"Its exit code; 128 plus the signal if one ended it"`
	Output     string `json:"output" doc:"Standard output and error together, less the final newline"`
	Stdout     string `json:"stdout" doc:"Standard output alone; empty with in"`
	Truncated  bool   `json:"truncated" doc:"The output was over 1 MiB, and only its end is here"`
	OutputFile string `json:"output_file" doc:"A file with the whole output"`
}

func (w *World) run() engine.Step {
	return engine.Define("run", "Runs a shell command, once.",
		func(ctx context.Context, c *engine.Call, o runOptions) (runResult, error) {
			plain := job.Command{Script: o.Command.Script, Dir: o.Dir, Stdin: o.Stdin}
			if !filepath.IsAbs(o.Dir) && (o.In == "" || o.Dir != "") { // a shell has a directory of its own
				plain.Dir = filepath.Join(c.Dir(), o.Dir)
			}
			for name, value := range o.Env {
				plain.Env = append(plain.Env, name+"="+value)
			}
			var way command = detached(plain)
			if o.In != "" {
				spec, release, err := w.use(ctx, c, o.In)
				if err != nil {
					return runResult{}, err
				}
				defer release()
				way = inShell{w.Crew, spec, plain, o.Command.Display}
			}
			result, err := effect(ctx, w, c, Request{Kind: "run", Agent: o.In, Text: o.Command.Display}, func(ctx context.Context, at site) (runResult, error) {
				return errand{at.desk, way, o.Command.Display, o.Repeatable, c.Stall()}.run(ctx)
			})
			if err == nil {
				err = result.err()
			}
			return result, err
		})
}

func (r runResult) err() error {
	if r.ExitCode == 0 {
		return nil
	}
	if tail := mux.LastLines(r.Output[max(0, len(r.Output)-2000):], 10); tail != "" {
		return fmt.Errorf("exit code %d:\n%s", r.ExitCode, tail)
	}
	return fmt.Errorf("exit code %d", r.ExitCode)
}
