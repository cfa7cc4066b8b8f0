package screen

import (
	"strconv"
	"strings"
)

// Style is how text is drawn. A colour is its SGR parameters, such as "31" or
// "38;5;244", and empty for the terminal's own.
type Style struct {
	Dim, Inverse bool
	Fore, Back   string
}

// Span is a stretch of a row in one style.
type Span struct {
	Text string
	Style
}

// Coloured reports whether the screen was captured with its styles.
func (s Screen) Coloured() bool {
	for _, row := range s.styled {
		if strings.Contains(row, "\x1b[") {
			return true
		}
	}
	return false
}

// Spans cuts a row where its style changes.
func (s Screen) Spans(row int) []Span {
	if row < 0 || row >= len(s.Lines) {
		return nil
	}
	if len(s.styled) != len(s.Lines) {
		return []Span{{Text: s.Lines[row]}}
	}
	// tmux writes only the changes, so a row starts in the style of the one above.
	var style Style
	for _, above := range s.styled[:row] {
		style.cut(above)
	}
	return style.cut(s.styled[row])
}

// StyleOf gives the style in which text first starts on a row.
func (s Screen) StyleOf(row int, text string) (Style, bool) {
	spans := s.Spans(row)
	var whole strings.Builder
	for _, span := range spans {
		whole.WriteString(span.Text)
	}
	at := strings.Index(whole.String(), text)
	for _, span := range spans {
		if at >= 0 && at < len(span.Text) {
			return span.Style, true
		}
		at -= len(span.Text)
	}
	return Style{}, false
}

func (st *Style) cut(row string) []Span {
	var spans []Span
	add := func(text string) {
		if text != "" {
			spans = append(spans, Span{text, *st})
		}
	}
	from := 0
	for _, at := range escapes().FindAllStringIndex(row, -1) {
		add(row[from:at[0]])
		from = at[1]
		if params, ok := strings.CutPrefix(row[at[0]:at[1]], "\x1b["); ok && strings.HasSuffix(params, "m") {
			st.apply(strings.Split(strings.TrimSuffix(params, "m"), ";"))
		}
	}
	add(row[from:])
	return spans
}

func (st *Style) apply(params []string) {
	for len(params) > 0 {
		head, _, _ := strings.Cut(params[0], ":")
		code, _ := strconv.Atoi(head) // an empty parameter is 0
		n := 1
		if (code == 38 || code == 48 || code == 58) && head == params[0] && len(params) > 1 {
			n = 3 // 38;5;INDEX
			if params[1] == "2" {
				n = 5 // 38;2;R;G;B
			}
			n = min(n, len(params))
		}
		colour := strings.Join(params[:n], ";")
		params = params[n:]
		switch {
		case code == 0:
			*st = Style{}
		case code == 2, code == 22:
			st.Dim = code == 2
		case code == 7, code == 27:
			st.Inverse = code == 7
		case code == 39:
			st.Fore = ""
		case code == 49:
			st.Back = ""
		case code >= 30 && code <= 38, code >= 90 && code <= 97:
			st.Fore = colour
		case code >= 40 && code <= 48, code >= 100 && code <= 107:
			st.Back = colour
		}
	}
}
