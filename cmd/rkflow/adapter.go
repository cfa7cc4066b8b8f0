package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/rkflow/rkflow/workflow"
)

// execute runs a command line. It mends three habits of urfave/cli for every
// command: flags may follow positionals, "help" is a word like any other after a
// command, and an optional flag takes a value only after "=".
func execute(app *cli.App, args []string) int {
	app.HideHelpCommand, app.ExitErrHandler = true, func(*cli.Context, error) {}
	app.DisableSliceFlagSeparator, app.CustomAppHelpTemplate = true, overview(app)
	root := &cli.Command{Name: app.Name, Subcommands: app.Commands}
	prepare(root, "")
	app.Action, app.OnUsageError = root.Action, root.OnUsageError

	if len(args) > 0 && args[0] == "help" {
		args = append(slices.Clone(args[1:]), "--help")
	} else if len(args) > 0 && args[0] == "--version" {
		args = append([]string{"version"}, args[1:]...)
	}
	line := split(root, args)
	err := line.err
	if err == nil {
		err = app.Run(slices.Concat([]string{app.Name}, line.path, line.flags, []string{"--"}, line.words))
	}
	if err == nil && slices.Equal(line.path, []string{"run"}) && len(line.topic) > 0 {
		err = flowHelp(line.topic[0])
	}
	return exitCode(err, slices.Contains(line.flags, "--json") || slices.Contains(line.flags, "--json=true"))
}

// prepare gives a command and those below it what they all have.
func prepare(c *cli.Command, parent string) {
	name := strings.TrimSpace(parent + " " + c.Name)
	c.HideHelpCommand = true
	c.OnUsageError = func(_ *cli.Context, err error, _ bool) error {
		return badFlag(c, name, err)
	}
	if c.Subcommands == nil {
		c.Flags = append(c.Flags, &cli.BoolFlag{Name: "json", Usage: "print the result as JSON"})
		for _, flag := range c.Flags {
			if f, ok := flag.(*cli.BoolFlag); ok {
				f.DisableDefaultText = !f.Value
			}
		}
		return
	}
	c.Action = func(ctx *cli.Context) error {
		if parent == "" {
			return cli.ShowAppHelp(ctx)
		}
		return errors.Join(cli.ShowSubcommandHelp(ctx), exit(2))
	}
	for _, sub := range c.Subcommands {
		prepare(sub, name)
	}
}

// commandLine is a command line in the order that urfave/cli wants.
type commandLine struct {
	path, flags, words []string
	topic              []string // the words of a line that asks for help
	err                error
}

func split(c *cli.Command, args []string) (line commandLine) {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case c.SkipFlagParsing, arg == "--" && len(c.Subcommands) == 0:
			if !c.SkipFlagParsing {
				i++
			}
			line.words = append(line.words, args[i:]...)
			return line
		case len(arg) > 1 && arg[0] == '-':
			line.flags = append(line.flags, arg)
			if !takesValue(c, strings.TrimLeft(arg, "-")) {
				continue
			}
			if i++; i < len(args) {
				line.flags[len(line.flags)-1] += "=" + args[i]
			} else {
				line.err = usagef("%s needs a value", arg)
			}
		case len(c.Subcommands) == 0 || line.err != nil:
			line.words = append(line.words, arg)
		case c.Command(arg) == nil:
			line.err = unknownCommand(c, line.path, arg)
		default:
			c, line.path = c.Command(arg), append(line.path, arg)
		}
	}
	if slices.Contains(line.flags, "--help") || slices.Contains(line.flags, "-h") {
		line.words, line.topic = nil, line.words
	}
	return line
}

// takesValue reports whether a flag of this command, or of one below it, takes the next word.
func takesValue(c *cli.Command, name string) bool {
	for _, flag := range c.Flags {
		if generic, ok := flag.(*cli.GenericFlag); ok && slices.Contains(flag.Names(), name) {
			_, isOptional := generic.Value.(*optional)
			return !isOptional
		} else if f, ok := flag.(cli.DocGenerationFlag); ok && slices.Contains(flag.Names(), name) {
			return f.TakesValue()
		}
	}
	return slices.ContainsFunc(c.Subcommands, func(sub *cli.Command) bool { return takesValue(sub, name) })
}

func unknownCommand(c *cli.Command, path []string, name string) error {
	parent := strings.Join(append([]string{"rkflow"}, path...), " ")
	hint := "see `" + parent + " --help`"
	var names []string
	for _, sub := range c.VisibleCommands() {
		names = append(names, sub.Name)
	}
	if near := workflow.Nearest(name, names); near != "" {
		hint = "did you mean `" + parent + " " + near + "`?"
	}
	return failure{usagef("%s has no command %q", parent, name), hint, ""}
}

// optional is the value of a flag such as --await[=STATES].
type optional struct {
	given bool
	value string
}

func (o *optional) IsBoolFlag() bool { return true }
func (o *optional) String() string   { return o.value }

func (o *optional) Set(value string) error {
	if o.given = true; value != "true" {
		o.value = value
	}
	return nil
}
