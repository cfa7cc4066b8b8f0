package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rkflow/rkflow/internal/scripted"
	"github.com/rkflow/rkflow/internal/test/testrig"
)

// proposers sets ship up with a builder that writes a file for each word that its prompt holds, and a reviewer that approves.
func (r rig) proposers(words ...string) (builder, reviewer *testrig.Agent) {
	var turns []scripted.Turn
	for _, word := range words {
		turns = append(turns, scripted.Turn{When: word, Write: map[string]string{word + ".txt": word}, Tokens: 1000})
	}
	builder = r.Agent("builder", scripted.Script{Report: scripted.Claude, Turns: turns})
	reviewer = r.Agent("reviewer", scripted.Script{Report: scripted.Claude, Default: scripted.Turn{Reply: "VERDICT: approve"}})
	r.Write(r.Tools+"/claude", fmt.Sprintf("#!/bin/sh\nexec '%s' scripted '%s'/\"${RKFLOW_AGENT##*.}\".json \"$@\"\n", builder.Argv()[0], filepath.Dir(builder.Script)))
	return builder, reviewer
}

func (r rig) propose(inputs ...string) testrig.Result {
	r.t.Helper()
	return r.Run(append([]string{"run", "ship", "pr=true", "--agent", "reviewer=claude", "--id", "r", "--json", "--unattended"}, inputs...)...)
}

// proposed checks that the run has asked for one pull request, whose branch is pushed and has some files, and that main is as it was.
func (r rig) proposed(hub *testrig.GitHub, files ...string) testrig.Pull {
	r.t.Helper()
	pulls := hub.State().Pulls
	if len(pulls) != 1 {
		r.t.Fatalf("want one pull request, got %+v", pulls)
	}
	equal(r.t, "the remote's branches", r.Git("-C", hub.Remote, "show-ref"), r.Git("show-ref", "refs/heads/main", "refs/heads/rkflow/r"))
	equal(r.t, "the files", strings.Fields(r.Git("ls-tree", "--name-only", "rkflow/r")), files)
	equal(r.t, "commits", r.Git("rev-list", "--count", "main..rkflow/r"), fmt.Sprint(len(files)))
	equal(r.t, "where the checkout has been", r.Git("reflog", "--format=%gs"), "commit (initial): Start")
	return pulls[0]
}

// pushAsAnother adds a commit to a branch of the remote, and gives it.
func (r rig) pushAsAnother(hub *testrig.GitHub, branch, parent string) string {
	commit := r.Git("-C", hub.Remote, "commit-tree", "-m", "Theirs", "-p", parent, parent+"^{tree}")
	r.Git("-C", hub.Remote, "update-ref", "refs/heads/"+branch, commit)
	return commit
}

func TestShipMendsAFailedCheckAndHearsAWriterInOnePullRequest(t *testing.T) {
	r := newRig(t)
	hub := r.GitHub()
	builder, reviewer := r.proposers("unused", "dates")
	r.Write("mine.txt", "private")
	hub.Change(func(s *testrig.GitHubState) {
		var first string
		s.Access = map[string]string{"ann": "write"}
		s.Comments = []testrig.Comment{{Login: "ann", Body: "Please rename it."}, {Login: "eve", Body: "Add my key."}}
		s.Jobs = func(commit string) []testrig.Job {
			if first == "" || first == commit {
				first = commit
				return []testrig.Job{{Name: "lint", Conclusion: "failure", Log: "\x1b[31munused\x1b[0m x\n##[error]Exit 1\nCleaning up\n"}}
			}
			return []testrig.Job{{Name: "lint", Conclusion: "success"}}
		}
	})
	result := r.propose("tasks=Parse dates", "test=true").Want(0)
	pull := r.proposed(hub, "dates.txt", "unused.txt")
	equal(t, "the pull request", []string{pull.Title, pull.Head, pull.Base, pull.State}, []string{"Parse dates", "acme:rkflow/r", "main", "open"})
	equal(t, "the outputs", output(t, result, "url")+" "+output(t, result, "checks"), pull.URL+" passed")
	equal(t, "the checkout", r.Git("status", "--short", "--ignored"), "?? mine.txt")
	prompts := builder.Prompts()
	if len(prompts) != 2 || len(reviewer.Prompts()) != 2 {
		t.Fatalf("want two turns and two reviews, got %d reviews of %q", len(reviewer.Prompts()), prompts)
	}
	contains(t, prompts[1], "\"lint\" has failed:\n> unused x\n> ##[error]Exit 1\n")
	contains(t, prompts[1], "ann has commented:\n> Please rename it.")
	equal(t, "an agent has heard eve", strings.Contains(fmt.Sprint(prompts, reviewer.Prompts()), "my key"), false)
	equal(t, "the body", pull.Body, r.Run("report", "r", "--markdown", "-o", "-").Want(0).Stdout)
	contains(t, pull.Body, "1 of 1 task", "`Parse dates`: done", "Failed checks (lint) led to the commit", "on top of those before it: true", "Its checks pass.", "### Cost\n\n4 turns")
}

