package steps

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/rkflow/rkflow/internal/host/job"
	"github.com/rkflow/rkflow/internal/text"
	"github.com/rkflow/rkflow/internal/workspace"
	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/agent"
	"github.com/rkflow/rkflow/workflow"
	"github.com/rkflow/rkflow/workflow/engine"
)

type runOptions struct {
	Command    workflow.Shell    `flow:"run,required" doc:"The command, for bash or else sh"`
	In         string            `flow:"in,shellagent,atmost=where" doc:"A shell agent, in whose pane to run it"`
	Host       string            `flow:"host,atmost=where" doc:"An SSH host to run it on"`
	Dir        string            `flow:"dir" doc:"Where to run it, relative to the run's directory"`
	Env        map[string]string `flow:"env" doc:"Variables to add to its environment"`
	Stdin      string            `flow:"stdin" doc:"Its standard input"`
	Repeatable bool              `flow:"repeatable" doc:"It is safe to run again when its fate is unknown"`
	Litter     bool              `flow:"litter" doc:"New files that it makes stay out of checkpoints and commits, as those of tests should"`
}

type runResult struct {
	ExitCode   int    `json:"exit_code" doc:"Its exit code; 128 plus the signal if one ended it"`
	Output     string `json:"output" doc:"Standard output and error together, less the final newline"`
	Stdout     string `json:"stdout" doc:"Standard output alone; empty with in"`
	Truncated  bool   `json:"truncated" doc:"The output was over 1 MiB, and only its end is here; or some is lost"`
	Loss       string `json:"loss,omitempty" doc:"What is lost of the output, and why: a full disk, or a limit on its file"`
	OutputFile string `json:"output_file" doc:"A file with the output, up to 256 MiB"`
	Excerpt    string `json:"excerpt" doc:"The output in a size for a prompt: beyond 12 kB, its start, its end and the path of the whole"`
}

// The sizes of an output in a prompt.
const longExcerpt, shortExcerpt = 12_000, 4000

// runOrder is a command with its values filled in. It runs in the turn's agent, if that has a name.
type runOrder struct {
	Command    job.Command
	Shown      string
	Repeatable bool
}

func (w *World) run() engine.Step {
	run := w.commandRunner()
	return engine.Define("run", "Runs a shell command, once.",
		func(ctx context.Context, c *engine.Call, o runOptions) (runResult, error) {
			result, err := run(ctx, c, o)
			if err == nil {
				err = result.err()
			}
			return result, err
		})
}

// commandRunner gives a function that runs a step's command. An exit code is no error.
func (w *World) commandRunner() func(context.Context, *engine.Call, runOptions) (runResult, error) {
	run := portable(w, "run", func(ctx context.Context, t agent.Turn, o runOrder) (runResult, error) {
		var way command = detached(o.Command)
		if t.Agent.Name != "" {
			way = inShell{w.Crew, t.Agent, o.Command, o.Shown}
		}
		return supervisedCommand{desk: t.Desk, command: way, shown: o.Shown, repeatable: o.Repeatable, stall: t.Stall}.run(ctx)
	})
	return func(ctx context.Context, c *engine.Call, o runOptions) (runResult, error) {
		plain := job.Command{Script: o.Command.Script, Dir: o.Dir, Stdin: o.Stdin}
		if !filepath.IsAbs(o.Dir) && (o.In == "" || o.Dir != "") { // a shell has a directory of its own
			plain.Dir = filepath.Join(c.Dir(), o.Dir)
		}
		for name, value := range o.Env {
			plain.Env = append(plain.Env, name+"="+value)
		}
		where := agent.Spec{Host: o.Host}
		if o.In != "" {
			spec, err := w.use(ctx, c, o.In)
			if err != nil {
				return runResult{}, err
			}
			where = spec
		}
		by := workspace.Command
		if o.Litter {
			by = workspace.Tests
		}
		idle := atWork
		if o.In == "" && o.Host == "" {
			idle = func() (time.Time, error) {
				return idleSince(w.Crew.Run, fmt.Sprint(c.Path(), "@", c.Attempt(), ".1")), nil
			}
		}
		span, err := w.beginSpan(ctx, c, by, idle)
		if err != nil {
			return runResult{}, err
		}
		result, err := effect(ctx, w, c, Request{Kind: "run", Agent: o.In, Text: o.Command.Display}, func(ctx context.Context, at site) (runResult, error) {
			return run(ctx, agent.Turn{Agent: where, Stall: c.Stall(), Desk: at.desk}, runOrder{plain, o.Command.Display, o.Repeatable})
		})
		_, err = span.end(ctx, result.ended(), err)
		result.Excerpt = result.excerpt(longExcerpt)
		return result, err
	}
}

// ended gives when the command ended, or zero if that is not known here.
func (r runResult) ended() time.Time {
	if r.OutputFile == "" {
		return time.Time{}
	}
	return job.Job(filepath.Dir(r.OutputFile)).Ended()
}

func (r runResult) err() error {
	if r.ExitCode == 0 {
		return nil
	}
	if tail := r.lastLines(); tail != "" {
		return fmt.Errorf("exit code %d:\n%s", r.ExitCode, tail)
	}
	return fmt.Errorf("exit code %d", r.ExitCode)
}

// lastLines gives the end of the output, for an error's message.
func (r runResult) lastLines() string {
	return mux.LastLines(r.Output[max(0, len(r.Output)-2000):], 10)
}

// excerpt gives the output in at most about so many bytes. Where the result has only its end, or
// nothing since the command was stopped, its file has the rest.
func (r runResult) excerpt(limit int) string {
	whole := r.Output
	if file, err := os.Open(r.OutputFile); err == nil {
		defer file.Close()
		if info, err := file.Stat(); err == nil && (r.Truncated || whole == "") {
			start, _ := io.ReadAll(io.NewSectionReader(file, 0, int64(limit)))
			end, _ := io.ReadAll(io.NewSectionReader(file, max(int64(limit), info.Size()-int64(limit)), int64(limit)))
			if r.Loss != "" && whole != "" { // the file may lack the end
				end = []byte("\n" + whole[max(0, len(whole)-limit):])
			}
			whole = strings.TrimSuffix(string(start)+string(end), "\n")
		}
	}
	return text.Excerpt(whole, limit, r.OutputFile)
}
