package host

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rkflow/rkflow/internal/host/proc"
)

// agent is the program's process, and the connection to it.
type agent struct {
	*sdk.Connection
	exited chan struct{}
	exit   error // why it has, once exited is closed
}

// backlog is the most notifications that may wait. The SDK drops a connection at 1024, which a replay soon reaches.
const backlog = 256

// The longest lines, in bytes. The first is the SDK's limit too.
const longestMessage, longestNote = 10 << 20, 64 << 10

// startAgent starts a program. show gets each line that it writes outside the protocol.
func startAgent(argv []string, handle sdk.MethodHandler, show func(line string)) (*agent, error) {
	cmd := exec.Command(argv[0], argv[1:]...)
	messages, toSDK := io.Pipe()
	stdout, toStdout := io.Pipe()
	stderr, toStderr := io.Pipe()
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = toStdout, toStderr, time.Second // its children may hold the pipes
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	waiting := make(chan struct{}, backlog)
	a := &agent{exited: make(chan struct{})}
	a.Connection = sdk.NewConnection(func(ctx context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
		select {
		case <-waiting:
		default:
		}
		return handle(ctx, method, params)
	}, stdin, messages)
	a.SetLogger(slog.New(slog.DiscardHandler))

	go func() {
		defer toSDK.Close()
		eachLine(stdout, longestMessage, func(line string, cut bool) {
			var message struct{ Method string }
			if cut { // without it, a reply or a request would be misread
				show("it has sent a message of over 10 MB")
				toSDK.Close()
				return
			} else if json.Unmarshal([]byte(line), &message) != nil {
				show(line)
				return
			} else if message.Method == sdk.ClientMethodSessionUpdate {
				select {
				case waiting <- struct{}{}:
				case <-a.Done():
				}
			}
			_, _ = io.WriteString(toSDK, line+"\n") // it fails once the connection has ended
		})
	}()
	go func() { // a program that cannot be heard is of no use
		<-a.Done()
		messages.Close()
		select {
		case <-a.exited:
		case <-time.After(2 * time.Second):
			show("the connection to it has ended")
			_ = cmd.Process.Kill()
		}
	}()
	shown := make(chan struct{})
	go func() {
		defer close(shown)
		eachLine(stderr, longestNote, func(line string, _ bool) { show(line) })
	}()
	go func() {
		if a.exit = errors.New("the agent has exited"); cmd.Wait() != nil {
			a.exit = fmt.Errorf("%w: %s", a.exit, cmd.ProcessState)
		}
		toStdout.Close()
		toStderr.Close()
		<-shown
		close(a.exited)
	}()
	return a, nil
}

// eachLine gives the lines that are not empty. Of one that is over the limit it gives the start.
func eachLine(from io.Reader, limit int, take func(line string, cut bool)) {
	for reader, skipping := bufio.NewReaderSize(from, limit), false; ; {
		part, err := reader.ReadSlice('\n')
		cut := errors.Is(err, bufio.ErrBufferFull)
		if line := strings.TrimRight(string(part), "\r\n"); line != "" && !skipping {
			take(line, cut)
		}
		if skipping = cut; err != nil && !cut {
			return
		}
	}
}

// gone reports whether the connection has ended.
func (a *agent) gone() bool {
	select {
	case <-a.Done():
		return true
	default:
		return false
	}
}

// endProcesses ends all that the host has started, and what those have left in its session.
func endProcesses() {
	proc.End(proc.Snapshot().Below(os.Getpid()))
	proc.EndSession(os.Getpid())
}
