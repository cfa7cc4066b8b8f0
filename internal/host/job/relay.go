package job

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/rkflow/rkflow/internal/host/proc"
)

// Relay is `rkflow relay`, which a shell calls round a staged command: with
// "begin" before it, and with its exit code after. It gives its own exit code.
//
// In between, a detached process holds the job's lock as a wrapper would, and
// copies the command's output from a named pipe to the terminal and the file.
func (j Job) Relay(word string) (int, error) {
	switch word {
	case "begin":
		return 0, j.begin()
	case "copy":
		return 0, j.copy(os.NewFile(3, "ready"))
	}
	code, err := strconv.Atoi(word)
	if pipe, err := os.OpenFile(j.path("pipe"), os.O_WRONLY|syscall.O_NONBLOCK, 0); err == nil {
		_, _ = fmt.Fprintf(pipe, "%s%d\n", j.endMark(), code)
		_ = pipe.Close()
		_ = j.watchLock().RLock() // the prompt comes after the last output
	}
	return code, err
}

func (j Job) endMark() string { return "\x00rkflow ends " + filepath.Base(string(j)) + " " }

func (j Job) watchLock() *flock.Flock { return flock.New(j.path("lock"), flock.SetFlag(os.O_RDONLY)) }

func (j Job) begin() error {
	self, err := proc.Self()
	if err != nil {
		return err
	}
	ready, signal, err := os.Pipe()
	if err != nil {
		return err
	}
	if !j.Started() {
		cmd := exec.Command(self, "relay", string(j), "copy")
		cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = "/", os.Stdout, os.Stderr, []*os.File{signal}
		proc.Detach(cmd)
		if err := cmd.Start(); err != nil {
			return err
		}
	}
	_ = signal.Close()
	if n, _ := ready.Read(make([]byte, 1)); n == 0 {
		return errors.New("this command is not run: it has run before, or was called off")
	}
	return nil
}

func (j Job) copy(ready *os.File) error {
	lock := flock.New(j.path("lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer func() { _ = lock.Unlock() }()
	if err := j.claim(claim{}); errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	file, err := j.openOutput()
	if err := errors.Join(err, proc.MakeFIFO(j.path("pipe"))); err != nil {
		return err
	}
	shown, _ := os.ReadFile(j.path("shown"))
	_, _ = os.Stdout.Write(shown)
	_, _ = ready.Write([]byte{1})
	giveUp := time.AfterFunc(10*time.Second, func() { os.Exit(1) }) // the shell was interrupted before it opened its end
	pipe, err := os.Open(j.path("pipe"))
	if giveUp.Stop(); err != nil {
		return err
	}

	var all tail
	buffer := make([]byte, 1<<20) // holds all that a pipe can, so the mark is never split
	for {
		n, err := pipe.Read(buffer)
		if err != nil {
			return nil // the shell was interrupted or has gone, and there is no result
		}
		output, after, ended := bytes.Cut(buffer[:n], []byte(j.endMark()))
		file.write(output)
		_, _ = os.Stdout.Write(output)
		if all.add(output); !ended {
			continue
		}
		if all.written > 0 && !bytes.HasSuffix(all.data, []byte("\n")) {
			_, _ = os.Stdout.WriteString("\n") // the prompt gets a row of its own
		}
		word, after, _ := bytes.Cut(after, []byte("\n"))
		code, _ := strconv.Atoi(string(word))
		err = errors.Join(j.putResult(file.result(code, &all)), lock.Unlock())
		_, _ = io.Copy(os.Stdout, io.MultiReader(bytes.NewReader(after), pipe)) // from what it left in the background
		return err
	}
}

// Running reports whether the job has started and may yet get a result.
func (j Job) Running() bool {
	if !j.Started() {
		return false
	}
	lock := j.watchLock()
	defer func() { _ = lock.Unlock() }()
	free, err := lock.TryRLock()
	return err == nil && !free
}

// Took gives the time from the job's start to its result.
func (j Job) Took() time.Duration {
	started, early := os.Stat(j.path("started"))
	ended, late := os.Lstat(j.path("result"))
	if early != nil || late != nil {
		return 0
	}
	return ended.ModTime().Sub(started.ModTime())
}

// Settle waits while the job is running, for so long at most.
func (j Job) Settle(most time.Duration) {
	for begun := time.Now(); j.Running() && time.Since(begun) < most; {
		time.Sleep(5 * time.Millisecond)
	}
}
