package scripted

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"
)

// persona is what differs between the programs that the agent can pass for.
type persona interface {
	// banner and layout give the screen; printed gives a line of its history.
	banner() string
	layout(v view) frame
	printed(kind Kind, text string) string
	dialog(r Request) *dialog

	// The rest report. Their hook argument is false when the script loses the hook.
	ready()
	begin(prompt draft, hook bool)
	request(ctx context.Context, r Request) (a answer, decided bool)
	resume(r Request, a answer)
	end(o outcome, hook bool)
	leave(reason string)
}

// agent has two goroutines: one takes in keys, and one plays turns.
type agent struct {
	script  Script
	log     logger
	persona persona
	claude  *claude // the persona, if it is that one
	turns   playlist
	queue   chan draft
	quit    chan exit

	mu        sync.Mutex // guards all below
	term      *terminal
	view      view
	interrupt context.CancelFunc // non-nil from a turn's start until its outcome is known
	chips     int
	random    *rand.Rand
	deadUntil time.Time // an Enter before this is mistaken
	mistook   bool
}

type exit struct {
	code   int
	reason string
}

// Main runs `rkflow scripted SCRIPT.json [FLAG…]`, given the arguments from
// the script's path on, and returns the exit code.
func Main(args []string) int {
	if len(args) == 0 {
		fmt.Fprintln(os.Stderr, "usage: rkflow scripted SCRIPT.json [flags of the program that it imitates]")
		return 2
	}
	code, err := run(args[0], args[1:])
	if err != nil {
		fmt.Fprintln(os.Stderr, "scripted agent:", err)
	}
	return code
}

func run(path string, flags []string) (int, error) {
	script, err := load(path)
	if err != nil {
		return 2, err
	}
	a := &agent{
		script: script,
		log:    logger(script.Log),
		turns:  playlist{left: script.Turns, fallback: script.Default},
		queue:  make(chan draft, 1024),
		quit:   make(chan exit, 4),
		random: rand.New(rand.NewPCG(script.EarlyEnter.Seed, 0)),
		view:   view{booting: true, suggestion: script.Suggestion},
	}
	if err := a.prepare(flags); err != nil {
		return 1, err
	}
	script.Start.wait(context.Background())
	if a.term, err = openTerminal(script.AltScreen); err != nil {
		return 1, errors.Join(errors.New("standard input must be a terminal"), err)
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGHUP, syscall.SIGTERM, os.Interrupt)
	go a.listen(bufio.NewReaderSize(os.Stdin, 64<<10))
	go a.converse()

	e := exit{reason: "other"}
	select {
	case e = <-a.quit:
	case <-signals:
	}
	a.mu.Lock() // for good: nothing is drawn from here on
	if a.interrupt != nil {
		a.interrupt()
	}
	if !a.view.booting {
		a.persona.leave(e.reason)
	}
	a.log.note(Exited, e.reason, "")
	return e.code, a.term.close()
}

// prepare picks the persona, and skips the turns that earlier processes played.
func (a *agent) prepare(flags []string) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	a.log.write(Entry{Kind: Started, Argv: flags, Dir: dir, Env: os.Environ()})
	var earlier []string
	a.persona = &plain{report: a.script.Report, log: a.log}
	if a.script.Report == Claude {
		if a.claude, earlier, err = newClaude(flags, dir, a.log); err != nil {
			return err
		}
		a.persona, a.script.Chips, a.claude.hello = a.claude, true, a.script.Hello
	}
	if a.script.Remember {
		log, err := ReadLog(a.script.Log)
		if err != nil {
			return err
		}
		earlier = log.Texts(Prompted)
	}
	for _, prompt := range earlier {
		a.turns.next(prompt)
	}
	return nil
}

// show changes the view, adds to the history above it, and draws.
func (a *agent) show(history string, change func(*view)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if change != nil {
		change(&a.view)
	}
	a.draw(history)
}

func (a *agent) draw(history string) {
	a.view.cols, a.view.rows = a.term.size()
	a.term.draw(history, a.persona.layout(a.view), a.view.rows)
}

// must ends an agent that cannot follow its script or keep its files, rather
// than let a test pass on half a story.
func must(err error) {
	if err != nil {
		fmt.Fprintf(os.Stderr, "\r\nscripted agent: %v\r\n", err)
		os.Exit(1)
	}
}
