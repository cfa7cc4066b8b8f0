package steps

import (
	"context"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/agent"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/workflow/engine"
)

type awaitOptions struct {
	Agents      []string       `flow:"await,agent,required" doc:"An agent, or several to wait for the first of"`
	Until       []string       `flow:"until,enum=idle|waiting|active" doc:"States to wait for; with no other condition, idle"`
	File        string         `flow:"file" doc:"A file to wait for"`
	Match       *regexp.Regexp `flow:"match" doc:"A pattern to wait for, in what has been printed since the last send"`
	Quiet       time.Duration  `flow:"quiet" doc:"Wait until the screen has been still for so long"`
	Ready       bool           `flow:"ready" doc:"Wait until the program has started"`
	AfterActive bool           `flow:"after_active" doc:"Count a state only after the agent has been active"`
}

type awaitResult struct {
	Report string `json:"report" enum:"idle|waiting|active|file|match|quiet|ready|parked|running|gone" doc:"What ended the wait; running at the timeout, gone on a death"`
	Agent  string `json:"agent" doc:"Whose doing that was"`
	Reply  string `json:"reply" doc:"With idle, the agent's reply"`
}

func (w *World) await() engine.Step {
	awaitOne := portable(w, "await", func(ctx context.Context, t agent.Turn, wait agent.Wait) (agent.Woken, error) {
		return w.Crew.Await(ctx, []agent.Turn{t}, wait)
	})
	await := func(ctx context.Context, turns []agent.Turn, wait agent.Wait) (agent.Woken, error) {
		switch {
		case len(turns) == 1:
			return awaitOne(ctx, turns[0], wait)
		case slices.ContainsFunc(turns, func(t agent.Turn) bool { return t.Agent.Host != "" }):
			return agent.Woken{}, errors.New("an agent on another host is awaited by itself: use parallel")
		}
		return w.Crew.Await(ctx, turns, wait)
	}
	return engine.Define("await", "Waits on agents. After a send, idle is the end of that turn.",
		func(ctx context.Context, c *engine.Call, o awaitOptions) (awaitResult, error) {
			wait := agent.Wait{File: o.File, Match: o.Match, Quiet: o.Quiet, Ready: o.Ready, AfterActive: o.AfterActive}
			for _, state := range o.Until {
				wait.Until = append(wait.Until, program.State(state))
			}
			if o.Until == nil && o.File == "" && o.Match == nil && o.Quiet == 0 && !o.Ready {
				wait.Until = []program.State{program.Idle}
			}
			if o.File != "" && !filepath.IsAbs(o.File) {
				wait.File = filepath.Join(c.Dir(), o.File)
			}
			if len(o.Agents) == 0 {
				return awaitResult{}, errors.New("there is no agent to wait on")
			}
			result, err := effect(ctx, w, c, Request{Kind: "await", Agent: o.Agents[0]}, func(ctx context.Context, at site) (awaitResult, error) {
				var turns []agent.Turn
				for _, name := range o.Agents {
					ref, err := c.Agent(name)
					if err != nil {
						return awaitResult{}, err
					}
					turns = append(turns, agent.Turn{Agent: w.spec(ref), Stall: c.Stall(), Desk: at.desk})
				}
				woken, err := await(ctx, turns, wait)
				if woken.Agent < 0 || err != nil {
					return awaitResult{Report: woken.Report}, err
				}
				return awaitResult{woken.Report, o.Agents[woken.Agent], woken.Reply}, nil
			})
			if errors.Is(err, engine.ErrTimeout) {
				return awaitResult{Report: mux.ReportRunning}, nil
			} else if err != nil {
				result.Report = ""
			}
			return result, err
		})
}
