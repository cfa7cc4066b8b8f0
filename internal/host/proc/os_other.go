//go:build !unix

package proc

import (
	"context"
	"errors"
	"os"
	"os/exec"
)

// There is no tmux outside Unix. These let the binary compile, and say so.

// MaxCanonicalLine has no meaning here.
const MaxCanonicalLine = 0

// Detach does nothing here.
func Detach(*exec.Cmd) {}

// Alive knows no process here.
func Alive(int) bool { return false }

// Exec is not supported here.
func Exec(string, []string, []string) error { return errors.ErrUnsupported }

// Canonical knows no terminal here.
func Canonical(string) bool { return false }

// OwnGroup does nothing here.
func OwnGroup(*exec.Cmd) {}

// Yield does nothing here.
func Yield(int) {}

func sessionOf(int) int { return 0 }

func groupOf(int) int { return 0 }

// Readable is not supported here.
func Readable(files ...*os.File) []bool { return make([]bool, len(files)) }

// ByLines knows no terminal here.
func ByLines(string) bool { return false }

// Inheritable is not supported here.
func Inheritable(context.Context, string) (*os.File, error) { return nil, errors.ErrUnsupported }
