package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/mux/approve"
	"github.com/rkflow/rkflow/mux/internal/turn"
	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/mux/tmux"
	"github.com/rkflow/rkflow/state"
)

// maxPayload is the most bytes that a hook reads.
const maxPayload = 32 << 20

// hookPatience is how long a hook waits for the store before it spools its event.
const hookPatience = 2 * time.Second

// profileVariable names the file with the profile that an agent was launched by.
const profileVariable = "RKFLOW_PROFILE"

// HookProgram gives the program that calls `rkflow hook NAME`.
func HookProgram(name string) (program.Program, bool) {
	if description, err := os.ReadFile(os.Getenv(profileVariable)); err == nil {
		if p := program.Described(string(description)); p.Name() == name {
			return p, true
		}
	}
	return program.Named(name)
}

// Hook is `rkflow hook`. It records an agent's event, sets the pane's state,
// wakes the runner, and gives what the agent is to be told. It needs no runner.
// For an agent outside any run it only sets the state.
func Hook(p program.Program, arg string, stdin io.Reader) (response []byte, err error) {
	payload, err := io.ReadAll(io.LimitReader(stdin, maxPayload+1))
	if err != nil {
		return nil, err
	}
	event := program.Event{Kind: program.Failed, Text: fmt.Sprintf("it reported more than the limit of %d MiB at once", maxPayload>>20)}
	if len(payload) <= maxPayload {
		if event, err = p.Hook(arg, payload); err != nil || event.Kind == "" {
			return nil, err
		}
	}
	event.Text = strings.ToValidUTF8(event.Text, "\uFFFD")

	client, pane := tmux.Ambient(), os.Getenv("TMUX_PANE")
	if os.Getenv("TMUX") == "" { // the id would be taken for a pane of the default server
		pane = ""
	}
	id := identify(client, pane)
	n := report{Agent: id.Agent, Token: id.Token, Program: p.Name(), Event: Event{Event: event, Time: time.Now()}}
	heard := receipt{state: turn.StateAfter(event.Kind)}
	shown := make(chan error, 1)
	show := sync.OnceFunc(func() {
		go func(heard receipt) { shown <- heard.show(client, pane, p, event.Session) }(heard)
	})
	if run, missing := id.Home.Run(id.Run); missing == nil {
		defer run.Ring(id.Agent)
		n.verdict, n.caller = n.judge(run, p), p
		failed := run.UpdateWithin(hookPatience, func(tx *state.Tx) error {
			unspool(tx, run)
			heard = n.record(tx)
			show() // beside the commit: whoever sees the state and then reads the store waits for that
			return nil
		})
		if traits := p.Traits(); failed != nil && (traits.Unreadable || traits.NoTranscript) {
			heard, err = receipt{state: turn.StateAfter(event.Kind)}, spoolOnceThereIsRoom(run, n)
		} else if failed != nil {
			heard, err = receipt{state: turn.StateAfter(event.Kind)}, spool(run, n)
		}
	}
	show()
	return heard.response, cmp.Or(err, <-shown)
}

// show writes the state to the agent's pane.
func (r receipt) show(client tmux.Client, pane string, p program.Program, session string) error {
	if r.state == program.Unknown || pane == "" {
		return nil
	}
	if r.pid == 0 {
		r.pid = proc.ForegroundAncestor(os.Getpid())
	}
	set := []tmux.Command{mux.SetState(pane, r.state, r.pid)}
	if session != "" {
		set = append(set, tmux.SetPane(pane, tmux.SessionOption, p.Name()+":"+session))
	}
	return client.Within(hookPatience, set...)
}

func identify(client tmux.Client, pane string) (id Identity) {
	if run := os.Getenv("RKFLOW_RUN"); run != "" {
		return Identity{state.Home(os.Getenv("RKFLOW_HOME")), run, os.Getenv("RKFLOW_AGENT"), os.Getenv("RKFLOW_TOKEN")}
	}
	if pane != "" {
		value, _ := client.PaneOption(hookPatience, pane, tmux.AgentOption)
		_ = json.Unmarshal([]byte(value), &id)
	}
	return id
}

// report is an event with whose it claims to be.
type report struct {
	Agent   string `json:"agent"`
	Token   string `json:"token"`
	Program string `json:"program"`
	Event   Event  `json:"event"`

	verdict *approve.Verdict // on the event's request, while the agent waits for the hook
	caller  program.Program
}

// receipt is what is left for a hook to do once its event is stored.
type receipt struct {
	state    program.State
	pid      int
	response []byte
}

// record stores an event, unless it is another launch's or another conversation's.
func (n report) record(tx *state.Tx) (done receipt) {
	r, found := records.Get(tx, n.Agent)
	e := n.Event
	if !found || r.Token != n.Token || r.Ended || n.Program != r.program().Name() && n.Program != "custom" && mux.Known(r.program()) {
		return done
	}
	// A nested agent inherits the environment, and runs inside a turn. Between
	// turns, a new conversation is one that a person has started.
	inTurn := r.Last != "" && turn.StateAfter(r.Last) != program.Idle
	if e.Session != "" && e.Session != r.Session {
		if inTurn && !e.Cleared {
			return done
		}
		r.Session, r.Transcript = e.Session, ""
	}
	if r.Transcript = cmp.Or(e.Transcript, r.Transcript); e.Forgot {
		r.Memory = mux.Token()
		state.Log(tx, state.Entry{Kind: state.AgentChanged, Agent: r.Name, Verb: r.Program, Text: "could not restore its conversation, and has a new one"})
	}

	if n.verdict != nil {
		verdict := *n.verdict
		if done.response = n.caller.Respond(verdict); done.response != nil {
			e.Settled = true
			logDecision(tx, r.Name, *e.Request, verdict)
		}
	}
	kind := e.Kind
	if e.Settled {
		kind = program.Working
	}
	if done.state = turn.StateAfter(kind); done.state != program.Unknown {
		r.Last = kind
	}
	if r.Resumes = r.Resumes || e.Resumes; kind == program.Prompt && !r.Prompts {
		r.noteHelpers()
	}
	r.Hooked, r.Prompts, r.Cut = true, r.Prompts || kind == program.Prompt, r.Cut && done.state != program.Idle
	e.Seq = eventsOf(r.Name).Next(tx)
	eventsOf(r.Name).Put(tx, state.Numbered(e.Seq), e)
	records.Put(tx, r.Name, r)
	if !r.Adopted {
		done.pid = r.Pane.PID
	}
	return done
}
