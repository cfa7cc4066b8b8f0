package profile

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/internal/programs/lazy"
)

// File is a profile as it is written.
type File struct {
	Name string `json:"name"`
	Path string `json:"path"`
	Text string `json:"text"`

	Unreadable string `json:"unreadable,omitempty"` // why it has no Text
}

// Resolve reads the first of the files that has a name, and those that it extends. One that extends its own
// name means the next of that name. native gives the programs that are written in Go.
func Resolve(name string, files []File, native func(string) (programs.Program, bool)) (Resolved, error) {
	at := slices.IndexFunc(files, func(f File) bool { return f.Name == name })
	if at < 0 {
		if _, known := native(name); !known {
			return Resolved{}, fmt.Errorf("%w %q", errUnknown, name)
		}
		return Resolved{Family: name}, nil
	}
	file := files[at]
	r, err := resolveFile(file, slices.Delete(slices.Clone(files), at, at+1), native)
	if err != nil {
		return r, fmt.Errorf("%s: %s", file.Path, strings.Join(strings.Fields(strings.TrimPrefix(err.Error(), "yaml: ")), " "))
	}
	return r, nil
}

var errUnknown = errors.New("there is no program called")

func resolveFile(file File, others []File, native func(string) (programs.Program, bool)) (r Resolved, err error) {
	var own Profile
	if file.Unreadable != "" {
		return r, errors.New(file.Unreadable)
	} else if err := decode(file.Text, &own); err != nil {
		return r, err
	}
	_, hides := native(file.Name)
	switch r.Family = file.Name; {
	case !regexp.MustCompile(`^[A-Za-z0-9][\w.-]*$`).MatchString(file.Name) || file.Name == "shell" || file.Name == "custom":
		return r, errors.New("a program's name is letters, digits, dots and dashes, and is neither shell nor custom")
	case own.Extends != "":
		if r, err = Resolve(own.Extends, others, native); errors.Is(err, errUnknown) {
			return r, fmt.Errorf("it extends %q, which is no program, or extends this one", own.Extends)
		} else if err != nil {
			return r, err
		}
	case hides:
		return r, fmt.Errorf("%s is a built-in program: add `extends: %[1]s`, or take another name", file.Name)
	case len(own.Command) == 0:
		return r, errors.New("it needs command, or extends")
	}
	// Its own keys replace those that it inherits, and a map gains entries. These lists grow.
	inherited := r.Profile
	if err := decode(file.Text, &r.Profile); err != nil {
		return r, err
	}
	r.Args, r.Dialogs = slices.Concat(inherited.Args, own.Args), slices.Concat(own.Dialogs, inherited.Dialogs)
	r.Hooks.Events = slices.Concat(own.Hooks.Events, inherited.Hooks.Events)
	r.Transcript.Events = slices.Concat(own.Transcript.Events, inherited.Transcript.Events)
	base, _ := native(r.Family)
	return r, r.check(base)
}

func decode(text string, into *Profile) error {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	decoder.KnownFields(true)
	err := decoder.Decode(into)
	if invalid, ok := errors.AsType[*yaml.TypeError](err); ok {
		return errors.New(regexp.MustCompile(`field (\S+) not found in type [\w.]+`).ReplaceAllString(strings.Join(invalid.Errors, "; "), "unknown key $1"))
	} else if errors.Is(err, io.EOF) {
		return nil
	} else if more := any(nil); err == nil && decoder.Decode(&more) == nil && more != nil {
		return errors.New("it has more than one document: remove the --- between them")
	}
	return err
}

