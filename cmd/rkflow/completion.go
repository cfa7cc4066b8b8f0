package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/rkflow/rkflow/cmd/rkflow/internal/complete"
	"github.com/rkflow/rkflow/internal/text"
	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
)

func completionCommand() *cli.Command {
	return &cli.Command{
		Name:      "completion",
		Usage:     "print the script that lets a shell complete rkflow's commands",
		ArgsUsage: "SHELL",
		Description: `SHELL is bash, zsh or fish. The deb and rpm packages install all three. Without
them, put one of these in ~/.bashrc, ~/.zshrc (after compinit) or config.fish:

  eval "$(rkflow completion bash)"
  eval "$(rkflow completion zsh)"
  rkflow completion fish | source`,
		Action: action(1, 1, func(c call) error {
			script, ok := complete.Script(c.arg(0))
			if !ok {
				return usagef("%q is not one of: bash, zsh, fish", c.arg(0))
			}
			return c.say(script, "%s", script)
		}),
	}
}

// printCompletions answers the shells' scripts: it prints what the last word could become, each with a tab and what it is.
func printCompletions(words []string) {
	a := app()
	root := &cli.Command{Name: a.Name, Subcommands: a.Commands}
	prepare(root, "")
	for _, c := range completions(root, words[:len(words)-1], words[len(words)-1]) {
		if strings.HasPrefix(c.Word, words[len(words)-1]) && c.Word == text.Safe(c.Word) && !strings.ContainsAny(c.Word, "\t\n") {
			fmt.Printf("%s\t%s\n", c.Word, text.Line(c.About, 80))
		}
	}
}

func completions(root *cli.Command, before []string, word string) (all []complete.Candidate) {
	if len(before) > 0 && before[0] == "help" {
		before = before[1:]
	}
	line, c := split(root, before), root
	for _, name := range line.path {
		c = c.Command(name)
	}
	home, _ := state.Locate()
	at := complete.Line{Home: home, Args: line.words, Word: word, Socket: socketIn(line.flags)}
	flagsEnded := slices.Contains(before, "--") || c.SkipFlagParsing
	if n := len(before); n > 0 && !flagsEnded && strings.HasPrefix(before[n-1], "-") && takesValue(c, strings.TrimLeft(before[n-1], "-")) {
		return at.Flag(placeholder(c, before[n-1]), before[n-1])
	}
	switch flag, value, joined := strings.Cut(word, "="); {
	case strings.HasPrefix(word, "-") && !flagsEnded && joined:
		at.Word = value
		return complete.After(flag+"=", at.Flag(placeholder(c, flag), flag))
	case strings.HasPrefix(word, "-") && !flagsEnded:
		for _, f := range append(c.VisibleFlags(), cli.HelpFlag) {
			_, about, _ := strings.Cut(f.String(), "\t")
			all = append(all, complete.Candidate{Word: dashed(f.Names()[0]), About: about})
		}
	case line.err != nil:
	case c.Subcommands != nil:
		for _, sub := range c.VisibleCommands() {
			all = append(all, complete.Candidate{Word: sub.Name, About: sub.Usage})
		}
	default:
		return at.Argument(c.ArgsUsage)
	}
	return all
}

// placeholder gives the word that stands for a flag's value in its help.
func placeholder(c *cli.Command, typed string) string {
	for _, flag := range c.Flags {
		if f, ok := flag.(cli.DocGenerationFlag); ok && slices.Contains(flag.Names(), strings.TrimLeft(typed, "-")) {
			if parts := strings.Split(f.GetUsage(), "`"); len(parts) > 2 {
				return parts[1]
			}
		}
	}
	return ""
}

// socketIn gives the socket that flags name, each as NAME=VALUE.
func socketIn(flags []string) string {
	for _, flag := range flags {
		switch name, value, _ := strings.Cut(strings.TrimLeft(flag, "-"), "="); name {
		case "L", "server":
			return tmux.Named(value).Socket
		case "S", "socket":
			return value
		}
	}
	return tmux.Ambient().Socket
}
