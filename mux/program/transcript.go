package program

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// transcript is a file of JSON records, one a line, that a program appends to.
type transcript struct {
	file *os.File
	size int64 // up to the end of its last whole record
	err  error // the first failure to read it
}

// recall opens m.Transcript, if there is one, and has read fill in the rest.
func recall(m Memory, read func(*transcript, *Memory)) (Memory, error) {
	if m.Transcript == "" {
		return m, nil
	}
	file, err := os.Open(m.Transcript)
	if errors.Is(err, fs.ErrNotExist) {
		return m, nil
	}
	if err != nil {
		return m, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return m, err
	}
	t := &transcript{file: file, size: info.Size()}
	for line := range t.lines(t.size) {
		if !bytes.HasSuffix(line, []byte("\n")) {
			t.size -= int64(len(line)) // still being written
		}
		break
	}
	m.Size = t.size
	read(t, &m)
	return m, t.err
}

// lines yields the lines before an offset, last first.
func (t *transcript) lines(end int64) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		var held []byte
		for end > 0 {
			chunk := make([]byte, min(end, max(32<<10, int64(len(held)))))
			end -= int64(len(chunk))
			if _, err := t.file.ReadAt(chunk, end); err != nil {
				t.err = err
				return
			}
			held = append(chunk, held...)
			for {
				i := bytes.LastIndexByte(held[:len(held)-1], '\n')
				if i < 0 {
					break
				}
				if !yield(held[i+1:]) {
					return
				}
				held = held[:i+1]
			}
		}
		if len(held) > 0 {
			yield(held)
		}
	}
}

// backward yields the records before an offset, last first.
func backward[R any](t *transcript, end int64) iter.Seq[R] {
	return func(yield func(R) bool) {
		for line := range t.lines(end) {
			if record, ok := decode[R](line); ok && !yield(record) {
				return
			}
		}
	}
}

// forward yields the records from an offset on, each with its own offset.
func forward[R any](t *transcript, at int64) iter.Seq2[int64, R] {
	return func(yield func(int64, R) bool) {
		if at < 0 || at >= t.size {
			return
		}
		reader := bufio.NewReader(io.NewSectionReader(t.file, at, t.size-at))
		for at < t.size {
			line, err := reader.ReadBytes('\n')
			if err != nil {
				t.err = err
				return
			}
			if record, ok := decode[R](line); ok && !yield(at, record) {
				return
			}
			at += int64(len(line))
		}
	}
}

// decode reads a record. Kinds of record give one key different types, so a
// field of another type is left empty.
func decode[R any](line []byte) (record R, ok bool) {
	var mismatch *json.UnmarshalTypeError
	err := json.Unmarshal(line, &record)
	return record, err == nil || errors.As(err, &mismatch)
}

// parts is a message's content: a string, or a list of blocks.
type parts []struct {
	Type    string          `json:"type"`
	Text    string          `json:"text"`
	ID      string          `json:"id"`
	Call    string          `json:"tool_use_id"`
	Input   json.RawMessage `json:"input"`
	Thought bool            `json:"thought"`
}

func (p *parts) UnmarshalJSON(data []byte) error {
	type blocks parts
	if bytes.HasPrefix(data, []byte(`"`)) {
		*p = make(parts, 1)
		return json.Unmarshal(data, &(*p)[0].Text)
	}
	list, _ := decode[blocks](data)
	*p = parts(list)
	return nil
}

func (p parts) text() string {
	var text []byte
	for _, part := range p {
		if !part.Thought {
			text = append(text, part.Text...)
		}
	}
	return string(text)
}

// written reads a record's time, in the local zone as its text has it.
func written(timestamp string) time.Time {
	if t, err := time.Parse(time.RFC3339, timestamp); err == nil {
		return t.Local()
	}
	return time.Now()
}

var sessionID = lazy(`^[\w-]{8,}$`)

// newest gives the latest of the files under dir that match a pattern.
func newest(dir, pattern string) string {
	names, _ := fs.Glob(os.DirFS(dir), pattern) // it fails only on a malformed pattern
	var best string
	var bestTime time.Time
	for _, name := range slices.Backward(names) {
		path := filepath.Join(dir, name)
		if info, err := os.Stat(path); err == nil && info.ModTime().After(bestTime) {
			best, bestTime = path, info.ModTime()
		}
	}
	return best
}

// env reads the agent's environment, which is this process's if none is given.
func env(getenv func(string) string, name string) string {
	if getenv == nil {
		return os.Getenv(name)
	}
	return getenv(name)
}

// home gives a program's folder: a variable's value, or a folder in HOME.
func home(getenv func(string) string, variable, folder string) string {
	if dir := env(getenv, variable); dir != "" {
		return dir
	}
	return filepath.Join(env(getenv, "HOME"), folder)
}
