package runner

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/rkflow/rkflow/state"
	"github.com/rkflow/rkflow/workflow"
)

// Described is a flow that has a name, with what it says of itself.
type Described struct {
	Listed
	Description string           `json:"description,omitempty"`
	Inputs      []workflow.Input `json:"inputs"`
	NeedsTrust  bool             `json:"needs_trust,omitempty"`
	Error       string           `json:"error,omitempty"` // the first reason why it does not load
}

// Catalog describes each flow of List.
func Catalog(home state.Home) (all []Described, err error) {
	for _, l := range List() {
		d := Described{Listed: l, Inputs: []workflow.Input{}}
		flow, sources, err := Load(l.Path)
		if err != nil {
			first := problemsOf(l.Path, err)[0]
			d.Error = first.String() + ": " + first.Message
		} else {
			d.Description, d.Inputs = flow.Description, append(d.Inputs, flow.Inputs...)
			if l.HiddenBy == "" {
				sources.Names[l.Name] = l
			}
			files, err := sources.Untrusted(home)
			if err != nil {
				return nil, err
			}
			d.NeedsTrust = len(files) > 0
		}
		all = append(all, d)
	}
	return all, nil
}

// Check loads flows, given by path or name, and profiles. It gives the files of those that are
// valid, and the problems of the others, each once.
func Check(targets []string) (valid []string, problems, warnings workflow.Problems) {
	for _, target := range targets {
		if IsProfile(target) {
			if err := checkProfile(target); err != nil {
				problems = appendNew(problems, problemsOf(target, errors.New(strings.TrimPrefix(err.Error(), target+": "))))
			} else {
				valid = append(valid, target)
			}
			continue
		}
		flow, sources, err := Load(target)
		if err != nil {
			problems = appendNew(problems, problemsOf(target, err))
			continue
		}
		valid = append(valid, flow.File)
		warnings = appendNew(warnings, workflow.Warnings(sources.Root, sources.loader(func(string) {})))
	}
	return valid, problems, warnings
}

// appendNew leaves out the repeats that come from a file which several flows use.
func appendNew(known, more workflow.Problems) workflow.Problems {
	for _, p := range more {
		if !slices.Contains(known, p) {
			known = append(known, p)
		}
	}
	return known
}

// problemsOf gives an error of Load in one form, also when the file could not be read.
func problemsOf(target string, err error) workflow.Problems {
	if problems, ok := errors.AsType[workflow.Problems](err); ok {
		return problems
	}
	if unread, ok := errors.AsType[*fs.PathError](err); ok {
		err = unread.Err
	}
	return workflow.Problems{{Pos: workflow.Pos{File: target, Line: 1, Column: 1}, Message: err.Error()}}
}
