package plan

import (
	"regexp"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"golang.org/x/text/unicode/norm"
)

type markdownPatterns struct{ box, looseBox, bullet, marker, taskHeading, otherHeading, number, frontMatter *regexp.Regexp }

var patterns = sync.OnceValue(func() markdownPatterns {
	return markdownPatterns{
		box:          regexp.MustCompile(`^(?:\[ *([xX✓✔-]?) *\](?:\s+|$|([^(\[:]))|☐\s*|([☑☒✅])\x{fe0f}?\s*)`),
		looseBox:     regexp.MustCompile(`^([ \t]*)[-*+]?(\[[ xX]?\] |[☐☑☒])`),
		bullet:       regexp.MustCompile(`^([ \t]*)[•◦‣–—−][ \t]`),
		marker:       regexp.MustCompile(`^[ \t]*(?:[-*+]|\d+[.)]|#+)[ \t]*`),
		taskHeading:  regexp.MustCompile(`(?i)^\W*(?:tasks?|to[ -]?dos?|steps|backlog|work items)\W*$`),
		otherHeading: regexp.MustCompile(`(?i)^\W*(?:background|context|notes?|goals?|non-goals|overview|summary|introduction|conventions|constraints|rules|references|out of scope|done|completed)\W*$`),
		frontMatter:  regexp.MustCompile(`\A---[ \t]*\n[\w-]+:.*\n(?:.+\n)*?---[ \t]*\n`),
		number:       regexp.MustCompile(`(?i)^(?:(?:task|step) )?\d+[.):] +`),
	}
})

// document is a plan's Markdown, by lines.
type document struct {
	lines  []string
	starts []int // the offset of each line
	root   ast.Node
	taken  []bool // the lines that are not context
}

func parse(lines []string) *document {
	d := &document{lines: lines, taken: make([]bool, len(lines))}
	for at, i := 0, 0; i < len(lines); i++ {
		d.starts, at = append(d.starts, at), at+len(lines[i])+1
	}
	p := parser.NewParser(parser.WithBlockParsers(parser.DefaultBlockParsers()...))
	d.root = p.Parse(text.NewReader([]byte(strings.Join(lines, "\n"))))
	return d
}

// first gives the line on which a node starts.
func (d *document) first(n ast.Node) int {
	at := n.Pos()
	if n.Kind() == ast.KindHeading && n.Lines().Len() > 0 { // one that is underlined is opened at its second line
		at = n.Lines().At(0).Start
	}
	return max(0, sort.SearchInts(d.starts, at+1)-1)
}

// end gives the line after a node.
func (d *document) end(n ast.Node) int {
	for ; n != nil; n = n.Parent() {
		if next := n.NextSibling(); next != nil {
			return d.first(next)
		}
	}
	return len(d.lines)
}

// each visits the nodes outside quotations, until visit reports that it has dealt with all inside one.
func (d *document) each(visit func(ast.Node) (whole bool)) {
	_ = ast.Walk(d.root, func(n ast.Node, entering bool) (ast.WalkStatus, error) { // it fails only if this does
		if entering && (n.Kind() == ast.KindBlockquote || visit(n)) {
			return ast.WalkSkipChildren, nil
		}
		return ast.WalkContinue, nil
	})
}

// FromMarkdown reads a plan: its open checkboxes; or else the items of its lists, or its headings.
func FromMarkdown(source string) (Plan, error) {
	source = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "", "\u200b", "", "\u00a0", " ").Replace(norm.NFC.String(source))
	front := patterns().frontMatter.FindString(source)
	d := parse(strings.Split(source[len(front):], "\n")).withTypedLists()
	entries := d.boxes()
	if entries == nil {
		entries = d.plain()
	}
	d.each(func(n ast.Node) bool {
		if n.Kind() == ast.KindHTMLBlock && strings.HasPrefix(strings.TrimSpace(d.lines[d.first(n)]), "<!--") {
			d.take(d.first(n), d.end(n))
		}
		return false
	})
	var context []string
	for i, line := range d.lines {
		if line = strings.TrimRight(line, " \t"); !d.taken[i] && (line != "" || len(context) > 0 && context[len(context)-1] != "") {
			context = append(context, line)
		}
	}
	return resolve(placed(entries), strings.TrimSpace(front+strings.Join(context, "\n")))
}

