// Package report tells what happened in a run, as a page or as Markdown.
package report

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/cmd/rkflow/internal/view"
	"github.com/rkflow/rkflow/internal/host/diffs"
	"github.com/rkflow/rkflow/internal/review"
	"github.com/rkflow/rkflow/internal/runner"
	"github.com/rkflow/rkflow/state"
	"github.com/rkflow/rkflow/steps"
)

// outputBudget is how much of its commands' output a report holds. Beyond it, earlier ones keep only outputTail.
const outputBudget, outputTail = 16_000_000, 2000

// Report is a run as it stood at one time. Its texts are as they were written: each form makes them safe.
type Report struct {
	runner.Status
	Made      time.Time
	End       time.Time // of the run, or of what is known of it
	Task      []input   // the inputs that the flow requires
	Changes   []change
	Steps     []*step
	Sections  []*section
	Approvals []approval
	Events    []event // waits, answers and resumes
	waits     []*wait
	queue     steps.Queue
}

// Read makes a run's report.
func Read(run *state.Run) (*Report, error) {
	status, err := runner.StatusOf(run)
	if err != nil {
		return nil, err
	}
	if summary, err := run.Summary(); err == nil && status.Ended == nil && summary.Dir != "" {
		status.Commits = runner.Commits(summary, status.Branch)
	}
	var log []state.Entry
	if _, err := run.ReadLog(0, func(e state.Entry) { log = append(log, e) }); err != nil {
		return nil, err
	}
	r := build(status, log, time.Now())
	r.Task, r.Changes = readTask(run), readChanges(run)
	if err := run.View(func(tx *state.Tx) error { r.queue = steps.QueueIn(tx); return nil }); err != nil {
		return nil, err
	}
	left := outputBudget
	for _, s := range slices.Backward(r.Steps) {
		whole := runner.Whole(run, s.ended)
		s.Result = view.ResultOf(whole)
		s.readReview(whole.Result)
		if left -= len(s.Output); left < 0 && len(s.Output) > outputTail {
			s.Output = "… (`rkflow log " + run.ID + "` has the start)\n" + s.Output[len(s.Output)-outputTail:]
		}
		if s.Verb == "ask" {
			s.Diff = readDiff(diffs.Turn{Folder: run.Path(), Step: s.Path, Attempt: s.Attempt}.Read())
		}
	}
	return r, nil
}

// readReview takes what a ledger or an evidence step has found.
func (s *step) readReview(result json.RawMessage) {
	var found struct {
		Findings review.Ledger `json:"findings"`
		Text     string        `json:"text"`
	}
	switch _ = json.Unmarshal(result, &found); s.Verb { // one that has not ended has no result
	case "ledger":
		s.Findings = found.Findings
	case "evidence":
		s.Evidence = found.Text
	}
}

// Ledgers lists the rounds that have findings.
func (r *Report) Ledgers() []*section {
	return slices.DeleteFunc(slices.Clone(r.Sections), func(s *section) bool { return len(s.Ledger()) == 0 })
}

// Summary gives what the flow has to say, and what the run has got past.
func (r *Report) Summary() []string { return slices.Concat(r.Notes, view.Incidents(r.Status)) }

// Took is the time from the run's start to its end, or to now.
func (r *Report) Took() time.Duration { return r.End.Sub(r.Created) }

// Waited is the time for which at least one question was open.
func (r *Report) Waited() (sum time.Duration) {
	var until time.Time
	for _, w := range r.waits {
		if w.lane == personLane && w.end.After(until) {
			sum += min(w.end.Sub(w.start), w.end.Sub(until))
			until = w.end
		}
	}
	return sum
}

// Headline is the outcome in a few words.
func (r *Report) Headline() string {
	return cmp.Or(map[state.Status]string{
		state.Done: "Done", state.Failed: "Failed", state.Cancelled: "Cancelled", state.Waiting: "Waiting for you",
		state.Paused: "Paused", state.Interrupted: "Interrupted",
	}[r.Status.Status], "Under way")
}

// advice is a command, and what it is for.
type advice struct{ Purpose, Command string }

// Next lists what a person can type now, beside the answers to questions.
func (r *Report) Next() []advice {
	resume := advice{"Carry on", "rkflow resume " + r.Run}
	switch r.Status.Status {
	case state.Failed:
		return []advice{{"Try the step again", resume.Command}, {"Or end the run", "rkflow cancel " + r.Run}}
	case state.Paused, state.Interrupted:
		return []advice{resume}
	case state.Running:
		return []advice{{"Follow it", "rkflow log " + r.Run + " --follow"}}
	case state.Waiting:
		if !r.Runner {
			return []advice{{"Then carry on", resume.Command}}
		}
	default:
	}
	return nil
}

// Answers gives a command for each answer to a question: pasted whole, the line that lists them all would be a pipeline.
func (r *Report) Answers(q runner.Pending) (commands []string) {
	words, _, _ := strings.Cut(state.Question{Choices: q.Choices, Free: q.Free}.HowToAnswer(), " ")
	for word := range strings.SplitSeq(words, "|") {
		commands = append(commands, "rkflow answer "+r.Run+" "+word+" --to "+q.ID)
	}
	return commands
}

// Culprit is the step at which the run stands or has failed, or nil.
func (r *Report) Culprit() *step {
	return r.last(func(s *step) bool { return s.Path == r.Step })
}

// LastWord is the last step with a verdict, or else the last with a reply, or nil.
func (r *Report) LastWord() *step {
	return cmp.Or(r.last(func(s *step) bool { return s.Verdict != "" }), r.last(func(s *step) bool { return s.Reply != "" }))
}

func (r *Report) last(fits func(*step) bool) *step {
	for _, s := range slices.Backward(r.Steps) {
		if fits(s) {
			return s
		}
	}
	return nil
}

// Turns counts the prompts that agents got.
func (r *Report) Turns() (n int) {
	for _, s := range r.Steps {
		n += len(s.Prompts)
	}
	return n
}
