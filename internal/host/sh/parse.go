package sh

import (
	"errors"
	"io"
	"runtime"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const maxFrames = 10_000

// Parse reads shell code, and refuses what is nested too deeply.
func Parse(code string, options ...syntax.ParserOption) (*syntax.File, error) {
	return syntax.NewParser(options...).Parse(shallowReader{strings.NewReader(code)}, "")
}

// shallowReader stops a parser whose stack has grown too deep. The parser
// recurses without a limit, and a stack overflow cannot be recovered from.
// Counting brackets beforehand would also count those in quoted text.
type shallowReader struct{ io.Reader }

func (r shallowReader) Read(p []byte) (int, error) {
	var frame [1]uintptr
	if runtime.Callers(maxFrames, frame[:]) > 0 {
		return 0, errors.New("too deeply nested")
	}
	return r.Reader.Read(p[:min(len(p), 1024)])
}
