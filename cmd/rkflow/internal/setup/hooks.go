package setup

import (
	"fmt"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/rkflow/rkflow/mux/program"
)

// addHooks gives a settings file with rkflow's hooks, and the place of each in
// its event's list. One that is there already keeps its place.
func addHooks(text string, s program.Setup) (string, map[string]int, error) {
	d, err := parseJSON(text)
	if err != nil {
		return "", nil, err
	}
	events, err := d.ensure(&d.root, "", "hooks", "{}")
	if err != nil {
		return "", nil, err
	}
	places := map[string]int{}
	for _, h := range s.Hooks {
		list, err := d.ensure(events, "hooks.", h.Event, "[]")
		if err != nil {
			return "", nil, err
		}
		if ours, found := marked(list, s.Mark); found {
			member(ours.hook, "command").Value = hujson.Literal(jsonString(s.Command))
			places[h.Event] = ours.place
			continue
		}
		var matcher string
		if h.Matcher != "" {
			matcher = `"matcher":` + jsonString(h.Matcher) + ","
		}
		places[h.Event] = len(children(list))
		d.add(list, "", `{`+matcher+`"hooks":[{"type":"command","command":`+jsonString(s.Command)+`}]}`)
	}
	return d.String(), places, nil
}

// ensure finds a list or an object by its key, and adds it empty if it is missing. prefix names the parent in an error.
func (d *jsonDoc) ensure(parent *hujson.Value, prefix, key, empty string) (*hujson.Value, error) {
	if member(parent, key) == nil {
		d.add(parent, key, empty)
	}
	v := member(parent, key)
	if v.Value.Kind() != hujson.Kind(empty[0]) {
		return nil, fmt.Errorf("%s%s should have the form %c…%c: mend it first", prefix, key, empty[0], empty[1])
	}
	return v, nil
}

// placed is one of rkflow's hooks, in the hooks of the group at a place of an event's list.
type placed struct {
	hook, hooks, group *hujson.Value
	place              int
}

// marked finds the first of rkflow's hooks in an event's list.
func marked(list *hujson.Value, mark string) (_ placed, found bool) {
	for place, group := range children(list) {
		hooks := member(group, "hooks")
		for _, hook := range children(hooks) {
			if strings.HasSuffix(stringOf(member(hook, "command")), mark) {
				return placed{hook, hooks, group, place}, true
			}
		}
	}
	return placed{}, false
}

// removeHooks takes out rkflow's hooks, and each group, list and object that held nothing else.
func removeHooks(text, mark string) (string, error) {
	if !strings.Contains(text, mark) {
		return text, nil
	}
	d, err := parseJSON(text)
	if err != nil {
		return "", err
	}
	for more := true; more; {
		more = d.removeHook(mark)
	}
	return d.String(), nil
}

func (d *jsonDoc) removeHook(mark string) (found bool) {
	events := member(&d.root, "hooks")
	for _, list := range children(events) {
		if ours, found := marked(list, mark); found {
			chain := []*hujson.Value{ours.hook, ours.hooks, ours.group, list, events, &d.root}
			if len(children(ours.hooks)) == 1 {
				chain = chain[2:]
				for len(chain) > 2 && len(children(chain[1])) == 1 {
					chain = chain[1:]
				}
			}
			remove(chain[1], chain[0])
			return true
		}
	}
	return false
}
