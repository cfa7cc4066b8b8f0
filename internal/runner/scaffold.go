package runner

import (
	"cmp"
	_ "embed" // for the starter
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rkflow/rkflow/state"
	"github.com/rkflow/rkflow/workflow"
)

var (
	//go:embed starter/flow.yaml
	starterFlow []byte
	//go:embed starter/flow.test.yaml
	starterTest []byte
)

const schemaFile = "flow.schema.json"

// Scaffold is what Init did.
type Scaffold struct {
	Name    string   `json:"name"`
	Path    string   `json:"path"`
	Written []string `json:"written"`
	Kept    []string `json:"kept,omitempty"`  // files that were there already
	Hides   []string `json:"hides,omitempty"` // the built-ins whose names now lead to a copy
}

// Init writes a flow into .rkflow, with its tests and the schema: a copy of the built-in
// of that name and of what it uses, or else a starter. It replaces no file, and trusts
// only its own text.
func Init(home state.Home, name string) (Scaffold, error) {
	dir := cmp.Or(repositoryFlows(), ".rkflow")
	done := Scaffold{Name: name, Path: filepath.Join(dir, name+".yaml")}
	if l, err := Find(name); err == nil && l.Source == InRepository {
		return done, fmt.Errorf("%s is there already; choose another name, or remove it first", l.Path)
	}
	files, err := template(name)
	if err != nil {
		return done, err
	}
	if files[schemaFile], err = workflow.Schema(Specs()); err != nil {
		return done, err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return done, err
	}
	own := Sources{Files: map[string][]byte{}, Names: map[string]Listed{}}
	for _, file := range slices.Sorted(maps.Keys(files)) {
		path := filepath.Join(dir, file)
		flow, isFlow := strings.CutSuffix(file, ".yaml")
		if own.Files[path] = files[file]; isFlow && !IsTest(file) {
			own.Files[path] = slices.Concat([]byte("# yaml-language-server: $schema="+schemaFile+"\n"), files[file])
			own.Names[flow] = Listed{Name: flow, Source: InRepository, Path: path}
		}
		if err := writeNew(path, own.Files[path]); errors.Is(err, fs.ErrExist) && path != done.Path {
			done.Kept = append(done.Kept, path)
			continue
		} else if err != nil {
			return done, err
		}
		done.Written = append(done.Written, path)
		if _, err := Find(builtinPrefix + flow); err == nil {
			done.Hides = append(done.Hides, flow)
		}
	}
	return done, own.Trust(home)
}

// template gives the files of a new flow, by their names in .rkflow.
func template(name string) (map[string][]byte, error) {
	builtin, err := Find(builtinPrefix + name)
	if err != nil {
		return map[string][]byte{name + ".yaml": starterFlow, name + ".test.yaml": starterTest}, nil //nolint:nilerr // any other name is a starter's
	}
	_, sources, err := Load(builtin.Path)
	files := map[string][]byte{}
	for path, data := range sources.Files {
		files[strings.TrimPrefix(path, builtinPrefix)] = data
		tests := strings.TrimSuffix(path, ".yaml") + ".test.yaml"
		if data, err := ReadFile(tests); err == nil {
			files[strings.TrimPrefix(tests, builtinPrefix)] = data
		}
	}
	return files, err
}

func writeNew(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
