// Package notify gets a person's attention.
package notify

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"golang.org/x/term"
)

// patience bounds a notifier, which must not hold a run up.
const patience = 10 * time.Second

// Send rings the terminal's bell, and gives the message to $RKFLOW_NOTIFY on its
// standard input, or without one to the desktop. The message is never code.
func Send(title, message string) {
	if term.IsTerminal(int(os.Stderr.Fd())) {
		fmt.Fprint(os.Stderr, "\a")
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if command := os.Getenv("RKFLOW_NOTIFY"); command != "" {
		cmd := exec.CommandContext(ctx, "/bin/sh", "-c", command)
		cmd.Stdin, cmd.WaitDelay = strings.NewReader(message+"\n"), time.Second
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
