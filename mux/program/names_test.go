package program

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rkflow/rkflow/mux/internal"
)

// mayNamePrograms lists the files and folders, besides each program's own, whose code may name one.
var mayNamePrograms = []string{
	"mux/program/list.go", // the one list
	"internal/scripted",   // the double, which plays Claude Code
	"internal/test/testrig",
	"internal/test/agenttest",
}

// helpFields are the fields of a command or a flag that hold help text.
var helpFields = []string{"Usage", "UsageText", "Description"}

func TestOnlyItsFolderNamesAProgram(t *testing.T) {
	repository, checked := os.DirFS("../.."), 0
	err := fs.WalkDir(repository, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != "." && (entry.Name()[0] == '.' || entry.Name() == "testdata"):
			return fs.SkipDir
		case !strings.HasSuffix(path, ".go"), strings.HasSuffix(path, "_test.go"),
			slices.ContainsFunc(mayNamePrograms, func(exempt string) bool { return within(path, exempt) }):
			return nil
		}
		checked++
		var foreign []string
		for _, agent := range internal.Footprints() {
			if !within(path, "mux/internal/programs/"+cmp.Or(agent.Command, "custom")) {
				foreign = slices.Concat(foreign, strings.Fields(agent.Command), agent.OtherNames)
			}
		}
		for _, use := range namesIn(t, read(t, "../../"+path), foreign) {
			t.Errorf("%s names a program in %s: move that to the program's folder, and ask for it by a trait or an interface", path, use)
		}
		return nil
	})
	if err != nil || checked < 100 {
		t.Fatalf("checked %d files: %v", checked, err)
	}
}

func TestNamesAreFoundInCodeAlone(t *testing.T) {
	const source = `package p
// claude
var isClaude, command = "CLAUDECODE", Command{Name: ".claude.json", Usage: "as in claude"}`
	equal(t, "uses", namesIn(t, source, []string{"claude"}), []string{"isClaude", `"CLAUDECODE"`, `".claude.json"`})
}

func within(path, folder string) bool { return strings.HasPrefix(path+"/", folder+"/") }

// namesIn gives the identifiers and literals of a Go file that hold one of the names, less its help text.
func namesIn(t *testing.T, source string, names []string) (uses []string) {
	file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	name := regexp.MustCompile("(?i)" + strings.Join(names, "|"))
	ast.Inspect(file, func(node ast.Node) bool {
		var text string
		switch node := node.(type) {
		case *ast.KeyValueExpr:
			key, ok := node.Key.(*ast.Ident)
			return !ok || !slices.Contains(helpFields, key.Name)
		case *ast.Ident:
			text = node.Name
		case *ast.BasicLit:
			text = node.Value
		}
		if name.MatchString(text) {
			uses = append(uses, text)
		}
		return true
	})
	return uses
}

func TestEachProgramHasAFootprint(t *testing.T) {
	for _, p := range all() {
		name := p.Name()
		if !slices.ContainsFunc(internal.Footprints(), func(agent internal.Footprint) bool { return agent.Command == name && len(agent.Settings) > 0 }) {
			t.Errorf("%s has no footprint.json with its command and settings, so the policy does not protect them", name)
		}
	}
}
