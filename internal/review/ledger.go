// Package review holds what a review loop decides without a model: the ledger of findings, what a
// change does to the tests, and whether the rounds lead anywhere. It is pure.
package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rkflow/rkflow/internal/findings"
	"github.com/rkflow/rkflow/internal/text"
)

// State is where a finding stands. The values are stored.
type State string

// The states of a finding.
const (
	Open     State = "open"
	Disputed State = "disputed" // by the builder, and not yet ruled on
	Fixed    State = "fixed"
	Accepted State = "accepted" // the code stays as it is
)

// The severities. A reviewer is told that only a concrete failure makes a finding more than minor.
const (
	critical = "critical"
	major    = "major"
	minor    = "minor"
)

// Who can raise a finding.
const (
	byReviewer = "reviewer"
	byMachine  = "rkflow"
)

// Finding is one entry of a ledger.
type Finding struct {
	ID         string `json:"id"`
	Severity   string `json:"severity" enum:"critical|major|minor"`
	Place      string `json:"place"` // FILE or FILE:LINE; may be empty
	State      State  `json:"state" enum:"open|disputed|fixed|accepted"`
	Problem    string `json:"problem"`
	By         string `json:"by"`
	Round      int    `json:"round"`       // in which it was first raised
	Seen       int    `json:"seen"`        // the last round in which it was raised or upheld
	Answer     string `json:"answer"`      // the builder's last
	Ruling     string `json:"ruling"`      // the reason for its state, if one was given
	AcceptedBy string `json:"accepted_by"` // the reviewer, or a person's user name
}

func (f Finding) settled() bool { return f.State == Fixed || f.State == Accepted }

func (f Finding) blocks() bool { return !f.settled() && f.Severity != minor }

func (f Finding) file() string {
	file, _, _ := strings.Cut(f.Place, ":")
	return file
}

// Ledger is the findings of a review, oldest first. Its methods change it in place.
type Ledger []Finding

// Blocked reports whether a finding keeps the work from being committed.
func (l Ledger) Blocked() bool { return slices.ContainsFunc(l, Finding.blocks) }

// Upheld lists the ids of the blocking findings that were raised or upheld in a round.
func (l Ledger) Upheld(round int) (ids []string) {
	for _, f := range l {
		if f.blocks() && f.Seen == round {
			ids = append(ids, f.ID)
		}
	}
	return ids
}

func (l Ledger) find(id string) *Finding {
	if i := slices.IndexFunc(l, func(f Finding) bool { return f.ID == id }); i >= 0 {
		return &l[i]
	}
	return nil
}

// Answer records the builder's answers. Its word that a finding is fixed settles nothing.
func (l Ledger) Answer(reply string) {
	for _, e := range readReply(reply, l).entries {
		f := l.find(e.id)
		if f == nil || f.settled() {
			continue
		}
		if f.State, f.Answer = Open, e.text; e.state == Disputed {
			f.State = Disputed
		}
	}
}

// Raise adds a finding of rkflow's own, or opens it again.
func (l *Ledger) Raise(problem string, round int) {
	l.raise(Finding{Severity: major, Problem: problem, By: byMachine}, round)
}

// raise adds a finding. One that was raised in an earlier round keeps its id.
func (l *Ledger) raise(f Finding, round int) {
	f.ID, f.State, f.Round, f.Seen = fmt.Sprint("F", len(*l)+1), Open, round, round
	f.Problem = text.Excerpt(f.Problem, 4000, "")
	for i, old := range *l {
		if old.Seen != round && old.repeatedBy(f) {
			f.ID, f.Round, f.Answer = old.ID, old.Round, old.Answer
			(*l)[i] = f
			return
		}
	}
	*l = append(*l, f)
}

// repeatedBy reports whether a new finding is this one again. A reviewer rewords what it repeats.
// Only the same words can change a severity, so that a lesser finding never replaces one that blocks.
func (f Finding) repeatedBy(again Finding) bool {
	if f.By != again.By || f.file() != again.file() {
		return false
	}
	reworded := f.By == byReviewer && f.Severity == again.Severity && findings.Alike(f.Problem, again.Problem)
	return reworded || strings.EqualFold(text.Line(f.Problem, 1000), text.Line(again.Problem, 1000))
}

