// Package notify gets a person's attention.
package notify

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/rkflow/rkflow/internal/text"
)

// Variable holds the user's own command.
const Variable = "RKFLOW_NOTIFY"

// patience bounds a notifier, which must not hold a run up.
const patience = 10 * time.Second

// Event is what a person is told of. Scripts read it as JSON.
type Event struct {
	Run      string   `json:"run"`
	Kind     string   `json:"kind"` // that of a question; or done, failed, cancelled, limit, notify or await
	Message  string   `json:"message"`
	Step     string   `json:"step"`
	Agent    string   `json:"agent"`
	ID       string   `json:"id"` // of a question
	Question string   `json:"question"`
	Choices  []string `json:"choices"`
	Command  string   `json:"command"` // that answers it, or carries the run on
}

// Send rings the terminal's bell, and gives the message to $RKFLOW_NOTIFY on its standard input,
// with the event in $RKFLOW_EVENT, or without one to the desktop. The message is never code.
func Send(e Event) {
	title, message := "rkflow "+cmp.Or(e.Run, e.Kind), e.Message
	if term.IsTerminal(int(os.Stderr.Fd())) {
		fmt.Fprint(os.Stderr, "\a")
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if command := os.Getenv(Variable); command != "" {
		cmd := exec.CommandContext(ctx, "/bin/sh", "-c", command)
		cmd.Stdin, cmd.WaitDelay = strings.NewReader(message+"\n"), time.Second
		const longest = 8000 // a variable holds only 128 kB, and JSON may take six bytes for one
		e.Message, e.Question = text.Excerpt(e.Message, longest, ""), text.Excerpt(e.Question, longest, "")
		event, _ := json.Marshal(e) // it has only text
		cmd.Env = append(os.Environ(), "RKFLOW_EVENT="+string(event))
		if err := cmd.Run(); err != nil {
			fmt.Fprintf(os.Stderr, "RKFLOW_NOTIFY failed: %v\n", err)
		}
		return
	}
	message = fmt.Sprintf("%.400s", message)
	switch {
	case runtime.GOOS == "darwin":
		const script = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"
		_ = exec.CommandContext(ctx, "osascript", "-e", script, title, message).Run()
	case os.Getenv("DISPLAY") != "" || os.Getenv("WAYLAND_DISPLAY") != "":
		plain := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `\`, `\\`) // the body is markup
		_ = exec.CommandContext(ctx, "notify-send", "--", title, plain.Replace(message)).Run()
	}
}
