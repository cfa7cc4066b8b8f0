package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/tmux"
)

func shellCommands() []*cli.Command {
	return []*cli.Command{{
		Name: "run", Usage: "run a command in a pane's shell, and exit with its code", ArgsUsage: "TARGET COMMAND",
		Description: `The pane must be at a prompt of bash, zsh, fish or sh, and the command is in that
shell's language. Its cd and export last. A half-typed line is dropped first.
The last 1 MiB of its output is printed. On a timeout the exit code is 125, and
the command runs on.

  rkflow mux run build "make test" && rkflow mux run build "make install"`,
		Flags: muxFlags(timeoutFlag(600)), Action: action(2, many, muxRun),
	}, {
		Name: "wait", Usage: "wait until a pane shows a line, or stops changing", ArgsUsage: "TARGET",
		Description: `A wrapped line counts as one. The echo of what you typed is on the screen too, so
wait for words that only the output has. It prints the screen; on a timeout the
exit code is 124.

  rkflow mux wait server --until "Listening on" --timeout 30
  rkflow mux wait build --regex '^(ok|FAIL)\b'`,
		Flags: muxFlags(
			&cli.StringFlag{Name: "until", Usage: "wait for a line that holds `TEXT`"},
			&cli.StringFlag{Name: "regex", Usage: "wait for a line that matches `PATTERN`"},
			&cli.IntFlag{Name: "idle", Value: 500, Usage: "wait until the screen has not changed for so many `MILLISECONDS`"},
			timeoutFlag(0)),
		Action: action(1, 1, muxWait),
	}, {
		Name: "screen", Usage: "print what a pane shows", ArgsUsage: "TARGET",
		Description: `With --json it gives the size and the cursor too.

  rkflow mux screen build --json`,
		Flags: muxFlags(), Action: action(1, 1, muxScreen),
	}}
}

// within works on the pane that the first argument names, until Ctrl-C or --timeout, which exits with the code given.
func (c call) within(code int, do func(context.Context, mux.Server, tmux.Ref) error) error {
	limit, err := c.timeout()
	if err != nil {
		return err
	}
	s, place, err := c.pane()
	if err != nil {
		return err
	}
	ctx, stop := interruptible()
	defer stop()
	late := fmt.Errorf("timed out after %s", limit)
	if limit > 0 {
		ctx, stop = context.WithTimeoutCause(ctx, limit, late)
		defer stop()
	}
	if err = do(ctx, s, place.Ref()); errors.Is(err, late) {
		return failure{coded{err, code}, "", "timeout"}
	}
	return err
}

func muxRun(c call) error {
	return c.within(125, func(ctx context.Context, s mux.Server, pane tmux.Ref) error {
		ran, err := s.Run(ctx, pane, strings.Join(c.args[1:], " "))
		if err != nil {
			return err
		}
		if ran.Truncated {
			c.warn("the output was over 1 MiB, and only its end is here")
		}
		err = c.emit(ran, func(w io.Writer) {
			if ran.Output != "" {
				fmt.Fprintln(w, ran.Output)
			}
		})
		if err != nil {
			return err
		}
		return exit(ran.ExitCode)
	})
}

func muxWait(c call) error {
	want, err := c.sight()
	if err != nil {
		return err
	}
	return c.within(124, func(ctx context.Context, s mux.Server, pane tmux.Ref) error {
		viewport, err := s.WaitFor(ctx, pane, want)
		if err != nil && viewport.Pane != "" {
			return partial{err, viewport}
		} else if err != nil {
			return err
		}
		return c.emit(viewport, printRows(viewport.Lines))
	})
}

// sight reads the flags of wait.
func (c call) sight() (want mux.Sight, err error) {
	pattern := c.String("regex") + regexp.QuoteMeta(c.String("until"))
	matching := c.IsSet("until") || c.IsSet("regex")
	switch {
	case c.IsSet("until") && c.IsSet("regex"), matching && c.IsSet("idle"):
		return want, usagef("give only one of --until, --regex and --idle")
	case matching && (pattern == "" || strings.Contains(pattern, "\n")):
		return want, usagef("the text to wait for must be one line, and not empty")
	case matching:
		want.Line, err = regexp.Compile(pattern)
		return want, usage(err)
	case c.Int("idle") < 1:
		return want, usagef("--idle must be at least 1")
	}
	return mux.Sight{Idle: time.Duration(min(c.Int("idle"), 1e9)) * time.Millisecond}, nil
}

func muxScreen(c call) error {
	s, place, err := c.pane()
	if err != nil {
		return err
	}
	viewport, err := s.Viewport(place.Ref())
	if err != nil {
		return err
	}
	return c.emit(viewport, printRows(viewport.Lines))
}
