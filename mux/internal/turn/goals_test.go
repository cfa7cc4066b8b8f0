package turn

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/screen"
)

// expect compares what the world has seen, less the phases.
func expect(t *testing.T, w *world, actions, result, want string) {
	t.Helper()
	done := slices.DeleteFunc(slices.Clone(w.trace), func(word string) bool { return word == strings.ToLower(word) })
	if got := strings.Join(done, " "); got != actions || !strings.HasPrefix(result, want) || w.fault != "" {
		t.Errorf("did %q with the result %q, want %q and %q; %s", got, result, actions, want, w.fault)
	}
}

func traced(k kind, work []move, set func(*world)) *world {
	w := script{kind: k, work: work, set: set}.world()
	w.tracing = true
	return w
}

func (w *world) ended() bool { return w.journal.Outcome != nil || w.left != nil || w.report != nil }

func (w *world) result() string {
	switch out := w.journal.Outcome; {
	case w.report != nil:
		return w.report.Word + " " + w.report.Reply
	case w.left != nil:
		return "left " + w.left.Error
	case out != nil:
		return fmt.Sprint(out.Ending, " ", out.Text)
	}
	return ""
}

func TestGoalsThatWaitForNoReply(t *testing.T) {
	compacted := []move{think(time.Second), func(a *agent, _ func()) { a.record(programs.Event{Kind: programs.Compacted}); a.rest() }}
	for name, c := range map[string]struct {
		goal            Goal
		work            []move
		actions, result string
	}{
		"draft":                        {Draft, answer, "Paste", "skipped"},
		"submit":                       {Submit, answer, "Paste Enter", "left"},
		"command":                      {Command, answer, "Paste Enter", "replied"},
		"compact":                      {Compact, compacted, "Paste Enter", "replied"},
		"a compaction that is ignored": {Compact, []move{func(a *agent, _ func()) { a.rest() }}, "Paste Enter", "error it is idle"},
	} {
		t.Run(name, func(t *testing.T) {
			w := traced(readable, c.work, nil)
			w.exchange(Prompt{Goal: c.goal, Text: task})
			expect(t, w, c.actions, w.result(), c.result)
		})
	}
}

func TestAPromptIsNotSentToAnAgentThatHasForgotten(t *testing.T) {
	w := traced(readable, answer, nil)
	w.exchange(Prompt{Text: GoOn, Knows: "another memory"})
	expect(t, w, "", w.result(), "gone had to be started again")
}

func TestPost(t *testing.T) {
	busy := func(w *world) { w.state = programs.Active; w.after(time.Minute, w.rest) }
	for name, c := range map[string]struct {
		kind            kind
		steer           bool
		set             func(*world)
		actions, result string
		why             string
	}{
		"idle":                 {actions: "Paste Enter"},
		"by its state":         {kind: stating, actions: "Paste Enter"},
		"by stillness":         {kind: silent, actions: "Paste Enter", why: "its screen is changing"},
		"busy":                 {set: busy, actions: "Paste Enter", why: "it is at work"},
		"into a flow's turn":   {steer: true, set: func(w *world) { busy(w); w.holder = "run 1" }, actions: "Paste Enter"},
		"after another sender": {set: func(w *world) { w.holder = "mux send"; w.after(time.Minute, func() { w.holder = "" }) }, actions: "Paste Enter", why: "its pane is taken by mux send"},
		"after a draft":        {kind: stating, set: func(w *world) { w.draft = theirs; w.after(time.Minute, func() { w.draft = "" }) }, actions: "Paste Enter", why: "its input box holds a draft"},
		"after a probe":        {set: leftProbe, actions: "Clear Paste Enter"},
		"after a dialog": {set: func(w *world) {
			w.play([]move{request("ls"), say("Done.")})
			w.after(time.Minute, func() { w.pick(0) })
		}, actions: "Paste Enter", why: "it shows a dialog: Proceed?"},
		"a swallowed Enter": {set: func(w *world) { w.swallows = 1 }, actions: "Paste Enter Space Enter"},
		"a dropped paste":   {set: func(w *world) { w.deafTo = w.now.Add(time.Hour) }, actions: "Paste", result: "error its fate is unknown"},
		"an agent gone":     {set: func(w *world) { w.gone = true }, result: "error the agent in builder has left; nothing"},
		"one that goes":     {set: func(w *world) { w.lag = time.Hour; w.after(3*time.Second, func() { w.gone = true }) }, actions: "Paste", result: "error its fate is unknown"},
	} {
		t.Run(name, func(t *testing.T) {
			for at, points := 0, 0; points >= at; at++ { // a crash at each point
				w := traced(c.kind, answer, c.set)
				w.crash, points = func() (time.Duration, bool) { points++; return 50 * time.Millisecond, points == at }, 0
				drive(w, func() Post { return NewPost(w.target, "1", task, false, c.steer) }, w.ended)
				expect(t, w, c.actions, w.result(), cmp.Or(c.result, "replied"))
				if w.sleep(time.Second); at == 0 && w.why != c.why || c.result == "" && w.given(task) != 1 {
					t.Fatalf("with a crash at point %d it waited as %q, and the agent got %q", at, w.why, w.prompts)
				}
			}
		})
	}
}

