package approve

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

func (r *reader) git(c *call) string {
	o := parseLeading(c.args(), "-C -c --git-dir --work-tree --namespace --config-env")
	if len(o.operands) == 0 {
		return hole
	}
	if !slices.ContainsFunc(o.flags, func(f flag) bool { return !among(f.name, "-C -P --no-pager --no-optional-locks") }) {
		c.alike = "git " + strings.Join(o.operands, " ")
	}
	verb, args := o.operands[0], o.operands[1:]
	c.incidental = true
	return r.subshell(func() string {
		for _, dir := range o.values("-C --work-tree") {
			r.chdir(dir)
		}
		for _, setting := range o.values("-c") {
			key, value, _ := strings.Cut(setting, "=")
			switch key = strings.ToLower(key); {
			case key == "alias."+strings.ToLower(verb):
				code, shell := strings.CutPrefix(value, "!")
				if !shell {
					code = "git " + code
				}
				r.innerScript(c, code+" "+quoteAll(args), "")
			case gitRuns(key) && !among(path.Ext(key), ".hookspath .path"):
				r.innerScript(c, strings.TrimPrefix(value, "!"), "")
			case verb == "push" && (strings.HasSuffix(key, ".mirror") || strings.HasPrefix(value, "+")):
				r.danger(c, rewritesRemote)
			}
		}
		if marked(verb) {
			r.unclear(c, "git's subcommand is only known when it runs")
		}
		return r.gitVerb(c, verb, args)
	})
}

// gitRuns reports whether a setting names code that git runs.
func gitRuns(key string) bool {
	return among(key, "core.pager core.editor core.sshcommand core.fsmonitor core.hookspath sequence.editor diff.external include.path") ||
		among(path.Ext(key), ".textconv .smudge .clean .driver")
}

func (r *reader) gitVerb(c *call, verb string, args []string) string {
	o := parse(args, gitValued(verb))
	if o.has("--help") {
		return hole
	}
	if why := gitDanger(verb, o); why != "" {
		r.danger(c, why)
	}
	if gitChanges(verb, o) {
		r.touch(c, ".", changes)
	}
	first := at(o.operands, 0)
	switch verb {
	case "config":
		r.gitConfig(c, o)
	case "rebase", "difftool":
		for _, code := range o.values("-x --exec --extcmd") {
			r.innerScript(c, code, "")
		}
	case "submodule":
		if i := slices.Index(args, "foreach"); i >= 0 {
			r.innerScript(c, strings.Join(parseLeading(args[i+1:], "").operands, " "), "")
		}
	case "bisect":
		if at(args, 0) == "run" {
			r.inner(c, args[1:], "")
		}
	case "clone":
		dir := cmp.Or(at(o.operands, 1), strings.TrimSuffix(path.Base(first), ".git"))
		r.touch(c, dir, changes)
		if strings.Contains(first, ":") {
			r.store(dir, fetched, false)
		}
	case "init":
		r.touch(c, cmp.Or(first, "."), changes)
	case "worktree":
		if first == "add" {
			r.touch(c, at(o.operands, 1), changes)
		}
	case "rev-parse":
		if o.has("--show-toplevel") {
			return r.workingDir()
		}
		return someName
	case "ls-files", "grep":
		return listing(nil)
	case "diff", "log", "show", "archive":
		r.write(c, o.values("--output -o")...)
		if o.has("--name-only") {
			return listing(nil)
		}
	}
	return hole
}

func gitValued(verb string) string {
	switch verb {
	case "commit", "tag", "stash", "merge", "notes":
		return "-m -F --message --file"
	case "checkout", "worktree":
		return "-b -B --orphan"
	case "switch":
		return "-c -C --create"
	case "restore":
		return "-s --source"
	case "clean":
		return "-e --exclude"
	case "push":
		return "-o --push-option --repo"
	case "rebase", "difftool":
		return "-x --exec --extcmd"
	case "clone", "init":
		return "-b -o -c --branch --depth --origin --filter --initial-branch"
	case "config":
		return "-f --file"
	case "branch":
		return "--contains --merged --no-merged --points-at --sort"
	case "archive":
		return "-o --output"
	case "diff", "log", "show":
		return "--output"
	}
	return ""
}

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
		yes = force || o.has("-p --patch --pathspec-from-file") || checksOutFiles(o)
	case "restore":
		yes = !o.has("-S --staged") || o.has("-W --worktree")
	case "switch":
		yes = force || o.has("--discard-changes")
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

func (r *reader) gitConfig(c *call, o options) {
	words := o.operands
	sets := len(words) > 1 || o.has("--unset-all --remove-section --edit -e")
	if among(at(words, 0), "get list") || o.has("--get-all --get-regexp -l --list") {
		return
	}
	if among(at(words, 0), "set unset") {
		words = words[1:]
	}
	switch key := strings.ToLower(at(words, 0)); {
	case !sets:
	case o.has("--global"):
		r.write(c, r.sh.vars["HOME"]+"/.gitconfig")
	case o.has("--system"):
		r.write(c, "/etc/gitconfig")
	case o.has("-f --file"):
		r.write(c, o.value("-f --file"))
	case among(key, "user.name user.email commit.gpgsign"):
		r.touch(c, ".", changes)
	default:
		r.write(c, ".git/config")
	}
}
