package flowtest_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/rkflow/rkflow/flows"
	"github.com/rkflow/rkflow/internal/flowtest"
)

func passes(t *testing.T, target string) {
	t.Helper()
	report, err := flowtest.Run(t.Context(), target)
	if err != nil {
		t.Fatal(err)
	}
	if report.Failed() > 0 || len(report.Unreached) > 0 {
		t.Fatal(report)
	}
}

func builtIns(t *testing.T) (names []string) {
	t.Helper()
	files, _ := fs.Glob(flows.Files, "*.yaml")
	for _, file := range files {
		if name := strings.TrimSuffix(file, ".yaml"); !strings.Contains(name, ".") {
			names = append(names, name)
		}
	}
	if len(names) < 5 {
		t.Fatalf("the built-in flows are %q", names)
	}
	return names
}

// The repeats would show a result that depends on the order in which items run.
func TestBuiltInsPassAndReachEveryStep(t *testing.T) {
	for _, name := range builtIns(t) {
		for range 3 {
			passes(t, "builtin:"+name)
		}
	}
}

func TestBuiltInsAsWindowsSavesThem(t *testing.T) {
	for _, encode := range []func(string) (string, error){
		unicode.UTF8BOM.NewEncoder().String,
		unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String,
	} {
		dir := t.TempDir()
		files, _ := fs.Glob(flows.Files, "*")
		for _, file := range files {
			data, _ := flows.Files.ReadFile(file)
			text, err := encode("---\r\n" + strings.ReplaceAll(string(data), "\n", "\r\n"))
			if err == nil {
				err = os.WriteFile(filepath.Join(dir, file), []byte(text), 0o600)
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		for _, name := range builtIns(t) {
			passes(t, filepath.Join(dir, name+".test.yaml"))
		}
	}
}
