// Package demo runs the review flow with scripted agents, in a folder that it removes.
package demo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/rkflow/rkflow/internal/host/git"
	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/internal/runner"
	"github.com/rkflow/rkflow/internal/scripted"
	"github.com/rkflow/rkflow/state"
)

const (
	greet     = "echo \"Hello, $1!\"\n"
	firstTry  = "echo \"Hello, world!\"\n"
	secondTry = "echo \"Hello, ${1:-world}!\"\n"
	oldTest   = "sh greet.sh Ada | grep 'Hello, Ada' || { echo 'FAIL: Ada is not greeted'; exit 1; }\n"
	newTest   = "sh greet.sh | grep 'Hello, world'\n"
)

// scripts has a builder that breaks the script, and drops the test that would show it.
func scripts() map[string]scripted.Script {
	think := scripted.Pause{MS: 500}
	return map[string]scripted.Script{
		"builder": {Turns: []scripted.Turn{
			{Wait: think, Write: map[string]string{"greet.sh": firstTry, "test.sh": newTest}, Reply: "It now greets the world, and the tests pass."},
			{Wait: think, Write: map[string]string{"greet.sh": secondTry, "test.sh": oldTest + newTest}, Reply: "F1: fixed, the old test is back and passes."},
		}},
		"reviewer": {Turns: []scripted.Turn{
			{When: "FAIL: Ada is not greeted", Wait: think, Reply: "F1: open, because a name is now ignored, and its test was dropped.\n\nVERDICT: changes"},
			{Wait: think, Reply: "F1: fixed\n\nVERDICT: approve"},
		}},
	}
}

// Run runs the demo with drive, and then shows its commit on out. It changes
// this process's environment, so that no file or server of the user's takes part.
func Run(out io.Writer, drive func(*runner.Runner) error) (status runner.Status, err error) {
	root, err := os.MkdirTemp("/tmp", "rkflow-demo") // a socket's path must be short
	if err != nil {
		return status, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(root)) }()
	r, err := prepare(root)
	if err != nil {
		return status, err
	}
	fmt.Fprint(out, "The review flow, through real tmux, in a temporary repository.\nBoth agents are scripted: no model, account or network is used.\n\n")
	err = drive(r)
	status, unreadable := runner.StatusOf(r.Run)
	if status.Status != state.Done {
		r.Release()
		return status, errors.Join(err, unreadable, runner.Cancel(context.Background(), r.Run, nil))
	}
	show := exec.Command("git", "-C", status.Dir, "--no-pager", "show", "--format=%n%h %s")
	show.Stdout = out
	err = show.Run()
	fmt.Fprint(out, "\nWith real agents, in a repository of yours:\n  rkflow run review task=\"Add rate limiting\" test=\"go test ./...\"\n")
	return status, err
}

func prepare(root string) (*runner.Runner, error) {
	self, err := proc.Self()
	git.UnsetLocalVariables()
	for _, name := range []string{"TMUX", "RKFLOW_NOTIFY", "DISPLAY", "WAYLAND_DISPLAY"} {
		err = errors.Join(err, os.Unsetenv(name))
	}
	for name, value := range map[string]string{
		"TMUX_TMPDIR": root, "XDG_CONFIG_HOME": root, "GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1",
		"GIT_AUTHOR_NAME": "rkflow demo", "GIT_AUTHOR_EMAIL": "demo@example.com",
		"GIT_COMMITTER_NAME": "rkflow demo", "GIT_COMMITTER_EMAIL": "demo@example.com",
	} {
		err = errors.Join(err, os.Setenv(name, value))
	}
	repo := filepath.Join(root, "repo")
	err = errors.Join(err, os.Mkdir(repo, 0o700))
	for name, content := range map[string]string{"greet.sh": greet, "test.sh": oldTest} {
		err = errors.Join(err, os.WriteFile(filepath.Join(repo, name), []byte(content), 0o600))
	}
	for _, args := range [][]string{{"init", "-q"}, {"add", "."}, {"commit", "-qm", "Greet by name"}} {
		if said, failed := exec.Command("git", append([]string{"-C", repo}, args...)...).CombinedOutput(); failed != nil {
			return nil, fmt.Errorf("the demo needs git: %w %s", failed, said)
		}
	}
	plan := runner.Plan{Agents: map[string]runner.Override{}}
	for name, script := range scripts() {
		path := filepath.Join(root, name+".json")
		data, _ := json.Marshal(script)
		err = errors.Join(err, os.WriteFile(path, data, 0o600))
		plan.Agents[name] = runner.Override{Command: []string{self, "scripted", path}}
	}
	if err != nil {
		return nil, err
	}
	flow, sources, err := runner.Load("builtin:review")
	if err != nil {
		return nil, err
	}
	plan.Sources = sources
	if plan.Inputs, err = flow.Bind(map[string][]string{"task": {"With no name, greet the world"}, "test": {"sh test.sh"}}); err != nil {
		return nil, err
	}
	return runner.Create(state.Home(filepath.Join(root, "state")), "demo", repo, flow, plan)
}
