package job

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/rkflow/rkflow/internal/host/fault"
)

// MaxFile is how much of the start of a command's output its file holds.
const MaxFile = 256 << 20

// maxFolder is how much output the jobs in one folder hold, before each further file holds only MaxOutput.
const maxFolder = 2 << 30

// outputFile writes what a command prints. The command runs on whatever becomes of that.
type outputFile struct {
	file  *os.File
	size  int64
	limit int64 // 0 until the file is to pass MaxOutput, which few do
	gap   int64 // the bytes that have been lost since the last that were written
	lost  int64
	cause error
}

func (j Job) openOutput() (*outputFile, error) {
	file, err := os.OpenFile(j.OutputFile(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	return &outputFile{file: file}, err
}

// limitOf gives the size that an output file may reach, beside those of the other jobs in its folder.
func limitOf(output string) int64 {
	folder, left := filepath.Dir(filepath.Dir(output)), int64(maxFolder)
	jobs, _ := os.ReadDir(folder) // what cannot be read is not counted
	for _, entry := range jobs {
		other := Job(filepath.Join(folder, entry.Name())).OutputFile()
		if info, err := os.Stat(other); err == nil && other != output {
			left -= info.Size()
		}
	}
	return min(max(left, MaxOutput), MaxFile)
}

func (o *outputFile) write(p []byte) {
	if o.limit == 0 && o.size+int64(len(p)) > MaxOutput {
		o.limit = limitOf(o.file.Name())
	}
	fits := p[:min(int64(len(p)), max(o.limit, MaxOutput)-o.size)]
	var n int
	var err error
	if len(fits) > 0 {
		defer fault.Write("a command's output")()
		o.markGap()
		n, err = o.file.Write(fits)
	}
	if o.size += int64(n); n == len(p) {
		return
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		o.cause = failed.Err
	} else if o.limit < MaxFile {
		o.cause = fmt.Errorf("the output of all commands has reached its limit of %d GiB", maxFolder>>30)
	} else {
		o.cause = fmt.Errorf("the file has reached its limit of %d MiB", MaxFile>>20)
	}
	o.gap, o.lost = o.gap+int64(len(p)-n), o.lost+int64(len(p)-n)
	_ = os.Chtimes(o.file.Name(), time.Time{}, time.Now()) // it is still a sign of life
}

// markGap says in the file where bytes are missing, if it can.
func (o *outputFile) markGap() {
	if o.gap == 0 {
		return
	}
	if _, err := fmt.Fprintf(o.file, "\n[rkflow: %d bytes are missing here: %v]\n", o.gap, o.cause); err == nil {
		o.gap = 0
	}
}

// result gives a command's result, with any loss.
func (o *outputFile) result(code int, all *tail) Result {
	r := Result{ExitCode: code, Output: all.String(), Truncated: all.written > MaxOutput || o.lost > 0}
	if o.markGap(); o.lost > 0 {
		r.Loss = fmt.Sprintf("%d bytes of its output are not in %s: %v", o.lost, o.file.Name(), o.cause)
	}
	return r
}

// Shorten frees the room that a large output takes. It keeps the start.
func (j Job) Shorten() error {
	const kept = 64 << 10
	if info, err := os.Stat(j.OutputFile()); err != nil || info.Size() <= kept {
		return nil //nolint:nilerr // a file that is not there takes no room
	}
	return os.Truncate(j.OutputFile(), kept)
}

// tail keeps the last MaxOutput bytes of a stream.
type tail struct {
	data    []byte
	written int64
}

func (t *tail) add(p []byte) {
	t.written += int64(len(p))
	if t.data = append(t.data, p...); len(t.data) > 2*MaxOutput {
		t.data = t.data[:copy(t.data, t.data[len(t.data)-MaxOutput:])]
	}
}

func (t *tail) String() string {
	text := string(t.data[max(0, len(t.data)-MaxOutput):])
	return strings.ToValidUTF8(strings.TrimSuffix(text, "\n"), "\uFFFD")
}