// check finds what would go wrong in the middle of a run. base is nil for a profile that extends no program in Go.
func (p Profile) check(base programs.Program) error {
	var problems []error
	fault := func(key string, err error) {
		if err != nil {
			problems = append(problems, fmt.Errorf("%s: %w;", key, err)) // they are joined in one line
		}
	}
	demand := func(key string, holds bool, otherwise string) {
		if !holds {
			fault(key, errors.New(otherwise))
		}
	}
	pattern := func(key, text string, groups int) {
		re, err := regexp.Compile(text)
		fault(key, err)
		demand(key, err != nil || text == "" || re.NumSubexp() >= groups, "it needs a group in ( )")
	}
	expressions := func(key string, texts ...string) {
		for _, text := range texts {
			if text != "" {
				_, err := compile(text)
				fault(key, err)
			}
		}
	}
	pattern("ready", p.Ready, 0)
	pattern("busy", p.Busy, 0)
	pattern("input", p.Input, 1)
	pattern("placeholder", p.Placeholder, 0)
	pattern("interrupted", p.Interrupted, 0)
	pattern("error", p.Error, 1)
	demand("ready", p.Ready == "" || p.Input == "" && (base == nil || base.Traits().Unreadable), "this program's input box is read, so give a pattern of that as input")
	for _, d := range p.Dialogs {
		pattern("dialogs", d.Match, 0)
		_, known := dialogKeys()[d.Keys]
		demand("dialogs", d.Match != "" && slices.Contains([]string{"permission", "question", "wall", "menu"}, d.Kind), "each needs match, and a kind of permission, question, wall or menu")
		demand("dialogs", known, "keys is arrows, digit, digit-enter or none")
	}
	for _, r := range slices.Concat(p.Hooks.Events, p.Transcript.Events) {
		_, known := meanings()[r.Is]
		demand("events", known && r.If != "", fmt.Sprintf("each needs if, and an is that the schema names, not %q", r.Is))
		expressions("events", r.If, r.Text, r.Dir, r.With)
	}
	u := p.Transcript.Usage
	expressions("hooks", p.Hooks.Session, p.Hooks.Transcript)
	expressions("usage", u.If, u.ID, u.Model, u.Time, u.Input, u.Cached, u.Output)
	demand("usage", u == Usage{} || u.If != "" && u.ID != "", "it needs if and id")
	demand("hooks", (p.Hooks.Allow == "") == (p.Hooks.Deny == ""), "give both allow and deny, or neither")
	for _, key := range p.Interrupt {
		demand("interrupt", keys()[key] != "", "a key is esc or ctrl-c")
	}
	for _, text := range []string{p.Settle, p.Warmup} {
		if text != "" {
			_, err := time.ParseDuration(text)
			fault("settle and warmup", err)
		}
	}
	for name := range p.Files {
		demand("files", filepath.IsLocal(name), name+" is not inside {scratch}")
	}
	for _, a := range []struct {
		key   string
		words Words
		value string
	}{{"model", p.Model, "{model}"}, {"effort", p.Effort, "{effort}"}, {"instructions", p.Instructions, "{instructions}"}, {"start", p.Start, "{session}"}} {
		demand(a.key, a.words == nil || strings.Contains(strings.Join(a.words, " "), a.value), "it is arguments, one of which holds "+a.value)
	}
	// These keys are not an agent's of the same name. A true would go to the program as a word, and pass for a sandbox.
	const notArguments = "it is the arguments that give the program this, and an agent in a flow asks for it"
	demand("sandbox", p.Sandbox == nil || slices.ContainsFunc(p.Sandbox, func(word string) bool { return strings.HasPrefix(word, "-") }), notArguments)
	demand("mcp", !isTruth(p.MCP), notArguments)
	demand("resume", !isTruth(p.Resume), "it is the arguments that carry on a conversation")
	for _, name := range slices.Sorted(maps.Keys(p.Env)) {
		unfilled := variable().FindString(p.Env[name])
		demand("env", unfilled == "", fmt.Sprintf("%s would hold %s as it is: write ~/ for your home, or set it in a script that command names", name, unfilled))
		demand("env", name != "PATH", "PATH is the run's: give command a whole path, or set it in a script")
	}
	if err := errors.Join(problems...); err != nil {
		return errors.New(strings.TrimSuffix(err.Error(), ";"))
	}
	return nil
}

// variable matches what a shell would fill in, and seldom a part of a secret.
var variable = lazy.Regexp(`(?:^|\B)\$[A-Z_]\w*|\$\{\w+|^\$\(`)

func isTruth(w Words) bool {
	return len(w) == 1 && slices.Contains([]string{"true", "false", "yes", "no", "on", "off"}, strings.ToLower(w[0]))
}
