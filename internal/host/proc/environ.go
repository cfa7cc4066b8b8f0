package proc

import (
	"fmt"
	"os"
	"runtime"
	"strings"
)

// Getenv reads the environment that a process started with. Where the system
// does not tell, it reads this process's own.
func Getenv(pid int) func(string) string {
	environ, err := handle(pid).Environ()
	if err != nil || len(environ) == 0 {
		return os.Getenv
	}
	return func(name string) string {
		for _, entry := range environ {
			if value, found := strings.CutPrefix(entry, name+"="); found {
				return value
			}
		}
		return ""
	}
}

// maxVariable is the most bytes that Linux takes for one NAME=VALUE.
const maxVariable = 128<<10 - 1

// CheckEnv names a variable that no program could be started with.
func CheckEnv(env []string) error {
	for _, entry := range env {
		if name, _, _ := strings.Cut(entry, "="); strings.Contains(entry, "\x00") {
			return fmt.Errorf("the variable %s holds a NUL, which none can", name)
		} else if len(entry) > maxVariable && runtime.GOOS == "linux" {
			return fmt.Errorf("the variable %s has %d bytes, and one can have %d; pass so much in a file, or as stdin", name, len(entry), maxVariable)
		}
	}
	return nil
}
