package main

import (
	"bytes"
	"cmp"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/rkflow/rkflow/cmd/rkflow/internal/report"
)

func reportCommand() *cli.Command {
	return &cli.Command{
		Name:      "report",
		Usage:     "write what happened in a run as one HTML page, or as Markdown",
		ArgsUsage: "[RUN]",
		Description: `RUN defaults to this directory's latest, and need not have ended. It prints the
file's path. Without -o that is in the run's folder, where no commit picks it up.

  rkflow report
  rkflow report review-k3x9qa -o /tmp/night.html
  rkflow report --markdown -o -`,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: "write to `FILE`; - is standard output"},
			&cli.BoolFlag{Name: "markdown", Usage: "a short form for a pull request; the default for a FILE that ends in .md"},
		},
		Action: action(0, 1, writeReport),
	}
}

func writeReport(c call) error {
	run, err := c.run(c.arg(0))
	if err != nil {
		return err
	}
	r, err := report.Read(run)
	if err != nil {
		return err
	}
	path, name, render := c.String("output"), "report.html", r.HTML
	if c.Bool("markdown") || strings.EqualFold(filepath.Ext(path), ".md") {
		name, render = "report.md", r.Markdown
	}
	var b bytes.Buffer
	if err := render(&b); err != nil {
		return err
	}
	if path == "-" {
		return c.emit(map[string]string{"run": run.ID, "report": b.String()}, func(w io.Writer) { _, _ = b.WriteTo(w) })
	}
	path = cmp.Or(path, run.Path(name))
	if err := os.WriteFile(path, b.Bytes(), 0o666); err != nil {
		return failure{err, "give -o a file in a folder that exists and that you may write to", ""}
	}
	return c.say(map[string]string{"run": run.ID, "path": path}, "%s", path)
}
