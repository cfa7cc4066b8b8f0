package main

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/rkflow/rkflow/cmd/rkflow/internal/setup"
	"github.com/rkflow/rkflow/internal/text"
	"github.com/rkflow/rkflow/mux/program"
)

func agentCommands() []*cli.Command {
	return []*cli.Command{setupCommand(), skillCommand(), hookCommand()}
}

func setupCommand() *cli.Command {
	return &cli.Command{
		Name:      "setup",
		Usage:     "have agents that you start by hand report their state",
		ArgsUsage: "PROGRAM",
		Description: `Shows a change to the program's own settings, and makes it only with --yes. Agents
that a run launches need no setup. PROGRAM is one of: ` + strings.Join(configurable(), ", ") + `.

  rkflow setup claude
  rkflow setup claude --yes
  rkflow setup claude --undo --yes`,
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "yes", Usage: "make the change"},
			&cli.BoolFlag{Name: "undo", Usage: "take rkflow out of the settings again"},
		},
		Action: action(1, 1, setUp),
	}
}

// configurable lists the programs that can be set up.
func configurable() []string {
	return slices.DeleteFunc(program.Names(), func(name string) bool {
		_, can := program.SetupOf(name, "", os.Getenv)
		return !can
	})
}

func setUp(c call) error {
	binary, err := setup.Binary()
	if err != nil {
		return err
	}
	name, undo := c.arg(0), c.Bool("undo")
	needs, ok := program.SetupOf(name, binary, os.Getenv)
	if !ok {
		return usagef("%q is not one of: %s", name, strings.Join(configurable(), ", "))
	}
	changes, err := setup.Plan(c.home, needs, undo)
	applied := c.Bool("yes") && len(changes) > 0
	if err == nil && applied {
		err = setup.Apply(c.home, changes)
	}
	if err != nil {
		return err
	}
	err = c.emit(struct {
		Program string         `json:"program"`
		Applied bool           `json:"applied"`
		Changes []setup.Change `json:"changes"`
	}{name, applied, changes}, func(w io.Writer) {
		for _, change := range changes {
			fmt.Fprint(w, text.Safe(change.Diff))
		}
	})
	switch {
	case applied:
		note("Changed. It holds for each %s that starts from now on.", name)
	case len(changes) > 0:
		note("Nothing is changed yet. Add --yes to make this change.")
	case undo:
		note("Nothing to undo: %s is not set up.", name)
	default:
		note("Nothing to change: %s is set up.", name)
	}
	if needs.Note != "" && !undo {
		note("%s", needs.Note)
	}
	return err
}
