package report

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rkflow/rkflow/internal/host/diffs"
	"github.com/rkflow/rkflow/internal/runner"
	"github.com/rkflow/rkflow/state"
)

var hostile = "</pre></title></svg><script>document.title='x'</script><img src=x>\x1b]0;title\a\x1b[31m\u202e\n```\n# heading\n@all [x](y) " + strings.Repeat("W", 300)

// night is a failed run with three steps a round, eight hours at one question, and the same text wherever one can stand.
func night(rounds int, text string) *Report {
	start := time.Date(2026, 1, 5, 22, 0, 0, 0, time.UTC)
	now := start
	var log []state.Entry
	add := func(after time.Duration, e state.Entry) {
		now = now.Add(after)
		e.Time = now
		log = append(log, e)
	}
	add(0, state.Entry{Kind: state.StepStarted, Step: "rounds", Verb: "loop"})
	for n := 1; n <= rounds; n++ {
		round := fmt.Sprintf("rounds[%d]", n)
		add(0, state.Entry{Kind: state.RoundStarted, Step: round, Parent: "rounds", Text: text})
		for _, s := range [][3]string{{"build", "ask", "builder"}, {"tests", "run"}, {"review", "ask", text}} {
			path, began := round+"."+s[0], now
			add(0, state.Entry{Kind: state.StepStarted, Step: path, Parent: round, Verb: s[1], Text: text})
			if s[2] != "" {
				add(0, state.Entry{Kind: state.Prompted, Step: path, Agent: s[2], Text: text})
				add(0, state.Entry{Kind: state.Decided, Agent: s[2], Verb: "allow", Text: text, Detail: text})
			}
			if path == "rounds[1].build" {
				add(0, state.Entry{Kind: state.Asked, Step: path, Text: text})
				add(8*time.Hour, state.Entry{Kind: state.Replied, Step: path, Text: text})
				add(0, state.Entry{Kind: state.Delayed, Step: path, Text: text})
				add(time.Minute, state.Entry{Kind: state.Proceeded, Step: path})
			}
			result, _ := json.Marshal(map[string]string{"reply": text, "verdict": text, "output": text})
			add(time.Minute, state.Entry{Kind: state.StepEnded, Step: path, Result: result, Seconds: (now.Sub(began) + time.Minute).Seconds()})
		}
	}
	outputs, _ := json.Marshal(map[string]string{"out": text})
	r := build(runner.Status{
		Row:  runner.Row{Run: "r", Flow: text, Dir: text, Status: state.Failed, Created: start, Ended: &now, Error: text},
		Step: text, Commits: []string{text}, Outputs: outputs, Pending: []runner.Pending{{Question: text, Command: text}},
	}, log, now)
	r.Steps[0].Diff = readDiff(&diffs.Diff{Done: true, Large: []string{text}, Patch: "diff --git a/<b> b/<b>\n@@ -0,0 +1 @@\n+" + text})
	return r
}

func TestTimeline(t *testing.T) {
	r := night(2, "x")
	line := r.Timeline()
	var lanes []string
	for _, l := range line.Lanes {
		lanes = append(lanes, fmt.Sprintf("%s %d %s", l.Name, len(l.Bars), l.Busy))
	}
	if want := []string{"builder 2 8h3m0s", "x 2 2m0s", "commands 2 2m0s", "you 1 8h0m0s", "waits 1 1m0s"}; !slices.Equal(lanes, want) {
		t.Errorf("lanes: %q", lanes)
	}
	// Six minutes of work, and each of the two waits drawn as at most a quarter of that.
	if got := line.Lanes[3].Bars[0].Width; got != "17.65%" || !line.Squeezed || r.Waited() != 8*time.Hour {
		t.Errorf("the night is %s wide, and lasted %s", got, r.Waited())
	}
}

func TestMarkdownKeepsTextInCode(t *testing.T) {
	var b strings.Builder
	if err := night(300, hostile).Markdown(&b); err != nil {
		t.Fatal(err)
	}
	if strings.ContainsAny(b.String(), "\x1b\a\u202e") || b.Len() > 20_000 {
		t.Errorf("a control character, or too long at %d bytes", b.Len())
	}
	// The text holds three backticks in a row, so only four delimit it.
	for i, part := range strings.Split(b.String(), "````") {
		if inCode := i%2 == 1; inCode != strings.Contains(part, "<script>") {
			t.Errorf("in code: %v: %q", inCode, part)
		}
	}
}

func TestADiffLineIsNoHeader(t *testing.T) {
	d := readDiff(&diffs.Diff{Patch: "diff --git a/b/a b b/b/a b\nindex 1..2\n--- a/b/a b\n+++ b/b/a b\n@@ -1 +1,2 @@\n--- x\n+++ y\n+diff --git z\n"})
	if len(d.Files) != 1 || d.Files[0].Name != "b/a b" || d.Added != 2 || d.Removed != 1 {
		t.Errorf("got %+v of %+v", d.Files[0], d)
	}
}

func TestEachAnswerHasItsOwnCommand(t *testing.T) {
	got := night(1, "x").Answers(runner.Pending{ID: "q2", Choices: []string{"this one", "a|b"}, Free: true})
	if want := []string{"rkflow answer r 1 --to q2", "rkflow answer r 2 --to q2", "rkflow answer r TEXT --to q2"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
