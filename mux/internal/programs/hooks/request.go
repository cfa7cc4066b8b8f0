package hooks

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/mux/internal/programs/scrape"
	"github.com/rkflow/rkflow/mux/internal/programs/transcript"
)

// ToolInput holds the arguments that matter, of any program's tools.
type ToolInput struct {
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

// Request reads a call of a tool of that kind. An Edit's paths are in its input
// unless they are given.
func Request(kind approve.Kind, tool string, input []byte, dir string, paths ...string) *approve.Request {
	in, _ := transcript.Decode[ToolInput](input)
	r := &approve.Request{Kind: kind, Tool: tool, Dir: dir}
	paths = slices.DeleteFunc(append(paths, in.File, in.Notebook), scrape.Blank)
	switch {
	case kind == approve.Command && !scrape.Blank(in.Command):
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
