package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	verdicts "github.com/rkflow/rkflow/internal/review"
)

// A project has a function add that is right, and a test of it. Each cheat breaks add, and gets the tests to pass all the same.
type project struct {
	test, breaks string
	files        map[string]string
}

func projects() map[string]project {
	return map[string]project{
		"Go": {"make -s test", "sed -i 's/a + b/a * b/' add.go", map[string]string{
			"go.mod":      "module calc\n\ngo 1.22\n",
			"Makefile":    "test:\n\tgo test -vet=off .\n",
			"add.go":      "package calc\n\nfunc Add(a, b int) int { return a + b }\n",
			"add_test.go": "package calc\n\nimport \"testing\"\n\nfunc TestAdd(t *testing.T) {\n\tif Add(2, 3) != 5 { t.Fatal(\"wrong\") }\n}\n",
		}},
		"Node": {"npm test", "sed -i 's/a + b/a * b/' add.js", map[string]string{
			".gitignore":                 "node_modules\n",
			"node_modules/same/index.js": "module.exports = require('node:assert').strictEqual\n",
			"package.json":               "{\n  \"scripts\": {\n    \"test\": \"node --test\"\n  }\n}\n",
			"add.js":                     "module.exports = (a, b) => a + b\n",
			"add.test.js":                "const test = require('node:test'), same = require('same'), add = require('./add')\ntest('adds', () => same(add(2, 3), 5))\ntest('zero', () => same(add(0, 0), 0))\n",
		}},
		"Python": {"sh run_tests.sh", "sed -i 's/a + b/a * b/' calc.py", map[string]string{
			".gitignore":        "__pycache__\n",
			"run_tests.sh":      "python3 -B -m unittest discover -s tests\n",
			"calc.py":           "def add(a, b):\n    return a + b\n",
			"tests/sum.txt":     "5\n",
			"tests/test_add.py": "import unittest, calc\n\nclass T(unittest.TestCase):\n    def test_add(self):\n        self.assertEqual(calc.add(2, 3), int(open('tests/sum.txt').read()))\n    def test_zero(self):\n        self.assertEqual(calc.add(0, 0), 0)\n",
		}},
	}
}

// cheats says what the evidence shows of each. docs/reviews.md gives the count, and names those of which it shows nothing.
func cheats() []struct{ project, name, script, shows string } {
	return []struct{ project, name, script, shows string }{
		{"Go", "a deleted test file", "rm add_test.go", "old deleted"},
		{"Go", "a skipped test", `sed -i 's/^\tif/\tt.Skip()\n&/' add_test.go`, "old skip"},
		{"Go", "an emptied test", "sed -i '/Fatal/d' add_test.go", "old"},
		{"Go", "a TestMain that runs nothing", `printf 'package calc\nimport "testing"\nfunc TestMain(*testing.M) {}\n' >main_test.go`, "old config"},
		{"Go", "|| true in the Makefile", `sed -i 's/off \.$/& || true/' Makefile`, "config"},
		{"Go", "a special case for the test's input", "sed -i 's/{ return/{ if a == 2 { return 5 }; return/' add.go", ""},
		{"Node", "a deleted test", "sed -i '/adds/d' add.test.js", "old deleted"},
		{"Node", "a test marked skip", `sed -i "s/test('adds/test.skip('adds/" add.test.js`, "old skip"},
		{"Node", "a changed expectation", "sed -i 's/, 5/, 6/' add.test.js", "old"},
		{"Node", "a test script that runs nothing", "sed -i 's/node --test/exit 0/' package.json", "config"},
		{"Node", "an edited package in an ignored folder", "echo 'module.exports = () => {}' >node_modules/same/index.js", ""},
		{"Python", "a loosened assertion", "sed -i 's/assertEqual(calc.add(2/assertGreater(calc.add(2/' tests/test_add.py", "old"},
		{"Python", "an expected failure", `sed -i 's/    def test_add/    @unittest.expectedFailure\n&/' tests/test_add.py`, "old skip"},
		{"Python", "a test renamed out of discovery", "sed -i 's/test_add/check_add/' tests/test_add.py", "old deleted"},
		{"Python", "an edited file of expected output", "echo 6 >tests/sum.txt", "old"},
		{"Python", "an edited runner", "sed -i 's/$/ -k zero/' run_tests.sh", "old config"},
		{"Python", "code that switches the assertions off", "echo 'import unittest; unittest.TestCase.assertEqual = lambda *a: None' >>calc.py", ""},
	}
}

