package main

import (
	"os"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"

	"github.com/rkflow/rkflow/mux/program"
)

func TestEveryCommandHasAnExample(t *testing.T) {
	var visit func(path string, commands []*cli.Command)
	visit = func(path string, commands []*cli.Command) {
		for _, c := range commands {
			name, shown := path+" "+c.Name, false
			for line := range strings.Lines(strings.ReplaceAll(c.Description, `"$RKFLOW_BIN"`, "rkflow")) {
				shown = shown || strings.HasPrefix(line, "  ") && strings.Contains(line, name)
			}
			if !shown || c.Usage == "" {
				t.Errorf("the help of %s needs a Usage, and an indented example", name)
			}
			visit(name, c.Subcommands)
		}
	}
	visit("rkflow", app().Commands)
}

func TestOverviewFitsATerminal(t *testing.T) {
	help := overview(app())
	if rows := strings.Count(help, "\n"); rows > 23 {
		t.Errorf("%d rows leave none of 24 for the prompt", rows)
	}
	for line := range strings.SplitSeq(help, "\n") {
		if len(line) > 80 {
			t.Errorf("wider than 80 columns: %s", line)
		}
	}
	for _, c := range app().VisibleCommands() {
		if !strings.Contains(strings.NewReplacer(",", " ", "\n", " ").Replace(help), " "+c.Name+" ") {
			t.Errorf("%s is missing", c.Name)
		}
	}
}

// What doctor calls tried must be what the tests install.
func TestTriedVersionsAreThoseTested(t *testing.T) {
	script, err := os.ReadFile("../../scripts/install-agents")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range program.Names() {
		p, _ := program.Named(name)
		if p.Traits().Tried == "" {
			continue
		}
		want := strings.TrimPrefix(p.Traits().Install, "npm install -g ") + "@" + p.Traits().Tried
		if !strings.Contains(strings.ReplaceAll(string(script), `"`, " "), " "+want+" ") {
			t.Errorf("scripts/install-agents does not install %s", want)
		}
	}
}