func TestSend(t *testing.T) {
	for name, c := range map[string]struct {
		kind            kind
		noEnter         bool
		set             func(*world)
		actions, result string
	}{
		"taken":             {actions: "Paste Enter", result: "replied"},
		"by its screen":     {kind: silent, actions: "Paste Enter", result: "replied"},
		"no Enter":          {noEnter: true, actions: "Paste", result: "replied"},
		"a swallowed Enter": {set: func(w *world) { w.swallows = 1 }, actions: "Paste Enter Space Enter", result: "replied"},
		"never taken":       {set: func(w *world) { w.swallows = 99 }, actions: "Paste Enter" + strings.Repeat(" Space Enter", maxNudges), result: "error builder shows no sign"},
		"never shown":       {set: func(w *world) { w.deafTo = w.now.Add(time.Hour) }, actions: "Paste", result: "error the text does not show"},
		"refused":           {set: func(w *world) { w.inputOff = true }, result: "error pane builder changed"},
		"after a probe":     {set: leftProbe, actions: "Clear Paste Enter", result: "replied"},
		"a draft during the probe": {kind: unhooked, set: func(w *world) {
			w.target.Traits.Warmup, w.stored.Warm, w.lag = time.Second, false, time.Second
			w.after(500*time.Millisecond, func() { w.draft = theirs })
		}, actions: "Probe", result: "error pane builder changed"},
		"gone at the Enter": {set: func(w *world) { w.refuse = func() bool { w.gone = w.draft != ""; return w.gone } }, actions: "Paste", result: "error the text was pasted"},
		"gone meanwhile":    {set: func(w *world) { w.lag = time.Hour; w.after(time.Second, func() { w.gone = true }) }, actions: "Paste", result: "error the text was pasted"},
	} {
		t.Run(name, func(t *testing.T) {
			w := traced(c.kind, answer, c.set)
			drive(w, func() Send { return NewSend(w.target, Sending{Text: task, Enter: !c.noEnter}) }, w.ended)
			if expect(t, w, c.actions, w.result(), c.result); len(w.buffers) > 0 {
				t.Errorf("it left %q", w.buffers)
			}
		})
	}
}

