// Package ssh talks to the rkflow on another host, through the user's OpenSSH
// client and configuration.
//
// The remote command is a constant. All else is JSON on its standard input and
// output, so no text of a user's ever meets ssh's options or the remote shell.
package ssh

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/rkflow/rkflow/internal/host/proc"
)

// greeting is the far end's first line. Its number changes when the two ends would misread each other.
const (
	greetingStart = "rkflow remote protocol "
	greeting      = greetingStart + "1"
)

// A session that is not a login has a short PATH.
const remoteCommand = `sh -c 'PATH=$PATH:$HOME/.local/bin:$HOME/go/bin; exec rkflow remote'`

// ErrLink means that the host could not be reached, or the link dropped. What
// the far end has done is unknown: it is not gone, and may be asked again.
var ErrLink = errors.New("no link")

// Host is a destination as ssh knows it.
type Host struct {
	Name    string
	Sockets string // a private folder with a short path, for the shared connection's socket
}

// CheckName refuses a name that ssh, or a command in its configuration, could take for more than a name.
func CheckName(name string) error {
	const allowed = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.@:-"
	if name == "" || strings.Trim(name, allowed) != "" || name[0] == '-' || strings.Contains(name, "@-") {
		return fmt.Errorf("%q is not a host's name: use HOST or USER@HOST, and put options in your ssh configuration", name)
	}
	return nil
}

// Link is a conversation with the far end, a JSON value at a time.
type Link struct {
	host   string
	cmd    *exec.Cmd
	in     io.WriteCloser
	out    *json.Decoder
	stderr bytes.Buffer
}

// Open starts an operation on the host. The link ends with ctx.
func (h Host) Open(ctx context.Context, operation string) (*Link, error) {
	if err := errors.Join(CheckName(h.Name), os.MkdirAll(h.Sockets, 0o700)); err != nil {
		return nil, err
	}
	socket := filepath.Join(h.Sockets, fmt.Sprintf("%.6x", sha256.Sum256([]byte(h.Name))))
	args := []string{"-T", "-S", strings.ReplaceAll(socket, "%", "%%")}
	for _, option := range []string{
		"BatchMode=yes", "RemoteCommand=none", "ControlMaster=auto", "ControlPersist=30",
		"ConnectTimeout=10", "ServerAliveInterval=5", "ServerAliveCountMax=3",
	} {
		args = append(args, "-o", option)
	}
	l := &Link{host: h.Name, cmd: exec.CommandContext(ctx, "ssh", append(args, "--", h.Name, remoteCommand)...)}
	l.cmd.Stderr, l.cmd.WaitDelay = &l.stderr, 100*time.Millisecond // the shared connection keeps the pipe
	proc.Detach(l.cmd)
	l.in, _ = l.cmd.StdinPipe()
	out, err := l.cmd.StdoutPipe()
	if err == nil {
		err = l.cmd.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("other hosts need OpenSSH's client: %w", err)
	}
	context.AfterFunc(ctx, func() { _ = out.Close() })

	// The remote shell's start-up files may print first.
	lines := bufio.NewReader(out)
	for {
		line, err := lines.ReadString('\n')
		switch _, version, greets := strings.Cut(strings.TrimSpace(line), greetingStart); {
		case greets && greetingStart+version == greeting:
			l.out = json.NewDecoder(lines)
			return l, l.Send(operation)
		case greets:
			l.Close()
			return nil, fmt.Errorf("the rkflow on %s speaks protocol %s, which this one does not: install the same release on both", h.Name, version)
		case err != nil:
			return nil, l.refusal()
		}
	}
}

// refusal says why the far end did not greet.
func (l *Link) refusal() error {
	_ = l.in.Close()
	_ = l.cmd.Wait()
	said := strings.TrimSpace(l.stderr.String())
	switch l.cmd.ProcessState.ExitCode() {
	case 255, -1:
		return fmt.Errorf("%w to %s: %s", ErrLink, l.host, said)
	case 126, 127:
		return fmt.Errorf("rkflow is not installed on %s: put it on the PATH of `ssh %[1]s COMMAND`, or in ~/.local/bin there", l.host)
	}
	return fmt.Errorf("the rkflow on %s is not compatible with this one: install the same release on both (it said: %.200s)", l.host, said)
}

// Send sends a value.
func (l *Link) Send(value any) error {
	if json.NewEncoder(l.in).Encode(value) != nil {
		return l.dropped()
	}
	return nil
}

// Receive waits for the next value.
func (l *Link) Receive(into any) error {
	if l.out.Decode(into) != nil {
		return l.dropped()
	}
	return nil
}

func (l *Link) dropped() error { return fmt.Errorf("%w to %s: it dropped", ErrLink, l.host) }

// Close hangs up.
func (l *Link) Close() {
	_ = l.in.Close()
	_ = l.cmd.Process.Kill()
	_ = l.cmd.Wait()
}

// reply is the far end's answer to a Call.
type reply struct {
	Result json.RawMessage `json:"result,omitempty"`
	Error  string          `json:"error,omitempty"`
}

// Call makes one request of a handler that was made with Function.
func (h Host) Call(ctx context.Context, operation string, request, result any) error {
	l, err := h.Open(ctx, operation)
	if l != nil {
		defer l.Close()
	}
	if err != nil {
		return err
	}
	var r reply
	if err := l.Send(request); err != nil {
		return err
	} else if err := l.Receive(&r); err != nil {
		return err
	} else if r.Error != "" {
		return fmt.Errorf("on %s: %s", h.Name, r.Error)
	}
	return json.Unmarshal(r.Result, result)
}

// Handler is the far end of an operation.
type Handler func(in *json.Decoder, out *json.Encoder) error

// Function makes the far end of a Call.
func Function[Q, R any](do func(Q) (R, error)) Handler {
	return func(in *json.Decoder, out *json.Encoder) error {
		var request Q
		if err := in.Decode(&request); err != nil {
			return err
		}
		result, err := do(request)
		if err != nil {
			return out.Encode(reply{Error: err.Error()})
		}
		data, err := json.Marshal(result)
		return errors.Join(err, out.Encode(reply{Result: data}))
	}
}

// Serve is `rkflow remote`: it serves one operation.
func Serve(stdin io.Reader, stdout io.Writer, handlers map[string]Handler) error {
	fmt.Fprintf(stdout, "\n%s\n", greeting)
	in, out := json.NewDecoder(stdin), json.NewEncoder(stdout)
	var operation string
	if err := in.Decode(&operation); err != nil {
		return err
	}
	if handlers[operation] == nil {
		return out.Encode(reply{Error: fmt.Sprintf("its rkflow cannot do %q: install the same release on both", operation)})
	}
	return handlers[operation](in, out)
}
