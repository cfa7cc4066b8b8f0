package findings

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Place is what a commit has under a name that a reviewer gave.
type Place struct {
	Path  string `json:"path"` // from the top of the repository; empty if it has nothing
	Lines int    `json:"lines"`
}

func (p Place) apply(f Finding) Finding {
	if p.Path == "" {
		f.Missing = MissingFile
		return f
	}
	f.File = p.Path
	if f.Line < 0 || f.Line > p.Lines {
		f.Missing = MissingLine
	}
	return f
}

// Tree is what a reviewer could mean by a file's name. Its paths are from the top of the repository.
type Tree struct {
	Files   []string // those of the reviewed commit, and those that the change deletes
	Changed []string
	Tops    []string // the absolute paths of the checkout: with and without symbolic links
	Folder  string   // where the reviewers worked
}

// nameExtras matches what is written round a file's name: a commit before it, and a line after it.
var nameExtras = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:[0-9a-f]{7,64}|HEAD):|(?::\d+(?:[-:]\d+)?|#L\d+(?:-L?\d+)?)$`)
})

// Find gives the path of the file or folder that a name stands for, or "".
func (t Tree) Find(name string) string {
	plain := nameExtras().ReplaceAllString(strings.ReplaceAll(strings.Trim(name, " \t`\"'"), `\`, "/"), "")
	if plain == "" {
		return ""
	}
	readings := slices.Concat(t.readings(name), t.readings(plain))
	for _, files := range [][]string{t.Changed, t.Files} {
		for _, reading := range readings {
			if slices.Contains(files, reading) {
				return reading
			}
		}
	}
	for _, reading := range readings {
		if slices.ContainsFunc(t.Files, func(file string) bool { return strings.HasPrefix(file, reading+"/") }) {
			return reading
		}
	}
	// A name from some other folder will do, if only one file ends in it.
	ending := "/" + path.Clean(plain)
	for _, files := range [][]string{t.Changed, t.Files} {
		if found := slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !strings.HasSuffix(file, ending) }); len(found) == 1 {
			return found[0]
		}
	}
	return ""
}

// readings lists the paths that a name could be, the likeliest first.
func (t Tree) readings(name string) (paths []string) {
	clean := path.Clean(name)
	if path.IsAbs(clean) {
		for _, top := range slices.Concat(t.Tops, []string{""}) {
			if inside, found := strings.CutPrefix(clean, top+"/"); found {
				paths = append(paths, inside)
			}
		}
		return paths
	}
	paths = []string{clean, path.Join(t.Folder, clean)}
	if strings.HasPrefix(name, "./") {
		slices.Reverse(paths)
	}
	// A diff puts a/ and b/ before its paths. A folder of that name is not one of those.
	if side, rest, _ := strings.Cut(clean, "/"); (side == "a" || side == "b") && !slices.Contains(t.Files, clean) {
		paths = append(paths, rest)
	}
	return paths
}