func TestAwait(t *testing.T) {
	idle, waiting := []programs.State{programs.Idle}, []programs.State{programs.Waiting}
	for name, c := range map[string]struct {
		kind   kind
		work   []move
		await  Await
		result string
	}{
		"the turn's end":         {work: answer, await: Await{Until: idle, Turn: true}, result: "idle FINAL"},
		"past a pause":           {work: after(background("Running."), wokenAfter(9*time.Second)), await: Await{Until: idle, Turn: true}, result: "idle FINAL"},
		"a dialog, untouched":    {work: after(request("ls")), await: Await{Until: waiting, Turn: true}, result: "waiting"},
		"a death":                {work: only(die), await: Await{Until: idle, Turn: true}, result: "gone"},
		"active":                 {work: answer, await: Await{Until: []programs.State{programs.Active}}, result: "active"},
		"idle after active":      {kind: hooked, work: answer, await: Await{Until: idle, AfterActive: true}, result: "idle FINAL"},
		"a match":                {kind: silent, work: answer, await: Await{Match: regexp.MustCompile(`FIN|parser`)}, result: "match"},
		"no match of the prompt": {kind: silent, work: answer, await: Await{Match: regexp.MustCompile(`parser`), Quiet: 9 * time.Second}, result: "quiet"},
		"stillness":              {kind: silent, work: answer, await: Await{Until: idle}, result: "idle"},
		"a start":                {work: answer, await: Await{Started: true}, result: "ready"},
	} {
		t.Run(name, func(t *testing.T) {
			w := traced(c.kind, c.work, nil)
			w.exchange(Prompt{Goal: Submit, Text: task})
			w.left, c.await.Sent, c.await.Alone = nil, &Sent{task, w.journal.History}, true
			drive(w, func() Await {
				c.await.Exchange, c.await.From = NewExchange(w.target, Prompt{Goal: Watch, Text: task}), w.since
				return c.await
			}, func() bool { return w.report != nil })
			expect(t, w, "Paste Enter", w.result(), c.result)
		})
	}
}

func TestAnAwaitLeavesTheInputBoxEmpty(t *testing.T) {
	idle, running := []programs.State{programs.Idle}, regexp.MustCompile("Running")
	for name, c := range map[string]struct {
		work            []move
		await           Await
		actions, result string
	}{
		"a prompt that Esc puts back": {only(func(a *agent, _ func()) { a.draft = task; a.rest() }), Await{Until: idle}, "Paste Enter Clear", "idle"},
		"a match needs no check":      {only(background("Running.")), Await{Match: running}, "Paste Enter", "match"},
		"a check goes before a match": {only(background("Running.")), Await{Until: idle, Match: running}, "Paste Enter Paste Enter", "match"},
	} {
		t.Run(name, func(t *testing.T) {
			w := traced(readable, c.work, nil)
			w.exchange(Prompt{Goal: Submit, Text: task})
			w.sleep(2 * time.Minute)
			c.await.Exchange, c.await.Turn = NewExchange(w.target, Prompt{Goal: Watch, Text: task}), true
			drive(w, func() Await { return c.await }, func() bool { return w.report != nil })
			if expect(t, w, c.actions, w.result(), c.result); w.draft != "" {
				t.Errorf("it left %q", w.draft)
			}
		})
	}
}

func TestReply(t *testing.T) {
	colour := screen.Dialog{Kind: screen.Question, Question: "Which colour?", Options: []string{"Red", "Green", "Grey", "Type something."}, Selected: 2, Input: screen.Digit}
	for name, c := range map[string]struct {
		shows           move
		response        Response
		actions, result string
	}{
		"by meaning":     {request("make"), Response{Dialog: 1, Choose: "allow"}, "Key1", "left "},
		"a denial":       {request("make"), Response{Dialog: 1, Choose: "deny"}, "Key2", "left "},
		"by the policy":  {request("ls"), Response{Dialog: 1, Choose: "policy"}, "Key1", "left "},
		"by its text":    {showDialog(colour), Response{Dialog: 1, Choose: "green"}, "Key2", "left "},
		"by its start":   {showDialog(colour), Response{Dialog: 1, Choose: "r"}, "Key1", "left "},
		"in words":       {showDialog(colour), Response{Dialog: 1, Text: "blue"}, "Down Paste Enter", "left "},
		"in no words":    {showDialog(colour), Response{Dialog: 1, Text: " "}, "", "left the answer is blank"},
		"another dialog": {request("make"), Response{Dialog: 7, Choose: "allow"}, "", "left the dialog of builder went"},
	} {
		t.Run(name, func(t *testing.T) {
			w := traced(readable, nil, nil)
			w.play([]move{c.shows})
			w.sleep(time.Millisecond)
			reply := func(r Response) func() Reply {
				return func() Reply { return Reply{NewExchange(w.target, Prompt{}), r} }
			}
			drive(w, reply(Response{Dialog: -1}), func() bool { return w.stored.Dialog.Count == 1 })
			if _, sight := NewExchange(w.target, Prompt{}).See(w.observe(), w.now); sight.State != programs.Waiting || sight.Question != w.stored.Dialog.Print {
				t.Errorf("a look shows %+v", sight)
			}
			drive(w, reply(c.response), w.ended)
			if expect(t, w, c.actions, w.result(), c.result); c.actions != "" && w.left.Error != "" {
				t.Error(w.left.Error)
			}
		})
	}
	if got := (Response{Choose: "gre"}).Option(colour); got != -1 {
		t.Errorf("the start of two options picks %d", got)
	}
}

