package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rkflow/rkflow/internal/findings"
	"github.com/rkflow/rkflow/internal/scripted"
	"github.com/rkflow/rkflow/internal/test/testrig"
)

// panel scripts the panel's reviewers by name. One without turns finds nothing.
func (r rig) panel(turns map[string][]scripted.Turn) map[string]*testrig.Agent {
	agents := map[string]*testrig.Agent{}
	for _, name := range []string{"correctness", "design", "security"} {
		agents[name] = r.Agent(name, scripted.Script{Report: scripted.Claude, Turns: turns[name], Default: finds()})
	}
	a := agents["design"]
	r.Write(r.Tools+"/claude", fmt.Sprintf("#!/bin/sh\nexec '%s' scripted '%s'/\"$RKFLOW_AGENT\"%s \"$@\"\n", a.Argv()[0], filepath.Dir(a.Script), filepath.Ext(a.Script)))
	return agents
}

func panelArgs(more ...string) []string {
	return append([]string{"run", "panel", "--agent", "security=claude", "--id", "r", "--json", "--unattended"}, more...)
}

func finding(severity, file string, line int, problem string) string {
	return fmt.Sprintf(`{"severity": %q, "file": %q, "line": %d, "problem": %q, "fix": "Mend it."}`, severity, file, line, problem)
}

func finds(found ...string) scripted.Turn {
	return scripted.Turn{Reply: "```json\n{\"findings\": [" + strings.Join(found, ", ") + "]}\n```"}
}

// rows gives a panel's findings, a line for each.
func rows(t *testing.T, result testrig.Result) (lines []string) {
	t.Helper()
	var found []findings.Finding
	if err := json.Unmarshal([]byte(output(t, result, "findings")), &found); err != nil {
		t.Fatal(err)
	}
	for _, f := range found {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s %s:%d (%s) %s", f.Severity, f.File, f.Line, f.Reviewer, f.Missing)))
	}
	return lines
}

// sarifRun gives the number of results in a SARIF file, and whether it says that the review was complete.
func (r rig) sarifRun(path string) (results int, complete bool) {
	r.t.Helper()
	var log struct {
		Runs []struct {
			Results     []json.RawMessage
			Invocations []struct{ ExecutionSuccessful bool }
		}
	}
	if err := json.Unmarshal([]byte(r.Read(path)), &log); err != nil {
		r.t.Fatal(err)
	}
	return len(log.Runs[0].Results), log.Runs[0].Invocations[0].ExecutionSuccessful
}

func (r rig) commitAll(message string) {
	r.Git("add", "-A")
	r.Git("commit", "-qm", message)
}

func TestPanelDoesNotApproveOnAnExample(t *testing.T) {
	r := newRig(t)
	r.Write("db.go", "one\n")
	answer := finds(finding("critical", "db.go", 1, "SQL injection."))
	agents := r.panel(map[string][]scripted.Turn{"security": {{Reply: answer.Reply + "\nA clean result would be:\n" + finds().Reply}, answer}})
	result := r.Run(panelArgs()...).Want(1)
	equal(t, "the verdict", output(t, result, "verdict"), "changes")
	contains(t, agents["security"].Prompts()[1], "2 different answers", "in full")
}

func TestPanelMergesTheSameFinding(t *testing.T) {
	r := newRig(t)
	r.Write("db.go", strings.Repeat("line\n", 9))
	said := []string{"name is concatenated into the query.", "The query is open to SQL injection.", "SQL injection through name."}
	r.panel(map[string][]scripted.Turn{
		"correctness": {finds(finding("major", "./db.go", 6, said[0]), finding("minor", "db.go", 7, "The error is ignored."))},
		"design":      {finds(finding("minor", "b/db.go", 8, said[1]))},
		"security":    {finds(finding("critical", r.Path("db.go"), 7, said[2]))},
	})
	result := r.Run(panelArgs("sarif=out/panel.sarif")...).Want(1)
	equal(t, "the findings", rows(t, result), []string{"critical db.go:7 (correctness, design, security)", "minor db.go:7 (correctness)"})
	for _, text := range []string{output(t, result, "report"), output(t, result, "findings"), r.Read("out/panel.sarif")} {
		contains(t, text, said...)
	}
	if results, complete := r.sarifRun("out/panel.sarif"); results != 2 || !complete {
		t.Errorf("the SARIF has %d results; complete: %v", results, complete)
	}
}

