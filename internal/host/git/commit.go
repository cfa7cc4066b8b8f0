package git

import (
	"context"
	_ "embed" // the scripts
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/rkflow/rkflow/internal/host/fault"
	"github.com/rkflow/rkflow/internal/host/job"
)

var (
	//go:embed commit.sh
	commitScript string
	//go:embed commit_gate.sh
	gateScript string
)

// Commit is one try at committing a tree. It goes through `git commit`, so that hooks and signing apply.
type Commit struct {
	Position
	Tree          string `json:"tree"`
	Folder        string `json:"folder"`                    // holds its private index, and how far it came
	SkipPreCommit bool   `json:"skip_pre_commit,omitempty"` // that hook has passed, and the tree has its changes
}

// Prepare fills the commit's folder. index is what the user's index needs once the commit is made.
func (c *Checkout) Prepare(ctx context.Context, try Commit, message string, index Edits) error {
	defer fault.Write("a commit's folder")()
	if err := os.MkdirAll(try.Folder, 0o700); err != nil {
		return err
	}
	for name, content := range map[string]string{"message": message, "gate": gateScript, "index-info": c.indexInfo(index)} {
		if err := os.WriteFile(filepath.Join(try.Folder, name), []byte(content), 0o600); err != nil {
			return err
		}
	}
	private, err := c.copyIndex(try.Folder)
	if err != nil {
		return err
	}
	return private.reset(ctx, try.Tree)
}

// Command gives the command that makes a prepared commit. It can be run again: it does nothing once HEAD has moved.
func (c *Checkout) Command(try Commit) Command {
	env := []string{"RKFLOW_COMMIT=" + try.Folder, "RKFLOW_TREE=" + try.Tree, "RKFLOW_HEAD=" + try.Head, "RKFLOW_BRANCH=", "RKFLOW_VERIFY="}
	if try.Branch != "" {
		env[3] += "refs/heads/" + try.Branch
	}
	if try.SkipPreCommit {
		env[4] += "--no-verify"
	}
	locks := c.headLocks()
	locks.files = append(locks.files, c.indexLocks().files...)
	return Command{job.Command{Script: commitScript, Dir: c.Top, Env: env}, locks}
}

// Progress is how far the command of a commit came.
type Progress struct {
	Made       string // the commit of the tree, if there is one
	PreCommit  bool   // the hooks before the message have passed
	Gate       bool   // and had changed nothing
	StagedTree string // what the hooks left in the private index
}

// Progress reads the evidence of a commit's command, which has ended.
func (c *Checkout) Progress(ctx context.Context, try Commit) (p Progress, err error) {
	reached := func(name string) bool {
		_, err := os.Stat(filepath.Join(try.Folder, name))
		return err == nil
	}
	p = Progress{PreCommit: reached("hooks-passed"), Gate: reached("gate-passed")}
	if p.Gate {
		p.Made, err = c.findCommit(ctx, try)
		return p, err
	}
	p.StagedTree, err = privateIndex{c, filepath.Join(try.Folder, "index")}.writeTree(ctx)
	return p, err
}

// findCommit looks for the tree in the commit that follows the try's HEAD on its branch.
func (c *Checkout) findCommit(ctx context.Context, try Commit) (string, error) {
	args := []string{"rev-list", "--ignore-missing", "--first-parent", "--format=%H %T %P", "HEAD"}
	if try.Branch != "" {
		args[4] = "refs/heads/" + try.Branch
	}
	if try.Head != "" {
		args = append(args, "^"+try.Head)
	}
	out, err := run(ctx, c.Top, append(args, "--")...)
	for line := range strings.Lines(out) {
		if commit, rest, _ := strings.Cut(strings.TrimSpace(line), " "); rest == strings.TrimSpace(try.Tree+" "+try.Head) {
			return commit, nil
		}
	}
	return "", err
}

// CommitUnchecked puts a tree on a branch that is at parent, without hooks. It is for work that would otherwise be on no branch.
func (c *Checkout) CommitUnchecked(ctx context.Context, at Position, tree, message string) (string, error) {
	if at.Branch == "" || at.Head == "" {
		return "", errors.New("the checkout is on no branch")
	}
	r := c.request("commit-tree", "--no-gpg-sign", "-p", at.Head, "-m", message, tree)
	if c.CheckIdentity(ctx) != nil {
		r.env = []string{"GIT_AUTHOR_NAME=rkflow", "GIT_AUTHOR_EMAIL=", "GIT_COMMITTER_NAME=rkflow", "GIT_COMMITTER_EMAIL="}
	}
	commit, err := r.run(ctx)
	if commit = strings.TrimSpace(commit); err == nil {
		err = write(ctx, c.Top, c.headLocks(), "update-ref", "-m", message, "refs/heads/"+at.Branch, commit, at.Head)
	}
	if Refused(err) && commit != "" && Head(c.Top) == commit { // by a git that was then killed
		return commit, nil
	}
	return commit, err
}

// HeadMoved is the exit code of a commit's command that has found HEAD elsewhere.
const HeadMoved = 75
