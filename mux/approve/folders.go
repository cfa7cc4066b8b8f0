package approve

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/rkflow/rkflow/mux/internal"
)

// zone says whose a path is.
type zone int

const (
	elsewhere zone = iota
	own            // the agent's directory, or a writable folder
	temp
)

type folder struct {
	path string
	zone zone
}

func (r *reader) allowedFolders(writable []string) []folder {
	s := r.scope
	var all []folder
	add := func(p string, z zone) {
		if path.IsAbs(p) {
			all = append(all, folder{r.resolve(p), z})
		}
	}
	add(s.Dir, own)
	for _, w := range writable {
		add(path.Clean(join(s.Dir, r.homePath(w))), own)
	}
	add(s.Temp, temp)
	if strings.HasPrefix(strings.TrimPrefix(s.Temp, "/private"), "/var/folders/") {
		add("/tmp", temp) // macOS has both
	}
	if _, inTemp := under(s.Home, path.Clean(s.Temp)); inTemp {
		add(s.Home, elsewhere)
	}
	return all
}

// homePath expands ~ in a path that no shell has read.
func (r *reader) homePath(p string) string {
	if p == "~" || strings.HasPrefix(p, "~/") {
		return cmp.Or(r.scope.Home, hole) + p[1:]
	}
	return p
}

// join makes p absolute. It leaves ".." alone, since a link may come before it.
func join(dir, p string) string {
	switch {
	case p == "":
		return dir
	case path.IsAbs(p) || startsOpaque(p):
		return p
	}
	return dir + "/" + p
}

// under returns the part of p below dir.
func under(p, dir string) (string, bool) {
	if p == dir {
		return "", true
	}
	return strings.CutPrefix(p, strings.TrimSuffix(dir, "/")+"/")
}

// locate returns each clean absolute path that p may mean.
func (r *reader) locate(p string) []string {
	var all []string
	for _, dir := range r.sh.dirs {
		if !r.spend(len(dir) + len(p)) {
			return []string{hole}
		}
		all = append(all, path.Clean(join(dir, p)))
	}
	return all
}

// resolve follows links: those that the request makes, then those on disk.
func (r *reader) resolve(p string) string {
	if len(r.links) > 0 {
		clean := path.Clean(p)
		for i := len(clean); i > 0 && r.spend(i); i = strings.LastIndex(clean[:i], "/") {
			if target, ok := r.links[clean[:i]]; ok {
				p = target + clean[i:]
				break
			}
		}
	}
	if r.scope.Resolve != nil && path.IsAbs(p) {
		p = r.scope.Resolve(p)
	}
	return path.Clean(p)
}

// place finds the innermost folder that holds a resolved path.
func (r *reader) place(p string) (z zone, below string) {
	longest := -1
	for _, f := range r.folders {
		if rest, ok := under(p, f.path); ok && len(f.path) > longest {
			z, below, longest = f.zone, rest, len(f.path)
		}
	}
	return z, below
}

// settings reports whether a path inside an allowed folder configures git or
// an agent, and so decides what runs later without being asked.
func settings(below string) bool {
	parts := strings.Split(strings.ToLower(below), "/")
	for i, part := range parts {
		if among(part, ".git .rkflow") {
			return true
		}
		for _, agent := range internal.Footprints() {
			if slices.Contains(agent.Settings, part) && !slices.Contains(agent.NotSettings, part+"/"+at(parts, i+1)) {
				return true
			}
		}
	}
	return false
}

// quietDevice reports whether writing to p changes no file.
func quietDevice(p string) bool {
	return among(p, "/dev/null /dev/zero /dev/full /dev/stdout /dev/stderr /dev/tty") ||
		among(path.Dir(p), "/dev/fd /proc/self/fd")
}

func device(p string) bool {
	return strings.HasPrefix(p, "/sys/") || strings.HasPrefix(p, "/proc/") ||
		strings.HasPrefix(p, "/dev/") && !strings.HasPrefix(p, "/dev/shm/") &&
			!strings.HasPrefix(p, "/dev/tcp/") && !strings.HasPrefix(p, "/dev/udp/")
}

func (r *reader) workingDir() string {
	if len(r.sh.dirs) != 1 {
		return hole
	}
	return r.sh.dirs[0]
}

func (r *reader) chdir(dir string) {
	if dir == "" || !r.spend(0) {
		return
	}
	var dirs []string
	for _, old := range r.sh.dirs {
		if p := join(old, dir); path.IsAbs(p) {
			dirs = append(dirs, path.Clean(p))
		} else {
			dirs = append(dirs, hole)
		}
		r.spend(len(old) + len(dir))
	}
	r.sh.back, r.sh.dirs = r.sh.dirs, dirs
}

// atHome reports whether the shell is surely in an allowed folder.
func (r *reader) atHome() bool {
	for _, dir := range r.sh.dirs {
		if z, _ := r.place(r.resolve(dir)); z == elsewhere {
			return false
		}
	}
	return true
}