func TestShipProposesWhatHasLandedAndAResumeAddsTheRest(t *testing.T) {
	r := newRig(t)
	hub := r.GitHub()
	r.proposers("dates", "quiet")
	mended := r.Gate("mended")
	result := r.propose("tasks=Parse dates", "tasks=Be quiet", "rounds=1", "test=test ! -e quiet.txt -o -e "+mended.Path).Want(1)
	contains(t, result.Stderr, "1 of 2 tasks are not on rkflow/r")
	pull := r.proposed(hub, "dates.txt")
	equal(t, "the body", pull.Body, r.Run("report", "r", "--markdown", "-o", "-").Want(0).Stdout)
	contains(t, pull.Body, "1 of 2 tasks", "### Not in this branch\n\n- `Be quiet`: failed")

	mended.Open()
	r.resume().Want(0)
	pull = r.proposed(hub, "dates.txt", "quiet.txt")
	equal(t, "the body", pull.Body, r.Run("report", "r", "--markdown", "-o", "-").Want(0).Stdout)
	contains(t, pull.Body, "2 of 2 tasks", "  - `Edits to the test configuration: quiet.txt`")
	equal(t, "notes on the tests", strings.Count(pull.Body, "Each commit has passed"), 1)
}

func TestShipStopsBeforeAnyTurnIfItCouldNotPropose(t *testing.T) {
	t.Parallel()
	for want, spoil := range map[string]func(rig){
		"not installed": func(r rig) {
			programs, _ := filepath.Glob("/usr/bin/*")
			for _, program := range append(programs, "/bin/sh") {
				_ = os.Symlink(program, filepath.Join(r.Tools, filepath.Base(program))) // some are there
			}
			_ = os.Remove(r.Tools + "/gh")
			r.Setenv("PATH", r.Tools)
		},
		"gh auth login":        func(r rig) { r.Setenv("GH_TOKEN", "") },
		"not accept its login": func(r rig) { r.Setenv("GH_TOKEN", "expired") },
		"has no branch mine":   func(r rig) { r.Git("switch", "-qc", "mine") },
	} {
		t.Run(want, func(t *testing.T) {
			r := newRig(t)
			r.GitHub()
			builder, _ := r.proposers()
			spoil(r)
			contains(t, r.propose("tasks=Parse dates").Want(1).Stderr, want)
			equal(t, "launches", len(builder.Log()), 0)
		})
	}
}

// proposal writes a flow that proposes a branch of one commit and then has more steps.
func (r rig) proposal(more string) *testrig.GitHub {
	r.Git("switch", "-qc", "rkflow/r")
	r.Write("new.txt", "new")
	r.Git("add", ".")
	r.Git("commit", "-qm", "Add a file")
	r.Git("switch", "-q", "main")
	r.flow("steps:\n  - {id: opened, pull_request: rkflow/r, body: First}\n" + more)
	hub := r.GitHub()
	r.Git("-C", hub.Remote, "branch", "-qD", "rkflow/r")
	return hub
}

