package proc

import (
	"os"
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
