package main

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/urfave/cli/v2"
)

func manCommand() *cli.Command {
	return &cli.Command{
		Name:   "man",
		Usage:  "print the man page",
		Hidden: true,
		Description: `The page is made from the commands' own help.

  rkflow man | man -l -`,
		Action: func(*cli.Context) error {
			a := app()
			fmt.Printf(manHead, roff(currentVersion()), a.Usage)
			writeManEntries(os.Stdout, a.Name, a.Commands)
			_, err := fmt.Print(manTail)
			return err
		},
	}
}

const manHead = `.TH RKFLOW 1 "" "rkflow %s" "User Commands"
.nh
.ad l
.SH NAME
rkflow \- %s
.SH SYNOPSIS
.B rkflow
COMMAND [ARGUMENTS] [\-\-json]
.SH DESCRIPTION
Flags may stand before or after the arguments, and \-\- ends them.
Results go to standard output, and progress to standard error.
With \-\-json, a command prints its result or its error as JSON.
.SH COMMANDS
`

const manTail = `.SH ENVIRONMENT
.TP
.B RKFLOW_HOME
The state folder. The default is $XDG_STATE_HOME/rkflow, else \(ti/.local/state/rkflow.
.TP
.B RKFLOW_TMUX
The tmux binary.
.TP
.B RKFLOW_NOTIFY
A command that gets each notification on standard input.
.TP
.B TMUX_TMPDIR
Where tmux keeps its sockets.
.SH EXIT STATUS
0 is success, 1 a failure, 2 wrong usage or an invalid flow, 3 an unattended run that waits for a person, and 130 an interrupt.
.SH SEE ALSO
.BR tmux (1),
.BR git\-worktree (1)
`

func writeManEntries(w io.Writer, parent string, commands []*cli.Command) {
	for _, c := range commands {
		if c.Hidden {
			continue
		}
		name := parent + " " + c.Name
		fmt.Fprintf(w, ".SS %s\n%s.\n", roff(strings.TrimSpace(name+" "+c.ArgsUsage)), roff(strings.ToUpper(c.Usage[:1])+c.Usage[1:]))
		for paragraph := range strings.SplitSeq(c.Description, "\n\n") {
			if strings.HasPrefix(paragraph, "  ") {
				fmt.Fprintf(w, ".PP\n.EX\n%s\n.EE\n", roff(paragraph))
			} else {
				fmt.Fprintf(w, ".PP\n%s\n", roff(paragraph))
			}
		}
		for _, flag := range c.VisibleFlags() {
			names, usage, _ := strings.Cut(flag.String(), "\t")
			names, _, _ = strings.Cut(names, " [ ") // a flag that can be repeated is shown twice
			fmt.Fprintf(w, ".TP\n\\fB%s\\fR\n%s\n", roff(names), roff(usage))
		}
		writeManEntries(w, name, c.Subcommands)
	}
}

// roff keeps a text from being read as markup, and what is typed from being prettified.
func roff(s string) string {
	return `\&` + strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "~", `\(ti`, "^", `\(ha`, `"`, `\(dq`, "…", "...", "\n", "\n\\&").Replace(s)
}
