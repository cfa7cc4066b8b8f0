package screen

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

func TestSanitize(t *testing.T) {
	for text, want := range map[string]string{
		"a\r\nb\rc\td\n": "a\nb\nc\td\n",
		"\x1b[1;31mred\x1b[0m\x1b[201~\x00\x7f\u0085.": "red.",
		"\x1b]8;;http://a\x1b\\link\x1b]8;;\a":         "link",
		"\x1b]no end\nkept\a":                          "no end\nkept",
		"\u009b2Jé\xff":                                "é\ufffd",
	} {
		if got := Sanitize(text); got != want {
			t.Errorf("Sanitize(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestStyleCarriesAcrossRows(t *testing.T) {
	s := New("\x1b[2ma\n\x1b]8;;http://a\x1b\\b\x1b]8;;\x1b\\\x1b[0;38;5;2;48;2;1;2;7mc  \n")
	if diff := cmp.Diff([]string{"a", "bc"}, s.Lines); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]Span{{"b", Style{Dim: true}}, {"c  ", Style{Fore: "38;5;2", Back: "48;2;1;2;7"}}}, s.Spans(1)); diff != "" {
		t.Error(diff)
	}
}

// at reads a screen in which ▮ marks the cursor's row.
func at(picture string) Screen {
	above, _, found := strings.Cut(picture, "▮")
	s := New(strings.Replace(picture, "▮", "", 1))
	if found {
		s.CursorY = strings.Count(above, "\n")
	}
	return s
}

func TestEchoed(t *testing.T) {
	long := "Review the changes in this repository and " + strings.Repeat("x", 500) + " end"
	for _, c := range []struct {
		name, before, after, text string
		want                      bool
	}{
		{"wrapped in a box", "│ > ▮│", "│ > fix the b │\n│ ug▮ │", "fix the bug", true},
		{"a chip", "> ▮", "> [Pasted text #1 +9 lines]▮", long, true},
		{"only the head", "> ▮", "> Review the changes in this repos…▮", long, true},
		{"an old copy", "> hello\nhi 1\n> ▮", "> hello\nhi 2\n> ▮", "hello", false},
		{"an old chip", "> [Pasted ~9 lines]\nhi\n> ▮", "> [Pasted ~9 lines]\nhi\n> ▮", long, false},
		{"the cursor passes an old copy", "> hello\nhi 1\n> ▮", "> hello▮\nhi 2\n>", "hello", false},
		{"the old copy scrolls off", "> hello\nhi\n> ▮", "hi\n\n> hello▮", "hello", true},
		{"the same, with no cursor", "> hello\nhi\n>", "hi\n\n> hello", "hello", true},
		{"the screen is cleared", "> hello\nhi\n> ▮", "> hello▮\n\n\n", "hello", true},
		{"in the placeholder", "> ▮Try \"fix it\"\nfooter", "> fix it▮\nfooter", "fix it", true},
		{"a clock", "10:00 up\n> ▮", "10:01 up\n> ▮", "1", false},
		{"one letter", "Go? y/n ▮", "Go? y/n y▮", "y", true},
	} {
		if got := Echoed(at(c.before), at(c.after), c.text); got != c.want {
			t.Errorf("%s: got %v", c.name, got)
		}
	}
}

func TestSince(t *testing.T) {
	const ask = "Review it. End with\nVERDICT: approve"
	for _, c := range []struct{ name, before, after, prompt, want string }{
		{"plain", "hi\n> \n\n", "hi\n> go\n  a\n\nb\n> \n\n", "go", "  a\n\nb"},
		{"only the echo", "> ", "> Review it. End with\n... VERDICT: approve\n> ", ask, ""},
		{"the verdict after it", "> ", "> Review it. E\nnd with\nVERDICT: approve\nVERDICT: approve\n> ", ask, "VERDICT: approve"},
		{"echoed twice", "> ", "> " + ask + "\nYou said: " + ask + "\nno\n> ", ask, "no"},
		{"its head has scrolled away", "> ", "VERDICT: approve\nno\n> ", ask, "no"},
		{"the same reply again", "> go\nok\n> ", "> go\nok\n> go\nok\n> ", "go", "ok"},
		{"with no input prompt", "go\nok", "go\nok\ngo\nok", "go", "ok"},
		{"history is cut", "a\nb\nc\nIn [1]:", "c\nIn [1]: go\nok\nIn [2]:", "go", "ok"},
		{"cleared", "> go\na\nb\n> ", "> go\na\nc\n> ", "go", "a\nc"},
		{"a chip and a footer", "hi\n────\n> \n────\n1 tokens", "hi\n> [Pasted ~2 lines]\nok\n────\n> \n────\n20 tokens", ask, "ok"},
		{"no echo", "> ", "> \ngo where?\n> ", "go", "go where?"},
		{"quoted in the reply", "> ", "> go\ngot: go\n> ", "go", "got: go"},
		{"nothing new", "> go\nok\n> ", "> go\nok\n> ", "go", ""},
	} {
		if got := Since(strings.Split(c.before, "\n"), strings.Split(c.after, "\n"), c.prompt); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestClassify(t *testing.T) {
	for text, want := range map[string]Classification{
		" \n":                               {"none", "", "blank_capture"},
		"Proceed?\n>\n":                     {"none", "", "turn_boundary"},
		"done":                              {"none", "", "no_indicator"},
		"12:30 up?":                         {"none", "", "no_indicator"},
		"Usage:\n Proceed? \n":              {"question_mark", " Proceed? ", ""},
		"Proceed? [Y/n]":                    {"yes_no", "Proceed? [Y/n]", ""},
		"Allow?\nx":                         {"action_word", "Allow?", ""},
		"should i go:":                      {"imperative_question", "should i go:", ""},
		"(y/n)\nName: ":                     {"colon_prompt", "Name: ", ""},
		"f(1)":                              {"enumerated_options", "f(1)", ""},
		"Hit ENTER":                         {"press_key", "Hit ENTER", ""},
		"❯ 1. a\n  2. b\nEnter to select":   {"select_menu", "❯ 1. a", ""},
		"❯ 1. a\nEnter to select\n❯ typing": {"none", "", "no_indicator"},
	} {
		if got := Classify(strings.Split(text, "\n")); got != want {
			t.Errorf("%q: got %+v, want %+v", text, got, want)
		}
	}
}

func FuzzScreen(f *testing.F) {
	f.Add("\x1b[2m> \n", "> a\n[Pasted ~2 lines]\nb\n> ", "a\nb", 1)
	f.Fuzz(func(t *testing.T, before, after, text string, y int) {
		clean := Sanitize(text)
		if !utf8.ValidString(clean) || strings.ContainsFunc(clean, isControl) || Sanitize(clean) != clean {
			t.Fatalf("Sanitize(%q) = %q", text, clean)
		}
		was, is := New(before), New(after)
		is.CursorY = y
		if Echoed(is, is, text) || Since(is.Lines, is.Lines, text) != "" {
			t.Fatal("an unchanged screen has something new")
		}
		Echoed(was, is, text)
		Since(was.Lines, is.Lines, text)
		Classify(is.Lines)
		is.StyleOf(y, text)
	})
}
