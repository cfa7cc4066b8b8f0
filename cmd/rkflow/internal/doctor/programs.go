package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/internal/runner"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/mux/tmux"
)

// patience bounds each program's answer. One written for Node takes seconds to start.
const patience = 15 * time.Second

// version asks a program for its version.
func version(ctx context.Context, env []string, path, flag string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, path, flag)
	cmd.Env, cmd.WaitDelay = env, time.Second
	cmd.Cancel = func() error { // a launcher's children must not outlive it
		proc.End(proc.Snapshot().Below(cmd.Process.Pid))
		return cmd.Process.Kill()
	}
	out, err := cmd.Output()
	if ctx.Err() != nil {
		return "", fmt.Errorf("`%s %s` gave no answer in %s", path, flag, patience)
	} else if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return "", fmt.Errorf("`%s %s` failed: %w", path, flag, err)
	}
	if number := regexp.MustCompile(`\d+\.\d+[\w.+-]*`).Find(out); number != nil {
		return string(number), nil
	}
	return "of an unknown version", nil
}

func tmuxVersion(ctx context.Context) Finding {
	const fix = "install tmux 3.3a or newer (apt, dnf or brew install tmux), or name one in RKFLOW_TMUX"
	path, err := tmux.Binary()
	if err != nil {
		return Finding{"tmux", Fail, "not found", fix}
	}
	v, err := version(ctx, nil, path, "-V")
	if err != nil {
		return Finding{"tmux", Fail, err.Error(), fix}
	}
	if _, err := tmux.Version(); err != nil {
		return Finding{"tmux", Fail, v + " is too old", fix}
	}
	return Finding{"tmux", OK, v + ", " + path, ""}
}

func gitVersion(ctx context.Context) Finding {
	const fix = "install git 2.31 or newer (apt, dnf or brew install git)"
	path, err := exec.LookPath("git")
	if err != nil {
		return Finding{"git", Fail, "not found", fix}
	}
	v, err := version(ctx, nil, path, "--version")
	if err != nil {
		return Finding{"git", Fail, err.Error(), fix}
	}
	var major, minor int
	if _, err := fmt.Sscanf(v, "%d.%d", &major, &minor); err == nil && major*100+minor < 231 { // rev-parse --path-format
		return Finding{"git", Fail, v + " is too old", fix}
	}
	return Finding{"git", OK, v + ", " + path, ""}
}

func agentProgram(ctx context.Context, name, scratch string, profiles, trusted runner.Profiles) Finding {
	p, err := profiles.Program(name)
	if err != nil {
		return Finding{name, Fail, err.Error(), "mend the profile; `rkflow schema --program` has its keys"}
	}
	files := profiles.Files()
	own := slices.IndexFunc(files, func(f program.File) bool { return f.Name == name })
	traits := p.Traits()
	path, err := exec.LookPath(runner.Executable(p))
	switch {
	case own < 0 && err != nil:
		return Finding{name, Note, "not installed", "to use it: " + traits.Install}
	case own < 0 && traits.Tried == "":
		return Finding{name, Note, path + "; rkflow has not been tried with it", "see what works: rkflow doctor --try " + name}
	case own < 0:
	case !slices.Contains(trusted.Files(), files[own]):
		return Finding{name, Note, files[own].Path + " is not trusted yet", "read it, and give --trust to a run that uses it"}
	case err != nil && !strings.ContainsAny(runner.Executable(p), "~{"):
		return Finding{name, Note, files[own].Path + "; " + runner.Executable(p) + " is not installed", cmp.Or(traits.Install, "install it")}
	default: // what a stranger does with --version is not known
		return Finding{name, OK, "described by " + files[own].Path, ""}
	}
	// Even for --version these programs make files in their home, so they get the scratch folder for one.
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "XDG_") })
	v, err := version(ctx, append(env, "HOME="+scratch, "TMPDIR="+scratch), path, "--version")
	if _, refused := errors.AsType[*exec.ExitError](err); refused { // a version manager's shim needs the real one
		v, err = version(ctx, nil, path, "--version")
	}
	install := traits.Install + "@" + traits.Tried
	switch {
	case err != nil:
		return Finding{name, Note, err.Error(), "run that yourself to see why, or: " + install}
	case v != traits.Tried:
		return Finding{name, Note, v + "; rkflow was tried with " + traits.Tried, "if its turns go wrong: " + install}
	}
	return Finding{name, OK, v + ", the version tried", ""}
}
