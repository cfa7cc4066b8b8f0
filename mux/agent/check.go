package agent

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/program"
)

// Check refuses an agent that asks for what must not be left out, and that its launch cannot give it.
func (s Spec) Check() error {
	if !s.Sandbox {
		return s.CheckMCP()
	}
	why := errors.New("rkflow cannot turn on a sandbox of its program's")
	if s.Pane != "" {
		why = errors.New("an adopted pane's program is running already")
	} else if p, ok := programs.As[programs.Sandboxed](s.Program()); ok {
		why = p.CheckSandbox(program.Launch{Command: s.Command, Args: s.Args, Dir: s.Dir, Getenv: s.getenv})
	}
	if why != nil {
		return fmt.Errorf("%s cannot have sandbox: true with %s: %w", s.Name, cmp.Or(s.Use, "a command"), why)
	}
	return s.CheckMCP()
}
