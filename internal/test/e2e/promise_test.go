package e2e

import (
	"bytes"
	"compress/gzip"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rkflow/rkflow/internal/scripted"
	"github.com/rkflow/rkflow/internal/test/testrig"
)

// These tests hold what a release promises: its output, and what it has stored.

var (
	update = flag.Bool("update", false, "rewrite the golden file; a release may only add to it")
	store  = flag.String("store", "", "write today's stores to this new folder, such as testdata/format2")
)

func TestJSONAndExitCodes(t *testing.T) {
	r := newRig(t)
	r.solo(scripted.Script{Report: scripted.Claude, Default: scripted.Turn{Tokens: 100}}, `
steps:
  - {id: one, ask: a, prompt: x}
  - {id: ship, human: Ship it, choices: [yes, no]}
  - {if: steps.ship.answer == "no", fail: not shipped}
outputs: {reply: "${{ steps.one.reply }}"}
`)
	r.Write("bad.yaml", "steps: [lgo: x]\n")
	r.Setenv("FLOW", r.Root+"/flow.yaml")
	var got strings.Builder
	for _, line := range []string{
		"run $FLOW --id r --unattended", "runs", "mux capture -L rkflow-r nobody", "mux await -L rkflow-r a", "mux resolve -L rkflow-r a",
		"mux servers", "mux snapshot list", "agents -L rkflow-r", "answer r maybe", "answer r no", "resume r", "cancel r",
		"run $FLOW --id r2 --unattended", "answer r2 yes --resume", "log r2", "status nope",
		"check bad.yaml", "policy ls", "mux new scratch --ephemeral", "mux reap --ephemeral --yes", "jobs", "msg status",
	} {
		result := r.Run(append(strings.Fields(os.Expand(line, r.Getenv)), "--json")...)
		fmt.Fprintf(&got, "$ rkflow %s --json\n%sexit %d\n\n", line, result.Stdout, result.Code)
	}
	text := strings.NewReplacer(r.Root, "ROOT", fmt.Sprint("tmux-", os.Getuid()), "tmux-UID").Replace(got.String())
	for pattern, word := range map[string]string{
		`\d{4}-\d\d-\d\d[T ][\d:.]+(Z|[+-][\d:]+)?`:              "TIME",
		`("(pid|elapsed_ms|seconds)": ?)[\d.e-]+`:                "${1}0",
		`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`:              "UUID",
		`(?m)^\{"seq":\d+,[^\n]*"event":"wait(-ended)?"[^\n]*\n`: "",
		`"seq":\d+`:    `"seq":0`,
		`"by":"[^"]+"`: `"by":"USER"`,
	} {
		text = regexp.MustCompile(pattern).ReplaceAllString(text, word)
	}
	const golden = "testdata/output.golden"
	if *update {
		_ = os.WriteFile(golden, []byte(text), 0o644)
	}
	want, _ := os.ReadFile(golden)
	equal(t, golden, text, string(want))
}

// storedFlow names no path, so that its run can be resumed anywhere.
const storedFlow = `
inputs: {word: {}}
agents: {a: {command: [stored-agent]}}
vars: {seen: ""}
steps:
  - id: rounds
    max: 3
    loop:
      - {id: one, ask: a, prompt: "${{ inputs.word }} ${{ loop.round }}"}
      - {id: c, run: "echo ${{ steps.one.reply }}"}
      - set: {seen: "${{ vars.seen }}[${{ steps.c.output }}]"}
      - {if: loop.round == 2, human: Go on}
outputs: {seen: "${{ vars.seen }}"}
`

func storedFiles() []string { return []string{"shared.db", "runs/r/run.db"} }

func TestEveryReleasedStoreOpensAndResumes(t *testing.T) {
	if *store != "" {
		t.Run("write", writeStores)
	}
	folders, _ := filepath.Glob("testdata/format*")
	if len(folders) == 0 {
		t.Fatal("there are no stores")
	}
	for _, folder := range folders {
		t.Run(folder, func(t *testing.T) {
			r := newRig(t)
			for _, name := range storedFiles() {
				packed, _ := os.ReadFile(filepath.Join(folder, filepath.Base(name)+".gz"))
				unpacked, err := gzip.NewReader(bytes.NewReader(packed))
				if err != nil {
					t.Fatal(err)
				}
				data, _ := io.ReadAll(unpacked)
				r.Write(r.State+"/"+name, string(data))
			}
			a := r.Agent("a", scripted.Script{Default: scripted.Turn{Reply: "new {{prompt}}"}})
			a.Install("stored-agent")
			contains(t, r.Run("mux", "servers").Want(0).Stdout, "rkflow-r", "kept")
			contains(t, r.Run("mux", "snapshot", "show", "kept").Want(0).Stdout, "labelled")
			contains(t, r.Run("log", "r").Want(0).Stdout, "old say 1")
			r.Run("msg", "status").Want(0)
			r.pending("question")
			equal(t, "the outputs", output(t, r.answer("yes").Want(0), "seen"), "[old say 1][old say 2][new say 3]")
			took(t, a, "say 3")
		})
	}
}

func writeStores(t *testing.T) {
	r := rig{testrig.New(t), t}
	r.Agent("a", scripted.Script{Default: scripted.Turn{Reply: "old {{prompt}}"}}).Install("stored-agent")
	r.flow(storedFlow)
	run := r.Rkflow(r.runArgs([]string{"word=say", "--unattended"})...)
	run.Dir = "/"
	r.Exec(run).Want(3)
	r.Run("mux", "new", "kept").Want(0)
	r.Run("mux", "name", "-L", "kept", "%0", "labelled").Want(0)
	inbox := r.Agent("inbox", scripted.Script{Report: scripted.Option})
	pane := r.NewPane("mail", inbox.Argv()...)
	inbox.WaitFor(scripted.Ready, 1)
	r.Run("msg", "send", "-L", "mail", pane.ID, "a message").Want(0)
	r.Wait("the worker to end", func() bool { return !r.Exists(r.State + "/worker.pending") })
	if err := os.Mkdir(*store, 0o755); err != nil {
		t.Fatal(err)
	}
	for _, name := range storedFiles() {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, _ = io.WriteString(w, r.Read(r.State+"/"+name))
		_ = w.Close()
		_ = os.WriteFile(filepath.Join(*store, filepath.Base(name)+".gz"), packed.Bytes(), 0o644)
	}
}
