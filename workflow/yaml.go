package workflow

import (
	"iter"
	"strings"

	"gopkg.in/yaml.v3"
)

// resolver replaces aliases by what they name and applies merge keys, in
// place. It visits a node once however often it is named, so it measures an
// alias bomb without setting it off.
type resolver struct {
	*source
	seen map[*yaml.Node]*extent // anchors; nil while inside one
}

// extent is the size that a node has with its aliases expanded.
type extent struct{ nodes, bytes, depth int }

func (r *resolver) resolve(n *yaml.Node, depth int) (*yaml.Node, extent, bool) {
	at := n
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	size, ok := extent{1, len(n.Value), 1}, true
	known, seen := r.seen[n]
	switch {
	case seen && known == nil:
		r.errorf(at, "the alias *%s is inside its own anchor", at.Value)
		return nil, size, false
	case seen:
		size = *known
	case depth <= maxDepth:
		size, ok = r.visit(n, depth)
	}
	if ok && depth+size.depth-1 > maxDepth {
		r.errorf(at, "this is nested deeper than the limit of %d levels", maxDepth)
		ok = false
	}
	return n, size, ok
}

func (r *resolver) visit(n *yaml.Node, depth int) (extent, bool) {
	size := extent{1, len(n.Value), 1}
	if n.Anchor != "" {
		r.seen[n] = nil
		defer func() { r.seen[n] = &size }()
	}
	r.checkTag(n)
	for i, child := range n.Content {
		resolved, part, ok := r.resolve(child, depth+1)
		if !ok {
			return size, false
		}
		n.Content[i] = resolved
		size = extent{size.nodes + part.nodes, size.bytes + part.bytes, max(size.depth, part.depth+1)}
		if size.nodes > maxNodes || size.bytes > maxExpanded {
			r.errorf(child, "with its aliases expanded, the file passes the limit of %d values or %d MiB here", maxNodes, maxExpanded>>20)
			return size, false
		}
	}
	if n.Kind == yaml.MappingNode {
		r.merge(n)
	}
	return size, true
}

// rejected is the tag of a scalar whose error is reported already.
const rejected = "!rejected"

// checkTag looks at the source, since the library drops a lone ! without trace
// and would so turn "! failed" into "failed".
func (r *resolver) checkTag(n *yaml.Node) {
	tagged := n.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(n.Tag, "!!")
	if line := r.line(n.Line); n.Kind == yaml.ScalarNode && len(line) < 10_000 && strings.Contains(line, "! ") {
		runes := []rune(line)
		rest := string(runes[min(max(n.Column-1, 0), len(runes)):])
		tagged = tagged || strings.HasPrefix(strings.TrimPrefix(rest, "&"+n.Anchor+" "), "! ")
	}
	if tagged {
		r.errorf(n, "%s", adviceTag)
		n.Tag = rejected
	}
}

// merge applies a mapping's << keys, and drops the keys that it reports.
func (r *resolver) merge(n *yaml.Node) {
	var content, merged []*yaml.Node
	first := map[string]*yaml.Node{}
	for key, value := range pairs(n) {
		switch {
		case key.Kind != yaml.ScalarNode:
			r.errorf(n, "YAML reads this as a map inside a key; an expression is written ${{ … }}, and text that starts with { needs quotes")
			n.Tag = rejected
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case key.Tag == "!!merge":
			merged = append(merged, value)
		case first[key.Value] != nil:
			r.errorf(key, "the key %q is already given on line %d", key.Value, first[key.Value].Line)
		default:
			first[key.Value] = key
			content = append(content, key, value)
		}
	}
	for _, m := range merged {
		if m.Kind != yaml.MappingNode {
			r.errorf(n, "<< merges a map or a list of maps")
			continue
		}
		for key, value := range pairs(m) {
			if first[key.Value] == nil {
				first[key.Value] = key
				content = append(content, key, value)
			}
		}
	}
	n.Content = content
}

// pairs yields the keys and values of a mapping, and nothing for another node.
func pairs(n *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		if n == nil || n.Kind != yaml.MappingNode {
			return
		}
		for i := 0; i+1 < len(n.Content) && yield(n.Content[i], n.Content[i+1]); {
			i += 2
		}
	}
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

// isEmpty reports a key with nothing after it. A written null is also the word "null".
func isEmpty(n *yaml.Node) bool { return isNull(n) && n.Value == "" }

// expect reports whether n is of the wanted kind, and complains if it is not.
func (s *source) expect(n *yaml.Node, kind yaml.Kind, what string) bool {
	names := map[yaml.Kind]string{yaml.MappingNode: "a map of keys", yaml.SequenceNode: "a list", yaml.ScalarNode: "a single value"}
	switch {
	case n.Tag == rejected:
	case isEmpty(n):
		s.errorf(n, "%s is empty; it needs %s", what, names[kind])
	case n.Kind == kind:
		return true
	case kind == yaml.ScalarNode && n.Style&yaml.FlowStyle != 0:
		s.errorf(n, "%s must be %s, but YAML reads this as %s; put it in quotes", what, names[kind], names[n.Kind])
	default:
		s.errorf(n, "%s must be %s, not %s", what, names[kind], names[n.Kind])
	}
	return false
}

// entries is pairs for a section that may be absent or empty.
func (s *source) entries(n *yaml.Node, what string) iter.Seq2[*yaml.Node, *yaml.Node] {
	if n != nil && !isNull(n) {
		s.expect(n, yaml.MappingNode, what)
	}
	return pairs(n)
}

// plain returns a value that takes no template.
func (s *source) plain(n *yaml.Node, what string) string {
	if n == nil || !s.expect(n, yaml.ScalarNode, what) {
		return ""
	}
	return n.Value
}

const adviceComment = `YAML cuts a plain value at " #"; put the value in quotes or a | block`

// cutShort reports whether the comment after a plain value looks like the rest
// of it, as in "Fix issue #12". If the value is known to be broken, any comment does.
func (s *source) cutShort(n *yaml.Node, broken bool) bool {
	comment := n.LineComment
	if n.Style != 0 || comment == "" {
		return false
	}
	if broken {
		return true
	}
	if len(comment) < 2 || strings.ContainsRune(" \t#", rune(comment[1])) || n.ShortTag() != "!!str" ||
		strings.Contains(s.line(n.Line), "  "+comment) {
		return false
	}
	return strings.Contains(n.Value, " ") || comment[1] >= '0' && comment[1] <= '9' || comment[1] == '$'
}
