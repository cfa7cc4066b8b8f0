package workflow

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// DecodeText turns a text file into text. It honours a UTF-8 or UTF-16 byte
// order mark and turns CRLF into LF. Anything else that is not UTF-8 text is an error.
func DecodeText(data []byte) (string, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", err
	}
	line := 1
	for text := range bytes.Lines(data) {
		if bytes.IndexByte(text, 0) >= 0 {
			return "", fmt.Errorf("line %d has a NUL byte, so it is not UTF-8 text; remove it, or save the file as UTF-8", line)
		} else if !utf8.Valid(text) {
			return "", fmt.Errorf("line %d is not UTF-8 text; save the file as UTF-8", line)
		}
		line++
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n"), nil
}

// shorten gives the first line of text, cut to about limit characters.
func shorten(text string, limit int) string {
	line, _, more := strings.Cut(strings.TrimSpace(text), "\n")
	for i := range line {
		if limit--; limit < 0 {
			return line[:i] + "…"
		}
	}
	if more {
		return line + " …"
	}
	return line
}
