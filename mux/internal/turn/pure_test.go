package turn

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// TestIsPure holds the package to imports that do no I/O, and keeps it from the clock and from goroutines.
// It also keeps all its times in one file.
func TestIsPure(t *testing.T) {
	const module = "github.com/rkflow/rkflow/mux/"
	allowed := []string{"cmp", "crypto/sha256", "encoding/hex", "fmt", "regexp", "slices", "strings", "time", "unicode", "unicode/utf8",
		module + "approve", module + "screen", module + "internal/programs", module + "internal/programs/lazy"}
	// Package approve can read files, so only its types and constants may be used.
	banned := []string{"time.Now", "time.Since", "time.Until", "time.Sleep", "time.After", "time.New", "time.Tick", "fmt.Print", "fmt.Scan", "approve."}
	files, _ := filepath.Glob("*.go")
	for _, name := range slices.DeleteFunc(files, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		ast.Inspect(file, func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.ImportSpec:
				if !slices.Contains(allowed, strings.Trim(n.Path.Value, `"`)) {
					t.Errorf("%s imports %s", name, n.Path.Value)
				}
			case *ast.SelectorExpr:
				if unit := types.ExprString(n); name != "timings.go" && slices.Contains([]string{"time.Millisecond", "time.Second", "time.Minute", "time.Hour"}, unit) {
					t.Errorf("%s has a time in %s, which belongs in timings.go", name, unit)
				}
			case *ast.GoStmt:
				t.Errorf("%s starts a goroutine", name)
			case *ast.CallExpr:
				call := types.ExprString(n.Fun)
				if slices.ContainsFunc(banned, func(b string) bool { return strings.HasPrefix(call, b) }) {
					t.Errorf("%s calls %s", name, call)
				}
			}
			return true
		})
	}
}
