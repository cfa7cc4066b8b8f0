package agent

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rkflow/rkflow/internal/text"
	"github.com/rkflow/rkflow/mux/internal/turn"
	"github.com/rkflow/rkflow/state"
)

// thread is an agent's conversation in brief, for a program that takes over from another.
type thread struct {
	Program string   `json:"program"` // the last that has heard it
	Parts   []string `json:"parts"`
}

// threads is keyed by the agent's name.
const threads state.Table[thread] = "threads"

// add keeps the first part, which has the task, and the latest ones.
func (t *thread) add(speaker, said string) {
	const longest, most = 6000, 9
	if strings.TrimSpace(said) != "" {
		t.Parts = append(t.Parts, speaker+":\n"+text.Excerpt(said, longest, ""))
	}
	if len(t.Parts) > most {
		t.Parts = slices.Delete(t.Parts, 1, 2)
	}
}

// preface is what goes before an exchange's prompt. It is stored, so that every walk sends the same text.
type preface struct {
	Brief string `json:"brief,omitempty"` // what another program has been told, and has said
	Tells []Tell `json:"tells,omitempty"`
}

// prefaces is keyed by the exchange. Most have none.
const prefaces state.Table[preface] = "prefaces"

func (p preface) text() string {
	text := p.Brief
	for _, tell := range p.Tells {
		text += tell.words() + "\n\n"
	}
	return text
}

// prefaceOf works out what the agent has yet to hear.
func (x *exchange) prefaceOf(tx *state.Tx) (p preface) {
	spec := x.Agent
	if t, _ := threads.Get(tx, spec.Name); t.Parts != nil && spec.Use != "" && spec.Pane == "" && t.Program != spec.Use {
		p.Brief = fmt.Sprintf("You take over from another agent, whose work is in the files. This is its conversation so far, shortened.\n\n"+
			"<conversation>\n%s\n</conversation>\n\n", strings.Join(t.Parts, "\n\n"))
		if task := strings.TrimSpace(x.Prompt); !strings.Contains(p.Brief+x.prompt.Text, task) {
			p.Brief += fmt.Sprintf("This is all of the prompt that it was working on.\n\n<prompt>\n%s\n</prompt>\n\n", x.Prompt+x.Form)
		}
		p.Brief += "Now it is your turn.\n\n"
	}
	p.Tells = untold(tx, spec.Name)
	return p
}

// addPreface puts before the exchange's prompt what its agent has yet to hear. Until the prompt has gone, that may change.
func (x *exchange) addPreface() error {
	if goal := x.prompt.Goal; goal != turn.Converse && (goal != turn.Submit || x.prompt.Follows) || x.agent.Shell {
		return nil
	}
	var stored bool
	err := x.Run.View(func(tx *state.Tx) error {
		if x.preface, stored = prefaces.Get(tx, x.prompt.Key); x.journal.Parcel == nil {
			x.preface = x.prefaceOf(tx)
		}
		return nil
	})
	if err == nil && x.journal.Parcel == nil && (stored || x.preface.text() != "") {
		err = prefaces.Write(x.Run.File, x.prompt.Key, x.preface)
	}
	if x.prompt.Text = x.preface.text() + x.prompt.Text; x.preface.Brief != "" {
		x.prompt.Knows = ""
	}
	return err
}

// mayForget reports whether the agent's program may drop from its conversation an exchange that ends so.
func (x *exchange) mayForget(ending turn.Ending) bool {
	return x.agent.program().Traits().Forgets && slices.Contains([]turn.Ending{turn.Limited, turn.Failing, turn.LockedOut, turn.Errored, turn.Interrupted, turn.Stopped}, ending)
}

// heard notes that the agent has the exchange's text, and what it has replied.
func (x *exchange) heard(tx *state.Tx, reply string) {
	name := x.Agent.Name
	for _, tell := range x.preface.Tells {
		tell.deliver(tx, name)
	}
	t, _ := threads.Get(tx, name)
	if t.Program = x.agent.Program; x.prompt.Goal == turn.Converse && !strings.HasPrefix(x.prompt.Text, turn.GoOn) || x.prompt.Goal == turn.Submit {
		t.add("It was told", strings.TrimPrefix(x.prompt.Text, x.preface.Brief))
	}
	t.add("It said", reply)
	threads.Put(tx, name, t)
}
