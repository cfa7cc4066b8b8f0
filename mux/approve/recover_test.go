package approve_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/internal/undo"
	"github.com/rkflow/rkflow/mux/approve"
)

// inCheckout gives an agent in a checkout with tracked, new and ignored files, and a nested repository. Only scratch is made during its run.
func inCheckout(t *testing.T) approve.Scope {
	t.Helper()
	root := proc.RealPath(t.TempDir())
	t.Setenv("HOME", root+"/home")
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	setup := exec.Command("sh", "-ec", `
		mkdir -p home tmp/old tmp/state/runs work; ln -s ../work tmp/link; cd work
		git config --global user.name Test; git config --global user.email test@example.com
		mkdir -p src/__pycache__ build data node_modules notes vendor/lib scratch
		printf '.env\ndata\nnode_modules\n__pycache__\nscratch\n' >.gitignore
		touch src/a.go src/__pycache__/a.pyc build/make.sh build/.env .env data/app.db node_modules/a.js vendor/lib/edit
		git init -q; git add .gitignore src build; git commit -qm Start
		git add -f .env; git branch with-env $(git commit-tree -m Env $(git write-tree)); git reset -q
		git init -q vendor/lib; touch notes/new; sleep 0.05`)
	setup.Dir = root
	if out, err := setup.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	s := approve.Scope{Dir: root + "/work", Home: root + "/home", Temp: root + "/tmp", Resolve: proc.RealPath}
	s.Disk = undo.Survey(t.Context(), s.Dir, time.Now().Add(-25*time.Millisecond), root+"/tmp/state")
	if err := os.WriteFile(filepath.Join(s.Dir, "scratch", "out"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestRecoverableCommands(t *testing.T) {
	s, p := inCheckout(t), approve.Policy{Otherwise: allow, Recoverable: allow}
	for _, row := range table(t, "recoverable") {
		want, line, _ := strings.Cut(row, " ")
		if v := p.Decide(s, command(line)); string(v.Decision) != want || v.Decision == allow && (!v.Recoverable || v.Dangerous) {
			t.Errorf("%s\n\tgot %+v", row, v)
		}
		if v := overnight().Decide(s, command(line)); v.Decision != ask || !v.Dangerous {
			t.Errorf("without the key, %s\n\tgot %+v", line, v)
		}
	}
}

func TestRecoverableAmongTheOtherKeys(t *testing.T) {
	s, remove := inCheckout(t), command("rm -rf src")
	expect(t, approve.Policy{Recoverable: allow}, s, remove, allow)
	expect(t, approve.Policy{Recoverable: allow}, s, command("sudo rm -rf src"), ask)
	expect(t, approve.Policy{Recoverable: allow, Edits: deny}, s, remove, deny)
	expect(t, approve.Policy{Recoverable: allow, Deny: []string{"rm *"}}, s, remove, deny)
	expect(t, approve.Policy{Recoverable: ask, Dangerous: deny, Otherwise: allow}, s, remove, ask)
	expect(t, approve.Policy{Recoverable: deny, Otherwise: allow}, s, remove, deny)
	s.Readonly = true
	expect(t, approve.Policy{Recoverable: allow}, s, remove, deny)
}
