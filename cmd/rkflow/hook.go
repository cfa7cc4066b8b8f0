package main

import (
	"io"
	"os"
	"strings"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/rkflow/rkflow/mux/agent"
	"github.com/rkflow/rkflow/mux/program"
)

func hookCommand() *cli.Command {
	return &cli.Command{
		Name:      "hook",
		Usage:     "report an agent's event; agents call this",
		ArgsUsage: "PROGRAM [EVENT]",
		Description: `Any program can report with "custom" and one of ready, active, idle, waiting and
error, with the text on standard input.

  echo "$reply" | "$RKFLOW_BIN" hook custom idle`,
		Flags:  []cli.Flag{&cli.BoolFlag{Name: program.FromSettings, Usage: "the call comes from the settings that 'rkflow setup' changed"}},
		Action: action(1, 2, hook),
	}
}

// hook exits 0 whatever an agent program sends: they take other codes for a refusal.
func hook(c call) error {
	p, ok := agent.HookProgram(c.arg(0))
	if !ok {
		return usagef("%q is not one of: %s, custom", c.arg(0), strings.Join(program.Names(), ", "))
	}
	if _, err := p.Hook(c.arg(1), nil); err != nil && p.Name() == "custom" {
		return usage(err)
	}
	var stdin io.Reader = os.Stdin
	if term.IsTerminal(int(os.Stdin.Fd())) { // it would take the agent's keys
		stdin = strings.NewReader("")
	}
	var response []byte
	var err error
	if c.Bool(program.FromSettings) {
		response, err = agent.SettingsHook(p, stdin)
	} else {
		response, err = agent.Hook(p, c.arg(1), stdin)
	}
	if err != nil {
		note("rkflow hook: %v", err)
	}
	_, _ = os.Stdout.Write(response)
	return nil
}
