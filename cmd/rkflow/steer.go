package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/rkflow/rkflow/internal/runner"
	"github.com/rkflow/rkflow/mux/agent"
	"github.com/rkflow/rkflow/state"
)

func tellCommand() *cli.Command {
	return &cli.Command{
		Name:      "tell",
		Usage:     "say something to a run's agents",
		ArgsUsage: "RUN TEXT",
		Description: `An agent that is at work hears it inside its turn, and every other before its
next prompt. Each hears it once. The run need not have a runner.

  rkflow tell review-k3x9qa "Leave the public API as it is"
  rkflow tell review-k3x9qa "Check the locking" --agent reviewer`,
		Flags:  []cli.Flag{&cli.StringFlag{Name: "agent", Usage: "tell only the agent, or the agents, with this `NAME`"}},
		Action: action(2, 2, tell),
	}
}

func tell(c call) error {
	run, err := c.run(c.arg(0))
	if err != nil {
		return err
	}
	words := strings.TrimSpace(strings.ToValidUTF8(c.arg(1), "\uFFFD"))
	if words == "" {
		return usagef("the text to tell is blank")
	}
	if summary, err := run.Summary(); err != nil {
		return err
	} else if summary.Status.Final() {
		return fmt.Errorf("%s is %s, so nobody would hear it", run.ID, summary.Status)
	}
	if c.IsSet("agent") {
		if err := runner.CheckAgent(run, c.String("agent")); err != nil {
			return usage(err)
		}
	}
	ctx, stop := interruptible()
	defer stop()
	now, later, err := agent.TellNow(ctx, run, words, c.String("agent"))
	if err != nil && now == nil && later == nil {
		return err
	} else if err != nil { // it is stored, and to tell it again would double it
		note("Warning: %v", err)
	}
	var lines []string
	for _, name := range now {
		lines = append(lines, "told "+name)
	}
	for _, name := range later {
		lines = append(lines, name+" hears it before its step ends")
	}
	result := struct {
		Run   string   `json:"run"`
		Now   []string `json:"now"`
		Later []string `json:"later"`
	}{run.ID, append([]string{}, now...), append([]string{}, later...)}
	return c.say(result, "%s", strings.Join(append(lines, "an agent that is not at work hears it with its next prompt"), "\n"))
}

func rewindCommand() *cli.Command {
	return &cli.Command{
		Name:      "rewind",
		Usage:     "put a run and its files back to before a step",
		ArgsUsage: "RUN STEP [NOTE]",
		Description: `STEP is a path from the log, or an id for the last step that has it. What is
under way is stopped, and what is discarded stays under a git ref. The agents are
told, with the note. A run that has a runner goes on from there.

  rkflow rewind review-k3x9qa 'rounds[2].build' "Keep the old parser"
  rkflow rewind review-k3x9qa build --resume`,
		Flags:  append([]cli.Flag{&cli.BoolFlag{Name: "resume", Usage: "carry the run on, if it has no runner"}}, driveFlags()...),
		Action: action(2, 3, rewind),
	}
}

func rewind(c call) error {
	run, err := c.run(c.arg(0))
	if err != nil {
		return err
	}
	ctx, stop := interruptible()
	done, err := runner.Rewind(ctx, run, c.arg(1), strings.ToValidUTF8(c.arg(2), "\uFFFD"))
	if stop(); errors.Is(err, runner.ErrInterrupted) {
		return coded{err, exitInterrupted}
	} else if err != nil {
		return err
	}
	line := fmt.Sprintf("rewound %s to before %s\nWhat was discarded is in %s.", run.ID, done.Step, done.Ref)
	if done.Ref == "" {
		line = fmt.Sprintf("rewound %s to before %s\nThe files stay as they are: there is no checkpoint of them from then.", run.ID, done.Step)
	}
	alive := run.HasRunner()
	if c.Bool("resume") && !alive {
		if r, err := runner.Take(run); err == nil {
			note("%s", line)
			return c.drive(r)
		} else if !errors.Is(err, state.ErrOwned) {
			return err
		}
	} else if !alive {
		line += fmt.Sprintf("\nThe run has no runner. Carry it on with `rkflow resume %s`.", run.ID)
	}
	return c.say(struct {
		Run    string `json:"run"`
		Step   string `json:"step"`
		Ref    string `json:"ref"`
		Runner bool   `json:"runner"`
	}{run.ID, done.Step, done.Ref, alive}, "%s", line)
}
