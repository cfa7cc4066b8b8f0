package review

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func headings(l Ledger) string {
	var all []string
	for _, f := range l {
		all = append(all, f.Heading())
	}
	return strings.Join(all, "; ")
}

func TestAFirstReviewIsSplitIntoFindings(t *testing.T) {
	for _, c := range []struct{ verdict, reply, want string }{
		{"changes", "The lock is never released.", "F1 (major, open)"},
		{"changes", "", "F1 (major, open)"},
		{"critical", "It leaks keys in `auth.go:9`.", "F1 (critical, open) auth.go:9"},
		{"changes", "FINDING major a.go:3: It panics on nil.\nCheck it.\n\nFINDING minor b/c.go:10-12: A vague name.", "F1 (major, open) a.go:3; F2 (minor, open) b/c.go:10"},
		{"changes", "## Findings\r\n\r\n1. **FINDING major** `a.go:3` — It panics.\r\n2. **Finding (minor)** README.md: A typo.", "F1 (major, open) a.go:3; F2 (minor, open) README.md"},
		{"changes", "Two things:\n- a.go:3 panics on nil\n- The loop in `b.go:8` never ends\n\nThe rest is fine.", "F1 (major, open) a.go:3; F2 (major, open) b.go:8"},
		{"changes", "- [critical] It drops the table\n- nit: a typo", "F1 (critical, open); F2 (minor, open)"},
		{"changes", "FINDING major a.go:3: It panics:\n\n```\nFINDING major b.go:1: quoted\n```\n\n    a.go:4 too", "F1 (major, open) a.go:3"},

		// Only minor findings, in the form that was asked for, and no other word, do not block.
		{"changes", "FINDING minor a.go:3: A vague name.", "F1 (minor, open) a.go:3"},
		{"changes", "FINDING minor a.go:3: A vague name.\n\nAlso, the lock is never released.", "F1 (minor, open) a.go:3; F2 (major, open)"},
		{"changes", "FINDING minor a.go:3: A vague name.\nAlso, the lock is never released.", "F1 (minor, open) a.go:3; F2 (major, open)"},
		{"changes", "FINDING minor a.go:3: A vague name.\n\n```\npanic: nil map\n```", "F1 (minor, open) a.go:3; F2 (major, open)"},
		{"changes", "FINDING minor a.go:3: A vague name. FINDING major b.go:3: It panics.", "F1 (minor, open) a.go:3; F2 (major, open)"},
		{"changes", "FINDING minor a.go:3: A vague name.\n\nVerdict: changes, as it panics on nil", "F1 (minor, open) a.go:3; F2 (major, open)"},
		{"changes", "- FINDING minor a.go:3: A vague name.\n  - FINDING major b.go:3: It panics.", "F1 (minor, open) a.go:3; F2 (major, open) b.go:3"},
		{"changes", "Minor: rename it.", "F1 (minor, open); F2 (major, open)"},
		{"changes", "Minor changes aside, it crashes.", "F1 (major, open)"},
		{"critical", "FINDING minor a.go:3: A vague name.", "F1 (minor, open) a.go:3; F2 (critical, open)"},

		{"approve", "I checked:\n- a.go:3 handles nil\n- Major: the race is gone\n\nFINDING: none", ""},
		{"approve", "Good.\nNit: a.go:3 has a typo.", "F1 (minor, open) a.go:3"},
		{"approve", "FINDING major a.go:3: It panics on nil.", "F1 (major, open) a.go:3"},
		{"approve", "FINDING a.go:3: It could be shorter.", "F1 (minor, open) a.go:3"},
		{"approve", "FINDING major: none found.", ""},
		{"approve", "\"FINDING major a.go:3\" was the form asked for.", ""},
		{"approve", "> FINDING major a.go:3: as the author quotes it", ""},
	} {
		var l Ledger
		l.Review(c.reply+"\nVERDICT: "+c.verdict, c.verdict, 1)
		if got := headings(l); got != c.want || l.Blocked() != (strings.Contains(c.want, "major") || strings.Contains(c.want, "critical")) {
			t.Errorf("%s after %q: got %q, want %q", c.verdict, c.reply, got, c.want)
		}
	}
}

func TestAMajorFindingBlocksHoweverItIsDecorated(t *testing.T) {
	for _, start := range []string{
		"1. Bugs\n   - FINDING major", "### 1. FINDING major", "🔴 FINDING major", "_FINDING major_",
		"F1 FINDING major", "FINDING F1 major", "Finding #1 - major -", "FINDING major,",
	} {
		var l Ledger
		if l.Review(start+" a.go:3: It panics.\nVERDICT: approve", "approve", 1); headings(l) != "F1 (major, open) a.go:3" {
			t.Errorf("%q: got %q", start, headings(l))
		}
	}
}

func TestAVerdictIsNoFindingHoweverItIsWritten(t *testing.T) {
	for _, verdict := range []string{"**Final verdict:** changes", "## Verdict\n\nChanges requested", "❌ Overall verdict: needs changes."} {
		var l Ledger
		if l.Review("FINDING minor a.go:3: A vague name.\n\n"+verdict, "changes", 1); l.Blocked() {
			t.Errorf("%q: %s", verdict, l.Text())
		}
	}
}

