package turn

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/screen"
)

// script is a turn, and what must come of it.
type script struct {
	kind   kind
	work   []move
	then   []move // about the turn's next prompt
	set    func(*world)
	answer []string // a person's, in order

	trace   string        // the phases, and in capitals what is done in them; "" for any
	outcome string        // the ending and the start of its text
	prompts int           // how many the agent gets; 0 stands for 1, and -1 for none
	why     string        // part of the last reason that is given for a wait
	lasts   time.Duration // at least
	within  time.Duration
	once    bool // a crash may rightly change the outcome
}

func (s script) world() *world {
	w := newWorld(s.kind, s.work, s.then)
	if s.work == nil {
		w.work[0] = answer
	}
	answers := s.answer
	w.person = func(Question) (text string) {
		if len(answers) > 0 {
			text, answers = answers[0], answers[1:]
		}
		return text
	}
	if s.set != nil {
		s.set(w)
	}
	return w
}

// wrong plays the script in a world, and says what differs.
func (s script) wrong(w *world) string {
	out := w.turn()
	took := w.now.Sub(epoch)
	w.sleep(10 * time.Second)
	switch got := fmt.Sprint(out.Ending, " ", out.Text); {
	case w.fault != "":
		return w.fault
	case !strings.HasPrefix(got, cmp.Or(s.outcome, "replied FINAL")):
		return "it ended as: " + got
	case len(w.prompts) != max(cmp.Or(s.prompts, 1), 0):
		return fmt.Sprintf("the agent got %q", w.prompts)
	case len(w.asked) != len(s.answer):
		return fmt.Sprint("a person was asked: ", w.asked)
	case took < s.lasts || w.crash == nil && s.within > 0 && took > s.within:
		return fmt.Sprint("it took ", took)
	}
	return ""
}

// play checks each script as it is, and then with a crash at each of its points.
func play(t *testing.T, scripts map[string]script) {
	t.Helper()
	for name, s := range scripts {
		t.Run(name, func(t *testing.T) {
			w := s.world()
			w.tracing = true
			wrong, trace := s.wrong(w), strings.Join(w.trace, " ")
			if wrong != "" || s.trace != "" && trace != s.trace || !strings.Contains(w.why, s.why) {
				t.Fatalf("%s\n got %s\nwant %s\nthe last reason: %s", wrong, trace, s.trace, w.why)
			}
			for at, points := 1, 1; points >= at && !s.once; at++ {
				w := s.world()
				w.crash, w.tracing, points = func() (time.Duration, bool) { points++; return 50 * time.Millisecond, points == at }, true, 0
				if wrong := s.wrong(w); wrong != "" {
					t.Fatalf("with a crash at point %d, %s\n%s", at, wrong, w.trace)
				}
			}
		})
	}
}

var answer = []move{think(2 * time.Second), say("FINAL")}

func after(moves ...move) []move { return slices.Concat([]move{think(time.Second)}, moves, answer) }

func only(moves ...move) []move { return append([]move{think(time.Second)}, moves...) }

func losing(kinds ...programs.EventKind) func(*world) {
	return func(w *world) {
		w.hookLag = func(e programs.Event) (time.Duration, bool) { return 0, slices.Contains(kinds, e.Kind) }
	}
}

// fresh makes the agent one that has just been launched, and draws its input box after so long.
func fresh(w *world, starts time.Duration) {
	w.stored = Agent{Token: "t", Memory: "m", Launched: true}
	w.rows, w.hooks, w.transcript, w.option, w.trail, w.state = nil, nil, nil, "", "", programs.Unknown
	w.after(starts, func() { w.state = programs.Idle })
}

// leftProbe puts a probe in the input box, as a sender does that dies before it has cleared it.
func leftProbe(w *world) { w.draft = probeKey }

const sent = "gated Paste pasted Enter "

// The scripts with a hyphen in their names are kinds of failure that users of other tools have reported.

