// Package setup changes a user's own agent settings so that agents started by
// hand report their state, and takes the change out again.
package setup

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/rkflow/rkflow/mux/program"
	"github.com/rkflow/rkflow/state"
)

// Change is what is to happen to one file.
type Change struct {
	Path string `json:"path"`
	Diff string `json:"diff"`

	to       content
	original *content // what an undo is to give back; nil in an undo
}

// trace is a file as it was without rkflow's part, and as rkflow left it.
type trace struct{ Original, Written content }

const traces = state.Table[trace]("setup")

// editor puts rkflow's part into the text of one file, or takes it out.
type editor struct {
	path        string
	add, remove func(string) (string, error)
}

// editors lists a program's files. An add may depend on those before it.
func editors(s program.Setup) []editor {
	var places map[string]int
	return []editor{{
		s.HookFile,
		func(text string) (_ string, err error) {
			text, places, err = addHooks(text, s)
			return text, err
		},
		func(text string) (string, error) { return removeHooks(text, s.Mark) },
	}, {
		s.KeyFile,
		func(text string) (string, error) { return setKeys(text, s.Keys(places)) },
		func(text string) (string, error) { return removeKeys(text, nil) },
	}, {
		s.OwnFile,
		func(text string) (string, error) {
			if text != "" && !strings.Contains(text, s.Mark) {
				return "", errors.New("rkflow did not write it: give it another name")
			}
			return s.OwnText, nil
		},
		func(text string) (string, error) {
			if strings.Contains(text, s.Mark) {
				return "", nil
			}
			return text, nil
		},
	}}
}

// Plan works out the changes that set a program up, or undo that. It writes nothing.
func Plan(home state.Home, s program.Setup, undo bool) ([]Change, error) {
	changes := []Change{}
	for _, e := range editors(s) {
		if e.path == "" {
			continue
		}
		change, err := e.plan(home, undo)
		if err != nil {
			return nil, fmt.Errorf("cannot change %s: %w", e.path, err)
		}
		if change != nil {
			changes = append(changes, *change)
		}
	}
	return changes, nil
}

// plan gives nil for a file that is as it should be.
func (e editor) plan(home state.Home, undo bool) (*Change, error) {
	now, err := read(e.path)
	if err != nil {
		return nil, err
	}
	t, traced, err := traces.Read(home.Shared(), e.path)
	if err != nil {
		return nil, err
	}
	original := t.Original
	if !traced || !now.equal(t.Written) {
		if original, err = now.edited(e.remove); err != nil {
			return nil, err
		}
	}
	c := Change{Path: e.path, to: original}
	if !undo {
		c.original = &original
		if c.to, err = now.edited(e.add); err != nil {
			return nil, err
		}
	}
	if c.to.equal(now) {
		return nil, nil
	}
	c.Diff = string(diff.Diff(e.path, now.Data, e.path, c.to.Data))
	_, c.Diff, _ = strings.Cut(c.Diff, "\n") // the first line only repeats the names
	return &c, nil
}

// Apply makes the changes. Each file is replaced whole, or not at all.
func Apply(home state.Home, changes []Change) error {
	for _, c := range changes {
		if c.original != nil {
			if err := traces.Write(home.Shared(), c.Path, trace{*c.original, c.to}); err != nil {
				return err
			}
		}
		if err := c.to.write(c.Path); err != nil {
			return fmt.Errorf("cannot change %s: %w", c.Path, err)
		}
		if c.original == nil {
			if err := traces.Remove(home.Shared(), c.Path); err != nil {
				return err
			}
		}
	}
	return nil
}

// edited passes the text, less any byte order mark, through an edit. A file that the edit empties goes.
func (c content) edited(edit func(string) (string, error)) (content, error) {
	if bytes.IndexByte(c.Data, 0) >= 0 {
		return c, errors.New("it is not UTF-8 text: save it as UTF-8")
	}
	body := bytes.TrimPrefix(c.Data, []byte("\ufeff"))
	text, err := edit(string(body))
	if err != nil || text == string(body) {
		return c, err
	}
	return content{text != "", []byte(string(c.Data[:len(c.Data)-len(body)]) + text)}, nil
}
