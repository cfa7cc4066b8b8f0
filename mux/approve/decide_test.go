package approve_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rkflow/rkflow/mux/approve"
)

const (
	allow = approve.Allow
	ask   = approve.Ask
	deny  = approve.Deny
)

func expect(t *testing.T, p approve.Policy, s approve.Scope, r approve.Request, want approve.Decision) {
	t.Helper()
	if v := p.Decide(s, r); v.Decision != want {
		t.Errorf("%+v\n\tunder %+v\n\tgot %+v, want %s", r, p, v, want)
	}
}

func edit(paths ...string) approve.Request {
	return approve.Request{Kind: approve.Edit, Tool: "Write", Paths: paths}
}

func TestAllowPatterns(t *testing.T) {
	p := approve.Policy{Allow: []string{
		"go test *", "git diff *", "git push *", "find *", "cp *", "echo *", "sh", "psql", "uv run pytest *", "rm -rf *",
		"rm -rf build", `rm -f dist/\*.map`, "date >> ~/stamps", "git fetch && git reset --hard origin/main",
	}}
	for want, lines := range map[approve.Decision][]string{
		allow: {
			"go test", "go  test './...'", "go test ./... 2>&1 >/dev/null", "cd sub && CGO_ENABLED=0 go test ./...",
			"/bin/bash -lc 'timeout 60 go test ./...'", "git -C sub --no-pager diff", "uv run pytest -x", "cp a b",
			"echo $(git diff)", "rm -rf build", "go test && rm  -rf 'build'", "bash -c 'rm -rf build'", "rm -f dist/*.map",
			"date >> ~/stamps", "git fetch && git reset --hard origin/main",
		},
		ask: {
			"go testify", "go vet", "go test; make", "go test | tee x", "go test $(make)", "go test > main.go", "echo x > /etc/x",
			"sudo go test", "./go test", "PATH=/tmp go test", "env LD_PRELOAD=x go test", "export PATH=/tmp; go test", "cd /etc && go test",
			"git -c core.pager=less diff", "find . -exec make {} +", "cp a /etc/", "git push --force", "x=1",
			"rm -rf *", "rm -rf src", "rm -rf build src", "sudo rm -rf build", "ssh prod rm -rf build", "cd ~ && rm -rf build",
			"rm -f dist/a*.map", "echo 'rm -r src' | sh", "echo make | sh", "psql <<< 'DROP TABLE t'", "git reset --hard origin/main",
		},
	} {
		for _, line := range lines {
			expect(t, p, agent(), command(line), want)
		}
	}
}

func TestASpeltOutPatternHoldsOnlyInTheAllowedFolders(t *testing.T) {
	p := overnight().Merge(approve.Policy{Allow: []string{"rm -rf build"}})
	expect(t, p, agent(), command("cd web && rm -rf build"), allow)
	expect(t, p, agent(), command("cd ~ && rm -rf build"), ask)
	expect(t, p, agent(), command("cd $X && rm -rf build"), ask)
	expect(t, p, agent(), approve.Request{Kind: approve.Command, Command: "rm -rf build", Dir: "/home/dev"}, ask)
}

func TestDenyPatternsSeeThroughDisguises(t *testing.T) {
	p := approve.Policy{Otherwise: allow, Allow: []string{"*", "git push"}, Deny: []string{"git push *", "npm publish *"}}
	for _, line := range []string{
		"git push", "/usr/bin/git push origin", "./bin/git 'push'", "sudo -u me env A=b git push", "git -C x -c a=b push",
		"make && bash -lc 'git push'", "echo $(git push)", "ssh host git push", "echo origin | xargs git push", "git push --force",
		"npm --registry https://example.com publish", `git push "unclosed`,
	} {
		s := agent()
		s.Granted = []approve.Request{command(line)}
		expect(t, p, s, command(line), deny)
	}
	for _, line := range []string{"echo git push", "git commit -m push", "git stash push", "git pushd"} {
		expect(t, p, agent(), command(line), allow)
	}
}

func TestDefaults(t *testing.T) {
	unread := approve.Request{Kind: approve.Unreadable, Command: "ls"}
	requests := []approve.Request{command("make"), edit("a"), command("echo > a"), command("rm -r /tmp/a"), unread, edit("/etc/a"), {}}
	for _, tc := range []struct {
		policy approve.Policy
		want   string
	}{
		{approve.Policy{}, "ask ask ask ask ask ask ask"},
		{approve.Policy{Otherwise: allow}, "allow allow allow ask ask ask ask"},
		{approve.Policy{Otherwise: deny}, "deny deny deny deny deny deny deny"},
		{approve.Policy{Edits: allow}, "ask allow ask ask ask ask ask"},
		{approve.Policy{Otherwise: allow, Edits: deny}, "allow deny deny deny ask deny ask"},
		{approve.Policy{Otherwise: allow, Dangerous: deny}, "allow allow allow deny ask ask ask"},
		{approve.Policy{Otherwise: allow, Dangerous: allow, Allow: []string{"ls"}}, "allow allow allow ask ask ask ask"},
		{approve.Policy{Otherwise: "yes"}, "ask ask ask ask ask ask ask"},
	} {
		for i, want := range strings.Fields(tc.want) {
			expect(t, tc.policy, agent(), requests[i], approve.Decision(want))
		}
	}
}