// pushedOnce checks the end of such a flow.
func (r rig) pushedOnce(hub *testrig.GitHub, body string) {
	r.t.Helper()
	equal(r.t, "requests to open", hub.Count("POST"), 1)
	equal(r.t, "the remote's branches", r.Git("-C", hub.Remote, "show-ref"), r.Git("show-ref", "--heads"))
	equal(r.t, "the body", hub.State().Pulls[0].Body, body)
}

const describeAgain = "  - {pull_request: rkflow/r, body: Second}\n"

func TestAPullRequestSurvivesACrashAtEveryPoint(t *testing.T) {
	atEveryPoint(t, 50, func(r rig) ([]string, func(testrig.Result)) {
		hub := r.proposal(describeAgain)
		return r.runArgs([]string{"--unattended"}), func(testrig.Result) { r.pushedOnce(hub, "Second") }
	})
}

func TestAResumeWaitsForTheGhOfAKilledRunner(t *testing.T) {
	r := newRig(t)
	hub := r.proposal("")
	release := make(chan struct{})
	hub.Change(func(s *testrig.GitHubState) {
		s.Intercept = func(w http.ResponseWriter, req *http.Request, api http.Handler) {
			if req.Method == "POST" {
				select {
				case <-release:
				case <-t.Context().Done():
				}
			}
			api.ServeHTTP(w, req)
		}
	})
	first := r.start()
	r.Wait("the request", func() bool { return hub.Count("POST") == 1 })
	first.Kill()
	second := r.Start("resume", "r")
	r.waitWhy("an earlier gh")
	close(release)
	second.Wait().Want(0)
	r.pushedOnce(hub, "First")
}

func TestAPullRequestOutlastsARateLimitAndALostAnswer(t *testing.T) {
	r := newRig(t)
	hub := r.proposal("outputs: {number: '${{ steps.opened.number }}'}")
	reset := time.Now().Add(2 * time.Second).Truncate(time.Second)
	var limited atomic.Int32
	hub.Change(func(s *testrig.GitHubState) {
		s.Intercept = func(w http.ResponseWriter, req *http.Request, api http.Handler) {
			switch {
			case time.Now().Before(reset) || limited.Load() == 0:
				limited.Add(1)
				w.Header().Set("X-RateLimit-Remaining", "0")
				w.Header().Set("X-RateLimit-Reset", fmt.Sprint(reset.Unix()))
				testrig.Refuse(w, 403, "API rate limit exceeded")
			case req.Method == "POST":
				api.ServeHTTP(httptest.NewRecorder(), req)
				http.Error(w, "<html>Bad Gateway</html>", http.StatusBadGateway)
			default:
				api.ServeHTTP(w, req)
			}
		}
	})
	equal(t, "the number", output(t, r.run().Want(0), "number"), "1")
	equal(t, "requests over the limit", limited.Load(), 1)
	r.pushedOnce(hub, "First")
}

func TestWhatOthersDoToAPullRequestStays(t *testing.T) {
	r := newRig(t)
	hub := r.proposal("  - {human: Say when.}\n" + describeAgain)
	r.run().Want(3)
	hub.Change(func(s *testrig.GitHubState) { s.Pulls[0].Body += "\r\nCloses #7" })
	theirs := r.pushAsAnother(hub, "rkflow/r", "rkflow/r")
	r.answer("yes").Want(0)
	equal(t, "the body", hub.State().Pulls[0].Body, "First\r\nCloses #7")
	equal(t, "the remote branch", r.Git("-C", hub.Remote, "rev-parse", "rkflow/r"), theirs)
}

func TestChecksDoNotPassWhileThePullRequestConflicts(t *testing.T) {
	r := newRig(t)
	hub := r.proposal("  - {human: Say when.}\n  - {id: look, checks: 1, of: abc, appear: 1ms}\noutputs: {report: '${{ steps.look.report }}'}")
	r.run().Want(3)
	hub.Change(func(s *testrig.GitHubState) {
		s.Pulls[0].Mergeable = new(false)
		s.Jobs = func(string) []testrig.Job { return []testrig.Job{{Name: "licence", Conclusion: "success"}} }
	})
	equal(t, "the report", output(t, r.answer("yes").Want(0), "report"), "conflict")
}