// withTypedLists makes items of what people type for one, and Markdown takes for prose: -[ ] x, [ ] x, • x.
func (d *document) withTypedLists() *document {
	code := make([]bool, len(d.lines))
	d.each(func(n ast.Node) bool {
		if n.IsRaw() && n.Type() == ast.TypeBlock {
			for i := d.first(n); i < d.end(n); i++ {
				code[i] = true
			}
		}
		return false
	})
	lines := slices.Clone(d.lines)
	for i, line := range lines {
		if !code[i] {
			lines[i] = patterns().looseBox.ReplaceAllString(patterns().bullet.ReplaceAllString(line, "$1- "), "$1- $2")
		}
	}
	return parse(lines)
}

func (d *document) take(from, to int) {
	for i := from; i < to; i++ {
		d.taken[i] = true
	}
}

// title gives the first line of an item or a heading, without its marker.
func (d *document) title(n ast.Node) string {
	if n.Kind() == ast.KindHeading && n.Lines().Len() > 0 {
		line, at := d.first(n), n.Lines().At(0)
		return strings.TrimSpace(d.lines[line][at.Start-d.starts[line] : min(at.Stop-d.starts[line], len(d.lines[line]))])
	}
	return strings.TrimSpace(patterns().marker.ReplaceAllString(d.lines[d.first(n)], ""))
}

// entry makes a task of a node, with the lines up to end as its brief. An item's first sentence may run on over several lines.
func (d *document) entry(n ast.Node, title string, end int) entry {
	from := d.first(n) + 1
	if first := n.FirstChild(); n.Kind() == ast.KindListItem && first != nil && !first.IsRaw() {
		for ; from < d.first(n)+first.Lines().Len() && runsOn(title, strings.TrimSpace(d.lines[from])); from++ {
			title += " " + strings.TrimSpace(d.lines[from])
		}
	} else if n.Kind() == ast.KindHeading && from < end && !strings.HasPrefix(strings.TrimSpace(d.lines[from-1]), "#") {
		from++ // its underline
	}
	d.take(d.first(n), end)
	title = strings.TrimSpace(title)
	struck := strings.HasPrefix(title, "~~") && strings.HasSuffix(title, "~~") && strings.Count(title, "~~") == 2
	return entry{title: title, brief: dedent(d.lines[min(from, end):end]), done: struck, under: d.under(n)}
}

// under gives the headings and the items that an item stands under, outermost first.
func (d *document) under(n ast.Node) (names []string) {
	if n.Kind() != ast.KindListItem {
		return nil
	}
	for ; n.Parent() != d.root; n = n.Parent() {
		if above := n.Parent(); above.Kind() == ast.KindListItem && !patterns().box.MatchString(d.title(above)) {
			names = append(names, strings.TrimSuffix(d.title(above), ":"))
		}
	}
	for level := 7; n != nil; n = n.PreviousSibling() {
		if heading, ok := n.(*ast.Heading); ok && heading.Level < level {
			level, names = heading.Level, append(names, d.title(n))
		}
	}
	slices.Reverse(names)
	return names
}

// placed says in each brief where its task stood, as far as that tells it from others. "Add tests" means little without it.
func placed(entries []entry) []entry {
	open := slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return e.done })
	shared := 0
	for len(open) > 0 && !slices.ContainsFunc(open, func(e entry) bool { return shared >= len(e.under) || e.under[shared] != open[0].under[shared] }) {
		shared++
	}
	for i, e := range entries {
		if len(e.under) > shared {
			entries[i].brief = strings.TrimSpace(e.brief + "\n\nPart of: " + strings.Join(e.under[shared:], " > "))
		}
	}
	return entries
}

func runsOn(title, next string) bool {
	return title == "" || next != "" && next[0] >= 'a' && next[0] <= 'z' && !strings.HasSuffix(title, ".") && !needPatterns()[1].MatchString(next)
}

func dedent(lines []string) string {
	var out []string
	least := 1 << 20
	for _, line := range lines {
		text := strings.TrimLeft(line, " \t")
		line = strings.TrimRight(strings.ReplaceAll(line[:len(line)-len(text)], "\t", "    ")+text, " \t")
		if out = append(out, line); line != "" {
			least = min(least, len(line)-len(strings.TrimLeft(line, " ")))
		}
	}
	for i, line := range out {
		out[i] = line[min(least, len(line)):]
	}
	return strings.Trim(strings.Join(out, "\n"), "\n")
}

