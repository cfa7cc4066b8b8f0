package workflow

import "gopkg.in/yaml.v3"

// ParseYAML reads a file that goes with a flow, such as its tests, by a flow's
// rules and limits. Aliases and merge keys are resolved. An error is a [Problems].
func ParseYAML(file string, data []byte) (*yaml.Node, error) {
	s := source{file: file}
	root := s.parse(data)
	if len(s.problems) > 0 {
		return nil, s.problems.sorted()
	}
	return root, nil
}

// Words lists the values that a field of the step's result can have, or is nil if it can have any.
func (s *Step) Words(field string) []string {
	if t := s.result.field(field); t != nil && t.limited {
		return t.words
	}
	return nil
}
