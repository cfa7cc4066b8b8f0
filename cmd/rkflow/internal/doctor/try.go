package doctor

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/rkflow/rkflow/internal/host/notify"
	"github.com/rkflow/rkflow/internal/runner"
	"github.com/rkflow/rkflow/internal/text"
	"github.com/rkflow/rkflow/state"
	"github.com/rkflow/rkflow/workflow/engine"
)

//go:embed try.yaml
var tryFlow []byte

// trial is what has come of that flow. All but Reply are its steps' errors.
type trial struct {
	Reply, Turn, Request, Long, After string

	asked, ran bool // the policy has heard the request, and the command has run
}

// Try takes a program through a turn, a request and an interrupt, in a run that it then removes.
func Try(ctx context.Context, home state.Home, use runner.Override) (_ []Finding, err error) {
	dir := home.Path("try") // always the same, as a program may note that it is trusted
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o700)); err != nil {
		return nil, err
	}
	sources := runner.Sources{Root: "try.yaml", Files: map[string][]byte{"try.yaml": tryFlow}, Profiles: runner.FindProfiles(), Asked: use.Use}
	if files, err := sources.Untrusted(home); len(files) > 0 || err != nil {
		return nil, cmp.Or(err, fmt.Errorf("read %s, and add --trust", strings.Join(files, ", ")))
	}
	flow, err := sources.Flow()
	if err != nil {
		return nil, err
	}
	plan := runner.Plan{Sources: sources, Agents: map[string]runner.Override{"agent": use}, TrustDir: true, Patient: true}
	plan.Approve.Patience = new(time.Duration(0))
	if err := os.Setenv(notify.Variable, "true"); err != nil { // its end is no news
		return nil, err
	}
	r, err := runner.Create(home, "", dir, flow, plan)
	if err != nil {
		return nil, err
	}
	var t trial
	r.Unattended, r.Progress = true, func(e state.Entry) {
		t.asked = t.asked || e.Kind == state.Decided && strings.Contains(e.Text, "touch tried")
	}
	err = r.Drive(ctx)
	status, unreadable := runner.StatusOf(r.Run)
	_, missing := os.Stat(filepath.Join(dir, "tried"))
	t.ran = missing == nil
	r.Release()
	steady := context.WithoutCancel(ctx)
	if !status.Status.Final() {
		err = errors.Join(err, runner.Cancel(steady, r.Run, nil))
	}
	if err := errors.Join(err, unreadable, runner.Remove(steady, r.Run, nil), os.RemoveAll(dir)); err != nil {
		return nil, err
	} else if len(status.Pending) > 0 {
		return []Finding{{use.Use, Fail, "it needs a person: " + status.Pending[0].Question, "start it by hand, and see to that"}}, nil
	} else if status.Status != state.Done {
		return []Finding{{use.Use, Fail, status.Error, ""}}, nil
	}
	err = json.Unmarshal(status.Outputs, &t)
	return t.findings(), err
}

func (t trial) findings() []Finding {
	if t.Turn != "" {
		return []Finding{{"turn", Fail, t.Turn, "see that it starts by hand, and that its profile fits its version"}}
	}
	turn := Finding{"turn", OK, "it replied: " + text.Line(t.Reply, 60), ""}
	if !strings.Contains(strings.ToUpper(t.Reply), "READY") {
		turn.Level, turn.Fix = Note, "it was asked for the word READY, so this may be other text from its screen"
	}
	request := Finding{"request", OK, "the policy was asked, and the command ran once that had allowed it", ""}
	switch {
	case t.Request != "":
		request = Finding{"request", Fail, t.Request, ""}
	case t.asked && !t.ran:
		request = Finding{"request", Fail, "the policy was asked, but the command did not run", ""}
	case t.ran && !t.asked:
		request = Finding{"request", Fail, "the command ran, and the policy was not asked", "have the program ask before it runs one"}
	case !t.ran:
		request = Finding{"request", Note, "not seen, as it neither asked for the command nor ran it", ""}
	}
	interrupt := Finding{"interrupt", OK, "a long turn was stopped, and it took the next prompt", ""}
	switch {
	case t.Long == "":
		interrupt = Finding{"interrupt", Note, "not seen, as the long turn ended by itself", ""}
	case !strings.Contains(t.Long, engine.ErrTimeout.Error()):
		interrupt = Finding{"interrupt", Fail, t.Long, ""}
	case t.After != "":
		interrupt = Finding{"interrupt", Fail, "it took no prompt afterwards: " + t.After, "see that its profile has the right interrupt"}
	}
	return []Finding{turn, request, interrupt}
}
