package approve

import (
	"path"
	"slices"
	"strings"
)

// effect is how a command touches a path.
type effect int

const (
	writes  effect = iota
	unlinks        // the name goes; a link at its end is not followed
	changes        // a tool keeps its own files there, as git and npm do
)

func (r *reader) write(c *call, files ...string) {
	for _, f := range files {
		r.touch(c, f, writes)
	}
}

// touch judges a change to a file by where the file is.
func (r *reader) touch(c *call, file string, how effect) {
	if file == "" {
		return
	}
	for _, dir := range r.sh.dirs {
		full := join(dir, file)
		if !r.spend(stepCost + len(full)) {
			return
		}
		clean := path.Clean(full)
		switch {
		case how == writes && (quietDevice(clean) || strings.HasPrefix(clean, "/dev/tcp/")):
		case device(clean):
			r.note(dangerous, c, "writes to the device "+show(clean))
		case r.sh.site == container:
		case r.sh.site == otherHost:
			r.note(outside, c, "changes "+show(file)+" on another host")
		case !path.IsAbs(full):
			c.astray = c.astray || !startsOpaque(file)
			r.note(unreadable, c, "changes a file whose path is only known when it runs: "+c.String())
		default:
			r.touchLocal(c, file, full, how)
		}
	}
}

func (r *reader) touchLocal(c *call, file, full string, how effect) {
	target := r.resolve(full)
	if dir, name := path.Split(full); how == unlinks {
		target = path.Join(r.resolve(dir), name)
	}
	z, below := r.place(target)
	_, written := r.place(path.Clean(full))
	what := "changes " + show(target)
	if how == changes {
		what = c.String() + " " + what
	}
	switch {
	case how == writes && quietDevice(target):
		return
	case z == elsewhere && device(target):
		r.note(dangerous, c, "writes to the device "+show(target))
	case z == elsewhere:
		c.astray = c.astray || !path.IsAbs(file) && !r.atHome()
		r.note(outside, c, what+", which is not in the agent's directory, a writable folder or the temp folder")
		r.findings[len(r.findings)-1].scratch = r.scope.Disk != nil && how == unlinks && c.name() != "mv" && c.name() != "ln" && r.inScratch(target)
	case z == own && (settings(below) || settings(written)):
		r.note(protected, c, what+", which configures git or an agent")
	case how != changes:
		r.note(edits, c, what)
	}
	if r.scope.Readonly && z != temp {
		r.note(readonly, c, what)
	}
}

// edit reads a request to edit files.
func (r *reader) edit(files []string) {
	if r.scope.Readonly {
		r.note(readonly, nil, "edits "+show(strings.Join(files, ", ")))
	}
	if len(files) == 0 || slices.Contains(files, "") {
		r.note(unreadable, nil, "the edit does not name its files")
	}
	for _, f := range files {
		r.write(&call{redirection: true}, r.homePath(scrub(f)))
	}
	if !r.spend(0) {
		r.note(unreadable, nil, "the edit names too many files to read")
	}
}
