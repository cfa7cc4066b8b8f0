package host

import (
	"fmt"
	"strings"
	"testing"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rkflow/rkflow/mux/internal/programs"
)

func TestADigitInASentenceAnswersNoRequest(t *testing.T) {
	r := &request{answer: make(chan sdk.RequestPermissionOutcome, 1), shown: time.Now().Add(-time.Minute)}
	h := &host{turn: newTurn("", ""), terminal: &terminal{width: 80, height: 24}, draft: "see", requests: []*request{r}}
	h.hook = func([]byte) ([]byte, error) { return nil, nil }
	for _, letter := range " line 12" {
		h.press(key{text: string(letter)})
	}
	if len(r.answer) > 0 || h.draft != "see line 12" {
		t.Errorf("%d answers, and the draft is %q", len(r.answer), h.draft)
	}
}

func TestACancelShowsThePromptsThatItDrops(t *testing.T) {
	h := &host{terminal: &terminal{width: 80}, prompts: []string{"and the docs"}}
	h.press(key{text: programs.Esc})
	if len(h.prompts) > 0 || !strings.Contains(strings.Join(h.terminal.finished, ""), "and the docs") {
		t.Errorf("%q wait, and it shows %q", h.prompts, h.terminal.finished)
	}
}

func TestALongLineIsCut(t *testing.T) {
	var got string
	eachLine(strings.NewReader("a\r\n\n"+strings.Repeat("b", 99)+"\nc"), 16, func(line string, cut bool) { got += fmt.Sprintln(line, cut) })
	if want := "a false\nbbbbbbbbbbbbbbbb true\nc false\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
