package runner

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rkflow/rkflow/internal/config"
	"github.com/rkflow/rkflow/mux/agent"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/state"
	"github.com/rkflow/rkflow/workflow"
)

// Profiles are the files that describe agent programs, beside the built-in ones.
type Profiles struct {
	Repository []program.File `json:"repository,omitempty"`
	User       []program.File `json:"user,omitempty"`
}

// FindProfiles reads those that there are here and now.
func FindProfiles() Profiles {
	return Profiles{profilesIn(repositoryFlows()), profilesIn(config.Dir())}
}

func profilesIn(dir string) (files []program.File) {
	if dir == "" {
		return nil
	}
	entries, _ := os.ReadDir(filepath.Join(dir, "programs"))
	for _, entry := range entries {
		if entry.Name()[0] == '.' {
			continue
		}
		if file, ok := profileAt(filepath.Join(dir, "programs", entry.Name())); ok {
			files = append(files, file)
		}
	}
	return files
}

// IsProfile reports whether a file is YAML in a folder called programs, and no flow.
func IsProfile(path string) bool {
	_, ok := profileAt(path)
	return ok
}

func profileAt(path string) (program.File, bool) {
	whole, _ := filepath.Abs(path)
	if ending := filepath.Ext(path); filepath.Base(filepath.Dir(whole)) != "programs" || ending != ".yaml" && ending != ".yml" || IsTest(path) {
		return program.File{}, false
	}
	_, missing := os.Stat(path)
	file := readProfile(path)
	return file, missing == nil && !config.IsFlow(file.Text)
}

func readProfile(path string) program.File {
	file := program.File{Name: strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), Path: path}
	data, err := ReadFile(path)
	if err == nil {
		file.Text, err = workflow.DecodeText(data)
	}
	if err != nil {
		file.Unreadable = err.Error()
	}
	return file
}

// Files lists them in the order in which they hide each other.
func (p Profiles) Files() []program.File { return slices.Concat(p.Repository, p.User) }

// Names lists the programs that use and --agent can name.
func (p Profiles) Names() []string {
	names := program.Names()
	for _, file := range p.Files() {
		if !slices.Contains(names, file.Name) {
			names = append(names, file.Name)
		}
	}
	return names
}

// refreshed takes in what the user has since made of their own, so that a pattern can be mended for a run that is under way.
func (p Profiles) refreshed() Profiles {
	return p.with(Profiles{User: profilesIn(config.Dir())})
}

// with takes in newer files. It loses none, as a run that went on without one might do so on another account.
func (p Profiles) with(newer Profiles) Profiles {
	merge := func(old, now []program.File) []program.File {
		return slices.Concat(now, slices.DeleteFunc(slices.Clone(old), func(kept program.File) bool {
			return slices.ContainsFunc(now, func(f program.File) bool { return f.Name == kept.Name })
		}))
	}
	return Profiles{merge(p.Repository, newer.Repository), merge(p.User, newer.User)}
}

// describe gives a spec the profiles of its programs.
func (p Profiles) describe(spec *agent.Spec) (err error) {
	files := p.Files()
	spec.Profiles = nil
	for _, a := range append(slices.Clone(spec.Fallback), agent.Alternative{Use: spec.Use}) {
		if _, builtIn := program.Named(a.Use); a.Use == "" || a.Use == "shell" || builtIn && len(files) == 0 {
			continue
		}
		description, invalid := program.Describe(a.Use, files)
		if plain, _ := program.Describe(a.Use, nil); description == plain && invalid == nil {
			continue
		} else if spec.Profiles == nil {
			spec.Profiles = map[string]string{}
		}
		spec.Profiles[a.Use], err = description, cmp.Or(err, invalid)
	}
	return err
}

// Program gives the program of a name.
func (p Profiles) Program(name string) (program.Program, error) {
	spec := agent.Spec{Use: name}
	err := p.describe(&spec)
	return spec.Program(), err
}

func checkProfile(path string) error {
	file := readProfile(path)
	others := slices.Concat(profilesIn(filepath.Join(filepath.Dir(path), "..")), FindProfiles().Files())
	_, err := program.Describe(file.Name, append([]program.File{file}, slices.DeleteFunc(others, func(f program.File) bool { return f.Name == file.Name && f.Text == file.Text })...))
	return err
}

func profileFingerprint(f program.File) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "program %q %q", f.Name, f.Text)))
}

// Trusted leaves out those of the repository that the user has not trusted as they now are.
func (p Profiles) Trusted(home state.Home) (_ Profiles, err error) {
	p.Repository = slices.DeleteFunc(slices.Clone(p.Repository), func(f program.File) bool {
		_, found, failed := trusted.Read(home.Shared(), profileFingerprint(f))
		err = cmp.Or(err, failed)
		return !found
	})
	return p, err
}

// wantedProfiles lists the repository's that a run may use: those whose name is a word in its
// flows, in what it was asked, or in a profile of which that holds.
func (s Sources) wantedProfiles() (wanted []program.File) {
	if len(s.Profiles.Repository) == 0 {
		return nil
	}
	settings, _ := config.Load() // Create reports its error
	said := s.Asked + fmt.Sprint(" ", settings.Agents)
	for _, data := range s.Files {
		text, _ := workflow.DecodeText(data)
		said += "\n" + text
	}
	for left, before := s.Profiles.Files(), -1; len(left) != before; {
		before = len(left)
		left = slices.DeleteFunc(left, func(f program.File) bool {
			named := regexp.MustCompile(`(?:^|[^\w.-])` + regexp.QuoteMeta(strings.ToValidUTF8(f.Name, "")) + `(?:$|[^\w-])`).MatchString(said)
			if named {
				said += "\n" + f.Text
			}
			if named && slices.Contains(s.Profiles.Repository, f) {
				wanted = append(wanted, f)
			}
			return named
		})
	}
	return wanted
}
