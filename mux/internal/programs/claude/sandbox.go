package claude

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/internal/host/sh"
	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/internal/programs/hooks"
	"github.com/rkflow/rkflow/mux/internal/programs/launch"
	"github.com/rkflow/rkflow/mux/internal/programs/lazy"
	"github.com/rkflow/rkflow/mux/internal/programs/sandbox"
	"github.com/rkflow/rkflow/mux/internal/programs/transcript"
)

// confine starts the argument of the hook that keeps the edit tools in a directory. The sandbox holds only commands.
const confine = "confine="

// addSandbox turns the sandbox on, with no way out for a command, and with every command still before the policy.
func (p Program) addSandbox(settings, groups map[string]json.RawMessage, dir string) error {
	box, err := launch.Object(settings["sandbox"])
	if err != nil {
		return fmt.Errorf("sandbox: %w", err)
	}
	yes, no := json.RawMessage("true"), json.RawMessage("false")
	box["enabled"], box["failIfUnavailable"], box["allowUnsandboxedCommands"], box["autoAllowBashIfSandboxed"] = yes, yes, no, no
	settings["sandbox"], settings["disableAllHooks"] = json.RawMessage(launch.JSON(box)), no
	// The hook has nothing to say of an edit inside. Status 2 stops the tool.
	command := `why=$(` + hooks.Command(p) + " " + sh.Quote(confine+dir) + ` 2>&1) && [ -z "$why" ] || { echo "$why" >&2; exit 2; }`
	groups["PreToolUse"], err = launch.Appended(groups["PreToolUse"],
		`{"matcher":"Write|Edit|MultiEdit|NotebookEdit|EnterWorktree","hooks":[{"type":"command","command":`+launch.JSON(command)+`}]}`)
	return err
}

// confined refuses a call that would write outside a directory.
func confined(c hooks.Call, dir string) error {
	in, _ := transcript.Decode[hooks.ToolInput](c.Input)
	for _, path := range []string{cmp.Or(in.File, in.Notebook), cmp.Or(in.Notebook, in.File)} {
		rel, err := filepath.Rel(proc.RealPath(dir), proc.RealPath(path))
		if err != nil || !filepath.IsAbs(path) || path != filepath.Clean(path) || !filepath.IsLocal(rel) {
			return fmt.Errorf("the sandbox lets %s write only to a plain, absolute path in %s", c.Tool, dir)
		}
	}
	return nil
}

func (Program) CheckSandbox(l programs.Launch) error {
	if err := sandbox.Without(l, "--add-dir", "--bare", "--safe-mode", "--worktree", "-w", "--dangerously-skip-permissions"); err != nil {
		return err
	}
	if slices.ContainsFunc(l.Args, editsOutside().MatchString) {
		return errors.New("an Edit rule in its args opens the sandbox: remove one of the two")
	}
	if launch.Sets(programs.Launch{Args: l.Command}, "--settings") {
		return errors.New("--settings in its command may replace the sandbox: move it to args")
	}
	own, _ := launch.TakeFlag(l.Args, "--settings")
	text, err := ownSettings(own, l.Dir)
	if err := cmp.Or(err, opens(text)); err != nil {
		return fmt.Errorf("the --settings in its args: %w", err)
	}
	// Lists in these files add to those of a launch, which cannot empty them.
	for _, dir := range append(launch.Project(l.Dir, ".claude"), configDir(l.Getenv)) {
		for _, name := range []string{"settings.json", "settings.local.json"} {
			text, err := os.ReadFile(filepath.Join(dir, name))
			if err := cmp.Or(err, opens(text)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("%s: %w", filepath.Join(dir, name), err)
			}
		}
	}
	return sandbox.Machine(l, "socat")
}

// editsOutside matches a permission rule that also lets sandboxed commands write beyond the directory.
var editsOutside = lazy.Regexp(`\b(?:Edit|Write)\((?://|~|[^)]*\.\./)`)

// opens names the setting, if any, by which a command could write outside the directory.
func opens(text []byte) error {
	if strings.TrimSpace(string(text)) == "" {
		return nil
	}
	var s struct {
		Permissions struct{ Allow, AdditionalDirectories []string }
		Sandbox     struct {
			ExcludedCommands []string
			Filesystem       struct {
				AllowWrite []string
				Disabled   bool
			}
		}
	}
	if err := json.Unmarshal([]byte(strings.TrimPrefix(string(text), "\ufeff")), &s); err != nil {
		return err
	}
	var key string
	switch {
	case len(s.Sandbox.ExcludedCommands) > 0:
		key = "sandbox.excludedCommands"
	case len(s.Sandbox.Filesystem.AllowWrite) > 0:
		key = "sandbox.filesystem.allowWrite"
	case s.Sandbox.Filesystem.Disabled:
		key = "sandbox.filesystem.disabled"
	case len(s.Permissions.AdditionalDirectories) > 0:
		key = "permissions.additionalDirectories"
	case slices.ContainsFunc(s.Permissions.Allow, editsOutside().MatchString):
		key = "an Edit rule in permissions.allow"
	default:
		return nil
	}
	return fmt.Errorf("%s lets commands write outside the directory", key)
}
