package approve

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// writer reads the programs that write to the files that they are given.
func (r *reader) writer(c *call, name string) {
	args := c.args()
	switch name {
	case "cp", "mv", "ln", "install", "gcp", "gmv":
		r.copy(c, name)
	case "rsync", "scp":
		r.sync(c, name)
	case "touch":
		r.write(c, parse(args, "-d -r -t --date --reference").operands...)
	case "mkdir", "mkfifo":
		for _, dir := range parse(args, "-m --mode").operands {
			r.write(c, dir)
			r.made = append(r.made, r.locate(dir)...)
		}
	case "truncate", "fallocate":
		files := parse(args, "-s -r -l --size --reference --length").operands
		if len(files) > bulk || slices.ContainsFunc(files, several) {
			r.danger(c, "empties files in bulk")
		}
		r.write(c, files...)
	case "sponge", "dos2unix", "ed", "sudoedit":
		r.write(c, parse(args, "").operands...)
	case "chmod", "chown", "chgrp":
		o := parse(args, "")
		if !o.has("--reference -x -w -r") { // in chmod -x FILE, the mode looks like an option
			o.operands = from(o.operands, 1)
		}
		r.write(c, o.operands...)
	case "dd":
		for _, arg := range args {
			if file, ok := strings.CutPrefix(arg, "of="); ok {
				r.write(c, file)
			}
		}
	case "sed", "gsed":
		r.sed(c)
	case "patch":
		if o := parse(args, "-p -i -d -o --input --directory --output"); !o.has("--dry-run") {
			r.write(c, join(cmp.Or(o.value("-d --directory"), "."), cmp.Or(o.value("-o --output"), at(o.operands, 0))))
		}
	case "apply_patch", "applypatch":
		r.applyPatch(c)
	case "tar", "gtar", "bsdtar":
		r.tar(c)
	case "unzip":
		if o := parse(args, "-d -x"); !o.has("-l -p -t -v -Z") {
			r.unpack(c, at(o.operands, 0), o.value("-d"))
		}
	case "zip":
		r.write(c, at(parse(args, "").operands, 0))
	case "gzip", "gunzip", "bzip2", "xz", "zstd":
		if o := parse(args, ""); !o.has("-c -l -t --stdout --list --test") {
			r.write(c, o.operands...)
		}
	case "go", "gcc", "g++", "cc", "clang", "clang++", "rustc":
		// A build may leave its product in the agent's directory, even a readonly one's.
		if i := slices.Index(args, "-o"); i >= 0 && at(args, 0) != "run" && !r.inside(at(args, i+1)) {
			r.touch(c, at(args, i+1), writes)
		}
	}
}

// inside reports whether a path is surely in an allowed folder.
func (r *reader) inside(file string) bool {
	return !slices.ContainsFunc(r.locate(file), func(p string) bool {
		z, below := r.place(r.resolve(p))
		return z == elsewhere || settings(below)
	})
}

func (r *reader) copy(c *call, name string) {
	o := parse(c.args(), "-t -S -m -o -g --target-directory --suffix --mode --owner --group")
	sources, target := o.operands, o.value("-t --target-directory")
	switch {
	case name == "install" && o.has("-d"):
		r.write(c, sources...)
		return
	case target == "" && len(sources) > 1:
		sources, target = sources[:len(sources)-1], sources[len(sources)-1]
	case target == "":
		target = "."
	}
	moves := strings.HasSuffix(name, "mv")
	if name == "ln" || moves && quietDevice(target) {
		r.touch(c, target, unlinks)
	} else {
		r.write(c, target)
	}
	for _, source := range sources {
		if moves {
			r.touch(c, source, unlinks)
			for _, dir := range r.sh.dirs {
				r.moves = append(r.moves, move{join(dir, source), path.Clean(join(dir, target))})
			}
		}
		inTarget := target + "/" + path.Base(source)
		if settings(path.Base(source)) && (target == "." || strings.HasSuffix(target, "/")) {
			r.write(c, inTarget)
		}
		if text := r.content(source, c.stdin); text != onDisk {
			r.store(target, text, false)
			r.store(inTarget, text, false)
		}
		if name == "ln" && len(o.operands) == 2 && target != "." && !strings.HasSuffix(target, "/") {
			for _, link := range r.locate(target) {
				r.links[link] = r.resolve(join(path.Dir(link), source))
			}
		}
	}
}

func (r *reader) sync(c *call, name string) {
	valued := "-e -f --rsh --exclude --include --filter --exclude-from --files-from"
	if name == "scp" {
		valued = "-i -P -o -F -J"
	}
	o := parse(c.args(), valued)
	if o.dryRun() || len(o.operands) < 2 {
		return
	}
	if slices.ContainsFunc(o.flags, func(f flag) bool {
		return f.name == "--del" || strings.HasPrefix(f.name, "--delete") || strings.HasPrefix(f.name, "--remove-s")
	}) {
		r.danger(c, "deletes files in bulk")
	}
	target := o.operands[len(o.operands)-1]
	if onHost(target) {
		r.note(outside, c, "changes "+show(target)+" on another host")
		return
	}
	r.write(c, target)
}

func (r *reader) sed(c *call) {
	args := slices.Clone(c.args())
	for i, arg := range args {
		if before, _, ok := strings.Cut(arg, "i"); ok && isFlag(arg) && strings.Trim(before, "-Ernsuz") == "" && arg[1] != '-' {
			args[i] = "-i" // what follows it is a suffix, not more options
		}
	}
	o := parse(args, "-e -f -l --expression --file")
	if !o.has("-i -I --in-place") {
		return
	}
	files := slices.DeleteFunc(o.operands, func(f string) bool { return f == "" }) // BSD's empty suffix
	if !o.has("-e -f --expression --file") {
		files = from(files, 1)
	}
	r.write(c, files...)
}

// applyPatch reads the patch command that Codex runs through its shell.
func (r *reader) applyPatch(c *call) {
	patch := cmp.Or(at(c.argv, 1), c.stdin)
	var written, deleted []string
	for line := range strings.Lines(patch) {
		switch verb, file, _ := strings.Cut(strings.TrimSpace(line), ": "); verb {
		case "*** Add File", "*** Update File", "*** Move to":
			written = append(written, file)
		case "*** Delete File":
			deleted = append(deleted, file)
		}
	}
	c.fed = true
	r.write(c, orElse(written, ".")...)
	r.remove(c, deleted, false)
}

func (r *reader) tar(c *call) {
	args := slices.Clone(c.args())
	if len(args) > 0 && !isFlag(args[0]) {
		args[0] = "-" + args[0]
	}
	o := parse(args, "-f -C -T -X --file --directory --exclude")
	archive := cmp.Or(o.value("-f --file"), "-")
	switch {
	case o.has("--remove-files"):
		r.remove(c, o.operands, true)
	case o.has("-x --extract --get") && !o.has("-O --to-stdout"):
		r.unpack(c, archive, o.value("-C --directory"))
	case o.has("-c -r -u --create --append --update") && archive != "-":
		r.write(c, archive)
	}
}

func (r *reader) unpack(c *call, archive, dir string) {
	r.write(c, cmp.Or(dir, "."))
	if strings.Contains(r.content(archive, c.stdin), fetched) {
		r.store(cmp.Or(dir, "."), fetched, false)
	}
}
