package scripted

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"
	"unicode/utf8"
)

// Kind says what an Entry records.
type Kind string

// The kinds of entry, with what their Text and Detail hold.
const (
	Started     Kind = "started"     // the process started: Argv, Dir and Env
	Ready       Kind = "ready"       // the input box is up and has been reported; Text is Claude's session id
	Pasted      Kind = "pasted"      // the bytes between the paste markers
	Prompted    Kind = "prompted"    // a submitted prompt, untrimmed, with pasted CRs as LFs
	Commanded   Kind = "commanded"   // Claude took the input as a /command or a !command
	Mistook     Kind = "mistook"     // an early Enter; Detail is "newline" or "swallowed"
	Stray       Kind = "stray"       // a key's name or a paste; Detail is "empty", "turn" or "dialog"
	Asked       Kind = "asked"       // a request's command, file or question
	Shown       Kind = "shown"       // its dialog, or the "wall", is drawn
	Answered    Kind = "answered"    // "allow", "always", "auto", "deny", "cancel" or the chosen text; Detail is the key, or "hook"
	Replied     Kind = "replied"     // the reply, before it is reported
	Failed      Kind = "failed"      // the API error or the usage limit
	Interrupted Kind = "interrupted" // by Esc or a declined dialog
	Ended       Kind = "ended"       // the turn is over and has been reported
	HookFailed  Kind = "hook_failed" // the error and the hook's standard error
	Exited      Kind = "exited"      // why
)

// Entry is one line of an agent's log.
type Entry struct {
	Time   time.Time `json:"time"`
	PID    int       `json:"pid"`
	Kind   Kind      `json:"kind"`
	Text   string    `json:"text,omitempty"`
	Detail string    `json:"detail,omitempty"`
	Argv   []string  `json:"argv,omitempty"` // what follows the script's path
	Dir    string    `json:"dir,omitempty"`
	Env    []string  `json:"env,omitempty"`
}

// record keeps the bytes of a Text that JSON cannot carry.
type record struct {
	Entry
	Raw []byte `json:"raw,omitempty"`
}

// Log is what an agent logged, oldest first.
type Log []Entry

// ReadLog reads the whole lines of a log. A missing file is an empty log.
func ReadLog(path string) (Log, error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var log Log
	for line := range bytes.Lines(data[:bytes.LastIndexByte(data, '\n')+1]) {
		var r record
		if err := json.Unmarshal(line, &r); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, len(log)+1, err)
		}
		if r.Raw != nil {
			r.Text = string(r.Raw)
		}
		log = append(log, r.Entry)
	}
	return log, nil
}

// Of gives the entries of one kind.
func (l Log) Of(kind Kind) Log {
	var found Log
	for _, e := range l {
		if e.Kind == kind {
			found = append(found, e)
		}
	}
	return found
}

// Texts gives the Text of each entry of one kind.
func (l Log) Texts(kind Kind) []string {
	var texts []string
	for _, e := range l.Of(kind) {
		texts = append(texts, e.Text)
	}
	return texts
}

// logger is the path of a log, or empty for none.
type logger string

func (l logger) note(kind Kind, text, detail string) {
	l.write(Entry{Kind: kind, Text: text, Detail: detail})
}

func (l logger) write(e Entry) {
	if l == "" {
		return
	}
	e.Time, e.PID = time.Now(), os.Getpid()
	r := record{Entry: e}
	if !utf8.ValidString(e.Text) {
		r.Raw = []byte(e.Text)
	}
	must(appendJSON(string(l), r))
}

// appendJSON adds a line in one write, so that several processes can share a file.
func appendJSON(path string, v any) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	enc := json.NewEncoder(f)
	enc.SetEscapeHTML(false)
	return errors.Join(enc.Encode(v), f.Close())
}