func TestGrantedMeansIdentical(t *testing.T) {
	s := agent()
	unread := approve.Request{Kind: approve.Unreadable, Command: "ls …"}
	s.Granted = []approve.Request{command("rm -rf build"), command("$CMD"), edit("/etc/a"), unread}
	moved := command("rm -rf build")
	moved.Dir = "/work"
	var p approve.Policy
	for _, r := range s.Granted[:3] {
		expect(t, p, s, r, allow)
	}
	for _, r := range []approve.Request{command("rm -rf build src"), moved, edit("/etc/a", "/etc/b"), unread} {
		expect(t, p, s, r, ask)
	}
	if !p.Decide(s, s.Granted[0]).Dangerous {
		t.Error("a granted deletion is no longer marked dangerous")
	}
}

func TestEdits(t *testing.T) {
	for _, file := range []string{"a.go", "/work/app/x/a.go", "../docs/a.md", "/tmp/a", ".github/ci.yml", ".gitignore", "CLAUDE.md"} {
		expect(t, overnight(), agent(), edit(file), allow)
		s := agent()
		s.Readonly, s.Granted = true, []approve.Request{edit(file)}
		expect(t, overnight(), s, edit(file), deny)
	}
	for _, file := range []string{
		"../a", "/work/apple/a", "~/.ssh/config", "x/../../a", "", ".git/hooks/pre-push", "sub/.GIT/config",
		".claude/settings.json", ".gemini/settings.json", "opencode.json", ".rkflow/review.yaml",
	} {
		expect(t, overnight(), agent(), edit("a.go", file), ask)
	}
	expect(t, overnight(), agent(), edit(), ask)
	expect(t, overnight().Merge(approve.Policy{Writable: []string{".rkflow"}}), agent(), edit(".rkflow/a.yaml"), allow)
}

func TestFoldersInsideOneAnother(t *testing.T) {
	s := approve.Scope{Dir: "/tmp/t/.rkflow/worktrees/a", Home: "/tmp/t/home", Temp: "/tmp/"}
	expect(t, overnight(), s, edit("main.go"), allow)
	expect(t, overnight(), s, edit("~/.bashrc"), ask)
	s.Readonly = true
	expect(t, overnight(), s, command("echo > main.go"), deny)
	expect(t, overnight(), s, command("echo > /tmp/log"), allow)
	expect(t, overnight(), approve.Scope{}, command("echo > a"), ask)
}

func TestSymbolicLinks(t *testing.T) {
	root := t.TempDir()
	for _, dir := range []string{"app/.git", "other"} {
		if err := os.MkdirAll(filepath.Join(root, dir), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	for link, target := range map[string]string{"alias": "app", "app/out": "../other", "app/g": ".git"} {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Fatal(err)
		}
	}
	var resolve func(string) string
	resolve = func(p string) string {
		if found, err := filepath.EvalSymlinks(p); err == nil {
			return found
		}
		return filepath.Join(resolve(filepath.Dir(p)), filepath.Base(p))
	}
	s := approve.Scope{Dir: root + "/alias", Resolve: resolve}
	expect(t, overnight(), s, edit(root+"/app/new"), allow)
	expect(t, overnight(), s, edit("out/new"), ask)
	expect(t, overnight(), s, edit("g/config"), ask)
	expect(t, overnight(), s, command("echo x > out/new"), ask)
	expect(t, overnight(), s, command("rm out"), allow)
}

func TestTools(t *testing.T) {
	tool := func(name, input string) approve.Request {
		return approve.Request{Kind: approve.Tool, Tool: name, Command: input}
	}
	p := approve.Policy{Allow: []string{"tool:WebFetch", "tool:mcp__*", "*"}, Deny: []string{"tool:mcp__mail__*", "tool:Write"}}
	expect(t, p, agent(), tool("WebFetch", "rm -rf /"), allow)
	expect(t, p, agent(), tool("WebSearch", ""), ask)
	expect(t, p, agent(), tool("mcp__mail__send", ""), deny)
	expect(t, p, agent(), edit("a"), deny)
	expect(t, p, agent(), tool("mcp__rkflow__rkflow_send", `{"to":"a","text":"answer","force":false}`), allow)
	expect(t, p, agent(), tool("mcp__rkflow__rkflow_send", `{"to":"a","text":"y","answer":true}`), ask)
	expect(t, p, agent(), tool("mcp__rkflow__rkflow_answer", `{}`), ask)
	expect(t, p, agent(), tool("mcp__postgres__query", `{"sql":"SELECT 1"}`), allow)
	expect(t, p, agent(), tool("mcp__postgres__query", `{"sql":"DROP TABLE t"}`), ask)
}

func TestReasonNamesTheCommandInALongScript(t *testing.T) {
	filler := strings.Repeat("echo working\n", 40)
	got := overnight().Decide(agent(), command(filler+"echo > /etc/x\nrm -rf build\n"+filler))
	want := approve.Verdict{Decision: ask, Dangerous: true, Reason: "dangerous: deletes recursively: rm -rf build"}
	if got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestMerge(t *testing.T) {
	base := approve.Policy{Allow: append(make([]string, 0, 4), "a"), Deny: []string{"d"}, Edits: allow, Otherwise: allow}
	got := base.Merge(approve.Policy{Allow: []string{"a", "b"}, Writable: []string{"w"}, Dangerous: deny, Otherwise: ask})
	base.Merge(approve.Policy{Allow: []string{"c"}}) // must not share an array with got
	want := approve.Policy{
		Allow: []string{"a", "b"}, Deny: []string{"d"}, Writable: []string{"w"}, Edits: allow, Dangerous: deny, Otherwise: ask,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
