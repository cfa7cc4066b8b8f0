package review

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/pattern"
)

// The usual names, as patterns for [NewTestFiles].
const (
	testNames = `test tests __tests__ __snapshots__ __mocks__ spec testdata e2e
		*_test.* *_tests.* test_*.* *-test.* test-*.* *.test.* test.* tests.* *.spec.* *_spec.* run[-_]tests* runtests*
		*Test.java *Test.kt *Test.php *Tests.cs *Tests.swift *.bats *.snap *.golden`
	// These are only about tests, so the old tests run with the old ones.
	runnerNames = `conftest.py pytest.ini tox.ini noxfile.py jest.config.* jest.setup.* vitest.config.* playwright.config.* karma.conf.*
		.mocharc* .rspec phpunit.xml* run[-_]tests* runtests*`
	// These also say how the code is built, so they are only looked at.
	buildNames = `[Mm]akefile GNUmakefile *.mk [Jj]ustfile Taskfile.y*ml package.json pyproject.toml setup.cfg Cargo.toml Rakefile
		CMakeLists.txt pom.xml build.gradle* vite.config.* .coveragerc .github/workflows .gitlab-ci.yml`
)

// TestFiles tells a repository's tests from its code. Paths are from its top.
type TestFiles struct {
	tests, runners, build globs
	custom                bool
	command               Command
	dir                   string
}

// NewTestFiles takes the patterns of the test files, or with none the usual names. A pattern with no slash
// matches a file or a folder at any depth. dir is where the command runs, and ends in a slash unless it is the top.
func NewTestFiles(patterns []string, command Command, dir string) (t TestFiles, err error) {
	t = TestFiles{custom: len(patterns) > 0, command: command, dir: dir}
	if !t.custom {
		patterns = strings.Fields(testNames + " " + runnerNames)
	}
	t.runners, _ = compile(strings.Fields(runnerNames))
	t.build, _ = compile(strings.Fields(buildNames))
	t.tests, err = compile(patterns)
	return t, err
}

// IsTest reports whether a file is part of what the tests demand.
func (t TestFiles) IsTest(file string) bool {
	if t.custom {
		return t.tests.match(file) || t.tests.match(strings.TrimPrefix(file, t.dir))
	}
	if t.tests.match(strings.TrimPrefix(file, t.dir)) { // a project in a folder called tests is not all tests
		return true
	}
	return t.Named(file) && (t.command.isOneScript() || slices.ContainsFunc([]string{"test", "check", "verify", "ci."}, func(start string) bool {
		return strings.HasPrefix(path.Base(file), start)
	}))
}

// Named reports whether the test command names a file.
func (t TestFiles) Named(file string) bool {
	return slices.ContainsFunc(t.command.Words, func(word string) bool { return path.Join(t.dir, word) == file })
}

// Matters reports whether a change to a file may change what the tests demand.
func (t TestFiles) Matters(file string) bool {
	return t.IsTest(file) || t.Named(file) || t.runners.match(file) || t.build.match(file)
}

type globs []*regexp.Regexp

func compile(patterns []string) (g globs, _ error) {
	for _, p := range patterns {
		glob, start := strings.TrimSuffix(strings.TrimSpace(p), "/"), "(^|/)"
		if strings.Contains(glob, "/") {
			glob, start = strings.TrimLeft(strings.TrimPrefix(glob, "./"), "/"), "^"
		}
		expr, err := pattern.Regexp(glob, pattern.Filenames|pattern.GlobLeadingDot)
		var re *regexp.Regexp
		if err == nil {
			re, err = regexp.Compile(start + "(" + expr + ")($|/)")
		}
		if err != nil {
			return nil, fmt.Errorf("%q is no pattern of file names: %w", p, err)
		}
		g = append(g, re)
	}
	return g, nil
}

func (g globs) match(file string) bool {
	return slices.ContainsFunc(g, func(re *regexp.Regexp) bool { return re.MatchString(file) })
}
