package agent

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/rkflow/rkflow/internal/host/fault"
	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/program"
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

func (c *Crew) orderPath(token string) string { return c.Run.Path("agents", token, "launch.json") }

// order works out the process that a launch starts, and fills in the record's session.
func (c *Crew) order(spec Spec, r *Record) (o order, err error) {
	if info, err := os.Stat(spec.Dir); err != nil || !info.IsDir() {
		return o, fmt.Errorf("its directory %s does not exist", spec.Dir)
	}
	if spec.Use == "shell" && spec.Command == nil {
		spec.Command = plainShell()
	}
	shim := filepath.Join(filepath.Dir(c.orderPath(r.Token)), tmux.ShimFolder)
	path := strings.Join(append([]string{shim}, filepath.SplitList(spec.getenv("PATH"))...), string(filepath.ListSeparator))
	mcp, err := spec.mcp()
	if err != nil {
		return o, err
	}
	command, err := r.program().Launch(program.Launch{
		Command: spec.Command, Args: spec.Args, Model: spec.Model, Dir: spec.Dir, Path: path,
		Scratch: filepath.Dir(c.orderPath(r.Token)),
		Session: cmp.Or(r.Session, uuid.NewString()), Resume: r.Session != "", Transcript: r.Transcript, MCP: mcp, Getenv: spec.getenv,
		Effort: spec.Effort, Instructions: spec.Instructions, Sandbox: spec.Sandbox,
	})
	if err != nil {
		return o, err
	}
	r.Session = cmp.Or(command.Session, r.Session)
	o = order{Base: mux.CleanEnv(os.Environ()), Argv: command.Argv, Dir: spec.Dir, files: command.Files, shim: shim}
	if o.Path, err = spec.lookPath(command.Argv[0]); err != nil {
		if install := r.program().Traits().Install; install != "" {
			err = fmt.Errorf("%w; install it with: %s", err, install)
		}
		return o, err
	}
	if o.Self, err = proc.Self(); err != nil {
		return o, err
	}
	if command.Through != nil {
		o.Path, o.Argv = o.Self, slices.Concat([]string{o.Self}, command.Through, []string{o.Path}, o.Argv[1:])
	}
	binary, err := tmux.Binary()
	for _, name := range slices.Sorted(maps.Keys(spec.Env)) {
		o.Env = append(o.Env, name+"="+spec.Env[name])
	}
	o.Env = append(append(o.Env, command.Env...), "PATH="+path, "PWD="+spec.Dir, "RKFLOW_BIN="+o.Self, "RKFLOW_TMUX="+binary,
		"RKFLOW_HOME="+string(c.Run.Home), "RKFLOW_RUN="+c.Run.ID, "RKFLOW_AGENT="+r.Name, "RKFLOW_TOKEN="+r.Token, profileVariable+"=")
	if r.Profile != "" {
		file := filepath.Join(filepath.Dir(c.orderPath(r.Token)), "profile.json")
		o.Env, o.files[file] = append(o.Env, profileVariable+"="+file), r.Profile
	}
	return o, cmp.Or(err, proc.CheckEnv(o.Env))
}

func (s Spec) getenv(name string) string {
	if value, ok := s.Env[name]; ok {
		return value
	}
	return os.Getenv(name)
}

// lookPath finds a program as a shell in the agent's directory and environment would.
func (s Spec) lookPath(name string) (string, error) {
	dirs := filepath.SplitList(s.getenv("PATH"))
	if strings.ContainsRune(name, filepath.Separator) {
		dirs = []string{""}
	}
	for _, dir := range dirs {
		path := filepath.Join(dir, name)
		if !filepath.IsAbs(path) {
			path = filepath.Join(s.Dir, path)
		}
		if _, err := exec.LookPath(path); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("the program %q was not found, or is not executable", name)
}

func plainShell() []string {
	if _, err := exec.LookPath("bash"); err == nil {
		return []string{"bash", "--norc", "--noprofile"}
	}
	return []string{"sh"}
}

func (o order) write(path string) error {
	defer fault.Write("an agent's launch")()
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
