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
	Dir        string            `flow:"dir" doc:"Where to run it, relative to the run's directory"`
	Env        map[string]string `flow:"env" doc:"Variables to add to its environment"`
	Stdin      string            `flow:"stdin" doc:"Its standard input"`
	Repeatable bool              `flow:"repeatable" doc:"It is safe to run again when its fate is unknown"`
}

type runResult struct {
	ExitCode   int    `json:"exit_code" doc:"Its exit code; 128 plus the signal if one ended it"`
	Output     string `json:"output" doc:"Standard output and error together, less the final newline"`
	Stdout     string `json:"stdout" doc:"Standard output alone"`
	Truncated  bool   `json:"truncated" doc:"The output was over 1 MiB, and only its end is here"`
	OutputFile string `json:"output_file" doc:"A file with the whole output"`
}

func (w *World) run() engine.Step {
	return engine.Define("run", "Runs a shell command, once.",
		func(ctx context.Context, c *engine.Call, o runOptions) (runResult, error) {
			command := job.Command{Script: o.Command.Script, Dir: o.Dir, Stdin: o.Stdin}
			if !filepath.IsAbs(o.Dir) {
				command.Dir = filepath.Join(c.Dir(), o.Dir)
			}
			for name, value := range o.Env {
				command.Env = append(command.Env, name+"="+value)
			}
			result, err := effect(ctx, w, c, Request{Kind: "run", Text: o.Command.Display}, func(ctx context.Context, at site) (runResult, error) {
				return errand{at.desk, command, o.Command.Display, o.Repeatable, c.Stall()}.run(ctx)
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
