package workflow

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/jsonschema-go/jsonschema"
	"github.com/rogpeppe/go-internal/txtar"
	"golang.org/x/text/encoding/unicode"
	"gopkg.in/yaml.v3"
)

type askOptions struct {
	Agent   string         `flow:"ask,agent" doc:"who"`
	Prompt  string         `flow:"prompt,oneof=prompt" doc:"what"`
	File    string         `flow:"prompt_file,file,oneof=prompt"`
	Verdict []string       `flow:"verdict,words=verdict"`
	Schema  JSONSchema     `flow:"schema"`
	Match   *regexp.Regexp `flow:"match"`
	Choices []string       `flow:"choices"`
	Default string         `flow:"default,in=choices"`
}

type runOptions struct {
	Command Shell  `flow:"run"`
	In      string `flow:"in,shellagent"`
}

func testSpecs() []Spec {
	type askResult struct {
		Reply   string `json:"reply" doc:"its answer"`
		Verdict string `json:"verdict"`
	}
	return []Spec{{Verb: "ask", Options: askOptions{}, Result: askResult{}}, {Verb: "run", Options: runOptions{}, Result: struct{}{}}}
}

func loadFiles(files map[string]string) (*Flow, error) {
	return Load("flow.yaml", Loader{Specs: testSpecs(), Programs: []string{"claude", "codex"}, Read: func(path string) ([]byte, error) {
		if text, ok := files[path]; ok {
			return []byte(text), nil
		}
		return nil, fs.ErrNotExist
	}})
}

func mustLoad(t *testing.T, text string) *Flow {
	t.Helper()
	f, err := loadFiles(map[string]string{"flow.yaml": text})
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func archives(tb testing.TB) map[string]map[string]string {
	tb.Helper()
	paths, _ := filepath.Glob("testdata/check/*.txtar")
	all := map[string]map[string]string{}
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			tb.Fatal(err)
		}
		all[path] = map[string]string{}
		for _, f := range archive.Files {
			all[path][f.Name] = string(f.Data)
		}
	}
	return all
}

// golden compares with a file. With UPDATE=1 it writes the file.
func golden(t *testing.T, path, got string) {
	t.Helper()
	if os.Getenv("UPDATE") != "" {
		if err := os.WriteFile(path, []byte(got), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	want, _ := os.ReadFile(path)
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Errorf("%s:\n%s", path, diff)
	}
}

func TestMessages(t *testing.T) {
	for path, files := range archives(t) {
		_, err := loadFiles(files)
		golden(t, strings.TrimSuffix(path, "txtar")+"golden", fmt.Sprintln(err))
	}
}

const sample = `---
x-agent: &agent {use: claude, model: m}
inputs:
  n: {type: int, default: 5}
  list: {type: list}
agents:
  a: {<<: *agent, model: 1.10}
steps:
  - max: ${{ inputs.n }}
    until: steps.r.verdict == "yes"
    loop:
      - id: r
        ask: a
        verdict: [yes, no]
        prompt: |
          é $${{ kept }} ${{ 4 / 2 }} ${{ inputs.list }} ${{ nil }}${{ {a: {b: "}}"}}.a.b }}
          ${{ tail("a\nb\nc\n", 2) }}${{ keys({z: 1, a: 2}) }} ${{ env.UNSET ?? "d" }}
      - {if: not steps.r.ok, break: }
`

func TestFilesAsPeopleSaveThem(t *testing.T) {
	crlf := strings.ReplaceAll(sample, "\n", "\r\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	for _, text := range []string{sample, "\ufeff" + crlf, utf16} {
		f := mustLoad(t, text)
		got, err := f.Steps[0].Steps[0].Options(Scope{"inputs": map[string]any{"list": []any{"<", 1}}, "env": map[string]any{}})
		want := askOptions{Agent: "a", Verdict: []string{"yes", "no"}, Prompt: "é ${{ kept }} 2 [\"<\",1] }}\nb\nc\n[\"a\",\"z\"] d\n"}
		if err != nil || fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("got %q, %v", got, err)
		}
		if a := f.Agents[0].Literal; a.Use != "claude" || a.Model != "1.10" {
			t.Errorf("agent %+v", a)
		}
	}
}

