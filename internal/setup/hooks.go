package setup

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/rkflow/rkflow/mux/program"
)

// addHooks gives a settings file with rkflow's hooks, and the place of each in
// its event's list. One that is there already keeps its place.
func addHooks(text string, s program.Setup) (string, map[string]int, error) {
	d, err := parseJSON(text)
	if err != nil {
		return "", nil, err
	}
	places := map[string]int{}
	for _, h := range s.Hooks {
		var list node
		if d, _, err = d.ensure("{}", "hooks"); err == nil {
			d, list, err = d.ensure("[]", "hooks", h.Event)
		}
		if err != nil {
			return "", nil, err
		}
		if ours := d.marked(list, s.Mark); len(ours) > 0 {
			command, _ := d.find(ours[0].hook, "command")
			d, places[h.Event] = d[:command.value]+jsonDoc(jsonString(s.Command))+d[command.end:], ours[0].place
			continue
		}
		var matcher string
		if h.Matcher != "" {
			matcher = `"matcher":` + jsonString(h.Matcher) + ","
		}
		places[h.Event] = len(d.children(list))
		d = d.add(list, "", `{`+matcher+`"hooks":[{"type":"command","command":`+jsonString(s.Command)+`}]}`)
	}
	return string(d), places, nil
}

// ensure finds a list or an object whose parent exists, and adds it empty if it is missing.
func (d jsonDoc) ensure(empty string, keys ...string) (jsonDoc, node, error) {
	parent, _ := d.find(d.root(), keys[:len(keys)-1]...)
	if _, found := d.find(parent, keys[len(keys)-1]); !found {
		d = d.add(parent, keys[len(keys)-1], empty)
	}
	n, _ := d.find(d.root(), keys...)
	if d[n.value] != empty[0] {
		return d, n, fmt.Errorf("%s should have the form %c…%c: mend it first", strings.Join(keys, "."), empty[0], empty[1])
	}
	return d, n, nil
}

// placed is one of rkflow's hooks, in the hooks of the group at a place of an event's list.
type placed struct {
	hook, hooks, group node
	place              int
}

func (d jsonDoc) marked(list node, mark string) (ours []placed) {
	for place, group := range d.children(list) {
		hooks, _ := d.find(group, "hooks")
		for _, hook := range d.children(hooks) {
			var h struct{ Command string }
			if json.Unmarshal([]byte(d[hook.value:hook.end]), &h) == nil && strings.HasSuffix(h.Command, mark) {
				ours = append(ours, placed{hook, hooks, group, place})
			}
		}
	}
	return ours
}

// removeHooks takes out rkflow's hooks, and each group, list and object that held nothing else.
func removeHooks(text, mark string) (string, error) {
	if !strings.Contains(text, mark) {
		return text, nil
	}
	d, err := parseJSON(text)
	for more := err == nil; more; {
		d, more = d.removeHook(mark)
	}
	return string(d), err
}

func (d jsonDoc) removeHook(mark string) (_ jsonDoc, found bool) {
	events, _ := d.find(d.root(), "hooks")
	for _, list := range d.children(events) {
		if ours := d.marked(list, mark); len(ours) > 0 {
			chain := []node{ours[0].hook, ours[0].hooks, ours[0].group, list, events, d.root()}
			if len(d.children(ours[0].hooks)) == 1 {
				chain = chain[2:]
				for len(chain) > 2 && len(d.children(chain[1])) == 1 {
					chain = chain[1:]
				}
			}
			return d.remove(chain[1], chain[0]), true
		}
	}
	return d, false
}
