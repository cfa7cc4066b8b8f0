// Command rkflow runs YAML flows over coding agents in tmux panes.
package main

import (
	"fmt"
	"os"
	"runtime"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/rkflow/rkflow/internal/config"
	"github.com/rkflow/rkflow/internal/host/job"
	"github.com/rkflow/rkflow/internal/scripted"
	"github.com/rkflow/rkflow/mux/agent"
	"github.com/rkflow/rkflow/mux/fleet"
	"github.com/rkflow/rkflow/state"
)

func main() {
	if runtime.GOOS == "windows" {
		fmt.Fprintln(os.Stderr, "rkflow needs tmux. On Windows, run its Linux build in WSL.")
		os.Exit(1)
	}
	os.Exit(dispatch(os.Args[1:]))
}

// dispatch starts the commands that rkflow itself runs without building the command line's tree.
func dispatch(args []string) int {
	if len(args) == 1 && args[0] == "remote" {
		return exitCode(serveRemote(), false)
	}
	if len(args) >= 2 {
		switch args[0] {
		case fleet.WorkerCommand:
			return exitCode(fleet.Work(state.Home(args[1])), false)
		case "__complete":
			printCompletions(args[1:])
			return 0
		case "launch":
			return exitCode(agent.Become(args[1]), false)
		case agent.HostCommand:
			return exitCode(agent.Host(args[1:]), false)
		case agent.TimerCommand:
			settings, _ := config.Load() // the runner reports a mistake in it
			return exitCode(agent.Timer(args[1:], settings.Prices), false)
		case "wrap":
			return exitCode(job.Job(args[1]).Wrap(), false)
		case "relay":
			code, err := job.Job(args[1]).Relay(args[len(args)-1])
			return max(code, exitCode(err, false))
		case "scripted":
			return scripted.Main(args[1:])
		}
	}
	if len(args) > 0 && args[0] == "hook" {
		return execute(&cli.App{Name: "rkflow", Commands: []*cli.Command{hookCommand()}}, args)
	}
	if home, err := state.Locate(); err == nil {
		fleet.Revive(home)
	}
	return execute(app(), args)
}

func app() *cli.App {
	return &cli.App{
		Name:  "rkflow",
		Usage: "run YAML flows over coding agents in tmux panes",
		Commands: slices.Concat([]*cli.Command{
			runCommand(), resumeCommand(), statusCommand(), topCommand(), answerCommand(), tellCommand(), rewindCommand(), runsCommand(), logCommand(), diffCommand(), reportCommand(),
			attachCommand(), pauseCommand(), cancelCommand(), rmCommand(), policyCommand(), demoCommand(), testCommand(), muxCommand(), msgCommand(), mcpCommand(),
		}, authoringCommands(), fleetCommands(), agentCommands(), []*cli.Command{doctorCommand(), completionCommand(), versionCommand(), manCommand()}),
	}
}
