package testrig

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// BinEnv names a prebuilt rkflow, with the build tag faults, to use in place of a new build.
const BinEnv = "RKFLOW_TEST_BIN"

// binary is the rkflow that all tests of this process share.
var binary struct {
	once sync.Once
	dir  string
	path string
	err  error
}

// Main is the whole of a TestMain. It runs the tests, and removes the binary that they built.
func Main(m *testing.M) {
	binary.dir = filepath.Join(os.TempDir(), fmt.Sprintf("rkflow-test-%d", os.Getpid()))
	code := m.Run()
	_ = os.RemoveAll(binary.dir) // a leftover is no reason to fail
	os.Exit(code)
}

// Bin gives the path of rkflow, which it builds on first use.
func Bin(t testing.TB) string {
	t.Helper()
	binary.once.Do(func() { binary.path, binary.err = build(binary.dir) })
	if binary.err != nil {
		t.Fatal(binary.err)
	}
	return binary.path
}

func build(dir string) (string, error) {
	if path := os.Getenv(BinEnv); path != "" {
		return exec.LookPath(path)
	}
	if dir == "" {
		return "", fmt.Errorf("call testrig.Main from TestMain, or set %s", BinEnv)
	}
	out, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("finding the module: %w", err)
	}
	module, path := filepath.Dir(strings.TrimSpace(string(out))), filepath.Join(dir, "rkflow")
	cmd := exec.Command("go", "build", "-buildvcs=false", "-tags", "faults", "-o", path, "./cmd/rkflow")
	cmd.Dir = module
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building rkflow: %w\n%s", err, out)
	}
	// go test reuses a result until something that the test itself read has
	// changed. Listing the sources makes it notice a change to the binary.
	return path, filepath.WalkDir(module, func(_ string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() && strings.HasPrefix(d.Name(), ".") {
			return fs.SkipDir
		}
		return nil
	})
}
