package approve

import (
	"slices"
	"strings"
)

const skipsHooks = "skips git's hooks"

// gitOutward reads the subcommands that change a remote or skip a hook.
func (r *reader) gitOutward(c *call, verb string, args []string, o options) {
	first := at(o.operands, 0)
	switch {
	case o.has("-h"):
		return
	case among(verb, "push send-pack http-push") && !o.dryRun():
		r.reaches(c, verb, changesRemote)
	case among(verb, "send-email imap-send") && !rehearses(args):
		r.reaches(c, verb, sendsMail)
	case verb == "subtree" && slices.Contains(o.operands, "push"),
		among(verb, "lfs annex") && among(first, "push lock unlock sync") && !rehearses(args),
		among(verb, "svn p4") && among(first, "dcommit set-tree branch tag submit") && !o.dryRun():
		r.reaches(c, verb, changesRemote)
	}
	// The hooks of a scratch repository guard nothing.
	if how := r.hookSkip(c, verb, args); how != "" && slices.ContainsFunc(r.sh.dirs, func(dir string) bool { return !r.inScratch(r.resolve(dir)) }) {
		r.reaches(c, how, skipsHooks)
	}
}

// hookSkip gives the option or variable with which a subcommand skips its hooks, or "".
func (r *reader) hookSkip(c *call, verb string, args []string) string {
	if !among(verb, "commit merge rebase am cherry-pick revert pull push") {
		return ""
	}
	// The value of -u and -S is joined to them, as in -uno.
	args = slices.DeleteFunc(slices.Clone(args), func(a string) bool { return strings.HasPrefix(a, "-u") || strings.HasPrefix(a, "-S") })
	switch o := parse(args, "-m -F -C -c -t --message --file"); {
	case o.has("--dry-run"):
		return ""
	case o.has("--no-verify"):
		return "--no-verify"
	case o.has("-n") && among(verb, "commit am"):
		return "-n"
	}
	settings := gitOptions(c).values("-c --config-env")
	for _, setting := range append(settings, r.sh.vars["GIT_CONFIG_PARAMETERS"], r.sh.vars["GIT_CONFIG_KEY_0"], r.sh.vars["GIT_CONFIG_KEY_1"]) {
		if strings.Contains(strings.ToLower(setting), "core.hookspath") {
			return "core.hooks"
		}
	}
	for name := range strings.FieldsSeq("HUSKY LEFTHOOK") {
		if among(r.sh.vars[name], "0 false") {
			return name
		}
	}
	for name := range strings.FieldsSeq("SKIP HUSKY_SKIP_HOOKS LEFTHOOK_EXCLUDE OVERCOMMIT_DISABLE SKIP_SIMPLE_GIT_HOOKS") {
		if r.sh.vars[name] != "" {
			return name
		}
	}
	return ""
}
