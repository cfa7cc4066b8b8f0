package program

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/rkflow/rkflow/mux/internal"
	"github.com/rkflow/rkflow/mux/internal/programs/profile"
)

// File is a YAML file that describes a program.
type File = profile.File

var builtInFiles = sync.OnceValue(func() (files []File) {
	texts := internal.Profiles()
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		files = append(files, File{Name: name, Path: "builtin:" + name, Text: texts[name]})
	}
	return files
})

// Describe reads the program of a name from files, of which an earlier one hides a later one and a built-in.
// Its result, which is for [Described], needs no file. With an error that program says the same when it is launched.
func Describe(name string, files []File) (string, error) {
	resolved, err := profile.Resolve(name, slices.Concat(files, builtInFiles()), native)
	if err != nil {
		resolved = profile.Resolved{Family: name, Fault: err.Error()}
	}
	data, _ := json.Marshal(resolved) // it has only text
	return string(data), err
}

// described keeps the programs by their descriptions, so that they can be compared.
var described sync.Map

// Described gives the program that [Describe] has read.
func Described(description string) Program {
	p, known := described.Load(description)
	if !known {
		made := &profile.Program{Base: other}
		if err := json.Unmarshal([]byte(description), &made.Resolved); err != nil {
			made.Fault = "its profile cannot be read: " + err.Error()
		} else if base, ok := native(made.Family); ok {
			made.Base = base
		}
		p, _ = described.LoadOrStore(description, made)
	}
	return p.(Program)
}

var builtInPrograms sync.Map // by name

// builtIn gives the program of a built-in profile.
func builtIn(name string) (Program, bool) {
	if !slices.ContainsFunc(builtInFiles(), func(f File) bool { return f.Name == name }) { // a shell's name is looked up at each look at its pane
		return nil, false
	}
	p, known := builtInPrograms.Load(name)
	if !known {
		description, err := Describe(name, nil)
		if err != nil {
			return nil, false
		}
		p, _ = builtInPrograms.LoadOrStore(name, Described(description))
	}
	return p.(Program), true
}

// Schema gives the JSON Schema of a [File].
func Schema() ([]byte, error) {
	schema, err := jsonschema.For[profile.Profile](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[profile.Words]():   {Types: []string{"string", "array"}, Items: &jsonschema.Schema{Types: []string{"string", "number", "boolean"}}},
		reflect.TypeFor[profile.Content](): {Types: []string{"string", "object", "array"}},
	}})
	if err != nil {
		return nil, err
	}
	schema.Title = "An agent program for rkflow"
	data, err := json.MarshalIndent(schema, "", "  ")
	return append(data, '\n'), err
}
