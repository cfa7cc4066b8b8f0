// Package state is rkflow's memory: a bbolt file for each run, and one for all
// that runs share. No other package opens bbolt.
package state

import (
	"fmt"
	"os"
	"path/filepath"
)

// Home is the folder that holds all state.
type Home string

// Locate finds the state folder: $RKFLOW_HOME, else under $XDG_STATE_HOME, else
// under the home folder. It makes nothing.
func Locate() (Home, error) {
	dir := os.Getenv("RKFLOW_HOME")
	if xdg := os.Getenv("XDG_STATE_HOME"); dir == "" && xdg != "" {
		dir = filepath.Join(xdg, "rkflow")
	}
	if dir == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("no folder for rkflow's state: %w; set RKFLOW_HOME", err)
		}
		dir = filepath.Join(home, ".local", "state", "rkflow")
	}
	dir, err := filepath.Abs(dir)
	return Home(dir), err
}

// Path gives the path of a file in the state folder.
func (h Home) Path(parts ...string) string {
	return filepath.Join(append([]string{string(h)}, parts...)...)
}

// Shared is the file for what belongs to no one run. It is made by its first write.
func (h Home) Shared() *File {
	return &File{path: h.Path("shared.db"), lazy: true}
}
