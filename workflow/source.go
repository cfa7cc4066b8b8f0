package workflow

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"
)

// source is one file and the problems found in it.
type source struct {
	file     string
	lines    []string
	problems Problems
}

// maxProblems keeps a file that is no flow at all from costing much time.
const maxProblems = 500

func (s *source) pos(n *yaml.Node) Pos { return Pos{s.file, max(n.Line, 1), max(n.Column, 1)} }

func (s *source) line(number int) string {
	if number < 1 || number > len(s.lines) {
		return ""
	}
	return s.lines[number-1]
}

func (s *source) errorf(n *yaml.Node, format string, args ...any) {
	s.errorAt(s.pos(n), format, args...)
}

func (s *source) errorAt(p Pos, format string, args ...any) {
	if len(s.problems) < maxProblems {
		s.problems = append(s.problems, Problem{p, fmt.Sprintf(format, args...), s.line(p.Line)})
	}
}

// decode sets the file's text, or reports why it has none.
func (s *source) decode(data []byte) (string, bool) {
	if len(data) > maxFileSize {
		s.errorAt(Pos{s.file, 1, 1}, "the file is larger than the limit of %d MiB", maxFileSize>>20)
		return "", false
	}
	text, err := DecodeText(data)
	if err != nil {
		s.errorAt(Pos{s.file, 1, 1}, "%v", err)
		return "", false
	}
	s.lines = strings.Split(text, "\n")
	return text, true
}

// parse returns the file's YAML with its aliases and merge keys resolved, or nil.
func (s *source) parse(data []byte) *yaml.Node {
	text, ok := s.decode(data)
	if !ok {
		return nil
	}
	docs, err := documents(text)
	switch {
	case err != nil:
		s.syntaxError(err)
		return nil
	case len(docs) == 0:
		s.errorAt(Pos{s.file, 1, 1}, "the file is empty")
		return nil
	case len(docs) > 1:
		s.errorf(docs[1], "a second YAML document starts here; a file holds one, so remove the --- above")
	}
	r := resolver{source: s, seen: map[*yaml.Node]*extent{}}
	if root, _, ok := r.resolve(docs[0], 1); ok {
		return root
	}
	return nil
}

// documents returns the documents of text that are not empty.
func documents(text string) ([]*yaml.Node, error) {
	var docs []*yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var doc yaml.Node
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			return docs, nil
		} else if err != nil {
			return nil, err
		}
		if len(doc.Content) > 0 && !isNull(doc.Content[0]) {
			docs = append(docs, doc.Content[0])
		}
	}
}

// within returns the place of a byte of a scalar's value. Quoting and folding
// only add characters and change spaces, so it finds the value's other
// characters in the source, one after the other.
func (s *source) within(n *yaml.Node, offset int) Pos {
	if len(s.problems) >= maxProblems {
		return s.pos(n)
	}
	p := s.pos(n)
	if n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		p.Line, p.Column = p.Line+1, 1
	}
	found, line := s.pos(n), []rune(s.line(p.Line))
	for i, want := range n.Value {
		if unicode.IsSpace(want) {
			continue
		}
		for p.Column > len(line) || line[p.Column-1] != want {
			if p.Column++; p.Column > len(line) {
				if p.Line >= len(s.lines) {
					return s.pos(n)
				}
				p.Line, p.Column = p.Line+1, 1
				line = []rune(s.line(p.Line))
			}
		}
		if found = p; i >= offset {
			break
		}
		p.Column++
	}
	return found
}
