package steps

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/internal/host/forge"
	"github.com/rkflow/rkflow/internal/host/git"
	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/internal/text"
	"github.com/rkflow/rkflow/state"
	"github.com/rkflow/rkflow/workflow/engine"
)

type pullRequestOptions struct {
	Branch string `flow:"pull_request,required" doc:"The branch to push, and to propose"`
	Base   string `flow:"base" doc:"The branch that it is proposed for; by default the repository's own default"`
	Title  string `flow:"title" doc:"The title of a new pull request; by default the branch's name"`
	Body   string `flow:"body" doc:"Its body; by default the run's report as Markdown. One that a person has edited stays"`
	Remote string `flow:"remote" doc:"Where to push; default origin"`
	DryRun bool   `flow:"dry_run" doc:"Only see that gh is logged in and knows the repository, and that the remote and the base are there"`
}

type pullRequestResult struct {
	Number int    `json:"number" doc:"The pull request's"`
	URL    string `json:"url" doc:"Its page"`
	Commit string `json:"commit" doc:"The commit that was pushed"`
}

// proposal is a run's pull request, with the bodies that the run has given it.
type proposal struct {
	Number int      `json:"number"`
	Bodies []string `json:"bodies"` // their digests
	Pushed string   `json:"pushed"` // the commit that the run has last pushed
}

// proposals is keyed by the branch.
const proposals state.Table[proposal] = "pull_requests"

func (w *World) pullRequest() engine.Step {
	return engine.Define("pull_request", "Pushes a branch, never by force, and opens its pull request through gh unless it has one. It never merges.",
		func(ctx context.Context, c *engine.Call, o pullRequestOptions) (pullRequestResult, error) {
			if w.Double != nil {
				return effect[pullRequestResult](ctx, w, c, Request{Kind: "pull_request", Text: o.Title}, nil)
			}
			o.Remote = cmp.Or(o.Remote, "origin")
			type target struct {
				forge.Target
				Commit string
			}
			to, err := effect(ctx, w, c, Request{}, func(ctx context.Context, at site) (to target, _ error) {
				checkout, err := git.Open(ctx, c.Dir())
				if err != nil {
					return to, err
				}
				url, err := checkout.RemoteURL(ctx, o.Remote)
				if err != nil {
					return to, err
				}
				if to.Target, err = github(c, at).Target(ctx, url, o.Branch, o.Base); err == nil && !o.DryRun {
					to.Commit, err = checkout.Resolve(ctx, "refs/heads/"+o.Branch)
				}
				return to, err
			})
			if err != nil || o.DryRun {
				return pullRequestResult{}, err
			}
			if _, err := effect(ctx, w, c, Request{}, func(ctx context.Context, at site) (nothing, error) {
				return nothing{}, w.push(ctx, c, at, o, to.Commit)
			}); err != nil {
				return pullRequestResult{}, err
			}
			return effect(ctx, w, c, Request{}, func(ctx context.Context, at site) (pullRequestResult, error) {
				gh := github(c, at)
				gh.Repo = to.Repository
				pull, err := w.propose(ctx, gh, o.Branch, forge.Proposal{Title: text.Line(cmp.Or(o.Title, o.Branch), 200), Body: o.Body, Head: to.Head, Base: to.Base})
				return pullRequestResult{pull.Number, pull.URL, to.Commit}, errors.Join(err, at.desk.Clear())
			})
		})
}

func github(c *engine.Call, at site) forge.Client {
	return forge.Client{Dir: c.Dir(), Wait: func(why string) { _ = at.desk.Explain(why) }} // the effect's next write reports a store that fails
}

func (w *World) push(ctx context.Context, c *engine.Call, at site, o pullRequestOptions, commit string) error {
	// With nothing new to push, it does not matter what others have since added to the branch.
	if known, _, err := proposals.Read(w.Crew.Run.File, o.Branch); err != nil || known.Pushed == commit {
		return err
	}
	checkout, err := git.Open(ctx, c.Dir())
	if err == nil {
		err = Irreversible.Write(w.Crew.Run.File, c.Path(), "pushed "+o.Branch)
	}
	if err != nil {
		return err
	}
	for try := 0; ; try++ {
		command := supervisedCommand{desk: at.desk, name: fmt.Sprint(try, "/"), command: gitJob(checkout.Push(o.Remote, commit, o.Branch)), shown: "git push", repeatable: true, stall: c.Stall(), grace: gitGrace}
		result, err := command.run(ctx)
		switch {
		case err != nil:
			return err
		case result.ExitCode == 0:
			_, err = proposals.Change(w.Crew.Run.File, o.Branch, func(known *proposal) { known.Pushed = commit })
			return err
		case strings.Contains(result.Output, "(fetch first)") || strings.Contains(result.Output, "(non-fast-forward)"):
			return fmt.Errorf("%s on %s has commits that this run has not made, and rkflow never forces a push; merge them into the local %[1]s, and resume", o.Branch, o.Remote)
		case result.ExitCode == 1 && !strings.Contains(result.Output, "died of signal") || try == 3: // 1 is a hook's refusal, or the remote's
			return fmt.Errorf("git push failed with %w", result.err())
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Duration(try*try) * time.Second):
		}
	}
}

// propose opens the branch's pull request, or brings its body up to date.
func (w *World) propose(ctx context.Context, gh forge.Client, branch string, p forge.Proposal) (pull forge.Pull, err error) {
	run := w.Crew.Run
	notice := time.AfterFunc(200*time.Millisecond, func() { gh.Wait("waiting for an earlier gh of this run to end") })
	gh.Hold, err = proc.Inheritable(ctx, run.Path("gh.lock"))
	if notice.Stop(); err != nil {
		return pull, err
	}
	defer gh.Hold.Close()
	if p.Body == "" {
		if p.Body, err = w.report(ctx); err != nil {
			return pull, err
		}
	}
	var earlier []string
	known, err := proposals.Change(run.File, branch, func(known *proposal) {
		if earlier = known.Bodies; !slices.Contains(earlier, digest(p.Body)) {
			known.Bodies = append(earlier, digest(p.Body))
		}
	})
	summary, unreadable := run.Summary()
	if err = cmp.Or(err, unreadable); err != nil {
		return pull, err
	}
	if known.Number != 0 {
		pull, err = gh.Pull(ctx, known.Number)
	} else if pull, err = gh.Open(ctx, p, summary.Created.Add(-time.Minute)); err == nil {
		_, err = proposals.Change(run.File, branch, func(known *proposal) { known.Number = pull.Number })
	}
	if err == nil && digest(pull.Body) != digest(p.Body) && slices.Contains(earlier, digest(pull.Body)) {
		err = gh.Describe(ctx, pull.Number, p.Body)
	}
	return pull, err
}

// digest names a body, whatever GitHub does to its spacing.
func digest(body string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(strings.Fields(body), " "))))
}

// report gives the run's report as Markdown. That is the command's to make.
func (w *World) report(ctx context.Context) (string, error) {
	self, err := proc.Self()
	if err != nil {
		return "", err
	}
	cmd := exec.CommandContext(ctx, self, "report", "--markdown", "-o", "-", "--", w.Crew.Run.ID)
	cmd.Env = append(os.Environ(), "RKFLOW_HOME="+string(w.Crew.Run.Home))
	proc.Detach(cmd)
	out, err := cmd.Output()
	if err != nil {
		return "", engine.Abort(fmt.Errorf("making the report: %w", err))
	}
	return string(out), nil
}