// boxes gives an entry for each checkbox. One inside an open one is part of that one's brief.
func (d *document) boxes() (entries []entry) {
	d.each(func(n ast.Node) bool {
		if n.Kind() != ast.KindListItem && n.Kind() != ast.KindHeading {
			return false
		}
		m := patterns().box.FindStringSubmatch(d.title(n))
		if m == nil {
			return false
		}
		e := d.entry(n, m[2]+d.title(n)[len(m[0]):], d.sectionEnd(n))
		if e.done = e.done || m[1]+m[3] != ""; e.title != "" {
			entries = append(entries, e)
		}
		for next := n.NextSibling(); n.Kind() == ast.KindHeading && !e.done && next != nil && d.first(next) < d.sectionEnd(n); next = n.NextSibling() {
			n.Parent().RemoveChild(n.Parent(), next)
		}
		return !e.done
	})
	return entries
}

// sectionEnd is end, but for a heading, whose section ends at the next one that is as high.
func (d *document) sectionEnd(n ast.Node) int {
	heading, ok := n.(*ast.Heading)
	if !ok {
		return d.end(n)
	}
	for next := n.NextSibling(); next != nil; next = next.NextSibling() {
		if other, ok := next.(*ast.Heading); ok && other.Level <= heading.Level {
			return d.first(next)
		}
	}
	return len(d.lines)
}

// plain reads a plan that has no checkboxes. Under a heading such as "Tasks" only that section counts, and one
// such as "Background" never does. Headings are the tasks unless each has nothing but a list, which it then only groups.
func (d *document) plain() (entries []entry) {
	var blocks []ast.Node
	for n := d.root.FirstChild(); n != nil; n = n.NextSibling() {
		blocks = append(blocks, n)
	}
	under := func(pattern *regexp.Regexp) func(ast.Node) bool {
		headings := slices.DeleteFunc(slices.Clone(blocks), func(n ast.Node) bool { return n.Kind() != ast.KindHeading || !pattern.MatchString(d.title(n)) })
		return func(n ast.Node) bool {
			return slices.ContainsFunc(headings, func(h ast.Node) bool { return d.first(h) <= d.first(n) && d.first(n) < d.sectionEnd(h) })
		}
	}
	named, other := under(patterns().taskHeading), under(patterns().otherHeading)
	anyNamed := slices.ContainsFunc(blocks, named)
	blocks = slices.DeleteFunc(blocks, func(n ast.Node) bool {
		return anyNamed && !named(n) || other(n) || n.Kind() == ast.KindHeading && patterns().taskHeading.MatchString(d.title(n))
	})
	byLevel := map[int][]ast.Node{}
	for _, n := range blocks {
		if heading, ok := n.(*ast.Heading); ok {
			byLevel[heading.Level] = append(byLevel[heading.Level], n)
		}
	}
	lists := slices.DeleteFunc(slices.Clone(blocks), func(n ast.Node) bool { return n.Kind() != ast.KindList })
	var headings []ast.Node
	for level := 1; level <= 6 && len(headings) < 2; level++ {
		if len(byLevel[level]) > 1 || len(byLevel[level]) == 1 && len(lists) == 0 {
			headings = byLevel[level]
		}
	}
	groups := func(h ast.Node) bool { // its name is short, and only a list follows
		next := h.NextSibling()
		return next != nil && next.Kind() == ast.KindList && d.end(next) == d.sectionEnd(h) && len(strings.Fields(d.title(h))) <= 2 && !patterns().number.MatchString(d.title(h))
	}
	if slices.ContainsFunc(headings, func(h ast.Node) bool { return !groups(h) }) {
		for _, h := range headings {
			entries = append(entries, d.entry(h, patterns().number.ReplaceAllString(d.title(h), ""), d.sectionEnd(h)))
		}
		return entries
	}
	for _, list := range lists {
		for item := list.FirstChild(); item != nil; item = item.NextSibling() {
			if e := d.entry(item, d.title(item), d.end(item)); e.title != "" {
				entries = append(entries, e)
			}
		}
	}
	return entries
}
