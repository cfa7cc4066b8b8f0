package main

import "github.com/urfave/cli/v2"

func bridgeCommands() []*cli.Command { return nil }
