package host

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/internal/programs/acp"
	"github.com/rkflow/rkflow/mux/screen"
)

// terminal shows the conversation, which scrolls into the pane's history, above a footer.
type terminal struct {
	width, height int
	before        *term.State

	finished []string   // rows that have yet to be printed
	margin   acp.Margin // of the last row, which may still grow
	open     string     // its text
	live     []string   // the rows that the next draw replaces
}

// openTerminal turns on bracketed paste. It turns off wrapping, so that a misjudged width puts no text in the margin.
func openTerminal() (*terminal, error) {
	before, err := term.MakeRaw(int(os.Stdin.Fd()))
	if err != nil {
		return nil, fmt.Errorf("%s needs a terminal: %w", acp.HostCommand, err)
	}
	fmt.Print("\x1b[?2004h\x1b[?7l")
	t := &terminal{before: before, width: 80, height: 24}
	t.measure()
	return t, nil
}

func (t *terminal) close() {
	t.endRow()
	t.draw(nil)
	fmt.Print("\x1b[?2004l\x1b[?7h")
	_ = term.Restore(int(os.Stdin.Fd()), t.before) // the pane may be gone
}

// measure reports whether the size has changed.
func (t *terminal) measure() bool {
	width, height, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil || width == 0 || width == t.width && height == t.height {
		return false
	}
	t.width, t.height = width, height
	return true
}

// stream adds a part of a text.
func (t *terminal) stream(margin acp.Margin, part string) {
	if part == "" {
		return
	} else if margin != t.margin {
		t.endRow()
	}
	rows := margin.Rows(t.open+screen.Sanitize(part), t.width)
	last := len(rows) - 1
	t.finished, t.margin, t.open = append(t.finished, rows[:last]...), margin, rows[last][len(margin):]
}

// print adds a text on rows of its own.
func (t *terminal) print(margin acp.Margin, text string) {
	t.endRow()
	t.stream(margin, text)
	t.endRow()
}

func (t *terminal) endRow() {
	if t.open != "" {
		t.finished, t.open = append(t.finished, string(t.margin)+t.open), ""
	}
}

// draw brings the screen up to date, in one write. It leaves the cursor at the footer's end.
func (t *terminal) draw(footer *acp.Footer) {
	var live []string
	resized := t.measure()
	if t.open != "" {
		live = append(live, string(t.margin)+t.open)
	}
	if footer != nil {
		live = append(live, footer.Rows(t.width, t.height)...)
	}
	if !resized && len(t.finished) == 0 && slices.Equal(live, t.live) {
		return
	}
	var out strings.Builder
	// Row by row, since tmux would copy a screen that is cleared from its top into the history.
	out.WriteString("\r\x1b[K" + strings.Repeat("\x1b[A\x1b[K", max(len(t.live)-1, 0)))
	for _, row := range t.finished {
		out.WriteString(row + "\r\n")
	}
	fmt.Print(out.String() + strings.Join(live, "\r\n") + "\x1b[J")
	t.finished, t.live = nil, live
}

// escWait is how long an Esc may be the start of a longer sequence.
const escWait = 40 * time.Millisecond

// readKeys sends what is typed, and closes the channel when the terminal has gone.
func readKeys(to chan<- []key) {
	defer close(to)
	chunks := make(chan string)
	go func() {
		defer close(chunks)
		for buffer := make([]byte, 64<<10); ; {
			n, err := os.Stdin.Read(buffer)
			if err != nil {
				return
			}
			chunks <- string(buffer[:n])
		}
	}()
	for rest := ""; ; {
		var alone <-chan time.Time
		if rest == programs.Esc {
			alone = time.After(escWait)
		}
		var keys []key
		select {
		case <-alone:
			keys, rest = []key{{text: programs.Esc}}, ""
		case chunk, open := <-chunks:
			if !open {
				return
			}
			keys, rest = splitKeys(rest + chunk)
		}
		to <- keys
	}
}
