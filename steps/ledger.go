package steps

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/rkflow/rkflow/internal/review"
	"github.com/rkflow/rkflow/workflow/engine"
)

type ledgerOptions struct {
	Findings string `flow:"ledger,required" doc:"The findings so far, as an earlier ledger step gave them; at first []"`
	Round    int    `flow:"round" doc:"The round of the loop"`
	Answers  string `flow:"answers" doc:"A builder's reply, with lines such as F1: fixed, or F2: disputed"`
	Raise    string `flow:"raise" doc:"A blocking finding of the flow's own"`
	Review   string `flow:"review" doc:"A reviewer's reply"`
	Verdict  string `flow:"verdict" doc:"Its verdict: approve, changes or a graver word"`
	Accept   string `flow:"accept" doc:"The name of a person who overrides all that blocks"`
	Note     string `flow:"note" doc:"That person's reason"`
}

type ledgerResult struct {
	Findings review.Ledger `json:"findings" doc:"All findings, each with id, severity, place, state and problem"`
	Blocked  bool          `json:"blocked" doc:"One that is not minor is open or disputed"`
	Upheld   []string      `json:"upheld" doc:"The ids of those that block, and were raised or upheld in this round"`
	Text     string        `json:"text" doc:"The ledger, for a prompt"`
	Summary  string        `json:"summary" doc:"A line for each finding that is not fixed"`
	Override string        `json:"override" doc:"With accept, who overrode what, as lines for a commit's footer"`
}

func ledger() engine.Step {
	return engine.Define("ledger", "Keeps the findings of a review from round to round. Its keys apply in the order of this table.",
		func(_ context.Context, _ *engine.Call, o ledgerOptions) (result ledgerResult, _ error) {
			var l review.Ledger
			if err := json.Unmarshal([]byte(cmp.Or(o.Findings, "[]")), &l); err != nil {
				return result, fmt.Errorf("ledger takes the findings that a ledger step gave: %w", err)
			}
			l.Answer(o.Answers)
			if o.Raise != "" {
				l.Raise(o.Raise, o.Round)
			}
			if o.Review != "" || o.Verdict != "" {
				l.Review(o.Review, cmp.Or(o.Verdict, "changes"), o.Round)
			}
			if o.Accept != "" {
				result.Override = l.Accept(o.Accept, o.Note)
			}
			return ledgerResult{l, l.Blocked(), l.Upheld(o.Round), l.Text(), l.Summary(), result.Override}, nil
		})
}
