package git

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rkflow/rkflow/internal/host/proc"
)

// gitsAt lists the running gits that may be at work in a repository. One that cannot be looked into counts.
func gitsAt(repo string) (pids []int) {
	for _, pid := range proc.Named(func(name string) bool { return name == "git" || strings.HasPrefix(name, "git-") }) {
		dir, words := proc.Whereabouts(pid)
		places := []string{dir}
		for i, word := range words {
			if name, value, _ := strings.Cut(word, "="); name == "GIT_DIR" || name == "--git-dir" {
				if value == "" && i+1 < len(words) {
					value = words[i+1]
				}
				places = append(places, from(dir, value))
			}
		}
		if dir == "" || slices.ContainsFunc(places, func(place string) bool { return within(place, repo) || within(gitDirOf(place), repo) }) {
			pids = append(pids, pid)
		}
	}
	return pids
}

// gitDirOf gives the .git of the checkout that holds a place, or what that points to.
func gitDirOf(place string) string {
	top := Top(place)
	link, _ := os.ReadFile(filepath.Join(top, ".git"))
	if target, linked := strings.CutPrefix(strings.TrimSpace(string(link)), "gitdir: "); linked {
		return from(top, target)
	}
	return filepath.Join(top, ".git")
}

func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func within(path, dir string) bool {
	return filepath.IsAbs(path) && strings.HasPrefix(proc.RealPath(path)+"/", proc.RealPath(dir)+"/")
}
