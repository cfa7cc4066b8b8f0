// Package transcript reads the files of JSON records in which programs keep their conversations.
package transcript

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

	"github.com/rkflow/rkflow/mux/internal/programs"
	"github.com/rkflow/rkflow/mux/internal/programs/lazy"
)

// File is a file of JSON records, one a line, that a program appends to.
type File struct {
	file *os.File
	Size int64 // up to the end of its last whole record
	err  error // the first failure to read it
}

// Read opens m.Transcript, if there is one, and has read fill in the rest.
func Read(m programs.Memory, read func(*File, *programs.Memory)) (programs.Memory, error) {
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
	t := &File{file: file, Size: info.Size()}
	for line := range t.Lines(t.Size) {
		if !bytes.HasSuffix(line, []byte("\n")) {
			t.Size -= int64(len(line)) // still being written
		}
		break
	}
	m.Size = t.Size
	read(t, &m)
	return m, t.err
}

// Lines yields the lines before an offset, last first.
func (t *File) Lines(end int64) iter.Seq[[]byte] {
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

// Backward yields the records before an offset, last first.
func Backward[R any](t *File, end int64) iter.Seq[R] {
	return func(yield func(R) bool) {
		for line := range t.Lines(end) {
			if record, ok := Decode[R](line); ok && !yield(record) {
				return
			}
		}
	}
}

// Forward yields the records from an offset on, each with its own offset.
func Forward[R any](t *File, at int64) iter.Seq2[int64, R] {
	return func(yield func(int64, R) bool) {
		if at < 0 || at >= t.Size {
			return
		}
		reader := bufio.NewReader(io.NewSectionReader(t.file, at, t.Size-at))
		for at < t.Size {
			line, err := reader.ReadBytes('\n')
			if err != nil {
				t.err = err
				return
			}
			if record, ok := Decode[R](line); ok && !yield(at, record) {
				return
			}
			at += int64(len(line))
		}
	}
}

// Decode reads a record. Kinds of record give one key different types, so a
// field of another type is left empty.
func Decode[R any](line []byte) (record R, ok bool) {
	var mismatch *json.UnmarshalTypeError
	err := json.Unmarshal(line, &record)
	return record, err == nil || errors.As(err, &mismatch)
}

// Parts is a message's content: a string, or a list of blocks.
type Parts []struct {
	Type    string          `json:"type"`
	Text    string          `json:"text"`
	ID      string          `json:"id"`
	Call    string          `json:"tool_use_id"`
	Input   json.RawMessage `json:"input"`
	Thought bool            `json:"thought"`
}

func (p *Parts) UnmarshalJSON(data []byte) error {
	type blocks Parts
	if bytes.HasPrefix(data, []byte(`"`)) {
		*p = make(Parts, 1)
		return json.Unmarshal(data, &(*p)[0].Text)
	}
	list, _ := Decode[blocks](data)
	*p = Parts(list)
	return nil
}

func (p Parts) Text() string {
	var text []byte
	for _, part := range p {
		if !part.Thought {
			text = append(text, part.Text...)
		}
	}
	return string(text)
}

// Written reads a record's time, in the local zone as its text has it.
func Written(timestamp string) time.Time {
	if t, err := time.Parse(time.RFC3339, timestamp); err == nil {
		return t.Local()
	}
	return time.Now()
}

var SessionID = lazy.Regexp(`^[\w-]{8,}$`)

// Newest gives the latest of the files under dir that match a pattern.
func Newest(dir, pattern string) string {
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
