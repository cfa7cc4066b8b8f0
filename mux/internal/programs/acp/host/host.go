// Package host runs in the pane of an agent that speaks the Agent Client Protocol. It owns the connection, shows the
// conversation, takes prompts from the terminal, and reports what happens as any program's hooks do.
package host

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"
	"unicode/utf8"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/internal/programs/acp"
	"github.com/rkflow/rkflow/mux/screen"
)

const (
	cancelGrace = 5 * time.Second // an agent that works on for so long after a cancel is started again
	resizeCheck = 500 * time.Millisecond
)

// Hook reports an event, given as JSON. For a request it gives the policy's verdict, if there is one.
type Hook func(event []byte) (verdict []byte, err error)

// host is touched by one goroutine. The others send it functions to run.
type host struct {
	settings   acp.Settings
	argv       []string
	hook       Hook
	terminal   *terminal
	transcript *os.File
	work       chan func()

	agent   *agent
	opening bool     // its session is on its way
	session *session // nil until then, or if that has failed
	turn    *turn    // nil between turns
	meter   meter
	fatal   error

	draft    string
	typed    time.Time  // when a key last added to the draft
	prompts  []string   // entered, and not yet sent
	requests []*request // oldest first; the first may be on the screen
	asked    int
}

// Run hosts the agent that argv starts, until it exits or the terminal goes.
func Run(settingsFile string, argv []string, hook Hook) error {
	h := &host{argv: argv, hook: hook, work: make(chan func())}
	data, err := os.ReadFile(settingsFile)
	if err != nil {
		return err
	} else if err := json.Unmarshal(data, &h.settings); err != nil {
		return err
	}
	if h.transcript, err = os.OpenFile(h.settings.Transcript, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err != nil {
		return err
	}
	defer h.transcript.Close()
	if h.terminal, err = openTerminal(); err != nil {
		return err
	}
	defer h.terminal.close()
	defer endProcesses()

	signals, typed := make(chan os.Signal, 1), make(chan []key)
	signal.Notify(signals, syscall.SIGHUP, syscall.SIGTERM, os.Interrupt)
	go readKeys(typed)
	resize := time.Tick(resizeCheck)
	for h.connect(); h.fatal == nil; h.advance() {
		select {
		case do := <-h.work:
			do()
		case keys, open := <-typed:
			if !open {
				return nil
			}
			for _, k := range keys {
				h.press(k)
			}
		case <-resize:
		case <-signals:
			return nil
		}
	}
	return h.fatal
}

// advance starts what can start, and draws.
func (h *host) advance() {
	if h.turn == nil && !h.opening && len(h.prompts) > 0 {
		h.begin(h.prompts[0])
		h.prompts = h.prompts[1:]
	}
	h.judgeRequests()
	h.draw()
}

func (h *host) draw() {
	footer := acp.Footer{State: programs.Idle, Draft: h.draft, Number: h.asked}
	switch {
	case h.asking():
		footer.Request = &h.requests[0].Request
	case h.turn != nil || !h.opening && len(h.prompts) > 0:
		footer.State = programs.Active
	case h.opening:
		footer.State = programs.Unknown
	}
	h.terminal.draw(&footer)
}

func (h *host) note(text string) { h.terminal.print(acp.Noted, text) }

// report records an event, in case the hook fails, and then tells the hook.
func (h *host) report(e programs.Event, calls ...programs.Call) (verdict []byte) {
	e.Session, e.Transcript = h.settings.Session, h.settings.Transcript
	unrecorded := json.NewEncoder(h.transcript).Encode(acp.Record{Event: e, Tokens: h.meter.context, Calls: calls})
	payload, err := json.Marshal(e)
	if err == nil {
		verdict, err = h.hook(payload)
	}
	if err := errors.Join(unrecorded, err); err != nil {
		h.note("rkflow could not be told: " + err.Error())
	}
	return verdict
}

func (h *host) press(k key) {
	switch {
	case k.pasted:
		h.draft += screen.Sanitize(k.text)
	case k.text == programs.Esc, k.text == "\x03" && h.draft == "":
		h.cancel()
	case h.asking() && (h.draft == "" || h.answers(k.text)):
		h.answerByKey(k.text)
	case k.text == "\r":
		if strings.TrimSpace(h.draft) != "" {
			h.prompts = append(h.prompts, h.draft)
		}
		h.draft = ""
	case k.text == "\x15", k.text == "\x03": // Ctrl-U and Ctrl-C
		h.draft = ""
	case k.text == "\x7f", k.text == "\b":
		_, size := utf8.DecodeLastRuneInString(h.draft)
		h.draft = h.draft[:len(h.draft)-size]
	case !strings.HasPrefix(k.text, programs.Esc):
		h.draft, h.typed = h.draft+screen.Sanitize(k.text), time.Now()
	}
}

// connect starts the agent, in the place of any earlier one, and opens its session.
func (h *host) connect() {
	if h.agent != nil {
		endProcesses()
	}
	h.session, h.opening, h.meter.before = nil, true, sdk.Usage{}
	var a *agent
	// post has something done, unless this agent has been replaced by then.
	post := func(do func()) {
		h.work <- func() {
			if h.agent == a {
				do()
			}
		}
	}
	handle := func(ctx context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
		switch method {
		case sdk.ClientMethodSessionUpdate:
			var n sdk.SessionNotification
			if json.Unmarshal(params, &n) == nil {
				post(func() { h.update(n) })
			}
			return nil, nil
		case sdk.ClientMethodSessionRequestPermission:
			return h.awaitAnswer(ctx, params, post)
		}
		return nil, sdk.NewMethodNotFound(method)
	}
	if a, h.fatal = startAgent(h.argv, handle, func(line string) { post(func() { h.note(line) }) }); h.fatal != nil {
		return
	}
	h.agent = a
	go func(settings acp.Settings) {
		if s, err := a.openSession(context.Background(), settings); !a.gone() {
			post(func() { h.opened(s, err) })
		}
		<-a.exited
		post(func() {
			if h.turn != nil && h.turn.sent { // its answer may be on its way
				time.AfterFunc(time.Second, func() { post(func() { h.fatal = a.exit }) })
			} else {
				h.fatal = a.exit
			}
		})
	}(h.settings)
}

// opened takes a session. Without one the host still takes prompts: each starts the agent
// again, and fails if that does. So an error such as a missing login ends a turn, where rkflow deals with it.
func (h *host) opened(s session, err error) {
	if h.opening = false; err == nil {
		h.session, h.settings.Session = &s, string(s.id)
	}
	if s.lost != "" {
		h.note("This is a new conversation, as the agent could not restore the last: " + s.lost)
	}
	h.report(programs.Event{Kind: programs.Ready, Cleared: true, Resumes: s.resumes, Forgot: s.lost != "" && err == nil})
	switch {
	case h.turn != nil && err != nil:
		h.finish(failed(err))
	case h.turn != nil:
		h.report(programs.Event{Kind: programs.Working})
		h.send()
	case err != nil:
		h.note(failed(err).Text)
	}
}

// begin takes a prompt.
func (h *host) begin(prompt string) {
	h.turn = newTurn(prompt, h.settings.Dir)
	h.terminal.print(acp.Prompted, prompt)
	h.draw()
	if h.report(programs.Event{Kind: programs.Prompt, Text: prompt}); h.session == nil {
		h.connect()
	} else {
		h.send()
	}
}

func (h *host) send() {
	a, t := h.agent, h.turn
	t.dialect, t.sent = h.session.dialect, true
	request := sdk.PromptRequest{SessionId: h.session.id, Prompt: []sdk.ContentBlock{sdk.TextBlock(t.prompt)}}
	go func() {
		response, err := sdk.SendRequest[sdk.PromptResponse](a.Connection, context.Background(), sdk.AgentMethodSessionPrompt, request)
		if err != nil && a.gone() {
			return // the host ends with the agent
		}
		h.work <- func() {
			if h.turn == t {
				h.finish(t.ending(response.StopReason, err), h.meter.calls(*h.session, response.Usage, time.Now())...)
			}
		}
	}()
}

// update takes the agent's news. What comes between turns, as a replay does, is only shown.
func (h *host) update(n sdk.SessionNotification) {
	u := n.Update
	if h.session != nil && n.SessionId != h.session.id {
		return
	}
	if h.turn != nil && h.turn.sent {
		h.turn.hear(u)
		h.meter.add(u)
	}
	switch {
	case u.AgentMessageChunk != nil:
		h.terminal.stream(acp.Said, words(u.AgentMessageChunk.Content))
	case u.AgentThoughtChunk != nil:
		h.terminal.stream(acp.Noted, words(u.AgentThoughtChunk.Content))
	case u.UserMessageChunk != nil && h.opening:
		h.terminal.stream(acp.Prompted, words(u.UserMessageChunk.Content))
	case u.ToolCall != nil:
		h.note(u.ToolCall.Title)
	case u.UsageUpdate != nil:
		h.meter.read(*u.UsageUpdate)
	}
}

// cancel asks the agent to end its turn, and replaces one that does not.
func (h *host) cancel() {
	a, t := h.agent, h.turn
	for _, prompt := range h.prompts {
		h.note("Not sent: " + prompt)
	}
	if h.prompts = nil; t == nil || t.cancelled {
		return
	} else if t.cancelled = true; !t.sent {
		h.finish(programs.Event{Kind: programs.Interrupted, Withdrawn: true})
		return
	}
	notice := sdk.CancelNotification{SessionId: h.session.id}
	go func() {
		_ = a.SendNotification(context.Background(), sdk.AgentMethodSessionCancel, notice) // if that fails, so does the turn
		h.work <- func() {
			if h.turn == t {
				h.dropRequests()
			}
		}
	}()
	time.AfterFunc(cancelGrace, func() {
		h.work <- func() {
			if h.turn == t {
				h.note("The agent has ignored the cancel, and is started again.")
				h.connect()
				h.finish(programs.Event{Kind: programs.Interrupted})
			}
		}
	})
}

// finish ends the turn. The screen says so first, as rkflow looks at that when it hears of the end.
func (h *host) finish(e programs.Event, calls ...programs.Call) {
	h.dropRequests()
	h.turn = nil
	h.terminal.endRow()
	if e.Kind == programs.Interrupted {
		h.note("Interrupted.")
	} else if e.Kind != programs.Reply {
		h.note(e.Text)
	}
	h.draw()
	h.report(e, calls...)
}
