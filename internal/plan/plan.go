// Package plan reads a list of tasks as people write it. It is pure.
package plan

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/rkflow/rkflow/internal/text"
	"github.com/rkflow/rkflow/workflow"
)

// Task is one thing to build.
type Task struct {
	Title string `json:"title"`
	Brief string `json:"brief"`
	Needs []int  `json:"needs"` // the indexes of the tasks that come first
}

// Plan is the tasks, and what holds for them all.
type Plan struct {
	Tasks   []Task
	Context string
	Notes   []string // what was passed over, and why
}

// entry is a task as it is written.
type entry struct {
	title, brief string
	done         bool
	under        []string // the headings and items above it
	needs        []string // as JSON gives them, so each has to name a task
}

// FromList reads a task from each text: its title and then its brief, or JSON with title, brief and needs.
func FromList(texts []string) (Plan, error) {
	var entries []entry
	for _, t := range texts {
		var given struct {
			Title, Brief string
			Needs        []json.RawMessage
		}
		if json.Unmarshal([]byte(t), &given) != nil || given.Title == "" {
			given.Title, given.Brief, _ = strings.Cut(strings.TrimSpace(t), "\n")
		}
		e := entry{title: given.Title, brief: given.Brief}
		for _, need := range given.Needs {
			name := string(need)
			_ = json.Unmarshal(need, &name) // a number stays as it is
			e.needs = append(e.needs, name)
		}
		if strings.TrimSpace(e.title) != "" {
			entries = append(entries, e)
		}
	}
	return resolve(entries, "")
}

// needPatterns match a need at the end of a title, and one that has a line of the brief to itself.
var needPatterns = sync.OnceValue(func() [2]*regexp.Regexp {
	const words = `(?:needs|after|depends on|requires|blocked by)`
	return [2]*regexp.Regexp{
		regexp.MustCompile(`(?i)^(.*\S)\s*[(\[]` + words + `:?\s+(.+)[)\]]\.?$`),
		regexp.MustCompile(`(?im)^[ \t]*(?:[-*+] +)?[*_]*(?:` + words + `[*_]*:[*_]*|depends on|blocked by)[ \t]+(.+?)\.?$`),
	}
})

// resolve finds the tasks that each entry needs, and drops those that are done.
func resolve(entries []entry, context string) (p Plan, err error) {
	p.Context = context
	index, written := map[int]int{}, make([][]string, len(entries))
	for i := range entries {
		e := &entries[i]
		e.title = strings.Join(strings.Fields(e.title), " ")
		if !e.done {
			index[i] = len(index)
		}
		for _, m := range needPatterns()[1].FindAllStringSubmatch(e.brief, -1) {
			written[i] = append(written[i], m[1])
		}
	}
	titles := make([]string, len(entries))
	for i, e := range entries {
		titles[i] = needPatterns()[0].ReplaceAllString(e.title, "$1")
	}
	for i, e := range entries {
		if e.done {
			continue
		}
		task, needed := Task{Title: e.title, Brief: strings.TrimSpace(e.brief), Needs: []int{}}, []int{}
		if m := needPatterns()[0].FindStringSubmatch(e.title); m != nil {
			if written[i] = append(written[i], m[2]); others(titles, m[2], i) != nil {
				task.Title = titles[i]
			}
		}
		for _, names := range written[i] {
			found := others(titles, names, i)
			if needed = append(needed, found...); found == nil {
				p.Notes = append(p.Notes, fmt.Sprintf("%q names no one task, so %q does not wait for it.", text.Line(names, 60), text.Line(task.Title, 60)))
			}
		}
		for _, name := range e.needs {
			if needed = append(needed, find(titles, name)); find(titles, name) < 0 {
				return p, fmt.Errorf("%q needs %q, which is neither the number nor the title of one task", task.Title, name)
			}
		}
		for _, other := range needed {
			if at, open := index[other]; open && !slices.Contains(task.Needs, at) {
				task.Needs = append(task.Needs, at)
			}
		}
		p.Tasks = append(p.Tasks, task)
	}
	if done := len(entries) - len(p.Tasks); done > 0 && p.Tasks == nil {
		return p, errors.New("every task of the plan is ticked as done")
	} else if done > 0 {
		p.Notes = append(p.Notes, fmt.Sprintf("Done already, and left out: %d.", done))
	} else if p.Tasks == nil {
		return p, errors.New("there is no task: write each as a checkbox (- [ ] …), an item of a list, or a heading")
	}
	var needs [][]int
	for _, task := range p.Tasks {
		needs = append(needs, task.Needs)
	}
	_, err = workflow.Order(needs, func(i int) string { return p.Tasks[i].Title })
	return p, err
}

