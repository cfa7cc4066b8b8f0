package agent

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/mux/tmux"
)

// order is the process that a pane is to become. It travels by file, because a
// tmux command holds only 16 kB and is open to formats and the user's shell.
type order struct {
	Path string   `json:"path"`
	Argv []string `json:"argv"`
	Base []string `json:"base"` // the runner's environment; the pane has that of whichever runner started its server
	Env  []string `json:"env"`  // on top of that
	Dir  string   `json:"dir"`

	Self  string `json:"-"`
	files map[string]string
	shim  string // the folder for the guard's stand-in for tmux
}

func (o order) write(path string) error {
	data, err := json.Marshal(o)
	err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700))
	err = errors.Join(err, os.MkdirAll(o.shim, 0o700), os.WriteFile(filepath.Join(o.shim, "tmux"), []byte(tmux.Shim(o.Self)), 0o700))
	for name, content := range o.files {
		if !filepath.IsAbs(name) {
			name = filepath.Join(filepath.Dir(path), name)
		}
		err = errors.Join(err, os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(content), 0o600))
	}
	return errors.Join(err, os.WriteFile(path, data, 0o600))
}

// Become is `rkflow launch`: it takes the order in a file, which only one
// process can, and replaces itself with the agent.
func Become(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var o order
	if err := errors.Join(os.Remove(path), json.Unmarshal(data, &o)); err != nil {
		return err
	}
	if o.Base != nil {
		own := slices.DeleteFunc(os.Environ(), func(entry string) bool { return !describesPane(entry) })
		os.Clearenv()
		o.Env = slices.Concat(slices.DeleteFunc(o.Base, describesPane), own, o.Env)
	}
	for _, entry := range o.Env {
		if name, value, _ := strings.Cut(entry, "="); name != "" {
			err = errors.Join(err, os.Setenv(name, value))
		}
	}
	if err := errors.Join(err, os.Chdir(o.Dir)); err != nil {
		return err
	}
	return proc.Exec(o.Path, o.Argv, os.Environ())
}

// describesPane reports whether tmux sets a variable.
func describesPane(entry string) bool {
	name, _, _ := strings.Cut(entry, "=")
	return slices.Contains([]string{"TMUX", "TMUX_PANE", "TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "COLORTERM"}, name)
}
