package approve

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

// recovery is what is known about undoing a dangerous deletion: its grounds, or why there are none.
type recovery struct {
	grounds []string
	err     error
}

func (v recovery) holds() bool { return v.err == nil && len(v.grounds) > 0 }

func (v *recovery) add(ground string, err error) {
	if v.err == nil {
		v.grounds, v.err = union(v.grounds, []string{ground}), err
	}
}

var errUnknownFiles = errors.New("what it destroys is only known when it runs")

// destroys notes a dangerous deletion or discard, with what examine finds out about undoing it.
func (r *reader) destroys(c *call, why string, examine func(*recovery)) {
	r.danger(c, why)
	if r.scope.Disk != nil && r.sh.site == here && !privileged(c) {
		var v recovery
		examine(&v)
		r.findings[len(r.findings)-1].recovery = v
	}
}

// privileged reports whether c runs as another user or under another root, and so may reach files that cannot be seen from here.
func privileged(c *call) bool {
	for ; c != nil; c = c.parent {
		if len(c.argv) > 0 && among(c.name(), "sudo doas pkexec run0 su runuser gosu su-exec chroot nsenter wsl") {
			return true
		}
	}
	return false
}

// move is a file that the request has moved.
type move struct{ from, to string }

// possibleDirs lists each directory that the shell may be in, also after a cd that has failed.
func (r *reader) possibleDirs() []string { return union(r.sh.dirs, r.sh.stayed) }

// mayStay notes that the shell stays where it is if dir does not exist.
func (r *reader) mayStay(dir string) {
	if r.scope.Disk == nil {
		return
	}
	for _, p := range r.locate(dir) {
		if !strings.Contains(p, fresh) && !slices.Contains(r.made, p) && len(r.scope.Disk.Expand(p)) == 0 {
			r.sh.failed = union(r.sh.failed, r.sh.dirs)
		}
	}
}

// deletion finds out whether deleting some files can be undone.
func (r *reader) deletion(v *recovery, c *call, files []string) {
	for _, file := range files {
		for _, dir := range r.possibleDirs() {
			if file == "" || v.err != nil {
				continue
			}
			full := join(dir, file)
			r.deletePath(v, c, full)
			// What the request has moved there is not there yet.
			fixed := path.Clean(full[:strings.IndexAny(full+"*", "*?["+many+someName)])
			for _, m := range r.moves {
				if strings.HasPrefix(m.to, fixed) || strings.HasPrefix(fixed, m.to) {
					r.deletePath(v, nil, m.from)
				}
			}
		}
	}
}

func (r *reader) deletePath(v *recovery, c *call, full string) {
	paths, err := r.existing(c, full)
	if err != nil {
		v.add("", err)
		return
	}
	var rest []string
	for _, p := range paths {
		if dir, name := path.Split(p); name == "" || among(name, ". ..") {
			p = r.resolve(p)
		} else { // a link at the end is not followed
			p = path.Join(r.resolve(dir), name)
		}
		switch {
		case !r.spend(len(p)):
			v.add("", errUnknownFiles)
		case r.inScratch(p):
			v.add("it is in the temp folder", nil)
		case r.runNeeds(p):
			v.add("", fmt.Errorf("the run needs %s", show(p)))
		default:
			rest = append(rest, p)
		}
	}
	if len(paths) == 0 {
		v.add("nothing is there", nil)
	} else if len(rest) > 0 && v.err == nil {
		v.add(r.scope.Disk.Recover(Loss{Kind: Deleted, Paths: rest}))
	}
}

// existing lists what is on disk of the paths that an argument of c may stand for.
func (r *reader) existing(c *call, full string) ([]string, error) {
	if !path.IsAbs(full) || strings.ContainsAny(full, opaque) || strings.Contains(full, "**") || strings.Contains(full, "[:") ||
		marked(full) && strings.Contains(full, "..") {
		return nil, errUnknownFiles
	}
	full = strings.ReplaceAll(full, someName, "*")
	if dir, name := path.Split(strings.TrimRight(full, "/")); strings.Trim(name, ".*?") == "" && isGlob(name) &&
		slices.Contains(r.tempFolders(), r.resolve(dir)) {
		return nil, errors.New("it empties the temp folder")
	}
	if dir, name := path.Split(full); len(r.links) > 0 { // a link that the request makes is not on disk yet
		full = r.resolve(dir) + "/" + name
	}
	root, searched := strings.CutSuffix(full, "/"+many)
	for c != nil && c.search == "" {
		c = c.parent
	}
	switch {
	case strings.Contains(root, many), searched && c == nil:
		return nil, errUnknownFiles
	case !searched:
		return r.scope.Disk.Expand(full), nil
	}
	var all []string
	for _, dir := range r.scope.Disk.Expand(root) {
		all = append(all, r.scope.Disk.Find(r.resolve(dir), c.search)...)
	}
	return all, nil
}

// searchedName gives a pattern for the names of all that a find acts on, or "" if it may leave its roots.
func searchedName(args []string) string {
	if anyAmong(args, "-L -follow -execdir -okdir") {
		return ""
	}
	action := slices.IndexFunc(args, func(a string) bool { return among(a, "-delete -exec -ok") })
	if i := slices.Index(args, "-name"); i >= 0 && i < action && !anyAmong(args, "-o -or ,") && !anyAmong(args[:i], "! -not") &&
		!marked(args[i+1]) && !strings.Contains(args[i+1], "[") {
		return args[i+1]
	}
	return "*"
}

func holds(dir, p string) bool {
	_, found := under(p, dir)
	return found
}

// tempFolders are the agent's temp folder and /tmp, which agents use whatever TMPDIR is.
func (r *reader) tempFolders() []string { return []string{r.resolve(r.scope.Temp), r.resolve("/tmp")} }

// vital lists the folders that are no scratch, even in the temp folder.
func (r *reader) vital() []string {
	if r.needed != nil {
		return r.needed
	}
	all := []string{r.scope.Home}
	if r.scope.Disk != nil {
		all = append(all, r.scope.Disk.Vital()...)
	}
	for _, f := range r.folders {
		if f.zone == own && !slices.Contains(r.tempFolders(), f.path) {
			all = append(all, f.path)
		}
	}
	for _, dir := range append(all, r.scope.Dir) {
		if path.IsAbs(dir) {
			r.needed = append(r.needed, r.resolve(dir))
		}
	}
	r.needed = slices.Clip(r.needed)
	return r.needed
}

// runNeeds reports whether a resolved path holds a vital folder or a temp folder, or is in one that is not the agent's to change.
func (r *reader) runNeeds(p string) bool {
	z, _ := r.place(p)
	return slices.ContainsFunc(r.tempFolders(), func(dir string) bool { return holds(p, dir) }) ||
		slices.ContainsFunc(r.vital(), func(dir string) bool { return holds(p, dir) || z == temp && holds(dir, p) })
}

// inScratch reports whether a resolved path is in an entry of a temp folder that has nothing to do with a vital folder.
func (r *reader) inScratch(p string) bool {
	return !slices.Contains(r.tempFolders(), p) && slices.ContainsFunc(r.tempFolders(), func(dir string) bool {
		below, found := under(p, dir)
		name, _, _ := strings.Cut(below, "/")
		entry := path.Join(dir, name)
		return found && path.IsAbs(dir) && !holds(p, r.resolve(r.scope.Temp)) &&
			!slices.ContainsFunc(r.vital(), func(v string) bool { return holds(entry, v) || holds(v, dir) && v != r.resolve(r.scope.Home) })
	})
}