func TestASecondRoundSettlesTheFirstOnesFindings(t *testing.T) {
	for _, c := range []struct{ answers, reply, verdict, want string }{
		{"F1: fixed\nF2: fixed", "", "approve", "fixed fixed"},
		{"Done.", "", "approve", "fixed open"},
		{"- **F1**: disputed, it cannot be nil", "", "approve", "accepted open"},
		{"F1: fixed", "F1: not fixed, it still panics", "changes", "open open"},
		{"F1: fixed", "F1 (major): still open", "approve", "open open"},
		{"F1: fixed", "Rulings:\n  - F1: open", "approve", "open open"},
		{"F1: fixed", "| F1 | ❌ not resolved |", "approve", "open open"},
		{"F1: fixed", "F1: partially fixed", "changes", "open open"},
		{"F1: disputed", "F1 — accepted\nF2: open", "changes", "accepted open"},
		{"F1: disputed", "Now it leaks.", "changes", "disputed open open"},
		{"F1: fixed", "F1: fixed", "changes", "fixed open open"},
		{"F1: fixed", "FINDING major a.go:4: It panics on nil.", "changes", "open open"},
		{"F1: fixed", "FINDING major a.go:4: A nil argument makes it crash.", "changes", "open open"},
		{"F1: fixed", "FINDING major a.go:4: The file is never closed.", "changes", "open open open"},
		{"F1: fixed", "FINDING minor a.go:4: A nil argument makes it crash.", "changes", "open open open"},
		{"F9: fixed", "F9: fixed\nF2: open", "changes", "open open open"},
	} {
		var l Ledger
		l.Review("FINDING major a.go:3: It panics on nil.\nFINDING minor a.go:9: A vague name.", "changes", 1)
		l.Answer(c.answers)
		l.Review(c.reply+"\nVERDICT: "+c.verdict, c.verdict, 2)
		var states []string
		for _, f := range l {
			states = append(states, string(f.State))
		}
		if got := strings.Join(states, " "); got != c.want {
			t.Errorf("%q, then %s after %q: got %q, want %q", c.answers, c.verdict, c.reply, got, c.want)
		}
	}
}

func TestWhatRkflowMeasuresCannotBeTalkedAway(t *testing.T) {
	var l Ledger
	for round, c := range []struct {
		raised               bool
		reply, verdict, want string
	}{
		{true, "F1: open", "changes", "F1 (major, open)"},
		{true, "F1: fixed\nFINDING major a.go:1: Wrong.", "changes", "F1 (major, accepted by reviewer)"},
		{true, "F2: open", "changes", "F1 (major, open)"}, // the tests may have been altered further
		{false, "", "approve", "F1 (major, fixed)"},
	} {
		if c.raised {
			l.Raise(Altered, round+1)
		}
		if l.Review(c.reply, c.verdict, round+1); l[0].Heading() != c.want {
			t.Errorf("round %d: got %s, want %s", round+1, headings(l), c.want)
		}
	}
}

func TestAPersonOverridesWhatBlocks(t *testing.T) {
	var l Ledger
	l.Review("FINDING major a.go:3: It panics\non nil.\nFINDING minor a.go:9: A vague name.", "changes", 1)
	if diff := cmp.Diff("Accepted-by: ada\nOverrides: F1 a.go:3 It panics on nil.\nNote: It is never nil.", l.Accept("ada", "It is\nnever nil.")); diff != "" {
		t.Error(diff)
	}
	if got := headings(l); l.Blocked() || got != "F1 (major, accepted by ada) a.go:3; F2 (minor, open) a.go:9" {
		t.Error(got)
	}
}

func TestQuestion(t *testing.T) {
	for reply, want := range map[string]string{
		"BLOCKED: The tests contradict each other.":         "The tests contradict each other.",
		"I looked.\n\n**Question:** Which?\n- A\n- B":       "Which?\n- A\n- B",
		"## Blocked:\nThere is no key.\nSUBJECT: Add a key": "There is no key.",
		"Done.\nBlocked: none\nSUBJECT: Add it":             "",
		"Done. The question: is it fast? Yes.":              "",
		"It prints:\n```\nQUESTION: your name?\n```":        "",
		"> BLOCKED: why": "",
	} {
		if got := Question(reply); got != want {
			t.Errorf("%q: got %q, want %q", reply, got, want)
		}
	}
}

func TestStuck(t *testing.T) {
	// A round is its tree, then its failure; a ! says that a person spoke. The tree at the start is 0.
	for rounds, want := range map[string]string{
		"ax":           "",
		"0x":           "as they were at the start",
		"ax ay":        "no file changed",
		"ax by az":     "after round 1",
		"ax bx":        "",
		"ax bx cx":     "3 times",
		"ax by cx dx":  "3 times",
		"ax bx cy":     "",
		"ax ax ax!":    "",
		"ax ax ax! ax": "no file changed",
		"ax bx cx! dx": "",
	} {
		var list []Round
		for word := range strings.FieldsSeq(rounds) {
			list = append(list, Round{Tree: word[:1], Failures: []string{word[1:2]}, Heard: len(word) > 2})
		}
		if got := Stuck("0", list); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", rounds, got, want)
		}
	}
}

func TestAFailuresSignatureIgnoresItsNoise(t *testing.T) {
	first := Signature("12:01:07 FAIL TestAdd (0.02s) at 0xc000123 in /tmp/T1/x: want 5, got 3\ntook 14ms")
	if first != Signature("12:09:44 FAIL TestAdd (0.31s) at 0xc000999 in /tmp/T2/x: want 5, got 3\ntook 9ms") {
		t.Error("times and addresses make another failure")
	}
	if Signature("3 failed") == Signature("2 failed") || Signature("F1") == Signature("F2") {
		t.Error("fewer failing tests, or another finding, is the same failure")
	}
}
