package main

import "github.com/urfave/cli/v2"

func serverCommands() []*cli.Command { return nil }
