package codex

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/internal/programs/hooks"
	"github.com/rkflow/rkflow/mux/internal/programs/launch"
	"github.com/rkflow/rkflow/mux/internal/programs/lazy"
	"github.com/rkflow/rkflow/mux/internal/programs/sandbox"
)

// tempFolder, in Launch.Scratch, takes the place of the machine's temp folder.
const tempFolder = "tmp"

// sandboxFlags confine writes to the directory. What Codex is allowed at a request runs outside
// the sandbox, so it may make none but for MCP tools, and the policy is heard through gateCommand.
func sandboxFlags(scratch string) []string {
	temp := launch.JSON(filepath.Join(scratch, tempFolder))
	return []string{
		"--sandbox", "workspace-write",
		"-c", "approval_policy={granular={sandbox_approval=false,rules=false,request_permissions=false,skill_approval=false,mcp_elicitations=true}}",
		"-c", `approvals_reviewer="user"`,
		"-c", "sandbox_workspace_write={writable_roots=[" + temp + "],network_access=false,exclude_slash_tmp=true,exclude_tmpdir_env_var=true}",
		"-c", "shell_environment_policy.set.TMPDIR=" + temp,
	}
}

// gate is the argument of the hook that puts each command and patch before the policy.
const gate = "gate"

// gateCommand stops, by status 2, all that the policy does not allow. Such a hook cannot open a dialog.
func (p Program) gateCommand() string {
	return `said=$(` + hooks.Command(p) + " " + gate + `); case $said in *'"behavior":"allow"'*) exit 0;; esac; ` +
		`echo "${said:-This needs the approval of a person, who cannot be asked from the sandbox. Go on without it.}" >&2; exit 2`
}

var (
	loosening = lazy.Regexp(`^(?:-c=?|--config=)?\s*"?(?:sandbox_|approval|default_permissions|permissions|hooks|features\.\w*hooks)[^=]*=|^(?:--disable=)?(?:codex_)?hooks$|^-[saC]\S`)
	rule      = lazy.Regexp(`prefix_rule\s*\(`)
	strict    = lazy.Regexp(`(?m)^[^#\n]*decision\s*=\s*["'](?:prompt|forbidden)["']`)
)

func (Program) CheckSandbox(l programs.Launch) error {
	err := sandbox.Without(l, "--sandbox", "-s", "--ask-for-approval", "-a", "--approve-for-me", "--dangerously-bypass-approvals-and-sandbox",
		"--yolo", "--full-auto", "--add-dir", "--cd", "-C", "--worktree", "--remote", "--cloud")
	if err != nil {
		return err
	}
	words := slices.Concat(l.Command, l.Args)
	if i := slices.IndexFunc(words, loosening().MatchString); i >= 0 {
		return fmt.Errorf("%s in its args would change the sandbox: remove one of the two", words[i])
	}
	// A rule allows unless it says otherwise, and what it allows runs outside the sandbox.
	for _, dir := range append(launch.Project(l.Dir, ".codex"), launch.Home(l.Getenv, "CODEX_HOME", ".codex"), "/etc/codex") {
		entries, _ := os.ReadDir(filepath.Join(dir, "rules")) // most have none
		for _, entry := range entries {
			path := filepath.Join(dir, "rules", entry.Name())
			if text, _ := os.ReadFile(path); filepath.Ext(path) == ".rules" && len(rule().FindAll(text, -1)) > len(strict().FindAll(text, -1)) {
				return fmt.Errorf("%s allows commands, which would run outside the sandbox: remove those rules, or give the agent another CODEX_HOME", path)
			}
		}
	}
	return sandbox.Machine(l)
}
