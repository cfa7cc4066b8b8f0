package main

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/rkflow/rkflow/cmd/rkflow/internal/view"
	"github.com/rkflow/rkflow/internal/text"
	"github.com/rkflow/rkflow/mux"
)

func muxSnapshotCommand() *cli.Command {
	at := func() cli.Flag {
		return &cli.Int64Flag{Name: "at", Usage: "take the snapshot of this Unix `TIME`, as show lists them", DefaultText: "the newest"}
	}
	return &cli.Command{
		Name: "snapshot", Usage: "save and restore a server's layout",
		Description: `A snapshot holds sessions, windows, pane sizes, directories and labels. SERVER is a name, or a socket's path.

  rkflow mux snapshot save work
  rkflow mux snapshot restore work`,
		Subcommands: []*cli.Command{{
			Name: "save", Usage: "save a server's layout", ArgsUsage: "SERVER",
			Description: "rkflow saves by itself when it changes a layout. Use this after changes of your own.\n\n  rkflow mux snapshot save work",
			Flags:       []cli.Flag{quietFlag()},
			Action:      onNamedServer(saveSnapshot),
		}, {
			Name: "list", Usage: "list snapshots, newest first", ArgsUsage: "[SERVER]",
			Description: "A live server has one row, and so has each dead one.\n\n  rkflow mux snapshot list work --json",
			Flags:       []cli.Flag{allRowsFlag(), quietFlag()},
			Action:      action(0, 1, listSnapshots),
		}, {
			Name: "show", Usage: "show a snapshot", ArgsUsage: "SERVER",
			Description: "It ends with the times of the server's other snapshots, for --at.\n\n  rkflow mux snapshot show work",
			Flags:       []cli.Flag{at(), quietFlag()},
			Action:      onNamedServer(showSnapshot),
		}, {
			Name: "restore", Usage: "start a dead server again with its layout", ArgsUsage: "SERVER",
			Description: "Each pane gets a fresh shell. No program is started again.\n\n  rkflow mux snapshot restore work --at 1767225600",
			Flags:       []cli.Flag{at(), quietFlag()},
			Action:      onNamedServer(restoreSnapshot),
		}},
	}
}

func onNamedServer(do func(call, mux.Server) error) cli.ActionFunc {
	return action(1, 1, func(c call) error {
		s, err := mux.Called(c.home, c.arg(0))
		if err != nil {
			return err
		}
		return do(c, s)
	})
}

func saveSnapshot(c call, s mux.Server) error {
	saved, err := s.Save()
	if err != nil {
		return err
	}
	return c.say(saved, "%s %s", saved.Report, saved.Server)
}

func listSnapshots(c call) error {
	list, err := mux.Snapshots(c.home, c.arg(0))
	if err != nil {
		return err
	}
	rows := [][]string{{"SERVER", "STATE", "TAKEN", "SESSIONS", "WINDOWS", "HISTORY"}}
	for _, s := range list {
		rows = append(rows, []string{
			s.Server, serverFate(s.Died, s.Audited), localTime(s.Taken), strconv.Itoa(s.Sessions), strconv.Itoa(s.Windows), strconv.Itoa(s.HistoryCount),
		})
	}
	return c.emit(list, func(w io.Writer) { c.firstRows(w, rows) })
}

func serverFate(died *time.Time, audited bool) string {
	switch {
	case died == nil:
		return "live"
	case audited:
		return "killed " + localTime(*died)
	}
	return "died " + localTime(*died)
}

func showSnapshot(c call, s mux.Server) error {
	snapshot, err := s.Snapshot(c.Int64("at"))
	if err != nil {
		return err
	}
	rows := [][]string{{"SESSION", "WINDOW", "PANE", "LABEL", "COMMAND", "CWD"}}
	for _, session := range snapshot.Sessions {
		for _, w := range session.Windows {
			for _, p := range w.Panes {
				rows = append(rows, []string{session.Name, fmt.Sprintf("%d:%s", w.Index, w.Name), strconv.Itoa(p.Index), p.Label, p.Command, p.Dir})
			}
		}
	}
	return c.emit(snapshot, func(w io.Writer) {
		fmt.Fprintf(w, "%s at %d, taken %s", text.Safe(snapshot.Server), snapshot.At, localTime(snapshot.Taken))
		if snapshot.Died != nil {
			fmt.Fprint(w, ", ", serverFate(snapshot.Died, snapshot.Audited))
		}
		fmt.Fprintln(w)
		if view.Table(w, rows); len(snapshot.Others) > 0 {
			fmt.Fprintln(w, "others, for --at:", strings.Trim(fmt.Sprint(snapshot.Others), "[]"))
		}
	})
}

func restoreSnapshot(c call, s mux.Server) error {
	restored, err := s.Restore(c.Int64("at"))
	if err != nil {
		return err
	}
	for _, line := range restored.Notes {
		c.warn("%s", line)
	}
	return c.say(restored, "restored %s", restored.Server)
}
