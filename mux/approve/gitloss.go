package approve

import (
	"errors"
	"path"
	"slices"
	"strings"
)

// gitRecovery finds out whether a dangerous subcommand can be undone.
func (r *reader) gitRecovery(v *recovery, c *call, verb string, o options) {
	if verb == "worktree" && at(o.operands, 0) == "remove" {
		for _, name := range from(o.operands, 1) {
			if !strings.Contains(name, "/") { // git also finds a worktree by the end of its path
				v.add("", errUnknownFiles)
			}
		}
		r.deletion(v, c, from(o.operands, 1))
		return
	}
	losses := gitLosses(verb, o)
	switch {
	case len(losses) == 0:
		return
	case gitOptions(c).has("--git-dir --work-tree --namespace"), r.sh.vars["GIT_DIR"]+r.sh.vars["GIT_WORK_TREE"] != "":
		v.add("", errUnknownFiles)
	case r.takesIgnored:
		v.add("", errors.New("ignored files may go with it"))
	}
	for _, dir := range r.possibleDirs() {
		for _, loss := range losses {
			if !path.IsAbs(dir) || strings.ContainsAny(dir, opaque+many) || loss.Kind >= DroppedStash && slices.ContainsFunc(loss.Revisions, marked) {
				v.add("", errUnknownFiles)
			}
			if v.err != nil {
				return
			}
			loss.Dir = r.resolve(dir)
			loss.Paths = pathspecs(loss.Dir, loss.Paths)
			v.add(r.scope.Disk.Recover(loss))
		}
	}
	for _, m := range r.moves { // it may have been moved to where git overwrites or cleans it
		r.deletePath(v, nil, m.from)
	}
}

// gitLosses lists what a dangerous subcommand destroys, with its paths as written. It gives nothing for one that no checkpoint undoes.
func gitLosses(verb string, o options) []Loss {
	words := o.operands
	switch verb {
	case "reset":
		if len(words) == 0 {
			return []Loss{{Kind: Discarded}}
		}
		return []Loss{{Kind: Discarded, Revisions: words}, {Kind: MovedRef, Revisions: []string{"HEAD"}}}
	case "checkout", "switch":
		loss := Loss{Kind: Discarded, Revisions: words[:min(1, len(words))]}
		switch {
		case o.has("-B -C"):
			return []Loss{loss, {Kind: MovedRef, Revisions: o.values("-B -C")}}
		case o.has("--pathspec-from-file"):
		case o.dashes >= 0:
			loss.Revisions, loss.Paths = words[:o.dashes], words[o.dashes:]
		case verb == "checkout" && !o.has("-f --force -p --patch"):
			loss.Paths = words
		}
		return []Loss{loss}
	case "restore":
		return []Loss{{Kind: Discarded, Paths: words, Revisions: o.values("-s --source")}}
	case "rm":
		return []Loss{{Kind: Discarded, Paths: words}}
	case "apply", "checkout-index":
		return []Loss{{Kind: Discarded}}
	case "clean":
		if o.has("-x -X") || slices.ContainsFunc(o.values("-e --exclude"), func(p string) bool { return strings.HasPrefix(p, "!") }) {
			return []Loss{{Kind: CleanedIgnored, Paths: orElse(words, ".")}}
		}
		return []Loss{{Kind: Cleaned, Paths: orElse(words, ".")}}
	case "stash":
		if at(words, 0) == "clear" {
			return []Loss{{Kind: DroppedStash}}
		}
		return []Loss{{Kind: DroppedStash, Revisions: orElse(from(words, 1), "0")}}
	case "branch":
		if len(words) > 0 {
			return []Loss{{Kind: MovedRef, Revisions: words}}
		}
	case "update-ref":
		if len(words) > 0 && !o.has("-m --stdin") && !strings.HasPrefix(words[0], "refs/rkflow/") && words[0] != "refs/stash" {
			return []Loss{{Kind: MovedRef, Revisions: words[:1]}}
		}
	}
	return nil
}

// pathspecs makes git's path arguments absolute. If one is not a plain path, they stand for the whole checkout.
func pathspecs(dir string, specs []string) (paths []string) {
	for _, spec := range specs {
		if marked(spec) || strings.ContainsAny(spec, `*?[\`) || strings.HasPrefix(spec, ":") || path.IsAbs(spec) {
			return nil
		}
		paths = append(paths, path.Join(dir, spec))
	}
	return paths
}
