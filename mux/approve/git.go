package approve

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/rkflow/rkflow/internal/host/sh"
)

// gitOptions reads the options before git's subcommand.
func gitOptions(c *call) options {
	return parseLeading(c.args(), "-C -c --git-dir --work-tree --namespace --config-env")
}

func (r *reader) git(c *call) string {
	o := gitOptions(c)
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
				r.innerScript(c, code+" "+sh.Quote(args...), "")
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
		r.destroys(c, why, func(v *recovery) { r.gitRecovery(v, c, verb, o) })
	}
	r.gitOutward(c, verb, args, o)
	r.takesIgnored = r.takesIgnored || verb == "add" && o.has("-f --force") || verb == "stash" && o.has("-a --all")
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
