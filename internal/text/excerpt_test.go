package text

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestAnExcerptKeepsBothEnds(t *testing.T) {
	if got := Excerpt("short", 5, "/log"); got != "short" {
		t.Errorf("a text that fits became %q", got)
	}
	for _, middle := range []string{"x", "語", "a line\n"} {
		got := Excerpt("START"+strings.Repeat(middle, 100_000)+"END", 1000, "/log")
		if len(got) > 1100 || !utf8.ValidString(got) || !strings.HasPrefix(got, "START") || !strings.HasSuffix(got, "END") || !strings.Contains(got, "the whole is in /log") {
			t.Errorf("with %q in the middle: %q", middle, got)
		}
	}
}
