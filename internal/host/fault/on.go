//go:build faults

// Package fault marks the instants at which a crash or a full disk matters. In a build with the
// tag "faults" a test can kill the process or fill the disk at any one of them, and shorten a long wait.
package fault

import (
	"fmt"
	"os"
	"strconv"
	"sync/atomic"
	"time"
)

var (
	left   atomic.Int64
	wanted string
)

// The variable is taken out of the environment, so that only this process dies.
func init() { //nolint:gochecknoinits // only in a build for tests
	wanted = os.Getenv("RKFLOW_CRASH_AT")
	n, _ := strconv.ParseInt(wanted, 10, 64)
	left.Store(n)
	_ = os.Unsetenv("RKFLOW_CRASH_AT")
}

// Point kills the process if it is the Nth one reached, N being $RKFLOW_CRASH_AT, or if that is its name.
func Point(name string) {
	if left.Add(-1) != 0 && name != wanted {
		return
	}
	fmt.Fprintln(os.Stderr, "crash point:", name)
	if self, err := os.FindProcess(os.Getpid()); err == nil {
		_ = self.Kill()
	}
	select {}
}

// Duration gives the time in an environment variable, or else the usual one.
func Duration(variable string, usual time.Duration) time.Duration {
	if d, err := time.ParseDuration(os.Getenv(variable)); err == nil {
		return d
	}
	return usual
}
