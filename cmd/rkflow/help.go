package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/rkflow/rkflow/workflow"
)

// overview is the top-level help. It fits 80x24: a newcomer's commands get a line each, and the others a line a group.
func overview(app *cli.App) string {
	var b strings.Builder
	fmt.Fprintf(&b, "rkflow: %s\n\nUsage: rkflow COMMAND [ARGUMENTS] [--json]\n\n", app.Usage)
	rest := app.VisibleCommands()
	take := func(names string) (found []*cli.Command) {
		for name := range strings.FieldsSeq(names) {
			if i := slices.IndexFunc(rest, func(c *cli.Command) bool { return c.Name == name }); i >= 0 {
				found, rest = append(found, rest[i]), slices.Delete(rest, i, i+1)
			}
		}
		return found
	}
	group := func(title string, commands []*cli.Command) {
		var names []string
		for _, c := range commands {
			names = append(names, c.Name)
		}
		fmt.Fprintf(&b, "%-17s%s\n", title+":", strings.Join(names, ", "))
	}
	for _, c := range take("demo doctor run top status answer resume report") {
		fmt.Fprintf(&b, "  %-8s %s\n", c.Name, c.Usage)
	}
	b.WriteString("\n")
	group("More on runs", take("runs log diff attach tell rewind pause cancel rm"))
	group("Writing flows", take("flows init check test graph policy schema"))
	group("Your own agents", take("agents watch msg compact goal jobs"))
	group("Panes, servers", take("mux"))
	group("Setting up", rest)
	b.WriteString("\n  rkflow run review task=\"Add rate limiting\" test=\"go test ./...\"\n\n")
	b.WriteString("`rkflow COMMAND --help` explains a command, with examples.\n")
	return b.String()
}

// dashed gives a flag's name as it is typed.
func dashed(name string) string {
	if len(name) == 1 {
		return "-" + name
	}
	return "--" + name
}

// badFlag explains an error in the flags of the command that is typed as name.
func badFlag(c *cli.Command, name string, err error) error {
	hint := "see `" + name + " --help`"
	if typed, unknown := strings.CutPrefix(err.Error(), "flag provided but not defined: -"); unknown {
		err = fmt.Errorf("%s has no flag %s", name, dashed(typed))
		var names []string
		for _, flag := range c.VisibleFlags() {
			names = append(names, flag.Names()...)
		}
		if near := workflow.Nearest(typed, names); near != "" {
			hint = "did you mean " + dashed(near) + "?"
		}
	}
	return failure{usage(err), hint, ""}
}
