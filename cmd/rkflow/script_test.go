package main

import (
	"errors"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/rkflow/rkflow/internal/test/testrig"
)

func TestMain(m *testing.M) { testrig.Main(m) }

// TestScripts runs testdata/*.txtar, each with its own home, state folder and tmux sockets.
// Beside testscript's own commands they have:
//
//	exits CODE PROGRAM ARG…     exec, and check the exit code
//	until REGEXP PROGRAM ARG…   exec again and again until its output matches
//	keep NAME                   put the last standard output, trimmed, in a variable
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			tb := env.T().(testing.TB)
			rig := testrig.New(tb)
			rig.Link("rkflow", testrig.Bin(tb))
			env.Vars = append(rig.Env(), "WORK="+env.WorkDir, "RKFLOW_BIN="+filepath.Join(rig.Tools, "rkflow"), "$=$")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				code := 0
				err := ts.Exec(args[1], args[2:]...)
				if exit, ok := errors.AsType[*exec.ExitError](err); ok {
					code, err = exit.ExitCode(), nil
				}
				if ts.Check(err); strconv.Itoa(code) != args[0] {
					ts.Fatalf("exit code %d", code)
				}
			},
			"until": func(ts *testscript.TestScript, _ bool, args []string) {
				re := regexp.MustCompile("(?m)" + args[0])
				for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(20 * time.Millisecond) {
					if _ = ts.Exec(args[1], args[2:]...); re.MatchString(ts.ReadFile("stdout")) {
						return
					} else if time.Now().After(deadline) {
						ts.Fatalf("no match for %s", args[0])
					}
				}
			},
			"keep": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
			},
		},
	})
}
