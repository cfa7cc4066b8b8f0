// Package internal reads the footprint.json, and any profiles, in each agent program's folder.
//
// A footprint is data and not Go because mux/approve needs it, and the programs
// import mux/approve. This package is here because it can embed only files below it.
package internal

import (
	"bytes"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"sync"
)

// Footprint is how an agent program shows in processes, files, the environment and errors.
type Footprint struct {
	// Command is the name that it is started by. The policy keeps agents from killing it by that name.
	Command string `json:"command"`

	// OtherNames are further names that mark a process as an agent. The custom
	// folder has those of the programs that rkflow only recognises.
	OtherNames []string `json:"other_names"`

	// Settings are the files and folders, in lower case, that configure it. The policy protects them at any depth.
	Settings []string `json:"settings"`

	// NotSettings are the FOLDER/NAME entries in those folders that hold ordinary work.
	NotSettings []string `json:"not_settings"`

	// NestingVariables make it take itself for the child of another agent. A new tmux server does not inherit them.
	NestingVariables []string `json:"nesting_variables"`

	// LimitPatterns match its messages about a usage limit, in any case. All of them apply
	// to every program, since a wrapper or a program of several providers may relay any.
	LimitPatterns []string `json:"limit_patterns"`
}

//go:embed programs/*/footprint.json
var files embed.FS

// Footprints gives the footprint of each program. Callers must not change them.
func Footprints() []Footprint { return footprints() }

var footprints = sync.OnceValue(func() []Footprint {
	paths, _ := fs.Glob(files, "programs/*/footprint.json") // the pattern is well formed
	all := make([]Footprint, len(paths))
	for i, path := range paths {
		data, _ := files.ReadFile(path) // Glob has just listed it
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.DisallowUnknownFields() // a misspelt key would leave files unprotected
		if err := decoder.Decode(&all[i]); err != nil {
			panic(fmt.Sprintf("%s: %v", path, err))
		}
	}
	return all
})

//go:embed programs/*/*.yaml
var profiles embed.FS

// Profiles gives the text of each built-in profile, by its name.
func Profiles() map[string]string {
	texts := map[string]string{}
	paths, _ := fs.Glob(profiles, "programs/*/*.yaml") // the pattern is well formed
	for _, file := range paths {
		data, _ := profiles.ReadFile(file) // Glob has just listed it
		texts[strings.TrimSuffix(path.Base(file), ".yaml")] = string(data)
	}
	return texts
}
