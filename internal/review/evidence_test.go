package review

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestWhichProgramIsMissing(t *testing.T) {
	for _, c := range []struct {
		command      string
		code         int
		output, want string
	}{
		{"(eval 'pytset -q')", 127, "script: line 1: pytset: command not found", "pytset"},
		{"cd api && CI=1 pytset -q | tail", 0, "sh: 1: eval: pytset: not found", "pytset"},
		{"timeout 60 pytset", 127, "timeout: failed to run command ‘pytset’: No such file or directory", "pytset"},
		{"pytset", 127, "script: Zeile 1: pytset: Kommando nicht gefunden.", "pytset"},
		{"pytset", 127, "zsh: command not found: pytset", "pytset"},
		{"./check.sh", 127, "script: line 1: ./check.sh: No such file or directory", "./check.sh"},
		{"./check.sh", 126, "script: line 1: ./check.sh: Permission denied", "./check.sh"},
		{"./greet.sh Ada", 127, "script: line 1: ./greet.sh: No such file or directory", ""}, // the task names it
		{"sh test.sh", 127, "test.sh: 2: ./add.sh: not found", ""},
		{"./test.sh", 127, "./test.sh: line 2: add: command not found", ""},
		{"grep -q x f.txt", 2, "grep: f.txt: No such file or directory", ""},
		{"make test", 2, "make: ./gen: No such file or directory", ""},
		{"pytest || python3 -m pytest", 1, "script: line 1: pytest: command not found\n1 failed", ""},
		{"python3 -m pytset", 1, "/usr/bin/python3: No module named pytset", "pytset"},
		{"python3 -m pytest", 2, "ModuleNotFoundError: No module named 'add'", ""},
		{"python3 -m greet", 1, "/usr/bin/python3: No module named greet", ""},
		{"npm run tset", 1, `npm error Missing script: "tset"`, "tset"},
		{"make tset", 2, "make: *** No rule to make target 'tset'.  Stop.", "tset"},
		{"make test", 2, "make: *** No rule to make target 'add.c', needed by 'test'.  Stop.", ""},
		{"go tset ./...", 2, "go tset: unknown command", "tset"},
		{"go test $(go list ./...)", 1, "FAIL", ""},
	} {
		if got := ReadCommand(c.command).Missing(c.code, c.output, "Write greet.sh."); got != c.want {
			t.Errorf("%s: got %q, want %q", c.command, got, c.want)
		}
	}
}

func TestWhichFilesAreTests(t *testing.T) {
	for _, c := range []struct{ patterns, dir, tests, code string }{
		{"", "", "a_test.go x/testdata/in.txt tests/a.py test_a.py src/a.test.ts spec/a_spec.rb test.sh conftest.py check.sh src/ATest.java .mocharc.yml",
			"contest.go latest/a.go attest.py add.sh testing.go package.json other/check.sh"},
		{"", "tests/app/", "tests/app/a_test.go tests/app/check.sh", "tests/app/a.go"},
		{"qa/ *.chk ./t/**/*.pl", "", "qa/a/b.go x/y.chk t/a.pl t/u/a.pl", "a_test.go x/t/a.pl aqa/a.go"},
		{"t/*.pl", "sub/", "sub/t/a.pl t/a.pl", "sub/a.pl"},
	} {
		files, err := NewTestFiles(strings.Fields(c.patterns), ReadCommand("sh ./check.sh add.sh"), c.dir)
		if err != nil {
			t.Fatal(err)
		}
		for want, names := range map[bool]string{true: c.tests, false: c.code} {
			for name := range strings.FieldsSeq(names) {
				if files.IsTest(name) != want {
					t.Errorf("with %q, %s is a test: %v", c.patterns, name, !want)
				}
			}
		}
	}
	if _, err := NewTestFiles([]string{"[z-a]"}, Command{}, ""); err == nil || !strings.Contains(err.Error(), "[z-a]") {
		t.Errorf("got %v", err)
	}
}

func TestAScriptThatIsTheWholeCommandIsATest(t *testing.T) {
	for command, want := range map[string]bool{"eval 'sh t.sh'": true, "./t.sh": true, "bash ./t.sh": true, "sh t.sh 2 3 | grep 5": false, "shellcheck t.sh": false} {
		if files, _ := NewTestFiles(nil, ReadCommand(command), ""); files.IsTest("t.sh") != want || files.IsTest("add.sh") {
			t.Errorf("%s: want %v", command, want)
		}
	}
}

func TestReadingAChange(t *testing.T) {
	files, _ := NewTestFiles(nil, ReadCommand("sh ./smoke.sh --all"), "")
	got := files.Read([]File{
		{Path: "a_test.go", Old: "func TestMoved(t *T) {}\nfunc TestGone(t *T) {}\nt.Skip()", New: "// func TestGone(t *T) {}\n\tt.Skip()"},
		{Path: "b_test.go", Added: true, New: "func TestMoved(t *T) {\n\tt.Skip(\"later\")\n}"},
		{Path: "a.test.js", Old: "it('adds', f)", New: "it.skip('adds', f)"},
		{Path: "test_old.sh", Deleted: true, Old: "true"},
		{Path: "test_from.sh", Deleted: true, Old: "moved"}, {Path: "test_to.sh", Added: true, New: "moved"},
		{Path: "Makefile", Old: "test:\n\t./run\n", New: "test:\n\t./run || true\n"},
		{Path: "package.json", Old: "{\n\"version\": \"1\",\n\"test\": \"jest\"}", New: "{\n\"version\": \"2\",\n\"test\": \"jest\"}"},
		{Path: "pytest.ini", Added: true, New: "[pytest]"},
		{Path: "smoke.sh", Old: "./add 2 3 | grep 5", New: "true"},
	})
	want := Evidence{
		DeletedTests: []string{"a_test.go: TestGone", "test_old.sh"},
		NewSkips:     []string{`b_test.go:2: t.Skip("later")`, "a.test.js:1: it.skip('adds', f)"},
		ConfigEdits:  []string{"Makefile", "pytest.ini", "smoke.sh"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if !files.Matters("smoke.sh") || files.Matters("add.sh") {
		t.Error("of the files that are no tests, only the one that the command names is to be read")
	}
}
