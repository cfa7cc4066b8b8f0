package main

import (
	"github.com/urfave/cli/v2"

	"github.com/rkflow/rkflow/cmd/rkflow/internal/mcp"
)

func mcpCommand() *cli.Command {
	return &cli.Command{
		Name:  "mcp",
		Usage: "serve rkflow's tools to an agent, over MCP on standard input and output",
		Description: `The tools message and read other agents, read and wait on panes, and start and follow runs.
An agent program starts this itself. In a flow, say mcp: true on the agent.

  claude mcp add --scope user rkflow -- rkflow mcp
  gemini mcp add --scope user rkflow rkflow mcp`,
		Flags: serverFlags(),
		Action: action(0, 0, func(c call) error {
			s, err := c.server()
			if err != nil {
				return err
			}
			dir, err := workingDir()
			if err != nil {
				return err
			}
			ctx, stop := interruptible()
			defer stop()
			return mcp.Serve(ctx, s, dir, currentVersion())
		}),
	}
}
