// Package findings decides what becomes of reviewers' findings: which are the same, whether
// their places exist, what the verdict is, and how they read as Markdown and SARIF. It does no I/O.
package findings

import (
	"fmt"
	"slices"
)

// Severity is how grave a finding is.
type Severity string

// The severities, gravest first.
const (
	Critical Severity = "critical"
	Major    Severity = "major"
	Minor    Severity = "minor"
)

func severities() []Severity { return []Severity{Critical, Major, Minor} }

// rank is lower for a graver severity.
func (s Severity) rank() int { return slices.Index(severities(), s) }

// Check fails for a word that is no severity.
func (s Severity) Check() error {
	if s.rank() < 0 {
		return fmt.Errorf("a severity is critical, major or minor, not %q", s)
	}
	return nil
}

// Missing names the part of a finding's place that does not exist, if any.
type Missing string

// The parts of a place.
const (
	MissingFile Missing = "file"
	MissingLine Missing = "line"
)

// Finding is one problem at one place.
type Finding struct {
	Severity Severity `json:"severity"`
	File     string   `json:"file"`
	Line     int      `json:"line"` // 0 for the whole file
	Problem  string   `json:"problem"`
	Fix      string   `json:"fix"`
	Reviewer string   `json:"reviewer"` // the names of all who found it, joined by commas

	Reviewers []string  `json:"reviewers,omitempty"` // the same names, if there are several
	Also      []Finding `json:"also,omitempty"`      // the findings merged into this one whose words differ
	Missing   Missing   `json:"missing,omitempty"`
}

// Review is what came of asking one reviewer.
type Review struct {
	Reviewer string  `json:"reviewer"`
	Findings []Given `json:"findings"` // nil if it gave no answer
	Error    string  `json:"error"`
}

// Given is a finding as a reviewer gives it. Other keys are ignored, whatever they hold.
type Given struct {
	Severity Severity `json:"severity"`
	File     string   `json:"file"`
	Line     int      `json:"line"`
	Problem  string   `json:"problem"`
	Fix      string   `json:"fix"`
}

func (r Review) failed() bool { return r.Error != "" || r.Findings == nil }

// Outcome is what some reviews come to.
type Outcome struct {
	Verdict  string    // approve or changes; none if a reviewer has failed
	Findings []Finding // gravest first
	Failed   []Review
}

// Judge merges reviews. A finding as grave as failOn asks for changes, whether or not its place
// exists. places is keyed by a file as a reviewer wrote it; one that it lacks is taken on trust.
func Judge(reviews []Review, places map[string]Place, failOn Severity) Outcome {
	out := Outcome{Verdict: "approve"}
	var all []Finding
	for _, r := range reviews {
		if r.failed() {
			out.Failed = append(out.Failed, r)
		}
		for _, given := range r.Findings {
			f := Finding{Severity: given.Severity, File: given.File, Line: given.Line, Problem: given.Problem, Fix: given.Fix, Reviewer: r.Reviewer}
			if place, known := places[f.File]; known {
				f = place.apply(f)
			}
			if f.Severity.rank() <= failOn.rank() {
				out.Verdict = "changes"
			}
			all = append(all, f)
		}
	}
	if len(out.Failed) > 0 {
		out.Verdict = "none"
	}
	out.Findings = merge(all)
	return out
}