func TestPanelKeepsTheOthersFindingsWhenOneFails(t *testing.T) {
	r := newRig(t)
	r.Write("db.go", "one\n")
	agents := r.panel(map[string][]scripted.Turn{
		"design":   {finds(finding("minor", "db.go", 1, "No test."))},
		"security": {{Reply: "Hm."}, {Reply: "Hm."}},
	})
	sarif := r.Root + "/panel.sarif"
	result := r.Run(panelArgs("sarif=" + sarif)...).Want(1)
	equal(t, "the verdict", output(t, result, "verdict"), "none")
	equal(t, "the findings", rows(t, result), []string{"minor db.go:1 (design)"})
	contains(t, output(t, result, "report"), "security failed", "No test.")
	if results, complete := r.sarifRun(sarif); results != 1 || complete {
		t.Errorf("the SARIF has %d results; complete: %v", results, complete)
	}

	equal(t, "the verdict after a resume", output(t, r.resume().Want(0), "verdict"), "approve")
	equal(t, "prompts", []int{len(agents["design"].Prompts()), len(agents["security"].Prompts())}, []int{1, 3})
	if results, complete := r.sarifRun(sarif); results != 1 || !complete {
		t.Errorf("after a resume the SARIF has %d results; complete: %v", results, complete)
	}
}

func TestPanelReviewsABranchWithoutACheckout(t *testing.T) {
	r := newRig(t)
	r.Write("api/old.go", "one\ntwo\n")
	r.Write("api/db.go", "one\n")
	r.commitAll("Start")
	start, trunk := r.Git("rev-parse", "HEAD"), r.Git("branch", "--show-current")
	r.Git("checkout", "-qb", "topic")
	r.Write("api/db.go", "one\ntwo\nthree")
	if err := os.Remove(r.Path("api/old.go")); err != nil {
		t.Fatal(err)
	}
	r.commitAll("Work")
	tip := r.Git("rev-parse", "HEAD")
	r.Git("checkout", "-q", trunk)
	r.Write("later.go", "one\n")
	r.commitAll("Go on")
	r.Write("mine.txt", "private")

	agents := r.panel(map[string][]scripted.Turn{"design": {finds(
		finding("minor", "db.go", 3, "A."), finding("minor", "api/db.go", 4, "B."), finding("minor", "a/api/old.go", 2, "C."), finding("major", "later.go", 1, "D."),
	)}})
	cmd := r.Rkflow(panelArgs("head=topic")...)
	cmd.Dir = r.Path("api")
	result := r.Exec(cmd).Want(1)
	equal(t, "the findings", rows(t, result), []string{
		"major later.go:1 (design) file", "minor api/db.go:3 (design)", "minor api/db.go:4 (design) line", "minor api/old.go:2 (design)",
	})
	equal(t, "the verdict", output(t, result, "verdict"), "changes")
	prompt := agents["design"].Prompts()[0]
	contains(t, prompt, "git diff "+start+" "+tip, "git show "+tip+":path", "api/old.go")
	equal(t, "the prompt names other work", strings.Contains(prompt, "later.go") || strings.Contains(prompt, "mine.txt"), false)
	equal(t, "the checkout", r.Git("status", "--short", "--branch"), "## "+trunk+"\n?? mine.txt")
}

func TestPanelWritesSARIFWhenItCannotStart(t *testing.T) {
	r := newRig(t)
	r.panel(nil)
	result := r.Run(panelArgs("head=nowhere", "sarif=panel.sarif")...).Want(1)
	contains(t, result.Stderr, `"nowhere" names no commit`)
	equal(t, "the verdict", output(t, result, "verdict"), "none")
	if results, complete := r.sarifRun("panel.sarif"); results != 0 || complete {
		t.Errorf("the SARIF has %d results; complete: %v", results, complete)
	}
}
