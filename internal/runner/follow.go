package runner

import (
	"fmt"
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
			if message := announcement(r.Run.ID, e); message != "" {
				notifying.Go(func() { notify.Send("rkflow "+r.Run.ID, text.Safe(message)) })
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

// announcement gives what to tell a person who is not watching, or "".
func announcement(run string, e state.Entry) string {
	switch status := state.Status(e.Text); {
	case e.Kind == state.Asked:
		return fmt.Sprintf("%s needs you: %s\nrkflow answer %[1]s %[3]s", run, e.Text, e.Detail)
	case e.Kind == state.Notified:
		return e.Text
	case e.Kind == state.RunChanged && status == state.Failed:
		return fmt.Sprintf("%s failed: %s", run, e.Error)
	case e.Kind == state.RunChanged && status.Final():
		return fmt.Sprintf("%s is %s", run, status)
	}
	return ""
}
