package testrig

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Command prepares a program to run in Work with the rig's environment. Change
// its Stdin, Dir or Env as needed, then pass it to Exec or Launch.
func (r *Rig) Command(program string, args ...string) *exec.Cmd {
	if tool := filepath.Join(r.Tools, program); r.Exists(tool) {
		program = tool
	}
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = r.Work, r.Env()
	return cmd
}

// Rkflow is Command for rkflow itself.
func (r *Rig) Rkflow(args ...string) *exec.Cmd {
	r.t.Helper()
	return r.Command(cmp.Or(r.Binary, Bin(r.t)), args...)
}

// Run runs rkflow to its end.
func (r *Rig) Run(args ...string) Result {
	r.t.Helper()
	return r.Exec(r.Rkflow(args...))
}

// Start starts rkflow in the background.
func (r *Rig) Start(args ...string) *Proc {
	r.t.Helper()
	return r.Launch(r.Rkflow(args...))
}

// Exec runs a command to its end.
func (r *Rig) Exec(cmd *exec.Cmd) Result {
	r.t.Helper()
	return r.Launch(cmd).Wait()
}

// Launch starts a command in the background.
func (r *Rig) Launch(cmd *exec.Cmd) *Proc {
	r.t.Helper()
	p := &Proc{rig: r, cmd: cmd, done: make(chan struct{})}
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &p.stdout, &p.stderr, 5*time.Second
	r.check(cmd.Start())
	p.PID = cmd.Process.Pid
	go func() {
		p.err = cmd.Wait()
		close(p.done)
	}()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.procs = append(r.procs, p)
	return p
}

// Proc is a process that the rig started.
type Proc struct {
	PID int

	rig            *Rig
	cmd            *exec.Cmd
	stdout, stderr buffer
	done           chan struct{}
	err            error
}

// Stdout gives the standard output so far.
func (p *Proc) Stdout() string { return p.stdout.String() }

// Stderr gives the standard error so far.
func (p *Proc) Stderr() string { return p.stderr.String() }

// Done is closed once the process has ended.
func (p *Proc) Done() <-chan struct{} { return p.done }

// Running reports whether the process has yet to end.
func (p *Proc) Running() bool {
	select {
	case <-p.done:
		return false
	default:
		return true
	}
}

// Signal signals this process alone, unless it has ended.
func (p *Proc) Signal(sig os.Signal) {
	p.rig.t.Helper()
	if err := p.cmd.Process.Signal(sig); !errors.Is(err, os.ErrProcessDone) {
		p.rig.check(err)
	}
}

// Kill is kill -9, and then Wait.
func (p *Proc) Kill() Result {
	p.rig.t.Helper()
	p.Signal(os.Kill)
	return p.Wait()
}

// Wait waits for the process to end.
func (p *Proc) Wait() Result {
	t := p.rig.t
	t.Helper()
	select {
	case <-p.done:
	case <-time.After(p.rig.Timeout):
		t.Fatalf("waited %v for %q to end", p.rig.Timeout, p.cmd.Args)
	}
	if errors.Is(p.err, exec.ErrWaitDelay) {
		t.Errorf("%q left a process that holds its output open", p.cmd.Args)
	}
	code := p.cmd.ProcessState.ExitCode()
	if status, ok := p.cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		code = 128 + int(status.Signal())
	}
	return Result{Stdout: p.Stdout(), Stderr: p.Stderr(), Code: code, t: t, args: p.cmd.Args}
}

// Result is what a finished command gave.
type Result struct {
	Stdout string
	Stderr string
	Code   int // after a signal, 128 plus its number

	t    testing.TB
	args []string
}

func (r Result) String() string {
	return fmt.Sprintf("%q: exit %d\nstdout:\n%s\nstderr:\n%s", r.args, r.Code, clip(r.Stdout, 4000), clip(r.Stderr, 4000))
}

// Want fails the test unless the command exited with this code.
func (r Result) Want(code int) Result {
	r.t.Helper()
	if r.Code != code {
		r.t.Fatalf("want exit %d from %s", code, r)
	}
	return r
}

// Envelope is the document that --json prints.
type Envelope struct {
	OK     bool
	Result json.RawMessage
	Error  struct{ Code, Message, Hint, Reason string }
}

// JSON reads standard output as exactly one envelope. Unless into is nil, it
// also decodes the result, which must be there.
func (r Result) JSON(into any) Envelope {
	r.t.Helper()
	var e Envelope
	err := json.Unmarshal([]byte(r.Stdout), &e)
	if err == nil && into != nil {
		err = json.Unmarshal(e.Result, into)
	}
	if err != nil {
		r.t.Fatalf("decoding the output (%v) of %s", err, r)
	}
	return e
}

// clip keeps the two ends of a long text.
func clip(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return strings.ToValidUTF8(fmt.Sprintf("%s[… %d bytes …]%s", text[:size/2], len(text)-size, text[len(text)-size/2:]), "")
}

// buffer can be read while a process writes to it.
type buffer struct {
	mu   sync.Mutex
	data bytes.Buffer
}

func (b *buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.Write(p)
}

func (b *buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.String()
}
