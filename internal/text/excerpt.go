package text

import (
	"fmt"
	"strings"
)

// Excerpt gives a text whole if it has at most so many bytes, and else its start and its end.
// It names the file that has the whole, if there is one.
func Excerpt(s string, limit int, file string) string {
	if len(s) <= limit {
		return s
	}
	start, end := s[:limit/3], s[len(s)-limit*2/3:]
	if i := strings.LastIndexByte(start, '\n'); i > len(start)/2 {
		start = start[:i]
	}
	if i := strings.IndexByte(end, '\n'); i >= 0 && i < len(end)/2 {
		end = end[i+1:]
	}
	if file != "" {
		file = "; the whole is in " + file
	}
	return strings.ToValidUTF8(fmt.Sprintf("%s\n[… the middle is left out%s …]\n%s", start, file, end), "")
}
