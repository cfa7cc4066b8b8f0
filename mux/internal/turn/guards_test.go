package turn

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

var breakGuards = flag.Bool("guards", false, "break each guard in turn, and expect the simulation to fail")

// guards lists the code that keeps promises 1 to 3, and for each piece a way to break it.
var guards = []struct{ name, file, sound, broken string }{
	{"the journal is written before the paste", "exchange.go", "Write{j, x.Journal.Parcel == nil})\n\tx.paste()", ")\n\tx.paste()\n\tx.do(Write{j, x.Journal.Parcel == nil})"},
	{"a buffer that is gone was pasted", "observation.go", "p == nil || slices.Contains(pane.Buffers, p.Text)", "p == nil || slices.Contains(pane.Buffers, p.Enter)"},
	{"no paste into a draft", "exchange.go", "if !force && (x.Pane.Occupied()", "if false && (x.Pane.Occupied()"},
	{"no paste into the shell", "exchange.go", "if x.Pane.Gone {\n\t\tx.handleExit()", "if false {\n\t\tx.handleExit()"},
	{"an Enter only after the echo", "delivery.go", "(screen.Holds(p.Reading.Draft, d.Text) || screen.AtCursor(p.Screen, d.Text))", "true"},
	{"a swallowed Enter is pressed again", "delivery.go", "case n.count == maxNudges:", "case true:"},
	{"only once a space has shown", "delivery.go", "case p.Screen.CursorX == n.x && p.Screen.CursorY == n.y:", "case false:"},
	{"and not for an earlier runner's space", "delivery.go", "now.Add(d.Timings.Unread)", "now"},
	{"a dialog is answered once", "dialog.go", `Paste{Buffer: k.Buffer, Key: k.Key, Bracketed: k.Key == ""}`, "Press{k.Key}"},
	{"a dialog settles first", "dialog.go", "x.age(d.Seen) < x.Timings.DialogSettle ||", ""},
	{"hooks count only after the mark", "delivery.go", "Seq: s.seq(),", ""},
	{"and so does the transcript", "delivery.go", "Offset: s.Files.Size,", ""},
	{"and the pane's state", "delivery.go", "Writes: s.Pane.Writes,", ""},
	{"a busy program has not replied", "evidence.go", "&& x.busyAfter(final)", "&& false"},
	{"a pause is no reply", "evidence.go", "a.final, a.paused, a.waits, earlier = nil, &e, false, e.Text", "e.Kind, a.final = programs.Reply, &e"},
	{"WAITING extends the wait", "evidence.go", "waiting := saysWaiting(e.Text)", "waiting := false"},
	{"a check is not left in the box", "evidence.go", "else if x.checkUntaken()", "else if false"},
	{"the transcript stands in for a hook", "evidence.go", "case !x.hooksBehind():", "case true:"},
	{"a person's turn is not ours", "evidence.go", "case e.Kind == programs.Prompt && a.paused != nil:", "case false:"},
	{"nor when its hook is lost", "evidence.go", "if x.recorded.over && !x.told.over {", "if false {"},
}

// TestGuards shows that the simulation notices the loss of any guard. Without -guards it only checks that the list is up to date.
func TestGuards(t *testing.T) {
	for _, g := range guards {
		t.Run(g.name, func(t *testing.T) {
			source, err := os.ReadFile(g.file)
			if n := strings.Count(string(source), g.sound); err != nil || n != 1 {
				t.Fatalf("%s has the guard %d times: %v", g.file, n, err)
			}
			if !*breakGuards {
				return
			}
			changed, overlay := filepath.Join(t.TempDir(), g.file), filepath.Join(t.TempDir(), "overlay.json")
			replace, _ := json.Marshal(struct{ Replace map[string]string }{map[string]string{g.file: changed}})
			for path, text := range map[string]string{changed: strings.Replace(string(source), g.sound, g.broken, 1), overlay: string(replace)} {
				if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			out, _ := exec.Command("go", "test", "-vet=off", "-overlay", overlay, "-run", "^TestSimulation$", "-failfast", ".", "-schedules", "30000").CombinedOutput()
			_, fault, found := strings.Cut(string(out), "-seed ")
			if !found {
				t.Fatalf("the simulation did not notice:\n%s", out)
			}
			fault, _, _ = strings.Cut(fault, "\n")
			t.Log("seed", fault)
		})
	}
}
