package scripted

import (
	"fmt"
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"
	"golang.org/x/text/width"
)

// view is the part of the screen that changes.
type view struct {
	cols, rows int
	booting    bool
	busy       bool
	box        draft
	suggestion string
	footer     string
	dialog     *dialog
}

// frame is a view laid out, with a line for each row.
type frame struct {
	lines  []string
	cursor int    // the cursor's line
	before string // what stands before the cursor in it
}

func (f *frame) add(lines ...string) { f.lines = append(f.lines, lines...) }

// addBox adds as much of the end of the input box as fits half the screen.
func (f *frame) addBox(v view, mark string) {
	text, limit := v.box.shown(), max(v.rows/2, 1)
	rows := wrap(strings.ToValidUTF8(text[max(len(text)-4*limit*v.cols, 0):], ""), v.cols-3)
	for _, row := range rows[max(len(rows)-limit, 0):] {
		f.cursor, f.before = len(f.lines), mark+row
		f.add(mark + row)
		mark = "  "
	}
	if text == "" && v.suggestion != "" {
		f.lines[f.cursor] += "\x1b[2m" + v.suggestion + "\x1b[0m"
	}
}

// terminal prints history once, and redraws a frame below it.
type terminal struct {
	saved *term.State
	alt   bool
	above int // rows of the frame above the cursor
	below int
}

func openTerminal(alt bool) (*terminal, error) {
	saved, err := term.MakeRaw(int(os.Stdin.Fd()))
	if err != nil {
		return nil, err
	}
	if alt {
		fmt.Print("\x1b[?1049h\x1b[H")
	}
	fmt.Print("\x1b[?2004h")
	return &terminal{saved: saved, alt: alt}, nil
}

func (t *terminal) close() error {
	fmt.Print("\x1b[?2004l\x1b]2;\a", strings.Repeat("\n", t.below+1), "\r")
	if t.alt {
		fmt.Print("\x1b[?1049l")
	}
	return term.Restore(int(os.Stdin.Fd()), t.saved)
}

func (t *terminal) size() (cols, rows int) {
	cols, rows, _ = term.GetSize(int(os.Stdin.Fd())) // a terminal that is gone has no size
	return max(cols, 10), max(rows, 2)
}

func (t *terminal) draw(history string, f frame, rows int) {
	cut := min(max(len(f.lines)-rows, 0), f.cursor)
	out := up(t.above) + "\r\x1b[K\x1b[C\x1b[J\r" // erasing from the top left corner would push the frame into tmux's history
	if history != "" {
		out += strings.ReplaceAll(printable(history)+"\n", "\n", "\r\n")
	}
	t.above, t.below = f.cursor-cut, max(len(f.lines)-1-f.cursor, 0)
	// With wrapping off, a line that is too long cannot upset the count of rows.
	fmt.Print(out, "\x1b[?7l", strings.Join(f.lines[cut:], "\r\n"), up(t.below), "\r", f.before, "\x1b[?7h")
}

func up(rows int) string { return strings.Repeat("\x1b[A", rows) }

// printable drops the characters that a terminal would obey.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' {
			return -1
		}
		return r
	}, strings.ReplaceAll(text, "\t", "    "))
}

// wrap breaks text into rows of at most cols cells.
func wrap(text string, cols int) []string {
	var rows []string
	for line := range strings.SplitSeq(printable(text), "\n") {
		start, used := 0, 0
		for i, r := range line {
			cells := 1
			if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
				cells = 2
			}
			if used+cells > cols {
				rows, start, used = append(rows, line[start:i]), i, 0
			}
			used += cells
		}
		rows = append(rows, line[start:])
	}
	return rows
}
