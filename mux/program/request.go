package program

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/mux/screen"
)

// toolInput holds the arguments that matter, of any program's tools.
type toolInput struct {
	Command   string `json:"command"`
	Dir       string `json:"dir_path"`
	File      string `json:"file_path"`
	Notebook  string `json:"notebook_path"`
	Questions []struct {
		Question string `json:"question"`
		Options  []struct {
			Label string `json:"label"`
		} `json:"options"`
	} `json:"questions"`
}

// request reads a call of a tool of that kind. An Edit's paths are in its input
// unless they are given.
func request(kind approve.Kind, tool string, input []byte, dir string, paths ...string) *approve.Request {
	in, _ := decode[toolInput](input)
	r := &approve.Request{Kind: kind, Tool: tool, Dir: dir}
	paths = slices.DeleteFunc(append(paths, in.File, in.Notebook), blank)
	switch {
	case kind == approve.Command && !blank(in.Command):
		r.Command = in.Command
		return r
	case kind == approve.Edit && len(paths) > 0:
		r.Paths = paths
		return r
	case kind != approve.Tool || tool == "":
		r.Kind = approve.Unreadable
	}
	var compact bytes.Buffer
	if json.Compact(&compact, input) == nil {
		r.Command = compact.String()
	}
	return r
}

var patchFile = lazy(`(?m)^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$`)

// patchPaths gives every file that a patch in the apply_patch format touches.
func patchPaths(patch string) []string {
	var paths []string
	for _, m := range patchFile().FindAllStringSubmatch(patch, -1) {
		paths = append(paths, strings.TrimSpace(m[1]))
	}
	return paths
}

// Requested gives what a permission dialog asks for: the one of the pending
// calls that it shows, or else what can be read from the dialog alone.
func Requested(d screen.Dialog, pending []approve.Request) approve.Request {
	shown := bare(d.Detail)
	var fits []approve.Request
	for _, r := range pending {
		fit := false
		switch d.Subject {
		case screen.Command:
			whole := bare(r.Command)
			fit = r.Kind == approve.Command && shown != "" && (whole == shown || d.Partial && strings.Contains(whole, shown))
		case screen.Files:
			fit = r.Kind == approve.Edit
		default:
			fit = r.Kind == approve.Tool
		}
		if fit {
			fits = append(fits, r)
		}
	}
	if r := merge(fits); r.Kind != approve.Unreadable {
		return r
	}
	switch {
	case d.Partial || shown == "":
	case d.Subject == screen.Command:
		return approve.Request{Kind: approve.Command, Command: d.Detail}
	case d.Subject == screen.Files:
		return approve.Request{Kind: approve.Edit, Paths: strings.Split(d.Detail, "\n")}
	}
	return approve.Request{Kind: approve.Unreadable, Command: d.Detail}
}

// merge gives one request that is as strict as each of several, if there is one.
func merge(requests []approve.Request) approve.Request {
	if len(requests) == 0 {
		return approve.Request{Kind: approve.Unreadable}
	}
	sum := requests[0]
	for _, r := range requests[1:] {
		switch {
		case r.Kind != sum.Kind || r.Dir != sum.Dir || r.Kind == approve.Tool && r.Tool != sum.Tool:
			sum.Kind = approve.Unreadable
		case r.Kind == approve.Edit:
			sum.Paths = slices.Concat(sum.Paths, r.Paths)
		}
		if r.Command != sum.Command {
			sum.Command = strings.TrimSpace(sum.Command + "\n" + r.Command)
		}
	}
	return sum
}