func TestStartingAndGated(t *testing.T) {
	play(t, map[string]script{
		"an idle agent": {trace: sent + "working ended", within: 4 * time.Second},
		"a slow start":  {set: func(w *world) { fresh(w, 9*time.Second) }, trace: "starting " + sent + "working ended", why: "it is starting"},
		"an input box that is drawn before it is read": {kind: unhooked, set: func(w *world) {
			fresh(w, time.Second)
			w.target.Traits.Warmup, w.deafTo = time.Second, w.now.Add(4*time.Second)
		}, trace: "starting Probe starting Probe starting Clear " + sent + "working ended"},
		"a conversation that is loaded after the input box": {kind: unhooked, set: func(w *world) {
			fresh(w, time.Second)
			w.stored.Turns, w.bareTo, w.deafTo = 1, w.now.Add(4*time.Second), w.now.Add(4*time.Second)
		}, trace: "starting " + sent + "working ended", within: 15 * time.Second},
		"a saved conversation that is empty": {kind: unhooked, set: func(w *world) {
			fresh(w, time.Second)
			w.stored.Turns, w.bareTo = 1, w.now.Add(time.Hour)
		}, lasts: timings.Load},
		"a probe that a dead sender has left": {set: leftProbe, trace: "starting Clear " + sent + "working ended", within: 5 * time.Second},
		"a silent program's start":            {kind: silent, set: func(w *world) { fresh(w, 500*time.Millisecond) }, lasts: 8 * time.Second},
		"a start that ready tells":            {kind: silent, set: func(w *world) { fresh(w, 9*time.Second); w.target.Ready = `^> $` }, why: "does not match ready"},
		"human-collision": {set: func(w *world) {
			w.draft = theirs
			w.after(time.Minute, func() { w.draft = "" })
		}, why: "holds a draft", lasts: time.Minute},
		"a draft in a program that cannot be read": {kind: hooked, set: func(w *world) {
			w.draft = theirs
			w.after(time.Minute, func() { w.draft = "" })
		}, why: "holds a draft"},
		"an agent at other work": {set: func(w *world) { w.take(theirs) }},
		"copy-mode": {set: func(w *world) {
			w.inputOff = true
			w.after(time.Minute, func() { w.inputOff = false })
		}, why: "input switched off"},
		"a pane that another sender holds": {set: func(w *world) {
			w.holder = "a message"
			w.after(time.Minute, func() { w.holder = "" })
		}, why: "taken by a message"},
		"prompt-into-shell": {set: func(w *world) { w.gone = true }, trace: "starting Launch " + sent + "working ended"},
		"an exit at the start": {set: func(w *world) {
			fresh(w, time.Hour)
			w.after(time.Second, func() { w.gone = true })
		}, outcome: "gone exited before it took its prompt; its pane ends with:\n$", prompts: -1, once: true},
		"startup-dialog": {set: func(w *world) {
			w.show(screen.Dialog{Kind: screen.Wall, Question: "Update?", Options: []string{"Now", "Later"}, Input: screen.Digit}, func(int) { w.state = programs.Idle })
		}, answer: []string{"Later"}, trace: "asking Ask asking Key2 " + sent + "working ended"},
	})
}

func TestPastedAndEntered(t *testing.T) {
	play(t, map[string]script{
		"enter-swallowed": {set: func(w *world) { w.swallows = 1 }, trace: sent + "entered Space entered Enter working ended"},
		"paste-chip":      {set: func(w *world) { w.chips = true }, trace: sent + "working ended"},
		"duplicate-send":  {set: func(w *world) { w.lag = 9 * time.Second }, trace: sent + "entered Space entered working ended"},
		"a paste that is dropped": {set: func(w *world) { w.deafTo = w.now.Add(time.Second) }, answer: []string{"rerun"},
			trace: "gated Paste pasted Ask stopping Clear stopping ended " + sent + "working ended"},
		"one that a person skips":   {set: func(w *world) { w.deafTo = w.now.Add(time.Second) }, answer: []string{"skip"}, outcome: "skipped", prompts: -1},
		"an Enter that never works": {set: func(w *world) { w.swallows = 99 }, answer: []string{"skip"}, outcome: "skipped", prompts: -1, once: true},
		"a person's Enter": {set: func(w *world) {
			w.target.Traits.Settle = 5 * time.Second
			w.after(2*time.Second, func() { w.read("\r", false) })
		}, trace: "gated Paste pasted working ended"},
		"a prompt that vanishes with its Enter": {set: func(w *world) {
			w.swallows = 1
			w.after(900*time.Millisecond, func() { w.draft = "" })
		}, answer: []string{"rerun"}, lasts: timings.Take},
	})
}

func TestDoubtMustLastWithoutABreak(t *testing.T) {
	w := newWorld(readable, answer)
	w.tracing, w.swallows = true, 1
	w.after(900*time.Millisecond, func() { w.draft = "" })
	w.after(20*time.Second, func() { w.state = programs.Active })
	w.after(25*time.Second, func() { w.state = programs.Idle })
	w.person = func(Question) string { return "skip" }
	if out := w.turn(); out.Ending != Skipped || w.now.Sub(epoch) < 25*time.Second+timings.Take+10*time.Second {
		t.Errorf("it ended as %s after %s: %s", out.Ending, w.now.Sub(epoch), w.trace)
	}
}

