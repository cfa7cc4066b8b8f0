// Command picture runs `rkflow demo` in an 80-column terminal, and prints the
// README's picture of it as SVG. See `make picture`.
package main

import (
	"cmp"
	"errors"
	"fmt"
	"html"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/rkflow/rkflow/mux/screen"
	"github.com/rkflow/rkflow/mux/tmux"
)

func main() {
	s, err := shoot(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(draw(s))
}

// shoot gives the demo's screen while the reviewer is at its second round.
func shoot(rkflow string) (shot screen.Screen, err error) {
	dir, err := os.MkdirTemp("/tmp", "picture")
	if err != nil {
		return shot, err
	}
	defer os.RemoveAll(dir)
	c := tmux.Client{Socket: filepath.Join(dir, "s")}
	env := []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8"}
	err = errors.Join(
		c.Start(tmux.Birth{Env: env, Setup: []tmux.Command{tmux.SetServer("exit-empty", "off")}}),
		c.Do(tmux.Command{"new-session", "-d", "-x", "80", "-y", "24", "sh", "-c", `echo '$ rkflow demo'; "$0" demo`, rkflow}))
	defer func() { _ = c.Do(tmux.Command{"kill-server"}) }()
	for ; err == nil; time.Sleep(20 * time.Millisecond) {
		var look tmux.Look
		look, err = c.Look("%0")
		s := screen.New(look.Capture)
		if text := strings.Join(s.Lines, "\n"); strings.Contains(text, "▸ round 2") && strings.Contains(text, "▸ ask reviewer") {
			shot = s
		}
	}
	if shot.Lines == nil {
		return shot, fmt.Errorf("the demo never showed its second review: %w", err)
	}
	return shot, nil
}

func draw(s screen.Screen) string {
	const cell, row, margin = 8.4, 19, 16
	colours := map[string]string{"31": "#ff7b72", "32": "#56d364", "33": "#e3b341", "36": "#56d4dd"}
	rows := strings.Count(strings.TrimRight(strings.Join(s.Lines, "\n"), "\n "), "\n") + 1
	var b strings.Builder
	fmt.Fprintf(&b, `<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%d" font-family="ui-monospace,Menlo,Consolas,monospace" font-size="14">`+"\n", 80*cell+2*margin, rows*row+2*margin)
	b.WriteString(`<rect width="100%" height="100%" rx="8" fill="#0d1117"/>` + "\n")
	for y := range rows {
		x := 0
		for _, span := range s.Spans(y) {
			colour, text := cmp.Or(colours[span.Fore], "#e6edf3"), strings.TrimRight(span.Text, " ")
			if span.Dim {
				colour = "#8b949e"
			}
			if text != "" {
				fmt.Fprintf(&b, `<text x="%.1f" y="%d" fill="%s" xml:space="preserve">%s</text>`+"\n", margin+float64(x)*cell, margin+14+y*row, colour, html.EscapeString(text))
			}
			x += utf8.RuneCountInString(span.Text)
		}
	}
	return b.String() + "</svg>\n"
}
