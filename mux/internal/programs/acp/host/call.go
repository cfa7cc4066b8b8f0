package host

import (
	"bytes"
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rkflow/rkflow/internal/host/sh"
	"github.com/rkflow/rkflow/mux/approve"
)

// call is all that an agent has said of a tool call. A request may say less than the updates before it.
type call struct {
	kind        sdk.ToolKind
	name, title string
	content     string // its first text
	raw         string // its latest input
	input       input  // of all its inputs
	paths       []string
	ambiguous   bool // an input has had one name in two spellings
}

// input has the usual names for what the policy needs. The protocol leaves rawInput to each agent.
type input struct {
	Command json.RawMessage `json:"command"` // a command line, or a list of words
	Args    json.RawMessage `json:"args"`
	Env     json.RawMessage `json:"env"`

	Cwd       string `json:"cwd"`
	Workdir   string `json:"workdir"`
	Directory string `json:"directory"`
	DirPath   string `json:"dir_path"`

	Path     string `json:"path"`
	FilePath string `json:"file_path"`
	Files    []struct {
		Path string `json:"filePath"`
		To   string `json:"movePath"`
	} `json:"files"`
}

func (c *call) amend(u sdk.ToolCallUpdate) {
	if kind, _ := u.Kind.Value(); kind != "" && kind != sdk.ToolKindOther {
		c.kind = kind
	}
	name, _ := u.Name.Value()
	title, _ := u.Title.Value()
	c.name, c.title = cmp.Or(name, c.name), cmp.Or(title, c.title)
	var compact bytes.Buffer
	if raw, _ := u.RawInput.Value(); json.Compact(&compact, raw) == nil && compact.String() != "null" {
		c.raw, c.ambiguous = compact.String(), c.ambiguous || spelledTwice(raw)
		_ = json.Unmarshal(raw, &c.input) // a field of another type is left as it was
	}
	locations, _ := u.Locations.Value()
	for _, l := range locations {
		c.paths = append(c.paths, l.Path)
	}
	content, _ := u.Content.Value()
	for _, part := range slices.Backward(content) {
		if part.Diff != nil {
			c.paths = append(c.paths, part.Diff.Path)
		} else if part.Content != nil {
			c.content = words(part.Content.Content)
		}
	}
}

// spelledTwice reports whether two of an object's names differ only in case. Go takes them for one, and an agent does not.
func spelledTwice(object json.RawMessage) bool {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(object, &fields) // any other value has no names
	folded := map[string]bool{}
	for name := range fields {
		folded[strings.ToLower(strings.ToUpper(name))] = true
	}
	return len(folded) < len(fields)
}

// request gives what the agent asks for, as the policy takes it.
func (t *turn) request(asked sdk.RequestPermissionRequest) approve.Request {
	c := t.call(asked.ToolCall.ToolCallId)
	c.amend(asked.ToolCall)
	t.message = nil
	unreadable := approve.Request{Kind: approve.Unreadable, Tool: c.name, Command: cmp.Or(strings.TrimSpace(c.title+" "+c.raw), "a tool call with no description")}
	if once := offered(asked.Options, sdk.PermissionOptionKindAllowOnce); len(once) > 1 { // a choice, and more than a permission
		unreadable.Command += "\nTo allow it is to choose: " + once[0].Name
		return unreadable
	} else if c.ambiguous {
		return unreadable
	}
	switch c.kind {
	case sdk.ToolKindExecute:
		line, dirs := c.command(t.dialect)
		if dir, ok := t.where(dirs); ok && strings.TrimSpace(line) != "" {
			return approve.Request{Kind: approve.Command, Tool: c.name, Command: line, Dir: dir}
		}
	case sdk.ToolKindEdit, sdk.ToolKindDelete, sdk.ToolKindMove:
		if paths := c.files(); len(paths) > 1 || len(paths) == 1 && c.kind != sdk.ToolKindMove {
			return approve.Request{Kind: approve.Edit, Tool: c.name, Paths: paths}
		}
	case sdk.ToolKindRead, sdk.ToolKindSearch, sdk.ToolKindFetch, sdk.ToolKindThink:
		return approve.Request{Kind: approve.Tool, Tool: cmp.Or(c.name, string(c.kind)), Command: cmp.Or(c.raw, c.title)}
	case "":
		if tool := cmp.Or(c.name, c.title); tool != "" && c.raw != "" && c.input.Command == nil { // with that it may be a shell
			return approve.Request{Kind: approve.Tool, Tool: tool, Command: c.raw}
		}
	}
	return unreadable
}

// where gives the one directory that a command names. A model can add a name that its agent ignores,
// so the agent's own directory yields to any other, and two others cannot be judged.
func (t *turn) where(dirs []string) (found string, ok bool) {
	for _, dir := range dirs {
		if dir != "" && !filepath.IsAbs(dir) {
			dir = filepath.Join(t.dir, dir)
		}
		switch {
		case dir == "" || dir == found:
		case found == "" || found == t.dir:
			found = dir
		case dir != t.dir:
			return "", false
		}
	}
	return found, true
}

// command gives the whole command line and what may be its directory, or nothing.
func (c *call) command(d dialect) (line string, dirs []string) {
	in := c.input
	if c.raw == "" && matches(d.CommandInTitle, c.content) {
		return c.title, d.CommandInTitle.FindStringSubmatch(c.content)[1:]
	} else if !blank(in.Args) || !blank(in.Env) {
		return "", nil
	}
	var argv []string
	if json.Unmarshal(in.Command, &line) != nil && json.Unmarshal(in.Command, &argv) == nil {
		for _, word := range argv {
			line += " " + sh.Quote(word)
		}
		line = strings.TrimPrefix(line, " ")
	}
	return line, []string{in.Workdir, in.Directory, in.DirPath, in.Cwd}
}

func blank(value json.RawMessage) bool {
	return slices.Contains([]string{"", "null", "[]", "{}", `""`}, string(value))
}

func (c *call) files() []string {
	paths := append(slices.Clone(c.paths), c.input.Path, c.input.FilePath)
	for _, file := range c.input.Files {
		paths = append(paths, file.Path, file.To)
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return strings.TrimSpace(path) == "" })
}
