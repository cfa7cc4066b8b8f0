package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rkflow/rkflow/cmd/rkflow/internal/view"
	"github.com/rkflow/rkflow/internal/runner"
	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/state"
)

func (t tools) addRuns(s *sdk.Server) {
	add(s, "rkflow_flows", reads("List flows"), "List the flows that rkflow_run_start takes, with their inputs. One that `needs_trust` is refused.", t.flows)
	add(s, "rkflow_run_start", &sdk.ToolAnnotations{Title: "Start a run", DestructiveHint: new(true), OpenWorldHint: new(true)},
		"Start a flow in the background, in your directory. It launches agents and runs commands, and outlives you. "+
			"Follow it with rkflow_run_wait.", t.start)
	add(s, "rkflow_runs", reads("List runs"), "List the latest runs, newest first.", t.runs)
	add(s, "rkflow_run_status", reads("Inspect a run"),
		"Say where a run stands: its step, agents and outputs. Only a person can answer what is `pending`.", t.status)
	add(s, "rkflow_run_log", reads("Read a run's log"), "Give the end of a run's log.", t.log)
	add(s, "rkflow_run_wait", reads("Wait for a run"),
		"Wait until a run ends, stops or needs a person, and give its status, which is running if the time ran out.", t.join)
}

type runsInput struct {
	Count uint16 `json:"count,omitempty" jsonschema:"how many; by default 20"`
}

type runList struct {
	Runs  []runner.Row `json:"runs"`
	Total int          `json:"total"`
}

func (t tools) runs(_ context.Context, in runsInput) (runList, error) {
	rows, err := runner.Rows(t.own.Home)
	return runList{rows[:min(len(rows), int(cmp.Or(in.Count, 20)))], len(rows)}, err
}

// of is the input of a tool that works on one run.
type of struct {
	Run string `json:"run" jsonschema:"the run's id"`
}

func (t tools) run(in of) (*state.Run, error) {
	run, err := t.own.Home.Run(in.Run)
	if errors.Is(err, state.ErrNoRun) {
		err = fmt.Errorf("%w; rkflow_runs lists the runs", err)
	}
	return run, err
}

func (t tools) status(_ context.Context, in of) (runner.Status, error) {
	run, err := t.run(in)
	if err != nil {
		return runner.Status{}, err
	}
	return runner.StatusOf(run)
}

type logInput struct {
	of
	Count uint16 `json:"count,omitempty" jsonschema:"how many entries; by default 40"`
}

type runLog struct {
	Log string `json:"log"`
}

func (t tools) log(_ context.Context, in logInput) (runLog, error) {
	run, err := t.run(in.of)
	if err != nil {
		return runLog{}, err
	}
	end, err := run.LogEnd()
	if err != nil {
		return runLog{}, err
	}
	var log strings.Builder
	_, err = run.ReadLog(end-min(end, uint64(cmp.Or(in.Count, 40))), func(e state.Entry) { log.WriteString(view.Line(run.ID, e, false)) })
	return runLog{log.String()}, err
}

type joinInput struct {
	of
	bounded
}

func (t tools) join(ctx context.Context, in joinInput) (runner.Status, error) {
	for start := time.Now(); ; {
		s, err := t.status(ctx, in.of)
		if err != nil || s.Status != state.Running || time.Since(start) >= in.patience() {
			return s, err
		}
		select {
		case <-ctx.Done():
			return s, ctx.Err()
		case <-time.After(min(mux.Sweep, 50*time.Millisecond+time.Since(start)/10)):
		}
	}
}
