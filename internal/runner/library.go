package runner

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rkflow/rkflow/flows"
	"github.com/rkflow/rkflow/internal/config"
	"github.com/rkflow/rkflow/steps"
	"github.com/rkflow/rkflow/workflow"
	"github.com/rkflow/rkflow/workflow/engine"
)

// Where a flow can be found by its name, in the order of the search.
const (
	InRepository = "repository"
	InConfig     = "user"
	BuiltIn      = "built-in"
)

const builtinPrefix = "builtin:"

// Listed is a flow that has a name.
type Listed struct {
	Name     string   `json:"name"`
	Source   string   `json:"source"`
	Path     string   `json:"path"`
	HiddenBy string   `json:"hidden_by,omitempty"` // the path that its name leads to instead
	Hides    []string `json:"hides,omitempty"`     // the paths of the other flows of its name
}

// IsTest reports whether a path is that of a flow's test file.
func IsTest(path string) bool {
	return strings.HasSuffix(path, ".test.yaml") || strings.HasSuffix(path, ".test.yml")
}

// List gives every flow that has a name here. One that is listed earlier hides a later one of its name.
func List() []Listed {
	var list []Listed
	add := func(source, prefix string, dir fs.FS) {
		entries, _ := fs.ReadDir(dir, ".")
		for _, entry := range entries {
			ending := filepath.Ext(entry.Name())
			if ending != ".yaml" && ending != ".yml" || IsTest(entry.Name()) || entry.IsDir() || entry.Name()[0] == '.' || config.IsAt(prefix+entry.Name()) {
				continue
			}
			l := Listed{Name: strings.TrimSuffix(entry.Name(), ending), Source: source, Path: prefix + entry.Name()}
			if source == BuiltIn && strings.Contains(l.Name, ".") { // a part of another
				continue
			}
			if i := slices.IndexFunc(list, func(first Listed) bool { return first.Name == l.Name }); i >= 0 {
				l.HiddenBy, list[i].Hides = list[i].Path, append(list[i].Hides, l.Path)
			}
			list = append(list, l)
		}
	}
	if dir := repositoryFlows(); dir != "" {
		add(InRepository, dir+string(filepath.Separator), os.DirFS(dir))
	}
	if dir := config.Dir(); dir != "" {
		add(InConfig, dir+string(filepath.Separator), os.DirFS(dir))
		add(InConfig, filepath.Join(dir, "flows")+string(filepath.Separator), os.DirFS(filepath.Join(dir, "flows")))
	}
	add(BuiltIn, builtinPrefix, flows.Files)
	return list
}

// repositoryFlows finds .rkflow here or above, up to the top of the repository.
func repositoryFlows() string {
	here, _ := os.Getwd()
	found := ""
	for dir, up := here, "."; dir != filepath.Dir(dir); dir, up = filepath.Dir(dir), filepath.Join(up, "..") {
		if info, err := os.Stat(filepath.Join(dir, ".rkflow")); err == nil && info.IsDir() && found == "" {
			if found = filepath.Join(up, ".rkflow"); dir == here {
				return found
			}
		}
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return found
		}
	}
	return ""
}

// Find finds a flow by its name, or by builtin:NAME.
func Find(name string) (Listed, error) {
	bare, onlyBuiltIn := strings.CutPrefix(name, builtinPrefix)
	var names []string
	for _, l := range List() {
		if onlyBuiltIn && l.Source != BuiltIn {
			continue
		} else if l.Name == bare {
			return l, nil
		}
		if !slices.Contains(names, l.Name) {
			names = append(names, l.Name)
		}
	}
	advice := "give"
	if near := workflow.Nearest(bare, names); near != "" {
		advice = "did you mean " + near + "? Give"
	}
	return Listed{}, fmt.Errorf("there is no flow called %q: %s a path, or one of %s", name, advice, strings.Join(names, ", "))
}

// Sources is all the text that a flow was loaded from, so that it can be loaded again without the files.
type Sources struct {
	Root  string            `json:"root"`
	Files map[string][]byte `json:"files"`
	Names map[string]Listed `json:"names,omitempty"` // the flows that were found by name

	Profiles Profiles `json:"profiles,omitzero"`
	Asked    string   `json:"-"` // the command line, which may name a profile
}

// Specs declares the steps that a flow can use.
func Specs() []workflow.Spec { return engine.Specs(steps.All(nil)) }

func (p Profiles) loader() workflow.Loader {
	return workflow.Loader{Specs: Specs(), Programs: append(p.Names(), "shell")}
}

// Load loads and checks a flow, given by its path or its name.
func Load(flow string) (*workflow.Flow, Sources, error) {
	s := Sources{Root: flow, Files: map[string][]byte{}, Names: map[string]Listed{}, Profiles: FindProfiles()}
	l := s.Profiles.loader()
	l.Read = func(path string) ([]byte, error) {
		data, err := ReadFile(path)
		if err == nil {
			s.Files[path] = data
		}
		return data, err
	}
	l.Find = func(name string) (string, error) {
		found, err := Find(name)
		if err == nil {
			s.Names[name] = found
		}
		return found.Path, err
	}
	if ending := filepath.Ext(flow); ending != ".yaml" && ending != ".yml" && !strings.ContainsRune(flow, filepath.Separator) {
		path, err := l.Find(flow)
		if info, missing := os.Stat(flow); err == nil {
			s.Root = path
		} else if missing != nil || info.IsDir() {
			return nil, s, err
		}
	}
	f, err := workflow.Load(s.Root, l)
	return f, s, err
}

// MaxFile is the most bytes that are read of a flow, a prompt or an input file.
const MaxFile = 16 << 20

// ReadFile reads a file, or one of the built-in ones.
func ReadFile(path string) ([]byte, error) {
	if name, ok := strings.CutPrefix(path, builtinPrefix); ok {
		return flows.Files.ReadFile(name)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxFile+1))
	if len(data) > MaxFile {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", path, MaxFile>>20)
	}
	return data, err
}

// Flow loads the flow again.
func (s Sources) Flow() (*workflow.Flow, error) {
	flow, _, err := s.load(s.Root)
	return flow, err
}

// load loads one of the stored flows, and gives the files that it is made of, in the order of their use.
func (s Sources) load(root string) (flow *workflow.Flow, used []string, err error) {
	flow, err = workflow.Load(root, s.loader(func(path string) {
		if !slices.Contains(used, path) {
			used = append(used, path)
		}
	}))
	return flow, used, err
}

// loader reads the stored files, and tells onRead of each.
func (s Sources) loader(onRead func(path string)) workflow.Loader {
	l := s.Profiles.loader()
	l.Read = func(path string) ([]byte, error) {
		if data, ok := s.Files[path]; ok {
			onRead(path)
			return data, nil
		}
		return nil, errors.New(path + " is not stored with the run")
	}
	l.Find = func(name string) (string, error) { return s.Names[name].Path, nil }
	return l
}

// mention reports whether a word is in any of the files.
func (s Sources) mention(word string) bool {
	for _, data := range s.Files {
		if text, _ := workflow.DecodeText(data); strings.Contains(text, word) {
			return true
		}
	}
	return false
}
