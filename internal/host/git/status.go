package git

import "strings"

// statusEntry is a path that differs between HEAD, the index and the files.
type statusEntry struct {
	path           Path
	edited         bool // the file differs from the index
	added, deleted bool // and the index has no content for it; or it is gone
	submodule      bool // the index has it as one
	dirtySubmodule bool
}

// parseStatus reads `git status --porcelain=v2 -z --branch --no-renames`.
func parseStatus(out string) (position Position, entries []statusEntry) {
	for _, line := range fields(out) {
		if head, ok := strings.CutPrefix(line, "# branch.oid "); ok && head != "(initial)" {
			position.Head = head
		}
		if branch, ok := strings.CutPrefix(line, "# branch.head "); ok && branch != "(detached)" {
			position.Branch = branch
		}
		switch line[0] {
		case '?':
			entries = append(entries, statusEntry{path: PathOf(strings.TrimSuffix(line[2:], "/")), edited: true, added: true})
		case 'u': // u XY sub m1 m2 m3 mW h1 h2 h3 path
			parts := strings.SplitN(line, " ", 11)
			entries = append(entries, statusEntry{path: PathOf(parts[10]), edited: true, deleted: parts[6] == noMode, submodule: parts[2][0] == 'S'})
		case '1': // 1 XY sub mH mI mW hH hI path
			parts := strings.SplitN(line, " ", 9)
			file, sub := parts[1][1], parts[2]
			entries = append(entries, statusEntry{
				path: PathOf(parts[8]), edited: file != '.', added: file == 'A', deleted: file == 'D',
				submodule: parts[4] == submoduleMode, dirtySubmodule: sub[0] == 'S' && sub[2:] != "..",
			})
		}
	}
	return position, entries
}
