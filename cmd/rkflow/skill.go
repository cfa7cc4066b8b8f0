package main

import (
	_ "embed"
	"fmt"
	"io"

	"github.com/urfave/cli/v2"
)

//go:embed skill.md
var skillPage string

func skillCommand() *cli.Command {
	return &cli.Command{
		Name:  "skill",
		Usage: "print a page that teaches an agent the mux verbs",
		Description: `The page is in SKILL.md form. Save it where your agent looks for skills.

  mkdir -p ~/.claude/skills/rkflow
  rkflow skill > ~/.claude/skills/rkflow/SKILL.md`,
		Action: action(0, 0, func(c call) error {
			return c.emit(skillPage, func(w io.Writer) { fmt.Fprint(w, skillPage) })
		}),
	}
}
