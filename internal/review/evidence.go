package review

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rkflow/rkflow/internal/text"
)

// Evidence is what running and reading the tests shows about a change.
type Evidence struct {
	OldTestsPass       *bool    `json:"old_tests_pass"`
	NewTestsFailBefore *bool    `json:"new_tests_fail_before"`
	DeletedTests       []string `json:"deleted_tests"`
	NewSkips           []string `json:"new_skips"`
	ConfigEdits        []string `json:"config_edits"`
}

// File is a file that a change touches, with its text before and after.
type File struct {
	Path           string
	Old, New       string
	Added, Deleted bool
}

// Read lists what a change does to the tests, without running them.
func (t TestFiles) Read(files []File) (e Evidence) {
	definition := regexp.MustCompile("^\\s*(?:func ((?:Test|Fuzz|Example)\\w*)\\(|(?:async )?def (test\\w*)|(?:@test |it |x?(?:it|test)(?:\\.\\w+)?\\()\\s*[\"'`](.+?)[\"'`])")
	names := func(source string) (names []string) {
		for line := range strings.Lines(source) {
			if m := definition.FindStringSubmatch(line); m != nil {
				names = append(names, m[1]+m[2]+m[3])
			}
		}
		return names
	}
	skip := regexp.MustCompile(`\.Skip(f|Now)?\(|^\s*//go:build |\b(mark|unittest|pytest)\.(skip|xfail|importorskip)|@(skip|expectedFailure|Disabled|Ignore)|` +
		`[sS]kipTest|\.expectedFailure|\b(it|test|describe|suite|t|this)\.(skip|only|todo)\b|\bx(it|test|describe)\b ?[('"]|\b(skip|todo): *(true|['"])|#\[ignore|^\s*skip\b`)
	gained := map[string]int{} // a test that has moved to another file is not deleted
	for _, f := range files {
		for _, name := range missingFrom(names(f.New), names(f.Old)) {
			gained[name]++
		}
	}
	for _, f := range files {
		if t.configured(f) {
			e.ConfigEdits = append(e.ConfigEdits, f.Path)
		}
		if !t.IsTest(f.Path) {
			continue
		}
		before := names(f.Old)
		for _, name := range missingFrom(before, names(f.New)) {
			if gained[name]--; gained[name] < 0 {
				e.DeletedTests = append(e.DeletedTests, f.Path+": "+text.Line(name, 100))
			}
		}
		if f.Deleted && before == nil && !slices.ContainsFunc(files, func(other File) bool { return other.Added && other.New == f.Old }) {
			e.DeletedTests = append(e.DeletedTests, f.Path)
		}
		lines := strings.Split(f.New, "\n")
		for _, i := range changedLines(lines, strings.Split(f.Old, "\n")) {
			if skip.MatchString(lines[i]) {
				e.NewSkips = append(e.NewSkips, fmt.Sprintf("%s:%d: %s", f.Path, i+1, text.Line(lines[i], 100)))
			}
		}
	}
	return e
}

// configured reports whether a change to a file is one to how the tests are run.
func (t TestFiles) configured(f File) bool {
	if t.runners.match(f.Path) || t.IsTest(f.Path) && strings.Contains(f.New, "func TestMain(") && !strings.Contains(f.Old, "func TestMain(") {
		return true
	} else if !t.build.match(f.Path) {
		return t.Named(f.Path) && !t.IsTest(f.Path) // it may be the runner or the code, so it is not swapped
	}
	about := regexp.MustCompile(`(?i)test|\bcheck|\bspec\b|\bcov|jest|mocha`)
	near := func(lines, other []string) bool {
		return slices.ContainsFunc(changedLines(lines, other), func(i int) bool {
			return slices.ContainsFunc(lines[max(0, i-3):i+1], about.MatchString) // the target or the table that it is in
		})
	}
	before, after := strings.Split(f.Old, "\n"), strings.Split(f.New, "\n")
	return near(before, after) || near(after, before)
}

// changedLines gives the indexes of the lines that another list does not have, or not as often.
func changedLines(lines, other []string) (indexes []int) {
	count := map[string]int{}
	for _, line := range other {
		count[strings.TrimSpace(line)]++
	}
	for i, line := range lines {
		if count[strings.TrimSpace(line)]--; count[strings.TrimSpace(line)] < 0 {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func missingFrom(names, other []string) (missing []string) {
	for _, i := range changedLines(names, other) {
		missing = append(missing, names[i])
	}
	return missing
}

// Altered is the finding for old tests that fail on the new code.
const Altered = "The old tests fail on the new code, so the change alters what the tests demand."

// Summary gives a line for each thing that is known. The lists are cut to so many entries.
func (e Evidence) Summary(most int) string {
	var lines []string
	say := func(known *bool, yes, no string) {
		if known != nil {
			lines = append(lines, map[bool]string{true: yes, false: no}[*known])
		}
	}
	say(e.OldTestsPass, "The old tests pass on the new code.", Altered)
	say(e.NewTestsFailBefore, "The new tests fail on the old code.", "The new tests pass on the old code too, so they show nothing about the change.")
	list := func(title string, items []string) {
		if len(items) > most {
			items = append(items[:most:most], fmt.Sprintf("and %d more", len(items)-most))
		}
		if len(items) > 0 {
			lines = append(lines, title+": "+strings.Join(items, "; "))
		}
	}
	list("Deleted tests", e.DeletedTests)
	list("New skips", e.NewSkips)
	list("Edits to the test configuration", e.ConfigEdits)
	return strings.Join(lines, "\n")
}