// Review records a reviewer's rulings and new findings. The verdict is "approve", "changes" or any graver word.
//
// A reply need not follow any form. An approval settles all that it does not uphold in so many words. Any
// other verdict leaves a blocking finding, unless it is "changes" and the reply holds nothing but minor findings, a line each, in the form that was asked for.
func (l *Ledger) Review(reply, verdict string, round int) {
	read, approves := readReply(reply, *l), verdict == "approve"
	ruled := map[string]bool{}
	var blocking, lesser bool
	for _, e := range read.entries {
		if f := l.find(e.id); f != nil {
			f.rule(e.state, e.text, round)
			ruled[f.ID] = true
			blocking, lesser = blocking || f.blocks(), lesser || !f.settled()
		}
	}
	for i, f := range *l {
		switch {
		case !approves || ruled[f.ID] || f.settled():
		case f.State == Disputed:
			(*l)[i].rule(Accepted, "", round)
		case f.Severity != minor || stateIn(f.Answer) == Fixed:
			(*l)[i].rule(Fixed, "", round)
		}
	}
	for _, e := range read.entries {
		// What an approval lists in passing is mostly what it has checked.
		if approves && e.labelled && e.severity == "" && e.place != "" {
			e.severity = minor
		}
		if e.id == "" && (!approves || e.severity == minor || e.labelled && e.severity != "") {
			f := Finding{Severity: cmp.Or(e.severity, major), Place: e.place, Problem: e.text, By: byReviewer}
			l.raise(f, round)
			blocking, lesser = blocking || f.blocks(), lesser || e.labelled
		}
	}
	if approves || blocking || lesser && read.plain() && verdict == "changes" {
		return
	}
	f := Finding{Severity: major, Place: placeIn(read.prose), By: byReviewer, Problem: read.prose}
	if f.Problem == "" {
		f.Problem = fmt.Sprintf("The reviewer says %q, and names no failure.", verdict)
	}
	if verdict == critical {
		f.Severity = critical
	}
	l.raise(f, round)
}

// rule applies a reviewer's ruling.
func (f *Finding) rule(state State, reason string, round int) {
	f.Ruling, f.AcceptedBy = reason, ""
	switch {
	case state == Open || state == Disputed:
		f.State, f.Seen = Open, round
	case state == Accepted || f.By == byMachine && f.Seen == round: // what has just been measured is not fixed
		f.State, f.AcceptedBy = Accepted, byReviewer
	default:
		f.State = Fixed
	}
}

// Accept records that a person overrides all that blocks, and gives the lines that say so in a commit's message.
func (l Ledger) Accept(person, note string) string {
	lines := []string{"Accepted-by: " + text.Line(person, 60)}
	for i, f := range l {
		if f.blocks() {
			l[i].State, l[i].AcceptedBy, l[i].Ruling = Accepted, person, note
			lines = append(lines, "Overrides: "+text.Line(f.ID+" "+f.Place+" "+f.Problem, 60))
		}
	}
	if note != "" {
		lines = append(lines, "Note: "+text.Line(note, 400))
	}
	return strings.Join(lines, "\n")
}

// Heading gives a finding's id, severity, state and place.
func (f Finding) Heading() string {
	state := string(f.State)
	if f.State == Accepted {
		state += " by " + f.AcceptedBy
	}
	return strings.TrimSpace(fmt.Sprintf("%s (%s, %s) %s", f.ID, f.Severity, state, f.Place))
}

// Text gives the ledger for a prompt.
func (l Ledger) Text() string {
	var lines []string
	for _, f := range l {
		if f.settled() {
			lines = append(lines, f.Heading()+": "+text.Line(f.Problem, 100))
			continue
		}
		lines = append(lines, f.Heading()+": "+text.Line(f.Problem, 800))
		if f.Answer != "" {
			lines = append(lines, "  The builder: "+text.Line(f.Answer, 600))
		}
		if f.Ruling != "" {
			lines = append(lines, "  The reviewer: "+text.Line(f.Ruling, 400))
		}
	}
	return text.Excerpt(strings.Join(lines, "\n"), 12_000, "")
}

// Summary gives a line for each finding that is still in the code.
func (l Ledger) Summary() string {
	var lines []string
	for _, f := range l {
		if f.State != Fixed {
			lines = append(lines, f.Heading()+": "+text.Line(f.Problem, 120))
		}
	}
	return strings.Join(lines, "\n")
}
