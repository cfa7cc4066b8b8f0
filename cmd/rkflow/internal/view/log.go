// Package view shows runs to people. All that an agent or a command wrote passes
// through package text on its way.
package view

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/rkflow/rkflow/internal/text"
	"github.com/rkflow/rkflow/internal/usage"
	"github.com/rkflow/rkflow/state"
)

// Line gives an entry of a run's log as text, or "" for one that is not worth a
// line. With whole, prompts and replies are given in full.
func Line(run string, e state.Entry, whole bool) string {
	head, body := describe(run, e, whole)
	if head == "" {
		return ""
	}
	line := e.Time.Local().Format(time.TimeOnly) + " " + text.Safe(head) + "\n"
	if body = text.Safe(body); strings.TrimSpace(body) != "" {
		line += text.Indent(body, "           ") + "\n"
	}
	return line
}

func describe(run string, e state.Entry, whole bool) (head, body string) {
	switch e.Kind {
	case state.RunChanged:
		return fmt.Sprintf("run %s %s", run, e.Text), ""
	case state.StepStarted:
		return "▸ " + e.Step + ": " + text.Line(e.Text, 80), ""
	case state.StepEnded:
		return ended(e, whole)
	case state.RoundStarted, state.ItemStarted:
		return "── " + e.Step, ""
	case state.ItemChanged:
		return fmt.Sprintf("── %s %s: %s", e.Step, e.Verb, e.Text), text.Line(e.Detail, 200)
	case state.AgentChanged:
		if e.Detail != "" {
			e.Text += " in pane " + e.Detail
		}
		return fmt.Sprintf("  %s (%s) %s", e.Agent, e.Verb, e.Text), ""
	case state.Decided:
		return fmt.Sprintf("  %s: %s %s (%s)", e.Agent, e.Verb, text.Line(e.Text, 80), text.Line(e.Detail, 120)), ""
	case state.Asked:
		return "? " + e.Step + " needs you", text.Exact(strings.TrimSpace(e.Text)) + "\n→ rkflow answer " + run + " " + e.Detail
	case state.Replied:
		return "  answered: " + text.Line(e.Text+" "+e.Detail, 200), ""
	case state.Withdrawn:
		return "  " + e.Text + " needs no answer any more", ""
	case state.Delayed:
		return "… " + e.Step + ": " + e.Text, ""
	case state.Said, state.Notified:
		first, rest, _ := strings.Cut(e.Text, "\n")
		return "  " + first, rest
	case state.Prompted:
		if whole {
			return strings.TrimSuffix("  prompt for "+e.Agent+" ("+e.Verb+")", " ()"), e.Text
		}
	case state.StepSkipped:
		if whole {
			return "- " + e.Step + ": skipped", ""
		}
	}
	return "", ""
}

// Result holds the fields of a step's result that are shown.
type Result struct {
	Reply   string      `json:"reply"`
	Verdict string      `json:"verdict"`
	Answer  string      `json:"answer"`
	Report  string      `json:"report"`
	Output  string      `json:"output"`
	Tokens  int         `json:"tokens"`
	Summary string      `json:"summary"`
	Usage   usage.Usage `json:"usage"`
	Program string      `json:"program"`
}

// Evidence gives what the step of an entry has shown, if it is an evidence step.
func (r Result) Evidence(e state.Entry) string {
	if e.Verb != "evidence" {
		return ""
	}
	return r.Summary
}

// ResultOf reads the result in an entry.
func ResultOf(e state.Entry) (r Result) {
	_ = json.Unmarshal(e.Result, &r) // a step may have none
	return r
}

func ended(e state.Entry, whole bool) (head, body string) {
	r, took := ResultOf(e), Duration(time.Duration(e.Seconds*float64(time.Second)))
	if e.Error != "" {
		first, rest, _ := strings.Cut(e.Error, "\n")
		if whole && r.Output != "" {
			rest = r.Output // of which the error has only the end
		} else if whole {
			rest = strings.Trim(rest+"\n"+r.Reply, "\n")
		}
		return fmt.Sprintf("✗ %s (%s): %s", e.Step, took, first), rest
	}
	head = fmt.Sprintf("✓ %s (%s)", e.Step, took)
	if word := r.Verdict + r.Answer + r.Report; word != "" {
		head += ": " + text.Line(word, 80)
	}
	if evidence := r.Evidence(e); evidence != "" {
		return head, evidence
	} else if whole {
		return head, r.Reply + r.Output
	}
	return head, text.Line(r.Reply, 140)
}

// Duration gives a time as short as a person would.
func Duration(d time.Duration) string {
	if d < 10*time.Second {
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return d.Round(time.Second).String()
}