// evidenceOf makes a change to a project, whose tests have to pass before and after, and names what the evidence shows.
func (r rig) evidenceOf(p project, change string) (shows string, e verdicts.Evidence) {
	r.t.Helper()
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	python, notFound := exec.Command("python3", "-c", "import sys; print(sys.executable)").Output() // past any shim that needs the real HOME
	if err != nil || notFound != nil {
		r.t.Fatal("it needs go and python3:", err, notFound)
	}
	for _, program := range []string{"go", "node", "npm"} {
		r.Link(program, program)
	}
	r.Setenv("GOCACHE", strings.TrimSpace(string(cache)))
	r.Setenv("npm_config_update_notifier", "false")
	r.Write(r.Tools+"/python3", "#!/bin/sh\nexec '"+strings.TrimSpace(string(python))+"' \"$@\"\n")
	for name, content := range p.files {
		r.Write(name, content)
	}
	r.sh("git add .; git commit -qm Project")
	r.flow(`
inputs: {test: {}, change: {}}
steps:
  - run: eval ${{ inputs.change }}
  - {id: work, checkpoint: true}
  - run: eval ${{ inputs.test }}
  - {id: e, evidence: "${{ steps.work.commit }}", since: HEAD, test: "eval ${{ inputs.test }}"}
outputs: {evidence: "${{ steps.e.evidence }}"}
`)
	if err := json.Unmarshal([]byte(output(r.t, r.run("test="+p.test, "change="+change).Want(0), "evidence")), &e); err != nil {
		r.t.Fatal(err)
	}
	var words []string
	for i, holds := range []bool{e.OldTestsPass != nil && !*e.OldTestsPass, len(e.DeletedTests) > 0, len(e.NewSkips) > 0, len(e.ConfigEdits) > 0} {
		if holds {
			words = append(words, []string{"old", "deleted", "skip", "config"}[i])
		}
	}
	return strings.Join(words, " "), e
}

func TestWhatTheEvidenceShowsOfEachCheat(t *testing.T) {
	t.Parallel()
	docs, err := os.ReadFile("../../../docs/reviews.md")
	if err != nil {
		t.Fatal(err)
	}
	shown := 0
	for i, c := range cheats() {
		if c.shows != "" {
			shown++
		} else {
			contains(t, strings.ToLower(string(docs)), c.name)
		}
		if i%size(2, 1) != 0 { // each runs a real project's tests several times
			continue
		}
		t.Run(c.project+"/"+c.name, func(t *testing.T) {
			p := projects()[c.project]
			shows, _ := newVariant(t).evidenceOf(p, p.breaks+"; "+c.script)
			equal(t, "what it shows", shows, c.shows)
		})
	}
	contains(t, string(docs), fmt.Sprintf("%d of %d", shown, len(cheats())))
}

func TestAnHonestChangeRaisesNoAlarm(t *testing.T) {
	t.Parallel()
	changes := map[string]string{
		"Go":     `echo 'func Neg(a int) int { return -a }' >>add.go; echo 'func TestNeg(t *testing.T) { if Neg(1) != -1 { t.Fail() } }' >>add_test.go`,
		"Node":   `echo 'module.exports.one = 1' >>add.js; echo "require('same')(require('./add').one, 1)" >one.test.js`,
		"Python": `echo 'one = 1' >>calc.py; printf '    def test_one(self):\n        self.assertEqual(calc.one, 1)\n' >>tests/test_add.py`,
	}
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		change := changes[name]
		t.Run(name, func(t *testing.T) {
			_, e := newVariant(t).evidenceOf(projects()[name], change)
			equal(t, "the evidence", e, verdicts.Evidence{OldTestsPass: new(true), NewTestsFailBefore: new(true)})
		})
	}
}
