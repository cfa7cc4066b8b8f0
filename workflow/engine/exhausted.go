package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/rkflow/rkflow/workflow"
)

// ruling is a person's answer about a loop that is exhausted.
type ruling struct {
	Answer
	More int `json:"more"` // rounds; with none the loop ends
}

// UnmarshalJSON also reads format 1's first form, the bare number of rounds.
func (r *ruling) UnmarshalJSON(text []byte) error {
	if json.Unmarshal(text, &r.More) == nil {
		r.Choice = "more"
		return nil
	}
	type plain ruling
	return json.Unmarshal(text, (*plain)(r))
}

// heard puts a ruling in the loop's result.
func (a *attempt) heard(r ruling) {
	a.result["answer"], a.result["note"], a.result["by"] = r.Choice, r.Note, r.By
}

// exhausted decides about a loop that has used up its rounds, or is stuck for a reason: how many
// more it gets, or else how it ends. scope is that of its last round.
func (w *walk) exhausted(ctx context.Context, a *attempt, scope workflow.Scope, most int, stuck string, found []finding) (ruling, outcome) {
	loop := a.step.Loop
	if loop.Until == nil && !loop.Breaks && stuck == "" {
		return ruling{}, outcome{}
	}
	message := fmt.Sprintf("loop %s did not finish in %s", a.path, rounds(len(found)))
	if stuck != "" {
		message += ", and is stuck: " + strings.TrimSuffix(stuck, ".")
	}
	giveUp := &failure{Message: "the " + message, Step: a.path, Exhausted: true}
	switch choice, err := loop.Exhausted.Text(a.scope); {
	case err != nil:
		return ruling{}, failed(a.path, err)
	case choice == "continue":
		return ruling{}, outcome{}
	case choice == "fail":
		return ruling{}, outcome{failure: giveUp}
	case choice == "defer":
		return hostEffect(ctx, w, numbered(a.path, a.number), "after"+strconv.Itoa(len(found)), func(_ context.Context, address string) (ruling, error) {
			if strings.HasSuffix(address, ".1") { // a later number follows a Reopen
				giveUp.Message += summary(found[len(found)-1:], len(found))
				return ruling{}, giveUp
			}
			return ruling{Answer{Choice: "more"}, most}, nil
		})
	case choice != "" && choice != "ask":
		return ruling{}, failed(a.path, fmt.Errorf("exhausted must be ask, fail, defer or continue, not %q", choice))
	}
	offered, described, err := offers(loop.Offer, scope)
	if err != nil {
		return ruling{}, failed(a.path, err)
	}
	question := Question{
		Kind: "exhausted", Path: a.path, Choices: append([]string{"more", "stop"}, offered...),
		Text: fmt.Sprintf("The %s. Answer \"more\" for another %s, \"more N\" for N, or \"stop\".%s%s", message, rounds(most), described, summary(found, 1)),
		Hold: func() func() { return w.hold(ctx, a.frame, true) },
	}
	return hostEffect(ctx, w, numbered(a.path, a.number), "after"+strconv.Itoa(len(found)), func(ctx context.Context, address string) (ruling, error) {
		answer, err := w.Host.Ask(ctx, address, question)
		if err != nil {
			return ruling{}, err
		}
		r := rulingOf(answer, most)
		if r.More == 0 && !slices.Contains(offered, r.Choice) {
			return ruling{}, giveUp
		}
		return r, nil
	})
}

// offers gives the further answers that apply now, and a line for each.
func offers(offer *workflow.Value, scope workflow.Scope) (words []string, lines string, _ error) {
	if offer == nil {
		return nil, "", nil
	}
	value, err := offer.Eval(scope)
	all, _ := value.(map[string]any)
	for _, word := range slices.Sorted(maps.Keys(all)) {
		if text := strings.TrimSpace(workflow.AsText(all[word])); text != "" {
			words, lines = append(words, word), lines+fmt.Sprintf("\n%q: %s", word, text)
		}
	}
	return words, lines, err
}

// rulingOf reads an answer. A "more" with no number gives the usual one.
func rulingOf(answer Answer, usual int) ruling {
	word, number, _ := strings.Cut(strings.TrimSpace(answer.Choice), " ")
	r := ruling{Answer: Answer{strings.ToLower(word), answer.Note, answer.By}}
	if r.Choice != "more" {
		return r
	}
	if _, err := strconv.Atoi(r.Note); number == "" && err == nil {
		number, r.Note = r.Note, ""
	}
	n, _ := strconv.ParseInt(strings.TrimSpace(number), 10, 31)
	r.More = cmp.Or(max(int(n), 0), usual)
	return r
}

func rounds(n int) string {
	if n == 1 {
		return "1 round"
	}
	return strconv.Itoa(n) + " rounds"
}

// finding is what a round is summed up by: its last verdict, or else its last failure or reply.
type finding struct {
	text    string
	verdict bool
}

func (f finding) then(next finding) finding {
	if next.text == "" || f.verdict && !next.verdict {
		return f
	}
	return next
}

func findingOf(s *workflow.Step, result map[string]any) finding {
	text := func(field string) string {
		return cut(strings.Join(strings.Fields(cut(workflow.AsText(result[field]), 1000)), " "), 200)
	}
	switch {
	case text("verdict") != "":
		return finding{strings.TrimSuffix(text("verdict")+": "+text("reply"), ": "), true}
	case text("rejection") != "":
		return finding{"the commit was rejected: " + text("rejection"), true}
	case text("error") != "":
		return finding{text: cmp.Or(s.ID, s.Title) + " failed: " + text("error")}
	}
	return finding{text: text("reply")}
}

// summary gives a line for each of the last rounds. first is the number of the first.
func summary(found []finding, first int) string {
	const shown = 20
	var b strings.Builder
	for i := max(0, len(found)-shown); i < len(found); i++ {
		if found[i].text != "" {
			fmt.Fprintf(&b, "\nround %d: %s", first+i, found[i].text)
		}
	}
	return b.String()
}
