package git

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Path names a file from the top of its checkout, in a form that is safe to show
// and to store as JSON: a name with control characters or stray bytes is in quotes.
type Path string

// PathOf gives the Path of a file's name.
func PathOf(name string) Path {
	if !utf8.ValidString(name) || strings.HasPrefix(name, `"`) || strings.ContainsFunc(name, unicode.IsControl) {
		return Path(strconv.Quote(name))
	}
	return Path(name)
}

// Name gives the name that the file system knows.
func (p Path) Name() string {
	if name, err := strconv.Unquote(string(p)); err == nil && p[0] == '"' {
		return name
	}
	return string(p)
}

// quote writes a name as git reads it where it cannot be ended by a NUL.
func quote(name string) string {
	var b strings.Builder
	for _, c := range []byte(name) {
		if c < ' ' || c == '"' || c == '\\' {
			fmt.Fprintf(&b, `\%03o`, c)
		} else {
			b.WriteByte(c)
		}
	}
	return `"` + b.String() + `"`
}
