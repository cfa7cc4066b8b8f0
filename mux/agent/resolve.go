package agent

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/mux/screen"
	"github.com/rkflow/rkflow/state"
)

// resolve gets a dialog's answer, from the policy or a person, and stages its keys.
func (l *leg) resolve(shown screen.Dialog, request approve.Request) error {
	if shown.Kind == screen.Permission {
		return l.resolvePermission(shown, request)
	}
	if i, ok := program.Option(shown, "wait"); ok && l.view.Reading.Ending != nil {
		return l.choose(shown, i, nil)
	}
	_, free := program.FreeText(shown)
	q := state.Question{Kind: state.Plain, Agent: l.Agent.Name, Text: strings.TrimSpace(shown.Question + "\n" + shown.Detail), Choices: shown.Options, Free: free}
	if shown.Kind == screen.Wall {
		q.Kind = state.Wall
	}
	if shown.Input == screen.Blocked || len(shown.Options) == 0 {
		return l.leaveToPerson(shown)
	}
	answer, err := l.Desk.Ask(l.dialogKey(), q)
	if answer == nil {
		return err
	}
	if i := slices.Index(shown.Options, answer.Text); i >= 0 {
		return l.choose(shown, i, nil)
	}
	return l.write(shown, answer.Text+" "+answer.Note)
}

// write answers a question in words of one's own.
func (l *leg) write(shown screen.Dialog, text string) error {
	keys, _ := program.FreeText(shown)
	if text = strings.Join(strings.Fields(screen.Sanitize(text)), " "); text == "" {
		return errors.New("the answer is blank")
	}
	l.agent.Dialog.Look = typedLook(shown)
	return l.stage(append(keys, text, "\r"), len(keys), nil)
}

// leaveToPerson is for a dialog that no keys are known to answer.
func (l *leg) leaveToPerson(shown screen.Dialog) error {
	answer, err := l.Desk.Ask(l.dialogKey()+"/pane", state.Question{
		Kind: state.Wall, Agent: l.Agent.Name, Choices: []string{"done"},
		Text: fmt.Sprintf("%s shows a dialog that has to be answered in its pane (rkflow attach %s %s): %s\n%s",
			l.Agent.Name, l.Run.ID, l.Agent.Name, shown.Question, l.view.Tail(15)),
	})
	if answer == nil {
		return err
	}
	return l.replace(dialog{Count: l.agent.Dialog.Count})
}

func (l *leg) dialogKey() string {
	return fmt.Sprintf("dialog/%s/%d", l.agent.Token, l.agent.Dialog.Count)
}

func (l *leg) resolvePermission(shown screen.Dialog, request approve.Request) error {
	verdict, err := l.judged(request)
	if err != nil {
		return err
	}
	allow, canAllow := program.Option(shown, "allow")
	deny, canDeny := program.Option(shown, "deny")
	if !canAllow || !canDeny || shown.Input == screen.Blocked {
		return l.leaveToPerson(shown)
	}
	grant := false
	if verdict.Decision == approve.Ask {
		answer, err := l.Desk.Ask(l.dialogKey(), state.Question{
			Kind: state.Approval, Agent: l.Agent.Name, Choices: []string{"allow", "allow-for-run", "deny"},
			Text: fmt.Sprintf("May %s do this? (%s)\n%s", l.Agent.Name, verdict.Reason, describe(request)),
		})
		if answer == nil {
			return err
		}
		verdict.Decision, verdict.Reason, grant = approve.Allow, "a person allowed it", answer.Text == "allow-for-run"
		if answer.Text == "deny" {
			verdict.Decision, verdict.Reason = approve.Deny, strings.TrimSuffix("a person denied it: "+answer.Note, ": ")
		}
	}
	option, denial := allow, ""
	if verdict.Decision == approve.Deny {
		option, denial = deny, verdict.Reason
	}
	return l.choose(shown, option, func(tx *state.Tx) {
		logDecision(tx, l.Agent.Name, request, verdict)
		if l.noteDenial(tx, denial); grant {
			grants.Put(tx, digest(string(request.Kind), describe(request)), request)
		}
	})
}

func (l *leg) judged(request approve.Request) (verdict approve.Verdict, err error) {
	err = l.Run.View(func(tx *state.Tx) error {
		verdict = l.agent.decide(tx, request)
		return nil
	})
	return verdict, err
}

// noteDenial journals why the last request was denied, or with "" that it was not.
// Declining a dialog ends the turn, so the agent will have to be told to go on.
func (l *leg) noteDenial(tx *state.Tx, reason string) {
	if l.Denial = ""; reason != "" {
		l.Denial = fmt.Sprintf("Your last request was not carried out (%s). Do not try it in another way. Go on without it, and give your answer as it was asked for.", reason)
	}
	if l.Parcel != nil {
		legs.Put(tx, l.key, l.journal)
	}
}
