package tui

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/rkflow/rkflow/cmd/rkflow/internal/view"
	"github.com/rkflow/rkflow/internal/text"
	"github.com/rkflow/rkflow/state"
)

// tree is a run's steps, folded from its log.
type tree struct {
	root    node
	nodes   map[string]*node  // those that may still change, by path
	doing   map[string]string // by agent
	verdict string
	latest  time.Time // of its last entry
	said    []string
}

// node is a step, a round or an item.
type node struct {
	title, verb     string
	started         time.Time
	took            time.Duration
	ended, failed   bool
	outcome, detail string
	children        []*node
}

func newTree() *tree { return &tree{nodes: map[string]*node{}, doing: map[string]string{}} }

func (t *tree) add(e state.Entry) {
	t.latest = e.Time
	switch n := t.nodes[e.Step]; e.Kind {
	case state.StepStarted, state.RoundStarted, state.ItemStarted:
		if n == nil {
			n = &node{}
			t.nodes[e.Step] = n
			parent := cmp.Or(t.nodes[e.Parent], &t.root)
			parent.children = append(parent.children, n)
		}
		*n = node{title: text.Line(e.Text, 200), verb: e.Verb, started: e.Time, children: n.children}
		if e.Kind != state.StepStarted {
			number := strings.Trim(e.Step[max(0, strings.LastIndexByte(e.Step, '[')):], "[]")
			n.title, n.verb = string(e.Kind)+" "+number, ""
		}
	case state.ItemChanged:
		if n == nil { // it is skipped
			n = &node{}
			parent := cmp.Or(t.nodes[e.Parent], &t.root)
			t.nodes[e.Step], parent.children = n, append(parent.children, n)
		}
		*n = node{title: text.Line(e.Text, 200), verb: "task", ended: true, failed: e.Verb != "done", detail: text.Line(e.Detail, 200)}
	case state.StepEnded:
		if n == nil {
			return
		}
		r := view.ResultOf(e)
		n.ended, n.failed, n.took = true, e.Error != "", time.Duration(e.Seconds*float64(time.Second))
		n.outcome, n.detail = text.Line(r.Verdict+r.Answer+r.Report, 40), text.Line(cmp.Or(e.Error, r.Reply, r.Evidence(e)), 200)
		if r.Verdict != "" {
			t.verdict = n.outcome
		}
	case state.Prompted:
		t.doing[e.Agent] = text.Line(e.Text, 200)
	case state.Decided:
		t.doing[e.Agent] = text.Line(e.Verb+": "+e.Text, 200)
	case state.Said, state.Notified:
		t.said = append(last(t.said, 2), text.Line(e.Text, 200))
	default:
	}
}

// lines draws the tree. What is over takes one line, and of many such only the last few show.
func (t *tree) lines(now time.Time) []string { return t.root.lines("", now) }

func (n *node) lines(indent string, now time.Time) (lines []string) {
	for i, child := range n.children {
		over := child.over(n, i)
		if child.verb == "set" || over && !child.failed && i < len(n.children)-50 {
			continue
		}
		lines = append(lines, indent+child.line(over, now))
		if !over || len(child.children) > 0 && child.children[0].verb == "" {
			lines = append(lines, child.lines(indent+"  ", now)...)
		}
	}
	return lines
}

// over reports whether the ith child of parent has ended. A round has no end of its own in the log.
func (n *node) over(parent *node, i int) bool {
	if n.verb != "" || parent.ended {
		return n.ended || parent.ended
	}
	return i < len(parent.children)-1 && len(n.children) > 0 && !slices.ContainsFunc(n.children, func(c *node) bool { return !c.ended })
}

func (n *node) line(over bool, now time.Time) string {
	if !over {
		return paint(cyan, "▸ ") + bold(n.title) + " " + faint(now.Sub(n.started).Truncate(time.Second).String())
	}
	shown := *n
	if n.verb == "" { // a round stands for its last verdict or failure
		for _, c := range n.children {
			if shown.took += c.took; c.outcome != "" || c.failed {
				shown.outcome, shown.detail, shown.failed = c.outcome, c.detail, c.failed
			}
		}
	}
	mark := paint(green, "✓ ")
	if shown.failed {
		mark = paint(red, "✗ ")
	}
	words := []string{shown.title}
	if shown.took >= 100*time.Millisecond {
		words = append(words, faint(view.Duration(shown.took)))
	}
	if shown.outcome != "" {
		words = append(words, bold(shown.outcome))
	}
	return mark + strings.Join(append(words, faint(shown.detail)), " ")
}
