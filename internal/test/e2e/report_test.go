package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/rkflow/rkflow/internal/scripted"
)

func TestReportOfAFailedAndThenResumedRun(t *testing.T) {
	r := newRig(t)
	reply := strings.Repeat("word ", 500) + "the reply's end"
	r.solo(scripted.Script{Turns: []scripted.Turn{{Write: map[string]string{"new.txt": "a new line\n"}, Reply: reply}}}, `
steps:
  - {id: one, ask: a, prompt: the prompt}
  - {id: tests, run: "seq 2000; test -e ../mended"}
`)
	r.run().Want(1)
	contains(t, r.Run("log").Want(0).Stdout, "the reply's end", " 1500\n")

	path := strings.TrimSpace(r.Run("report").Want(0).Stdout)
	equal(t, "the path", path, filepath.Join(r.State, "runs", "r", "report.html"))
	contains(t, r.Read(path), "<h1>Failed", "rkflow resume r", "the prompt", "the reply&#39;s end", "\n1500\n", "new.txt", "&#43;a new line")
	equal(t, "the work tree", strings.TrimSpace(r.Git("status", "--porcelain")), "?? new.txt")

	r.Write(r.Root+"/mended", "")
	r.resume().Want(0)
	contains(t, r.Run("report", "r", "-o", "-").Want(0).Stdout, "<h1>Done", "attempt 2", "resumed", "exit code 1")
	r.Run("report", "-o", r.Root+"/pr.MD").Want(0)
	contains(t, r.Read(r.Root+"/pr.MD"), ": Done\n", "1 turn", "the reply's end")
	contains(t, r.Run("report", "-o", "no/folder").Want(1).Stderr, "no such file", "give -o")
}