func TestStateOf(t *testing.T) {
	for name, c := range map[string]struct {
		kind          kind
		set           func(*world)
		state, waited programs.State
	}{
		"idle":                     {readable, func(*world) {}, programs.Idle, programs.Idle},
		"at work":                  {readable, func(w *world) { w.take(task) }, programs.Active, programs.Active},
		"after Esc":                {readable, func(w *world) { w.take(task); w.escape() }, programs.Idle, programs.Idle},
		"at a dialog":              {readable, func(w *world) { w.play([]move{request("ls")}) }, programs.Waiting, programs.Waiting},
		"with work in the back":    {readable, func(w *world) { w.play([]move{background("Running.")}) }, programs.Idle, programs.Active},
		"a minute later":           {readable, func(w *world) { w.play([]move{background("Running.")}); w.sleep(time.Minute) }, programs.Idle, programs.Idle},
		"by what it writes":        {stating, func(w *world) { w.take(task) }, programs.Active, programs.Active},
		"a program that is silent": {silent, func(*world) {}, programs.Unknown, programs.Unknown},
	} {
		w := traced(c.kind, answer, c.set)
		w.sleep(time.Second)
		if state, waited := StateOf(w.target, w.observe(), w.now), AwaitedState(w.target, w.observe(), w.now); state != c.state || waited != c.waited {
			t.Errorf("%s: it is %q, and for an await %q", name, state, waited)
		}
	}
}

func TestFollowMissesNoStateBetweenTwoLooks(t *testing.T) {
	before, later := Pane{Trail: "i", Writes: 1, Told: programs.Idle}, Pane{Trail: "iawai", Writes: 5, Told: programs.Idle}
	for _, want := range []programs.State{programs.Active, programs.Waiting, programs.Idle} {
		f := Follow{Last: before}
		if got := f.Advance(before, programs.Idle, []programs.State{want}, true); got != programs.Unknown {
			t.Errorf("before it was active, it reached %q", got)
		}
		if got := f.Advance(later, programs.Idle, []programs.State{want}, true); got != want {
			t.Errorf("it reached %q, not %q", got, want)
		}
	}
}

func TestAnEnterRunsNoSuggestionInPlaceOfACommand(t *testing.T) {
	const command = "/compress"
	send := func(enter bool) func(*world) {
		return func(w *world) {
			drive(w, func() Send { return NewSend(w.target, Sending{Text: command, Enter: enter}) }, w.ended)
		}
	}
	for name, c := range map[string]struct {
		do         func(*world)
		ran, draft string
	}{
		"a step":                 {do: func(w *world) { w.exchange(Prompt{Goal: Command, Text: command}) }, ran: command},
		"mux send":               {do: send(true), ran: command},
		"mux send with no Enter": {do: send(false), draft: command},
		"the outbox or a job": {do: func(w *world) {
			drive(w, func() Post { return NewPost(w.target, "1", command, true, false) }, w.ended)
		}, ran: command},
	} {
		t.Run(name, func(t *testing.T) {
			w := traced(unhooked, answer, nil)
			w.suggests, w.target.Traits.Suggests = true, true
			if c.do(w); strings.Join(w.prompts, " ") != c.ran || w.draft != c.draft || w.fault != "" {
				t.Errorf("it ran %q and holds %q, want %q and %q; %s", w.prompts, w.draft, c.ran, c.draft, w.fault)
			}
		})
	}
}
