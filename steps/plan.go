package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/rkflow/rkflow/internal/plan"
	"github.com/rkflow/rkflow/state"
	"github.com/rkflow/rkflow/workflow"
	"github.com/rkflow/rkflow/workflow/engine"
)

type planOptions struct {
	Markdown string   `flow:"plan" doc:"Markdown, in which each open checkbox is a task; or else each item of a list, or each heading"`
	Tasks    []string `flow:"tasks" doc:"In place of that, the tasks: each a text, or a map with title, brief and needs, which are numbers from 1 or titles"`
	Confirm  bool     `flow:"confirm" doc:"Let a person edit the plan, and wait for their word"`
}

type planResult struct {
	Tasks   []plan.Task `json:"tasks" doc:"Each has title, brief, and needs as indexes from 0"`
	Context string      `json:"context" doc:"The rest of the Markdown"`
	Text    string      `json:"text" doc:"What was understood, for a person"`
}

func (w *World) plan() engine.Step {
	return engine.Define("plan", "Reads a list of tasks, and which need which. A cycle fails it.",
		func(ctx context.Context, c *engine.Call, o planOptions) (planResult, error) {
			p, err := plan.FromList(o.Tasks)
			if strings.TrimSpace(o.Markdown) != "" {
				p, err = plan.FromMarkdown(o.Markdown)
			}
			if o.Confirm && err == nil {
				p, err = w.confirm(ctx, c, p)
			}
			return planResult{p.Tasks, p.Context, p.String()}, err
		})
}

// offeredPlans holds the plan that the file was written from. A person's edits of it outlast a resume, but not another plan.
const offeredPlans state.Table[string] = "offered plans"

// confirm puts a plan in a file, and reads that once a person says so.
func (w *World) confirm(ctx context.Context, c *engine.Call, p plan.Plan) (plan.Plan, error) {
	edited, err := effect(ctx, w, c, Request{Kind: "files"}, func(ctx context.Context, at site) (string, error) {
		path := w.Crew.Run.Path("plan.md")
		offered, _, err := offeredPlans.Read(w.Crew.Run.File, "plan")
		if err != nil {
			return "", err
		}
		if _, missing := os.Stat(path); missing != nil || offered != p.Markdown() {
			if err := os.WriteFile(path+".new", []byte(p.Markdown()), 0o600); err != nil {
				return "", err
			} else if err := os.Rename(path+".new", path); err != nil {
				return "", err
			} else if err := offeredPlans.Write(w.Crew.Run.File, "plan", p.Markdown()); err != nil {
				return "", err
			}
		}
		said := p.String()
		if data, _ := os.ReadFile(path); string(data) != p.Markdown() { // it was edited, and then the run was stopped
			said = "It has edits, which count. Before those, it was:\n" + said
		}
		for n := 0; ; n++ {
			answer, err := at.desk.Wait(ctx, fmt.Sprint(n), state.Question{
				Kind: state.Plain, Choices: []string{"go", "stop"}, Text: fmt.Sprintf("Go on with this plan, or stop? You can first edit %s\n%s", path, said),
			})
			if err != nil || answer.Text == "stop" {
				return "", cmp.Or(err, errors.New("the plan was not approved"))
			}
			data, err := os.ReadFile(path)
			text, notText := workflow.DecodeText(data)
			if _, unreadable := plan.FromMarkdown(text); cmp.Or(err, notText, unreadable) != nil {
				said = "It cannot be read as it is: " + cmp.Or(err, notText, unreadable).Error()
			} else if text == p.Markdown() {
				return "", nil
			} else {
				return text, nil
			}
		}
	})
	if edited == "" || err != nil {
		return p, err
	}
	return plan.FromMarkdown(edited)
}
