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
		eachLine(stdout, func(line string) {
			var message struct{ Method string }
			if json.Unmarshal([]byte(line), &message) != nil {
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
	go func() { eachLine(stderr, show); close(shown) }()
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

func eachLine(from io.Reader, take func(line string)) {
	for reader := bufio.NewReader(from); ; {
		line, err := reader.ReadString('\n')
		if line = strings.TrimRight(line, "\r\n"); line != "" {
			take(line)
		}
		if err != nil {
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
