package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/rkflow/rkflow/internal/scripted"
	"github.com/rkflow/rkflow/internal/test/testrig"
)

// recipe gives the part of docs/recipes.md that a pattern's group matches.
func (r rig) recipe(pattern string) string {
	r.t.Helper()
	page, err := os.ReadFile("../../../docs/recipes.md")
	found := regexp.MustCompile(pattern).FindSubmatch(page)
	if found == nil {
		r.t.Fatalf("the page has no %#q: %v", pattern, err)
	}
	return string(found[1])
}

// shell runs a script that has rkflow on its PATH.
func (r rig) shell(script string) testrig.Result {
	if !r.Exists(r.Tools + "/rkflow") {
		r.Link("rkflow", testrig.Bin(r.t))
	}
	return r.Exec(r.Command("bash", "-ec", script))
}

func TestTheRecipeForAPhone(t *testing.T) {
	curl, err := exec.LookPath("curl")
	if err != nil {
		t.Skip("it needs curl")
	}
	r := newRig(t)
	r.Link("curl", curl)
	posts := make(chan string, 10)
	ntfy := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		posts <- request.Method + " " + request.URL.Path + " " + request.Header.Get("Title") + "\n" + string(body)
	}))
	defer ntfy.Close()
	next := func() string {
		r.Wait("a message", func() bool { return len(posts) > 0 })
		return strings.TrimSpace(<-posts)
	}
	setUp := regexp.MustCompile(`https?://[^/\s]+`).ReplaceAllString(r.recipe("(?s)```bash\n(.*?)```"), ntfy.URL)

	r.shell(setUp + "rkflow run " + r.flow("steps: [{human: Ship it, choices: [ship]}]") + " --id r --unattended").Want(3)
	message := next()
	contains(t, message, "POST /your-long-topic rkflow\n", "Ship it")
	r.shell(setUp + message[strings.LastIndex(message, "rkflow answer "):] + " --resume --unattended").Want(0)
	contains(t, next(), "done")
}

func TestTheRecipeForATimerResumes(t *testing.T) {
	r := newRig(t)
	r.flow("steps: [run: 'touch begun; until [ -e go -o ! -e begun ]; do sleep 0.05; done', human: Ship it]")
	p := r.start()
	r.Wait("the command", func() bool { return r.Exists("begun") })
	p.Kill()
	r.Write("go", "")
	r.shell(r.recipe(`ExecStartPre=-(.*)`)).Want(3)
	r.pending("question")
}

func TestTheRecipeForCI(t *testing.T) {
	r := newRig(t)
	r.Git("update-ref", "refs/remotes/origin/main", "HEAD")
	r.Write("db.go", "one\n")
	r.commitAll("Add a database")
	agents := r.panel(map[string][]scripted.Turn{"design": {
		finds(finding("minor", "db.go", 1, "No test.")),
	}})
	// The scripted agent can play only Claude Code.
	r.shell(r.recipe(`- run: (rkflow .*)`) + " --agent security=claude").Want(0)
	contains(t, agents["design"].Prompts()[0], "db.go")
	if results, complete := r.sarifRun(r.Path(r.recipe(`sarif_file: (.*)}`))); results != 1 || !complete {
		t.Errorf("the SARIF has %d results; complete: %v", results, complete)
	}
}
