package approve

import (
	"slices"
	"strings"
)

// bulk is the largest number of named files that is not a bulk deletion.
const bulk = 10

func (r *reader) deleter(c *call, name string) {
	switch name {
	case "rm", "grm", "srm":
		o := parse(c.args(), "")
		r.remove(c, o.operands, o.has("-r -R --recursive"))
	case "rimraf", "del-cli":
		r.remove(c, parse(c.args(), "").operands, true)
	case "unlink", "trash", "trash-put":
		r.remove(c, parse(c.args(), "").operands, false)
	case "rmdir": // it only removes what is empty
		for _, dir := range parse(c.args(), "").operands {
			if !dosSwitch(dir) {
				r.touch(c, dir, unlinks)
			}
		}
	case "shred", "wipe":
		r.danger(c, "destroys files beyond recovery")
		r.write(c, parse(c.args(), "-n -s").operands...)
	}
}

// remove judges the deletion of files.
func (r *reader) remove(c *call, files []string, recursive bool) {
	kept := slices.DeleteFunc(slices.Clone(files), r.scratch)
	examine := func(v *recovery) { r.deletion(v, c, files) }
	switch {
	case recursive && (len(kept) > 0 || len(files) == 0):
		r.destroys(c, "deletes recursively", examine)
	case len(kept) > bulk, slices.ContainsFunc(kept, several):
		r.destroys(c, "deletes files in bulk", examine)
	}
	for _, f := range files {
		r.touch(c, f, unlinks)
	}
}

// several reports whether one argument stands for many files.
func several(file string) bool { return isGlob(file) || strings.ContainsAny(file, many+onDisk) }

// scratch reports whether a path is, or is in, what mktemp made for this request.
func (r *reader) scratch(file string) bool {
	return !slices.ContainsFunc(r.locate(file), func(p string) bool {
		return !strings.Contains(p, fresh) || strings.ContainsAny(p, opaque)
	})
}
