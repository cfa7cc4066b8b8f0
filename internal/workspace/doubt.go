package workspace

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/rkflow/rkflow/internal/host/git"
)

// looksSecret reports whether a file's name is one that keys and passwords are kept under.
func looksSecret(file string) bool {
	name := strings.ToLower(path.Base(file))
	matches := func(patterns ...string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool {
			fits, _ := path.Match(pattern, name)
			return fits
		})
	}
	return !matches("*.example", "*.example.*", "*.sample", "*.sample.*", "*.template", "*.dist", "*.pub") && matches(
		".env", ".env.*", "*.env", ".envrc", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd", ".git-credentials",
		"id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", "*.pem", "*.key", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore", "*.kdbx",
		"*.tfstate", "*.tfstate.backup", "kubeconfig", "credentials", "*credentials.json", "credentials.y*ml", "client_secret*.json",
		"service[-_]account*.json", "secret", "secrets", ".secrets", "secret.json", "secrets.json", "secret.y*ml", "secrets.y*ml",
		"secrets.toml", "secret.txt", "secrets.txt",
	)
}

// uncommittable asks about the changes that no commit of this repository can hold.
func uncommittable(_ context.Context, v *view) (*question, error) {
	unstored := v.unwaived()
	maps.DeleteFunc(unstored, func(_ git.Path, u git.Unstored) bool { return u.Kind == git.Large })
	if len(unstored) == 0 {
		return nil, nil
	}
	return &question{
		fact: "The commit cannot hold these changes.", choice: "Commit the rest and leave them out, or stop so that you can see to them?",
		files: lines(describeUnstored(unstored)), choices: []string{Leave, stop},
		apply: func(_ context.Context, v *view, _ string) error {
			for path, u := range unstored {
				v.Waived[path] = u.Stamp
			}
			return nil
		},
	}, nil
}

// doubt is a file that is committed only with a person's leave.
type doubt struct {
	why         string
	with, other git.Entry // the file if it is included, and if not
	unstored    bool      // with has yet to be read from the file
}

// doubts finds those of a tree that is about to be committed.
func (v *view) doubts(ctx context.Context, tree string) (map[git.Path]doubt, error) {
	changes, err := v.byPath(ctx, v.At.Head, tree)
	if err != nil {
		return nil, err
	}
	var added []string
	for _, change := range changes {
		if !change.Old.Exists() {
			added = append(added, change.New.ID)
		}
	}
	sizes, err := v.Sizes(ctx, added)
	if err != nil {
		return nil, err
	}
	found := map[git.Path]doubt{}
	for path, change := range changes {
		d := doubt{with: change.New, other: change.Old}
		switch {
		case change.New.IsSubmodule():
			if published, err := v.Published(ctx, path, change.New.ID); err != nil {
				return nil, err
			} else if !published {
				d.why = "a submodule at a commit that none of its remotes has"
			}
		case change.Old.Exists():
		case looksSecret(path.Name()):
			d.why = "a new file that is named like a secret"
		case sizes[change.New.ID] > git.LargeFile:
			d.why = string(git.Large)
		}
		if d.why != "" {
			found[path] = d
		}
	}
	for path, u := range v.unwaived() {
		if _, taken := changes[path]; u.Kind == git.Large && !taken {
			found[path] = doubt{why: string(u.Kind), unstored: true}
		}
	}
	later, err := v.Changes(ctx, tree, v.Files.Tree)
	for _, change := range later {
		if change.New.IsSubmodule() && v.Marks[change.Path] == "" {
			found[change.Path] = doubt{why: "a submodule that has moved to another commit since the checkpoint", with: change.New, other: change.Old}
		}
	}
	return found, err
}

// unruled asks about the doubts that have no ruling.
func (v *view) unruled(doubts map[git.Path]doubt) *question {
	var paths []git.Path
	var described []string
	for _, path := range slices.Sorted(maps.Keys(doubts)) {
		if _, ruled := v.Rulings[path]; !ruled {
			paths, described = append(paths, path), append(described, string(path)+": "+doubts[path].why)
		}
	}
	if paths == nil {
		return nil
	}
	return &question{
		"These may not belong in a commit.", "Include them, stop, or leave them out?", lines(described), []string{Include, stop, Leave},
		func(_ context.Context, v *view, answer string) error {
			for _, path := range paths {
				v.Rulings[path] = answer == Include
			}
			return nil
		},
	}
}

// rulings gives the edits that carry out a person's rulings.
func (v *view) rulings(ctx context.Context, doubts map[git.Path]doubt) (edits git.Edits, err error) {
	edits = git.Edits{}
	for path, d := range doubts {
		switch include := v.Rulings[path]; {
		case include && d.unstored:
			if edits[path], err = v.Add(ctx, path); err != nil {
				return nil, err
			}
		case include:
			edits[path] = d.with
		case d.unstored:
			v.Waived[path] = v.Files.Unstored[path].Stamp
		default:
			edits[path] = d.other
		}
	}
	return edits, nil
}