func TestEndings(t *testing.T) {
	failed := stopWith(programs.Event{Kind: programs.Failed, Text: "invalid model"})
	limit := func(until time.Duration) []move {
		return only(stopWith(programs.Event{Kind: programs.Limited, Until: epoch.Add(until)}))
	}
	escape := func(w *world) { w.after(time.Second, w.escape) }
	play(t, map[string]script{
		"false-idle":                            {work: after(think(time.Minute)), lasts: time.Minute},
		"false-busy":                            {work: only(say("FINAL")), within: 3 * time.Second},
		"lost-hook":                             {set: losing(programs.Reply), within: 6 * time.Second},
		"every hook lost":                       {set: losing(programs.Reply, programs.Prompt), within: 6 * time.Second},
		"no hooks at all":                       {kind: unhooked},
		"hooks alone":                           {kind: hooked},
		"only the prompt's lost":                {kind: hooked, set: losing(programs.Prompt)},
		"the pane's state alone":                {kind: stating},
		"Esc":                                   {set: escape, outcome: "interrupted was interrupted"},
		"Esc and another prompt":                {set: func(w *world) { w.after(time.Second, func() { w.escape(); w.take(theirs) }) }, outcome: "interrupted"},
		"a prompt that is queued":               {set: func(w *world) { w.hooksEarly = true; w.after(time.Second, func() { w.take(theirs) }) }},
		"a take-over, by hooks":                 {kind: hooked, set: func(w *world) { w.after(time.Second, func() { w.escape(); w.take(theirs) }) }, outcome: "interrupted was given another prompt"},
		"idle-as-success":                       {work: only(failed), outcome: "error invalid model"},
		"an error by hooks alone":               {kind: hooked, work: only(failed), outcome: "error invalid model"},
		"a death":                               {work: only(die), outcome: "gone died in the middle", once: true},
		"rate-limit":                            {work: limit(3 * time.Hour), then: answer, prompts: 2, lasts: 3 * time.Hour},
		"a limit that just passed":              {work: limit(0), then: answer, prompts: 2, lasts: timings.PastLimit},
		"a limit with no time":                  {work: limit(-48 * time.Hour), then: answer, prompts: 2, lasts: timings.UnknownLimit},
		"no words":                              {work: only(say("")), then: answer, prompts: 2},
		"no words twice":                        {work: only(say("")), then: only(say(" \n")), prompts: 2, outcome: "error it gave no reply"},
		"a slow stop hook":                      {work: after(sentBack("not yet", 35*time.Second))},
		"a slow stop hook, and a tool after it": {work: after(sentBack("not yet", 10*time.Minute), useTool)},
		"a status that is idle too soon": {work: only(hookOnly(programs.Event{Kind: programs.Reply, Text: "not yet"}), func(a *agent, next func()) {
			a.rest()
			a.w.after(time.Second, next)
		}, say("FINAL"))},
		"a late notice":      {work: only(sentBack("FINAL", time.Second), report(programs.Event{Kind: programs.Working, Woken: true}), say("Noted.")), outcome: "replied FINAL\n\nNoted."},
		"a retry":            {work: only(hookOnly(programs.Event{Kind: programs.Working, Text: "overloaded"}), think(time.Minute), say("FINAL")), why: "is trying again"},
		"idle with no reply": {work: only(useTool, func(a *agent, _ func()) { a.rest() }), outcome: "error it went idle", lasts: timings.Unended},
		"an error on the screen alone": {work: only(func(a *agent, _ func()) {
			a.notice = &programs.Event{Kind: programs.Failed, Text: "no credit"}
			a.rest()
		}), outcome: "error no credit"},
		"a prompt that is put back": {work: only(func(a *agent, _ func()) { a.draft = task; a.rest() }), outcome: "interrupted", trace: sent + "working stopping Clear stopping ended", once: true},
		"and is edited":             {work: only(func(a *agent, _ func()) { a.draft = theirs; a.rest() }), outcome: "interrupted", trace: sent + "working ended"},
	})
}

func report(e programs.Event) move   { return func(a *agent, next func()) { a.report(e); next() } }
func hookOnly(e programs.Event) move { return func(a *agent, next func()) { a.hook(e); next() } }

