// Package testrig runs rkflow, tmux and git for end-to-end tests, apart from
// the user's own files, servers and settings.
package testrig

import (
	"cmp"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Rig is one test's world. Its methods fail the test on any error, and take a
// relative path to be in Work.
type Rig struct {
	Root    string        // holds all the rest
	Home    string        // HOME
	Tmp     string        // TMPDIR
	Sockets string        // TMUX_TMPDIR
	State   string        // RKFLOW_HOME; not yet made
	Tools   string        // first on PATH
	Work    string        // a git repository with one empty commit, where commands run
	Timeout time.Duration // for each command and each wait; only a test that fails comes near it
	Binary  string        // the rkflow that commands run; if empty, Bin

	t      testing.TB
	mu     sync.Mutex
	env    map[string]string
	procs  []*Proc
	agents []*Agent
}

// New makes a rig that ends with the test. It changes nothing in the test's
// own process, so parallel tests can each have one.
func New(t testing.TB) *Rig {
	t.Helper()
	r := &Rig{t: t, Timeout: 2 * time.Minute}
	if shorter, err := time.ParseDuration(os.Getenv("RKFLOW_TEST_TIMEOUT")); err == nil { // for a test that is being mended
		r.Timeout = shorter
	}
	// Not t.TempDir: a socket's path holds only 107 bytes.
	root, err := os.MkdirTemp(cmp.Or(os.Getenv("RKFLOW_TEST_ROOT"), "/tmp"), "rk")
	r.check(err)
	r.Root, err = filepath.EvalSymlinks(root)
	r.check(err)
	t.Cleanup(r.close)
	dir := func(name string) string {
		path := filepath.Join(r.Root, name)
		r.check(os.Mkdir(path, 0o700))
		return path
	}
	r.Home, r.Tmp, r.Sockets, r.Tools, r.Work = dir("home"), dir("tmp"), dir("s"), dir("bin"), dir("work")
	r.State = filepath.Join(r.Root, "state")
	r.env = map[string]string{
		"HOME": r.Home, "TMPDIR": r.Tmp, "TMUX_TMPDIR": r.Sockets, "RKFLOW_HOME": r.State,
		"PATH": r.Tools + ":/usr/bin:/bin:/usr/sbin:/sbin", // without the user's own agent programs
		"LANG": "C.UTF-8", "TERM": "xterm-256color", "SHELL": "/bin/sh", "GIT_CONFIG_NOSYSTEM": "1", "RKFLOW_KEEP_AWAKE": "0",
	}
	r.Setenv("GORACE", os.Getenv("GORACE"))
	r.Setenv("GOMAXPROCS", os.Getenv("RKFLOW_TEST_CORES"))
	if tmux := os.Getenv("RKFLOW_TMUX"); tmux != "" {
		r.env["RKFLOW_TMUX"] = r.Link("tmux", tmux)
	} else {
		r.Link("tmux", "tmux")
	}
	r.Link("git", "git")
	r.Write(filepath.Join(r.Home, ".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n")
	r.Git("init", "-q", "--template=")
	r.Git("commit", "-q", "--allow-empty", "-m", "Start")
	return r
}

func (r *Rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// Link puts a program, given as a path or by its name on the test's own PATH,
// on the rig's PATH. It gives the program's real path.
func (r *Rig) Link(name, program string) string {
	r.t.Helper()
	path, err := exec.LookPath(program)
	r.check(err)
	path, err = filepath.Abs(path)
	r.check(err)
	r.check(os.Symlink(path, filepath.Join(r.Tools, name)))
	return path
}

// Setenv sets a variable for later commands. An empty value removes it.
func (r *Rig) Setenv(name, value string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.env[name] = value; value == "" {
		delete(r.env, name)
	}
}

// Getenv reads the rig's environment.
func (r *Rig) Getenv(name string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.env[name]
}

// Env gives the whole environment of the rig's commands, as NAME=VALUE.
func (r *Rig) Env() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var env []string
	for _, name := range slices.Sorted(maps.Keys(r.env)) {
		env = append(env, name+"="+r.env[name])
	}
	return env
}

// Path makes a path absolute.
func (r *Rig) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(r.Work, name)
}

// Write writes a file and the folders above it, and gives its absolute path.
// A file that starts with #! is executable.
func (r *Rig) Write(name, content string) string {
	r.t.Helper()
	path := r.Path(name)
	r.check(os.MkdirAll(filepath.Dir(path), 0o755))
	if !strings.HasPrefix(content, "#!") {
		r.check(os.WriteFile(path, []byte(content), 0o644))
		return path
	}
	// A parallel test's fork could inherit our descriptor, and the script would then be "busy".
	cmd := r.Command("sh", "-c", `cat >"$0" && chmod +x "$0"`, path)
	cmd.Stdin = strings.NewReader(content)
	r.Exec(cmd).Want(0)
	return path
}

// Read gives a file's content.
func (r *Rig) Read(name string) string {
	r.t.Helper()
	data, err := os.ReadFile(r.Path(name))
	r.check(err)
	return string(data)
}

// Exists reports whether there is such a file.
func (r *Rig) Exists(name string) bool {
	_, err := os.Lstat(r.Path(name))
	return err == nil
}

// Git runs git, and gives its output less the final newline.
func (r *Rig) Git(args ...string) string {
	r.t.Helper()
	return strings.TrimSuffix(r.Exec(r.Command("git", args...)).Want(0).Stdout, "\n")
}

// Wait waits for a condition, which what puts in words.
func (r *Rig) Wait(what string, done func() bool) {
	r.t.Helper()
	if !poll(r.Timeout, done) {
		r.t.Fatalf("waited %v for %s", r.Timeout, what)
	}
}

func poll(timeout time.Duration, done func() bool) bool {
	deadline := time.Now().Add(timeout)
	for delay := 2 * time.Millisecond; !done(); delay = min(2*delay, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(delay)
	}
	return true
}