func TestLimits(t *testing.T) {
	bomb := "x-0: &a0 [1, 1]\n"
	for i := range 60 {
		bomb += fmt.Sprintf("x-%d: &a%d [*a%d, *a%d]\n", i+1, i+1, i, i)
	}
	for text, want := range map[string]string{
		bomb: "aliases expanded",
		"steps: " + strings.Repeat("[", 200) + strings.Repeat("]", 200): "nested deeper",
		strings.Repeat("#", maxFileSize+1):                              "larger than",
		"steps:\n  - run: caf\xe9\n":                                    "line 2 is not UTF-8",
	} {
		if _, err := loadFiles(map[string]string{"flow.yaml": text}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("want %q, got %.200v", want, err)
		}
	}
}

func TestBind(t *testing.T) {
	f := mustLoad(t, sample)
	if _, err := f.Bind(nil); !errors.As(err, new(MissingInputs)) {
		t.Errorf("got %v", err)
	}
	if _, err := f.Bind(map[string][]string{"list": {"a"}, "n": {"x"}}); fmt.Sprint(err) != `the input n must be a whole number, not "x"` {
		t.Errorf("got %v", err)
	}
	for _, list := range [][]string{{`["a", "2"]`}, {"a", "2"}} {
		inputs, err := f.Bind(map[string][]string{"list": list})
		text, jsonErr := json.Marshal(inputs)
		var back Inputs
		if err := errors.Join(err, jsonErr, json.Unmarshal(text, &back)); err != nil || !cmp.Equal(back, Inputs{"n": 5, "list": []any{"a", "2"}}) {
			t.Errorf("got %#v, %v", back, err)
		}
	}
}

func TestParsePolicy(t *testing.T) {
	for _, text := range []string{"deny: rm *", "approve: {deny: [rm *]}"} {
		if p, err := ParsePolicy("p", []byte(text)); err != nil || !cmp.Equal(p.Deny, []string{"rm *"}) {
			t.Errorf("%s: %+v, %v", text, p, err)
		}
	}
	if _, err := ParsePolicy("p", []byte("dangerous: allow")); !strings.HasPrefix(fmt.Sprint(err), "p:1:12: dangerous cannot be") {
		t.Errorf("got %v", err)
	}
}

func TestDerivedDocuments(t *testing.T) {
	text, err := Schema(testSpecs())
	var schema jsonschema.Schema
	if err := errors.Join(err, json.Unmarshal(text, &schema)); err != nil {
		t.Fatal(err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	for flow, valid := range map[string]bool{sample: true, "steps: [{ask: a}]": false, "steps: [{run: a, typo: 1}]": false} {
		var data any
		if err := errors.Join(yaml.Unmarshal([]byte(flow), &data), resolved.Validate(data)); (err == nil) != valid {
			t.Errorf("%s: %v", flow, err)
		}
	}
	if want := "| `prompt` | text; or else `prompt_file` | what |"; !strings.Contains(Reference(testSpecs()), want) {
		t.Errorf("the reference lacks %s", want)
	}
	golden(t, "testdata/sample.mmd", mustLoad(t, sample).Mermaid())
}

func FuzzLoad(f *testing.F) {
	f.Add(sample)
	for _, files := range archives(f) {
		for _, text := range files {
			f.Add(text)
		}
	}
	for _, c := range shellCases() {
		f.Add(shellFlow(c.command))
	}
	f.Fuzz(func(t *testing.T, text string) {
		flow, err := loadFiles(map[string]string{"flow.yaml": text, "p.md": text})
		if err != nil {
			if problems, _ := errors.AsType[Problems](err); len(problems) == 0 || problems[0].Line < 1 || err.Error() == "" {
				t.Fatalf("an error without a place: %v", err)
			}
			return
		}
		flow.Mermaid()
		for s := range flow.AllSteps() {
			if s.Unrun(); s.IsEffect() {
				_, _ = s.Options(Scope{"inputs": map[string]any{"v": "x"}})
			}
		}
	})
}