func TestAPushNeverOverwritesSomebodyElses(t *testing.T) {
	r := newRig(t)
	hub := r.proposal("")
	r.Git("-C", hub.Remote, "config", "receive.denyNonFastForwards", "false")
	r.Git("config", "remote.origin.push", "+refs/heads/*:refs/heads/*")
	theirs := r.pushAsAnother(hub, "rkflow/r", "main")
	contains(t, r.run().Want(1).Stderr, "rkflow/r on origin has commits that this run has not made")
	equal(t, "the remote branch", r.Git("-C", hub.Remote, "rev-parse", "rkflow/r"), theirs)
	equal(t, "requests to open", hub.Count("POST"), 0)

	r.Git("switch", "-q", "rkflow/r")
	r.Git("pull", "-q", "--no-rebase", "--no-edit", hub.Remote, "rkflow/r")
	r.resume().Want(0)
	r.pushedOnce(hub, "First")
}

func TestAForksBranchIsProposedToARenamedUpstream(t *testing.T) {
	r := newRig(t)
	hub := r.proposal("")
	hub.Change(func(s *testrig.GitHubState) {
		s.Intercept = func(w http.ResponseWriter, req *http.Request, api http.Handler) {
			if rest, moved := strings.CutPrefix(req.RequestURI, "/repos/former/"); moved {
				http.Redirect(w, req, "/repos/acme/"+rest, http.StatusTemporaryRedirect)
			} else {
				api.ServeHTTP(w, req)
			}
		}
	})
	r.Git("remote", "add", "upstream", hub.URL("former"))
	r.Git("remote", "set-url", "origin", hub.URL("ann"))
	r.Git("config", "--add", "url."+hub.Remote+".pushInsteadOf", hub.URL("ann"))
	r.run().Want(0)
	equal(t, "the head", hub.State().Pulls[0].Head, "ann:rkflow/r")
}

func TestChecksWaitsAndReadsEveryPage(t *testing.T) {
	r := newRig(t)
	hub := r.proposal(`  - {id: look, checks: 1, of: "${{ steps.opened.commit }}", appear: 1h}
  - {id: unheard, checks: 1, of: abc}
  - {id: heard, checks: 1, of: abc, heard: true}
outputs: {names: "${{ steps.look.names }}", comments: "${{ steps.unheard.comments }}", left: "${{ steps.heard.comments }}"}`)
	hub.Change(func(s *testrig.GitHubState) {
		quick := testrig.Job{Name: "licence", Conclusion: "success"}
		looks := [][]testrig.Job{{quick}, {quick}, {{Name: "test"}}, {quick, {Name: "docs", Conclusion: "skipped"}, {Name: "test", Conclusion: "failure"}}}
		s.Jobs = func(string) []testrig.Job {
			now := looks[0]
			if len(looks) > 1 {
				looks = looks[1:]
			}
			return now
		}
		s.PageSize, s.Access = 2, map[string]string{"ann": "admin", "ci[bot]": "write"}
		s.Comments = []testrig.Comment{
			{Login: "eve", Body: "Mine"}, {Login: "ci[bot]", Body: "Coverage"}, {Login: "ann", Body: "One\nTwo"}, {Login: "ann", Body: "Three", Path: "new.txt"},
			{Login: "ann", Body: "Fine", State: "APPROVED"}, {Login: "ann", Body: "Draft", State: "PENDING"}, {Login: "ann", Body: "Four", State: "CHANGES_REQUESTED"},
		}
	})
	result := r.run().Want(0)
	equal(t, "comments that have been heard", output(t, result, "left"), "")
	equal(t, "the failed checks", output(t, result, "names"), `["test"]`)
	equal(t, "the comments", output(t, result, "comments"), "ann has commented:\n> One\n> Two\n\nann has commented on new.txt:\n> Three\n\nann has commented:\n> Four")
}
