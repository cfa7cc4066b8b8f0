package setup

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// jsonDoc is a JSON object with its spacing. Its edits leave every other byte as it is.
type jsonDoc struct{ root hujson.Value }

// parseJSON refuses comments and trailing commas, which hujson would take: a
// program that reads plain JSON would ignore the file, and rkflow's hooks with it.
func parseJSON(text string) (*jsonDoc, error) {
	if strings.TrimSpace(text) == "" {
		text = "{}\n"
	}
	var members map[string]json.RawMessage
	err := json.Unmarshal([]byte(text), &members)
	if bad, ok := errors.AsType[*json.SyntaxError](err); ok {
		before := text[:bad.Offset]
		line := 1 + strings.Count(strings.TrimSuffix(before, "\n"), "\n")
		if strings.HasSuffix(before, "/") {
			return nil, fmt.Errorf("line %d has a comment, and rkflow edits only plain JSON: take the comments out, and put them back afterwards", line)
		}
		return nil, fmt.Errorf("line %d is not valid JSON (%w): mend it first", line, err)
	} else if members == nil {
		return nil, errors.New("it is not a JSON object: mend it first")
	}
	root, err := hujson.Parse([]byte(text))
	return &jsonDoc{root}, err
}

func (d *jsonDoc) String() string { return d.root.String() }

// children lists the values in an object or a list. An edit of the parent invalidates them.
func children(parent *hujson.Value) (values []*hujson.Value) {
	if parent == nil {
		return nil
	}
	switch parent := parent.Value.(type) {
	case *hujson.Object:
		for i := range parent.Members {
			values = append(values, &parent.Members[i].Value)
		}
	case *hujson.Array:
		for i := range parent.Elements {
			values = append(values, &parent.Elements[i])
		}
	}
	return values
}

// member gives an object's value for a key, or nil. Of two equal keys the last
// counts, as it does for the programs; hujson's Find takes the first.
func member(parent *hujson.Value, key string) *hujson.Value {
	if object, ok := parent.Value.(*hujson.Object); ok {
		for i, m := range slices.Backward(object.Members) {
			if stringOf(&m.Name) == key {
				return &object.Members[i].Value
			}
		}
	}
	return nil
}

// stringOf gives the text of a JSON string, and "" for anything else.
func stringOf(v *hujson.Value) string {
	if v == nil || v.Value.Kind() != '"' {
		return ""
	}
	return v.Value.(hujson.Literal).String()
}

// margin gives the indentation of the line in which a value starts.
func (d *jsonDoc) margin(v *hujson.Value) string {
	d.root.UpdateOffsets()
	before := d.String()[:v.StartOffset]
	line := before[strings.LastIndexByte(before, '\n')+1:]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// add puts a value last in a list, or with a key in an object, laid out like its neighbours.
func (d *jsonDoc) add(to *hujson.Value, key, text string) {
	step, eol := "  ", lineEnd(d.String())
	if members := d.root.Value.(*hujson.Object).Members; len(members) > 0 {
		step = d.margin(&members[0].Name)
	}
	outer, siblings := d.margin(to), children(to)
	lead := outer + step
	if len(siblings) > 0 {
		lead = d.margin(siblings[len(siblings)-1])
	}
	var before, closing hujson.Extra
	if step != "" { // else the file is on one line
		var laidOut bytes.Buffer
		_ = json.Indent(&laidOut, []byte(text), lead, step) // the text is valid
		text = strings.ReplaceAll(laidOut.String(), "\n", eol)
		before, closing = hujson.Extra(eol+lead), hujson.Extra(eol+outer)
	}
	value, _ := hujson.Parse([]byte(text)) // the text is valid
	switch to := to.Value.(type) {
	case *hujson.Object:
		value.BeforeExtra = hujson.Extra(" ")
		name := hujson.Value{BeforeExtra: before, Value: hujson.Literal(jsonString(key))}
		to.Members = append(to.Members, hujson.ObjectMember{Name: name, Value: value})
		if len(siblings) == 0 {
			to.AfterExtra = closing
		}
	case *hujson.Array:
		value.BeforeExtra = before
		to.Elements = append(to.Elements, value)
		if len(siblings) == 0 {
			to.AfterExtra = closing
		}
	}
}

// remove takes a child out of its parent. The next child takes over the spacing before a first one.
func remove(parent, child *hujson.Value) {
	siblings := children(parent)
	at, only := slices.Index(siblings, child), len(siblings) == 1
	if at > 0 && at == len(siblings)-1 {
		siblings[at-1].AfterExtra = nil // hujson writes a trailing comma after a last child that has any
	}
	switch parent := parent.Value.(type) {
	case *hujson.Object:
		if only {
			parent.AfterExtra = nil
		} else if at == 0 {
			parent.Members[1].Name.BeforeExtra = parent.Members[0].Name.BeforeExtra
		}
		parent.Members = slices.Delete(parent.Members, at, at+1)
	case *hujson.Array:
		if only {
			parent.AfterExtra = nil
		} else if at == 0 {
			parent.Elements[1].BeforeExtra = parent.Elements[0].BeforeExtra
		}
		parent.Elements = slices.Delete(parent.Elements, at, at+1)
	}
}

func jsonString(text string) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // no string fails
	return strings.TrimSpace(b.String())
}

// lineEnd gives the line ending that a text uses.
func lineEnd(text string) string {
	if strings.Contains(text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}
