package setup

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// jsonDoc is the text of a valid JSON object. Its edits leave every other byte as it is.
type jsonDoc string

// node is a value in a jsonDoc. A member of an object starts at its key, before its value.
type node struct {
	key               string
	start, value, end int
}

func parseJSON(text string) (jsonDoc, error) {
	if strings.TrimSpace(text) == "" {
		return "{}\n", nil
	}
	var members map[string]json.RawMessage
	err := json.Unmarshal([]byte(text), &members)
	if bad, ok := errors.AsType[*json.SyntaxError](err); ok {
		before := text[:bad.Offset]
		line := 1 + strings.Count(strings.TrimSuffix(before, "\n"), "\n")
		if strings.HasSuffix(before, "/") {
			return "", fmt.Errorf("line %d has a comment, and rkflow edits only plain JSON: take the comments out, and put them back afterwards", line)
		}
		return "", fmt.Errorf("line %d is not valid JSON (%w): mend it first", line, err)
	} else if members == nil {
		return "", errors.New("it is not a JSON object: mend it first")
	}
	return jsonDoc(text), nil
}

const jsonSpace = " \t\r\n"

// skip gives the first place from at on that holds none of the characters.
func (d jsonDoc) skip(at int, characters string) int {
	return len(d) - len(strings.TrimLeft(string(d[at:]), characters))
}

func (d jsonDoc) root() node {
	start := d.skip(0, jsonSpace)
	return node{"", start, start, len(strings.TrimRight(string(d), jsonSpace))}
}

// children lists the members of an object, or the elements of a list.
func (d jsonDoc) children(n node) (list []node) {
	if d[n.value] != '{' && d[n.value] != '[' {
		return nil
	}
	decoder := json.NewDecoder(strings.NewReader(string(d[n.value:n.end])))
	at := func() int { return n.value + int(decoder.InputOffset()) }
	// The text is valid, so no read fails.
	for _, _ = decoder.Token(); decoder.More(); {
		child := node{start: d.skip(at(), jsonSpace+",")}
		if d[n.value] == '{' {
			key, _ := decoder.Token()
			child.key, _ = key.(string)
		}
		var value json.RawMessage
		_ = decoder.Decode(&value)
		child.value, child.end = at()-len(value), at()
		list = append(list, child)
	}
	return list
}

// find follows keys from a node. Of two equal keys the last counts.
func (d jsonDoc) find(n node, keys ...string) (_ node, found bool) {
	for _, key := range keys {
		found = false
		for _, child := range d.children(n) {
			if child.key == key {
				n, found = child, true
			}
		}
		if !found {
			return n, false
		}
	}
	return n, true
}

// margin gives the indentation of the line that a place is in.
func (d jsonDoc) margin(at int) string {
	start := strings.LastIndexByte(string(d[:at]), '\n') + 1
	return string(d[start:d.skip(start, " \t")])
}

// add puts a value last in a list, or with a key in an object, laid out like its neighbours.
func (d jsonDoc) add(to node, key, value string) jsonDoc {
	step := "  "
	if members := d.children(d.root()); len(members) > 0 {
		step = d.margin(members[0].start)
	}
	if key != "" {
		key = jsonString(key) + ": "
	}
	outer, eol := d.margin(to.start), lineEnd(string(d))
	lead, from, until, tail := outer+step, to.value+1, to.end-1, eol+outer
	var comma string
	if siblings := d.children(to); len(siblings) > 0 {
		last := siblings[len(siblings)-1]
		lead, from, until, comma, tail = d.margin(last.start), last.end, last.end, ",", ""
	}
	if step == "" { // a file on one line
		return d[:from] + jsonDoc(comma+key+value) + d[until:]
	}
	var laidOut bytes.Buffer
	_ = json.Indent(&laidOut, []byte(value), lead, step) // the value is valid
	return d[:from] + jsonDoc(comma+eol+lead+key+strings.ReplaceAll(laidOut.String(), "\n", eol)+tail) + d[until:]
}

// remove takes a child out of its parent.
func (d jsonDoc) remove(parent, child node) jsonDoc {
	switch siblings := d.children(parent); {
	case len(siblings) == 1:
		return d[:parent.value+1] + d[parent.end-1:]
	case siblings[0] == child:
		return d[:child.start] + d[siblings[1].start:]
	}
	before := strings.TrimRight(string(d[:child.start]), jsonSpace+",")
	return jsonDoc(before) + d[child.end:]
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
