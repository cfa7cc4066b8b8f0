package runner

import (
	"cmp"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/rkflow/rkflow/internal/host/notify"
	"github.com/rkflow/rkflow/internal/text"
	"github.com/rkflow/rkflow/state"
)

// follow passes each new entry of the log to Progress, and notifies the person
// of those that are for them. Hooks write entries too, so it reads the store.
func (r *Runner) follow() (stop func(), err error) {
	var seq uint64
	if !r.fresh {
		if seq, err = r.Run.LogEnd(); err != nil {
			return nil, err
		}
	}
	var notifying sync.WaitGroup
	read := func() {
		seq, _ = r.Run.ReadLog(seq, func(e state.Entry) {
			if r.Progress != nil {
				r.Progress(e)
			}
			if event, wanted := announcement(r.Run.ID, e); wanted {
				notifying.Go(func() { notify.Send(event) })
			}
		})
	}
	rung, unsubscribe := r.owner.Subscribe(state.Logged)
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		defer unsubscribe()
		for {
			read()
			select {
			case <-stopping:
				read()
				notifying.Wait()
				return
			case <-state.Recheck():
			case <-rung:
				time.Sleep(10 * time.Millisecond) // stay out of the way of the step that rang
			}
		}
	}()
	return func() { close(stopping); <-stopped }, nil
}

// announcement gives what to tell a person who is not watching, if anything.
func announcement(run string, e state.Entry) (event notify.Event, wanted bool) {
	event = notify.Event{Run: run, Kind: e.Text, Step: e.Step, Agent: e.Agent, Choices: []string{}}
	switch status := state.Status(e.Text); {
	case e.Kind == state.Asked:
		if e.Choices != "" {
			event.Choices = strings.Split(e.Choices, "\n")
		}
		_, event.ID, _ = strings.Cut(e.Detail, " --to ")
		event.Kind, event.Question, event.Command = e.Verb, strings.TrimSuffix(e.Text, state.Menu(event.Choices)), "rkflow answer "+run+" "+e.Detail
		event.Message = fmt.Sprintf("%s needs you: %s\n%s", run, e.Text, event.Command)
	case e.Kind == state.Notified:
		event.Kind, event.Message = cmp.Or(string(e.Incident), "notify"), e.Text
	case e.Kind == state.RunChanged && status == state.Failed:
		event.Message, event.Command = fmt.Sprintf("%s failed: %s", run, e.Error), "rkflow resume "+run
	case e.Kind == state.RunChanged && status.Final():
		event.Message = fmt.Sprintf("%s is %s", run, status)
	}
	event.Message, event.Question = text.Safe(event.Message), text.Safe(event.Question)
	return event, event.Message != ""
}
