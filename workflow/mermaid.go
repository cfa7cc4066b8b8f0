package workflow

import (
	"fmt"
	"strings"
	"unicode"
)

// Mermaid draws the flow as a Mermaid flowchart. A called flow is one node.
func (f *Flow) Mermaid() string {
	g := &graph{}
	exits := g.list(f.Steps, []exit{{from: g.node("([", f.Name, "])")}})
	if len(f.Finally) > 0 {
		exits = g.list(f.Finally, g.through(exits, "([", "finally", "])"))
	}
	g.through(exits, "([", "end", "])")
	return "flowchart TD\n" + g.text.String()
}

type graph struct {
	text              strings.Builder
	nodes             int
	breaks, continues []exit // of the innermost loop or each
}

// exit is an arrow that does not know yet where it ends.
type exit struct{ from, label string }

// mermaidText writes all that Mermaid or HTML could read as markup as a character code.
func mermaidText(text string) string {
	var b strings.Builder
	for _, r := range shorten(text, 80) {
		if strings.ContainsRune("\"#<>&`$\\%*", r) || unicode.IsControl(r) {
			fmt.Fprintf(&b, "#%d;", r)
		} else {
			b.WriteRune(r)
		}
	}
	return `"` + b.String() + `"`
}

func (g *graph) node(open, label, shut string) string {
	g.nodes++
	id := fmt.Sprintf("n%d", g.nodes)
	fmt.Fprintf(&g.text, "  %s%s%s%s\n", id, open, mermaidText(label), shut)
	return id
}

func (g *graph) connect(exits []exit, to string) {
	for _, e := range exits {
		if e.label == "" {
			fmt.Fprintf(&g.text, "  %s --> %s\n", e.from, to)
		} else {
			fmt.Fprintf(&g.text, "  %s -->|%s| %s\n", e.from, mermaidText(e.label), to)
		}
	}
}

// through leads exits into a new node, and returns its own.
func (g *graph) through(exits []exit, open, label, shut string) []exit {
	id := g.node(open, label, shut)
	g.connect(exits, id)
	return []exit{{from: id}}
}

// decide leads exits into a condition.
func (g *graph) decide(exits []exit, e *Expr) (yes, no []exit) {
	id := g.through(exits, "{", strings.Join(strings.Fields(e.String()), " "), "}")[0].from
	return []exit{{id, "yes"}}, []exit{{id, "no"}}
}

func (g *graph) list(steps []*Step, exits []exit) []exit {
	for _, s := range steps {
		var skipped []exit
		if s.If != nil {
			exits, skipped = g.decide(exits, s.If)
		}
		exits = append(g.step(s, exits), skipped...)
	}
	return exits
}

func (g *graph) step(s *Step, in []exit) (out []exit) {
	label := s.Title
	if s.ID != "" {
		label = s.ID + ": " + label
	}
	switch s.Verb {
	case "do":
		return g.list(s.Steps, in)
	case "branch":
		for _, c := range s.Cases {
			if c.When == nil {
				return append(out, g.list(c.Steps, in)...)
			}
			var yes []exit
			yes, in = g.decide(in, c.When)
			out = append(out, g.list(c.Steps, yes)...)
		}
		return append(out, in...)
	case "parallel":
		in = g.through(in, "[/", label, `\]`)
		for i := range s.Steps {
			out = append(out, g.list(s.Steps[i:i+1], in)...)
		}
		return g.through(out, `[\`, "join", "/]")
	case "loop", "each":
		return g.repeat(s, label, in)
	case "break":
		g.breaks = append(g.breaks, in...)
	case "continue":
		g.continues = append(g.continues, in...)
	case "call":
		return g.through(in, "[[", label, "]]")
	case "fail":
		g.through(in, "([", label, "])")
	default:
		return g.through(in, "[", label, "]")
	}
	return nil
}

func (g *graph) repeat(s *Step, label string, in []exit) (out []exit) {
	breaks, continues := g.breaks, g.continues
	defer func() { g.breaks, g.continues = breaks, continues }()
	g.breaks, g.continues = nil, nil
	if s.Loop != nil {
		label += ", max " + s.Loop.Max.String()
	}
	head := g.through(in, "{{", label, "}}")
	again := g.list(s.Steps, head)
	if s.Loop != nil && s.Loop.Until != nil {
		out, again = g.decide(again, s.Loop.Until)
	} else {
		out = []exit{{head[0].from, "done"}}
	}
	g.connect(append(again, g.continues...), head[0].from)
	return append(out, g.breaks...)
}
