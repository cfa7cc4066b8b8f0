package runner

import (
	"encoding/json"
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"golang.org/x/text/encoding/unicode"
	"gopkg.in/yaml.v3"

	"github.com/rkflow/rkflow/flows"
	"github.com/rkflow/rkflow/internal/config"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/workflow"
)

var update = flag.Bool("update", false, "rewrite the schema and the reference in docs/reference.md")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func current(t *testing.T, path, want string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if string(must(os.ReadFile(path))) != want {
		t.Errorf("%s is out of date: run go test ./internal/runner -update", path)
	}
}

func TestSchemaIsCurrent(t *testing.T) {
	current(t, "../../schema/flow.schema.json", string(must(workflow.Schema(Specs()))))
}

func TestReferenceIsCurrent(t *testing.T) {
	const path, mark = "../../docs/reference.md", "<!-- The rest is written by: go test ./internal/runner -update -->\n\n"
	prose, _, _ := strings.Cut(string(must(os.ReadFile(path))), mark)
	current(t, path, prose+mark+workflow.Reference(Specs()))
}

var flowSchema = sync.OnceValue(func() *jsonschema.Resolved {
	var schema jsonschema.Schema
	if err := json.Unmarshal(must(workflow.Schema(Specs())), &schema); err != nil {
		panic(err)
	}
	return must(schema.Resolve(nil))
})

// validate loads a flow from its sources, and holds it against the schema.
func validate(t *testing.T, s Sources) {
	t.Helper()
	if _, err := s.Flow(); err != nil {
		t.Fatal(err)
	}
	var flow any
	if err := yaml.Unmarshal(s.Files[s.Root], &flow); err != nil {
		t.Fatal(err)
	}
	if err := flowSchema().Validate(flow); err != nil {
		t.Errorf("%s misses the schema: %v", s.Root, err)
	}
}

func builtins() Sources {
	s := Sources{Files: map[string][]byte{}, Names: map[string]Listed{}}
	for _, file := range must(fs.Glob(flows.Files, "*")) {
		path, name := builtinPrefix+file, strings.TrimSuffix(file, ".yaml")
		if !IsTest(file) {
			s.Files[path] = must(ReadFile(path))
			s.Names[name], s.Names[builtinPrefix+name] = Listed{Path: path}, Listed{Path: path}
		}
	}
	return s
}

// A block that opens with ```yaml is a flow, or with no steps a part of one. Other YAML has a word after that.
func TestDocumentedFlows(t *testing.T) {
	block, count := regexp.MustCompile("(?ms)^```yaml\n(.*?)^```$"), 0
	for _, page := range append(must(filepath.Glob("../../docs/*.md")), "../../README.md") {
		for _, match := range block.FindAllStringSubmatch(string(must(os.ReadFile(page))), -1) {
			s, flow := builtins(), match[1]
			if !strings.Contains("\n"+flow, "\nsteps:") {
				flow += "steps: [log: x]\n"
			}
			s.Root, s.Files["flow.yaml"] = "flow.yaml", []byte(flow)
			t.Run(filepath.Base(page), func(t *testing.T) { validate(t, s) })
			count++
		}
	}
	if count < 8 {
		t.Errorf("only %d flows were found", count)
	}
}

func TestShippedFlowsFitTheSchema(t *testing.T) {
	s := builtins()
	s.Files["starter.yaml"] = starterFlow
	for s.Root = range s.Files {
		if strings.HasSuffix(s.Root, ".yaml") {
			validate(t, s)
		}
	}
}

// meaning is what a flow would do: its shape, and the text of its steps and outputs.
func meaning(flow *workflow.Flow) string {
	parts := []any{flow.Description, flow.Inputs, flow.Mermaid()}
	for _, f := range flow.Flows() {
		for step := range f.AllSteps() {
			if parts = append(parts, step.Pos, step.Title); step.IsEffect() {
				parts = append(parts, step.Written())
			}
		}
		for _, output := range f.Outputs {
			parts = append(parts, output.Value.String())
		}
	}
	return string(must(json.Marshal(parts)))
}

func TestBuiltInsAsEditorsSaveThem(t *testing.T) {
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(text string) string {
			return must(unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(crlf(text)))
		}
	}
	for form, save := range map[string]func(string) string{
		"BOM":      func(text string) string { return "\ufeff" + text },
		"CRLF":     crlf,
		"UTF-16LE": utf16(unicode.LittleEndian),
		"UTF-16BE": utf16(unicode.BigEndian),
	} {
		clean, saved := builtins(), builtins()
		for path, data := range clean.Files {
			saved.Files[path] = []byte(save(string(data)))
		}
		for path := range clean.Files {
			if clean.Root, saved.Root = path, path; !strings.HasSuffix(path, ".yaml") {
				continue
			}
			if flow, err := saved.Flow(); err != nil || meaning(flow) != meaning(must(clean.Flow())) {
				t.Errorf("%s with %s is another flow: %v", path, form, err)
			}
		}
	}
}

func TestDocumentedProfilesAndSettings(t *testing.T) {
	block := regexp.MustCompile("(?ms)^```yaml (?:profile|config)\n(.*?)^```$")
	for _, match := range block.FindAllStringSubmatch(string(must(os.ReadFile("../../docs/profiles.md"))), -1) {
		if _, err := program.Describe("my-agent", []program.File{{Name: "my-agent", Text: match[1]}}); err != nil {
			t.Errorf("%v, in:\n%s", err, match[1])
		}
	}
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	text := block.FindStringSubmatch(string(must(os.ReadFile("../../docs/config.md"))))[1]
	if err := errors.Join(os.Mkdir(config.Dir(), 0o700), os.WriteFile(config.Path(), []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
	if c := must(config.Load()); c.Agents["builder"] != "claude,codex" || len(c.Policy.Deny) != 1 || c.Notify == "" || len(c.Prices) != 1 {
		t.Errorf("it reads %+v", c)
	}
}