func TestEndingsOnTheScreen(t *testing.T) {
	patterns := func(ready, busy string) func(*world) {
		return func(w *world) { w.target.Ready, w.target.Busy = ready, busy }
	}
	asks := func(a *agent, _ func()) {
		a.state = programs.Waiting
		a.hook(programs.Event{Kind: programs.Question, Text: "Shall I go on?"})
	}
	play(t, map[string]script{
		"stillness":                            {kind: silent, lasts: 7 * time.Second},
		"ready":                                {kind: silent, set: patterns(`^> $`, ""), work: after(think(time.Minute)), within: 90 * time.Second},
		"busy":                                 {kind: silent, set: patterns("", `thinking`), work: after(think(time.Minute))},
		"a lost last hook, with both patterns": {kind: hooked, set: func(w *world) { patterns(`^> $`, `thinking`)(w); losing(programs.Reply)(w) }},
		"verdict-echo":                         {kind: silent, set: patterns(`parser\.$|^> $`, "thinking")},
		"a question":                           {kind: silent, work: only(asks), then: answer, answer: []string{"y"}, prompts: 2},
		"one by its hook":                      {kind: hooked, work: only(asks), then: answer, answer: []string{"y"}, prompts: 2},
		"reply-truncated": {kind: stating, work: only(func(a *agent, next func()) {
			a.rows = slices.Repeat([]string{"x"}, HistoryLimit)
			next()
		}, say("FINAL")), outcome: "error its reply is incomplete", once: true},
	})
}

func TestPaused(t *testing.T) {
	wakeup := programs.Event{Kind: programs.Working, Shells: true, Text: "Later.", Wakeups: []string{"look again"}, Until: epoch.Add(20 * time.Minute)}
	play(t, map[string]script{
		"work that wakes it": {work: after(background("The tests are running."), wokenAfter(8*time.Second)), trace: sent + "working paused working ended"},
		"work that never ends": {work: only(background("FINAL")), prompts: 2, lasts: time.Minute, why: "in the background",
			trace: sent + "working paused " + sent + "working ended"},
		"work that it waits for":       {work: after(background("The tests are running."), wokenAfter(150*time.Second)), prompts: 2},
		"each wait is twice as long":   {work: after(background("The tests are running."), wokenAfter(14*time.Minute)), prompts: 4, once: true},
		"a lost hook for the stop":     {work: after(background("The tests are running."), wokenAfter(45*time.Second)), set: losing(programs.Working)},
		"a scheduled wake-up":          {work: after(stopWith(wakeup), wakeAfter(20*time.Minute, programs.Event{Kind: programs.Prompt, Text: "look again"})), why: "wake-up"},
		"one whose prompt is expanded": {work: after(stopWith(wakeup), wakeAfter(20*time.Minute, programs.Event{Kind: programs.Prompt, Text: "other words"}))},
		"a person's prompt meanwhile":  {work: only(background("The tests are running.")), set: func(w *world) { w.after(9*time.Second, func() { w.take(theirs) }) }, outcome: "interrupted"},
	})
}

func TestSaysWaiting(t *testing.T) {
	for text, want := range map[string]bool{
		"WAITING": true, "**Waiting.**": true, "Still WAITING for the tests.": true,
		"DONE": false, "": false, "I am not WAITING.": false, "No longer WAITING": false, "The server is waiting for requests.": false,
	} {
		if saysWaiting(text) != want {
			t.Errorf("saysWaiting(%q) is not %v", text, want)
		}
	}
}

