package program

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/rkflow/rkflow/mux/internal/programs"
)

func TestSandboxIsRefusedWhereItWouldNotHold(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the cases are those of bubblewrap")
	}
	const works = "#!/bin/sh\n"
	for _, c := range []struct{ program, args, file, text, want string }{
		{"claude", "--model opus", ".claude/settings.json", `{"permissions": {"allow": ["Edit(src/**)"]}}`, ""},
		{"claude", "--add-dir=/srv", "", "", "--add-dir"},
		{"claude", "--allowedTools Edit(~/notes/**)", "", "", "Edit rule"},
		{"claude", `--settings {"sandbox":{"filesystem":{"allowWrite":["/srv"]}}}`, "", "", "allowWrite"},
		{"claude", "", ".claude/settings.json", `{"sandbox": {"excludedCommands": ["make"]}}`, "excludedCommands"},
		{"claude", "", "work/.claude/settings.local.json", `{"permissions": {"additionalDirectories": [".."]}}`, "additionalDirectories"},
		{"claude", "", "bin/socat", "", "socat is not on its PATH"},
		{"codex", "-c model=x", ".codex/rules/a.rules", `prefix_rule(pattern=["rm"], decision="forbidden")`, ""},
		{"codex", "", ".codex/rules/a.rules", `prefix_rule(pattern=["make"])`, "a.rules allows commands"},
		{"codex", "-s danger-full-access", "", "", "-s in its args"},
		{"codex", "-c sandbox_workspace_write.writable_roots=[]", "", "", "writable_roots"},
		{"codex", "--disable hooks", "", "", "hooks in its args"},
		{"codex", "", "bin/bwrap", "", "install bubblewrap"},
		{"codex", "", "bin/bwrap", works + "echo no namespaces >&2; exit 1", "no namespaces"},
	} {
		home := t.TempDir()
		for name, text := range map[string]string{"bin/bwrap": works, "bin/socat": works, c.file: c.text} {
			if name == c.file {
				text = c.text
			}
			if text != "" {
				write(t, filepath.Join(home, name), text)
				equal(t, "chmod", os.Chmod(filepath.Join(home, name), 0o755), nil)
			}
		}
		p, _ := Named(c.program)
		env := map[string]string{"HOME": home, "PATH": home + "/bin"}
		err := p.(programs.Sandboxed).CheckSandbox(Launch{Args: strings.Fields(c.args), Dir: home + "/work", Getenv: func(name string) string { return env[name] }})
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestSandboxedEditsStayInside(t *testing.T) {
	dir := t.TempDir()
	equal(t, "link", os.Symlink(t.TempDir(), dir+"/link"), nil)
	p, _ := Named("claude")
	for path, inside := range map[string]bool{dir + "/new/file": true, dir + "/link/file": false, dir + "/link/../file": false, dir + "2/file": false, "~/file": false, "": false} {
		_, err := p.Hook("confine="+dir, []byte(`{"tool_name": "Write", "tool_input": {"file_path": "`+path+`"}}`))
		equal(t, path, err == nil, inside)
	}
}
