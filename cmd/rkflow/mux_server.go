package main

import (
	"fmt"
	"io"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/rkflow/rkflow/cmd/rkflow/internal/view"
	"github.com/rkflow/rkflow/mux"
)

func serverCommands() []*cli.Command {
	return []*cli.Command{
		muxPanesCommand(), muxSessionsCommand(), muxProcessCommand(),
		muxNewCommand(), muxServersCommand(), muxReapCommand(), muxSnapshotCommand(),
	}
}

func muxNewCommand() *cli.Command {
	return &cli.Command{
		Name: "new", Usage: "start a scratch tmux server", ArgsUsage: "NAME",
		Description: `The server has one session called NAME, and exits with its last session.

  rkflow mux new scratch --ephemeral
  rkflow mux panes -L scratch`,
		Flags: []cli.Flag{&cli.BoolFlag{Name: "ephemeral", Usage: "keep no snapshot of it, and let reap --ephemeral end it"}, quietFlag()},
		Action: action(1, 1, func(c call) error {
			created, err := mux.NewServer(c.home, c.arg(0), c.Bool("ephemeral"))
			if err != nil {
				return err
			}
			return c.say(created, "created %s", created.Server)
		}),
	}
}

func muxServersCommand() *cli.Command {
	return &cli.Command{
		Name: "servers", Usage: "list the tmux servers that rkflow made",
		Description: `OWNER is the run that a server belongs to. A dead server is listed until reap removes it.

  rkflow mux servers --json`,
		Flags: []cli.Flag{quietFlag()},
		Action: action(0, 0, func(c call) error {
			servers, err := mux.Servers(c.home)
			if err != nil {
				return err
			}
			rows := [][]string{{"SERVER", "OWNER", "CREATED", "EPHEMERAL", "ALIVE"}}
			for _, s := range servers {
				rows = append(rows, []string{s.Server, orZero(s.Owner), localTime(s.Created), yesOrNo(s.Ephemeral), yesOrNo(s.Alive)})
			}
			return c.emit(servers, func(w io.Writer) { view.Table(w, rows) })
		}),
	}
}

func muxReapCommand() *cli.Command {
	return &cli.Command{
		Name: "reap", Usage: "end scratch servers, and clear away dead ones",
		Description: `It only lists, unless --yes or --force is given. It never ends a protected server, nor that of
a run that can be resumed. With neither --ephemeral nor --prefix it clears away rkflow's dead servers.

  rkflow mux reap --ephemeral
  rkflow mux reap --prefix test- --yes`,
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "ephemeral", Usage: "end the servers that are marked ephemeral"},
			&cli.StringFlag{Name: "prefix", Usage: "end the servers whose names start with `TEXT`"},
			&cli.BoolFlag{Name: "yes", Usage: "do it"},
			&cli.BoolFlag{Name: "force", Usage: "do it, also with a prefix of under 4 characters"},
			&cli.BoolFlag{Name: "dry-run", Usage: "only list, even with --yes or --force"},
			allRowsFlag(), quietFlag(),
		},
		Action: action(0, 0, muxReap),
	}
}

func muxReap(c call) error {
	reaped, err := mux.Reap(c.home, mux.ReapRequest{
		Prefix: c.String("prefix"), Ephemeral: c.Bool("ephemeral"), Force: c.Bool("force"),
		Act: (c.Bool("yes") || c.Bool("force")) && !c.Bool("dry-run"),
	})
	if err != nil && (c.Bool("json") || len(reaped.Servers) == 0) {
		return partial{err, reaped}
	}
	rows, count := [][]string{{"SERVER", "ACTION", "REASON"}}, map[string]int{}
	for _, s := range reaped.Servers {
		rows = append(rows, []string{s.Server, s.Action, s.Reason})
		count[s.Action]++
	}
	if err := c.emit(reaped, func(w io.Writer) {
		if len(rows) > 1 {
			c.firstRows(w, rows)
		}
		switch {
		case count["kill"]+count["remove"]+count["fail"] == 0:
			fmt.Fprintln(w, "nothing to reap")
		case reaped.DryRun:
			fmt.Fprintf(w, "dry run: would kill %d and remove %d; --yes does it\n", count["kill"], count["remove"])
		default:
			fmt.Fprintf(w, "killed %d, removed %d\n", count["kill"], count["remove"])
		}
	}); err != nil {
		return err
	}
	return err
}

func allRowsFlag() cli.Flag {
	return &cli.BoolFlag{Name: "all", Usage: "show every row, and not just 10"}
}

// firstRows prints a table's head and 10 rows, or with --all the whole of it.
func (c call) firstRows(w io.Writer, rows [][]string) {
	const shown = 1 + 10
	if c.Bool("all") || len(rows) <= shown {
		view.Table(w, rows)
		return
	}
	view.Table(w, rows[:shown])
	fmt.Fprintf(w, "and %d more; --all shows them\n", len(rows)-shown)
}

func localTime(t time.Time) string { return t.Local().Format(time.DateTime) }

func yesOrNo(b bool) string {
	if b {
		return "yes"
	}
	return "no"
}

func orZero[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}