func TestAsking(t *testing.T) {
	colour := screen.Dialog{Kind: screen.Question, Question: "Which colour?", Options: []string{"Red", "Type something."}, Input: screen.Digit}
	announced := hookOnly(programs.Event{Kind: programs.Question})
	play(t, map[string]script{
		"a half-drawn frame while an answer is typed": {work: after(showDialog(colour)), answer: []string{"Blue"}, once: true, set: func(w *world) {
			w.refuse = func() bool {
				if w.dialog != nil {
					w.refuse = nil
					w.after(20*time.Millisecond, func() {
						whole := w.dialog
						w.dialog = &screen.Dialog{Kind: screen.Menu, Question: "Action required"}
						w.after(200*time.Millisecond, func() { w.dialog = whole })
					})
				}
				return false
			}
		}},
		"the policy allows":      {work: after(request("ls")), trace: sent + "working asking Key1 working ended"},
		"the same request twice": {work: after(request("ls"), request("ls")), trace: sent + "working asking Key1 asking Key1 working ended"},
		"the policy denies":      {work: after(request("sudo x")), then: answer, prompts: 2},
		"a person allows":        {work: after(request("make")), answer: []string{"allow"}},
		"a person denies":        {work: after(request("make")), answer: []string{"deny"}, then: answer, prompts: 2},
		"stale-dialog": {work: after(request("ls")), set: func(w *world) {
			w.after(1300*time.Millisecond, func() { w.pick(0) })
		}, trace: sent + "working asking working ended", once: true},
		"accidental-approval": {work: after(request("make")), answer: []string{""}, set: func(w *world) {
			w.swallows = 1
			w.after(5*time.Hour, func() { w.pick(0) })
		}, trace: sent + "entered Space entered Enter working asking Ask asking working ended"},
		"a question":         {work: after(showDialog(colour)), answer: []string{"Red"}, trace: sent + "working asking Ask asking Key1 working ended"},
		"a question twice":   {work: after(announced, showDialog(colour), announced, showDialog(colour)), answer: []string{"Red", "Red"}, trace: sent + "working asking Ask asking Key1 asking Ask asking Key1 working ended"},
		"an answer in words": {work: after(showDialog(colour)), answer: []string{"dark\ngreen"}, trace: sent + "working asking Ask asking Down asking Paste asking Enter working ended"},
		"a dialog with no keys": {work: after(showDialog(screen.Dialog{Kind: screen.Wall, Question: "Log in", Input: screen.Blocked})), answer: []string{""},
			set: func(w *world) { w.after(time.Minute, func() { w.pick(0) }) }, trace: sent + "working asking Ask asking working ended"},
		"a key that is dropped": {work: after(request("ls")), answer: []string{""}, set: func(w *world) {
			w.after(time.Second, func() { w.deafTo = w.now.Add(time.Hour) })
			w.after(time.Minute, func() { w.pick(0) })
		}, trace: sent + "working asking Key1 asking Ask asking working ended"},
	})
}

func TestStopping(t *testing.T) {
	timeout := func(d time.Duration) func(*world) { return func(w *world) { w.deadline = w.now.Add(d) } }
	play(t, map[string]script{
		"a timeout": {work: after(think(time.Hour)), set: timeout(time.Minute), outcome: "stopped", trace: sent + "working stopping Esc stopping ended", once: true},
		"before the Enter": {set: func(w *world) { w.target.Traits.Settle = time.Hour; timeout(time.Minute)(w) }, outcome: "stopped", prompts: -1,
			trace: "gated Paste pasted stopping Clear stopping ended"},
		"before the Enter, in a program whose screen is not read": {kind: hooked, set: func(w *world) { w.lag = 5 * time.Second; timeout(2 * time.Second)(w) },
			outcome: "stopped", prompts: -1, trace: "gated Paste pasted stopping Clear ended"},
		"before the echo": {set: func(w *world) { w.lag = 5 * time.Second; timeout(2 * time.Second)(w) },
			outcome: "stopped", prompts: -1, trace: "gated Paste pasted stopping Clear ended"},
		"a reply that came in time": {set: func(w *world) {
			timeout(time.Minute)(w)
			w.crash = func() (time.Duration, bool) { return time.Hour, len(w.prompts) > 0 && w.state == programs.Active }
		}, once: true},
		"a stall": {work: after(think(20 * time.Hour)), answer: []string{"wait", "stop"}, outcome: "stalled", lasts: 4 * time.Hour, once: true},
		"resume-context-lost": {work: only(die), answer: []string{"rerun"}, then: answer, prompts: 2, once: true, set: func(w *world) {
			w.crash = func() (time.Duration, bool) {
				return time.Hour, len(w.prompts) == 1 && !w.gone && w.now.Sub(epoch) < time.Minute
			}
		}},
	})
}

func TestATurnWaitsAMomentForItsTranscript(t *testing.T) {
	recordedAfter := func(lag time.Duration) []move {
		return only(func(a *agent, _ func()) {
			reply := programs.Event{Kind: programs.Reply, Text: "FINAL"}
			a.hook(reply)
			a.rest()
			a.w.after(lag, func() { a.record(reply) })
		})
	}
	noStatus := func(w *world) { w.noStatus = true }
	const replied = 2 * time.Second // the world's first second, and the turn's
	play(t, map[string]script{
		"in time":             {set: noStatus, work: recordedAfter(0), within: replied + 500*time.Millisecond},
		"late":                {set: noStatus, work: recordedAfter(700 * time.Millisecond), lasts: replied + 700*time.Millisecond},
		"never":               {set: noStatus, work: recordedAfter(time.Hour), within: replied + 2*timings.Transcript},
		"a timeout meanwhile": {set: func(w *world) { noStatus(w); w.deadline = w.now.Add(1500 * time.Millisecond) }, work: recordedAfter(time.Hour)},
	})
}
