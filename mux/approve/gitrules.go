package approve

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

const (
	rewritesRemote = "rewrites or deletes history on a remote"
	discardsWork   = "discards uncommitted work"
	dropsHistory   = "destroys commits or the means to recover them"
)

// gitDanger says why a subcommand is dangerous, or returns "".
func gitDanger(verb string, o options) string {
	first := at(o.operands, 0)
	force := o.has("-f --force")
	why, yes := discardsWork, false
	switch verb {
	case "push", "send-pack":
		why = rewritesRemote
		yes = !o.dryRun() && (o.has("-f -d --force-with-lease --force-if-includes --delete --mirror --prune") ||
			slices.ContainsFunc(o.operands, func(ref string) bool { return len(ref) > 1 && (ref[0] == '+' || ref[0] == ':') }))
	case "reset":
		yes = o.has("--hard --merge")
	case "clean":
		yes = !o.dryRun()
	case "checkout":
		yes = force || o.has("-p --patch --pathspec-from-file") || checksOutFiles(o) || o.has("-B") && first != ""
	case "restore":
		yes = !o.has("-S --staged") || o.has("-W --worktree")
	case "switch":
		yes = force || o.has("--discard-changes") || o.has("-C") && first != ""
	case "apply":
		yes = o.has("-R --reverse") && !o.has("--check") && cmp.Or(first, "-") == "-" // no file keeps the patch
	case "checkout-index":
		yes = force
	case "read-tree":
		yes = o.has("--reset") && o.has("-u")
	case "worktree", "submodule":
		yes = force && among(first, "remove deinit update")
	case "rm":
		why = "deletes files in bulk or with their uncommitted changes"
		yes = !o.has("--cached") && !o.dryRun() && (force || o.has("-r") || slices.ContainsFunc(o.operands, isGlob))
	case "stash":
		yes = among(first, "drop clear")
	case "branch":
		why, yes = dropsHistory, force || o.has("-D -M -C")
	case "reflog":
		why, yes = dropsHistory, among(first, "expire delete drop")
	case "gc":
		why, yes = dropsHistory, among(o.value("--prune"), "now all")
	case "prune":
		why, yes = dropsHistory, !o.dryRun()
	case "update-ref":
		why, yes = dropsHistory, true
	case "filter-branch", "filter-repo":
		why, yes = dropsHistory, !o.has("--analyze")
	}
	if !yes {
		return ""
	}
	return why
}

// checksOutFiles tells "git checkout FILE" from "git checkout BRANCH" by the
// look of the name, as there is no repository to ask.
func checksOutFiles(o options) bool {
	if o.dashes >= 0 {
		return len(o.operands) > o.dashes
	}
	if o.has("-b -B --orphan -t --track --detach") {
		return false
	}
	name := at(o.operands, 0)
	ext := strings.TrimPrefix(path.Ext(name), ".")
	return len(o.operands) > 1 || o.has("--ours --theirs") || isGlob(name) || strings.Contains(name, many) ||
		strings.HasPrefix(name, ".") || strings.HasPrefix(name, ":") || strings.HasPrefix(name, "/") || strings.HasSuffix(name, "/") ||
		among(strings.Split(name, "/")[0], "src lib pkg cmd internal packages") ||
		among(path.Base(name), "Makefile Dockerfile LICENSE README") ||
		ext != "" && ext != "x" && strings.Trim(strings.ToLower(ext), "abcdefghijklmnopqrstuvwxyz") == ""
}

// gitChanges reports whether a subcommand changes the work tree, the index or
// a local branch.
func gitChanges(verb string, o options) bool {
	first := at(o.operands, 0)
	switch verb {
	case "commit", "checkout", "switch", "restore", "reset", "merge", "rebase", "cherry-pick", "revert", "pull", "am",
		"update-ref", "update-index", "checkout-index", "read-tree", "filter-branch", "filter-repo":
		return true
	case "add", "rm", "mv", "clean", "push":
		return !o.dryRun()
	case "apply":
		return !o.has("--check --stat --numstat --summary") || o.has("--apply")
	case "stash":
		return !among(first, "list show")
	case "branch", "tag":
		return first != "" && !o.has("-l --list --contains --points-at --verify")
	case "remote", "worktree", "submodule", "notes", "bisect":
		return first != "" && !among(first, "show get-url list status summary foreach log")
	}
	return false
}