// others is findAll for what a task needs. The start of its own title, as in "Review the docs (needs review)", names nothing.
func others(titles []string, names string, self int) []int {
	found := findAll(titles, names)
	if slices.Equal(found, []int{self}) && len(names) < len(titles[self]) && strings.HasPrefix(strings.ToLower(titles[self]), strings.ToLower(names)) {
		return nil
	}
	return found
}

// findAll reads one name, or several with commas or "and" between them. It gives nil unless each names a task.
func findAll(titles []string, names string) (found []int) {
	if i := find(titles, names); i >= 0 {
		return []int{i}
	}
	for _, name := range regexp.MustCompile(`\s*(?:[,;&]\s*(?:and )?| and )\s*`).Split(names, -1) {
		if found = append(found, find(titles, name)); slices.Contains(found, -1) {
			return nil
		}
	}
	return found
}

// find gives the one task with a number from 1, a title, or a title that starts so; or -1.
func find(titles []string, name string) int {
	plain := func(s string) string {
		return strings.ToLower(strings.Trim(strings.NewReplacer("`", "", "*", "").Replace(s), ` ."'“”‘’_`))
	}
	name = plain(name)
	if n, err := strconv.Atoi(strings.TrimPrefix(strings.TrimPrefix(name, "tasks "), "task ")); err == nil && n >= 1 && n <= len(titles) {
		return n - 1
	}
	for _, fits := range []func(string) bool{
		func(title string) bool { return plain(title) == name },
		func(title string) bool {
			return strings.HasPrefix(plain(title), name+" ") || strings.HasPrefix(plain(title), name+":")
		},
	} {
		if i := slices.IndexFunc(titles, fits); i >= 0 && !slices.ContainsFunc(titles[i+1:], fits) {
			return i
		}
	}
	return -1
}

func (t Task) after() string {
	var numbers []string
	for _, other := range t.Needs {
		numbers = append(numbers, strconv.Itoa(other+1))
	}
	if numbers == nil {
		return ""
	}
	return " (after " + strings.Join(numbers, ", ") + ")"
}

// String says what was understood.
func (p Plan) String() string {
	lines := []string{fmt.Sprintf("Tasks: %d.", len(p.Tasks))}
	for i, t := range p.Tasks {
		lines = append(lines, fmt.Sprintf("%d. %s%s", i+1, text.Line(t.Title, 100), t.after()))
	}
	if p.Context != "" {
		lines = append(lines, "Context for all: "+text.Line(p.Context, 100))
	}
	return strings.Join(append(lines, p.Notes...), "\n")
}

// Markdown writes the plan so that FromMarkdown reads the same tasks.
func (p Plan) Markdown() string {
	var b strings.Builder
	for _, t := range p.Tasks {
		fmt.Fprintf(&b, "- [ ] %s%s\n", t.Title, t.after())
		if brief := strings.TrimSpace(needPatterns()[1].ReplaceAllString(t.Brief, "")); brief != "" {
			b.WriteString("\n" + text.Indent(brief, "  ") + "\n\n")
		}
	}
	return strings.TrimSpace(p.Context+"\n\n"+b.String()) + "\n"
}
