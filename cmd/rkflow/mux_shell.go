package main

import "github.com/urfave/cli/v2"

func shellCommands() []*cli.Command { return nil }
