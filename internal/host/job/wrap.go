package job

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"syscall"

	"github.com/gofrs/flock"

	"github.com/rkflow/rkflow/internal/host/proc"
)

// Wrap is `rkflow wrap`: it runs the job, unless another wrapper has claimed it.
func (j Job) Wrap() error {
	lock := flock.New(j.path("lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	if err := j.claim(claim{os.Getpid(), proc.Started(1)}); errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}

	var result Result
	s, err := j.start()
	if err == nil {
		result = s.collect()
	} else {
		result = Result{ExitCode: 126, Output: fmt.Sprint("rkflow: ", err)}
	}
	err = errors.Join(j.putResult(result), lock.Unlock(), os.Stdout.Close())
	if s != nil {
		s.pump(nil) // what it left in the background would die of a closed pipe
	}
	return err
}

// claim marks the job as started, or fails with fs.ErrExist.
func (j Job) claim(c claim) error {
	data, _ := json.Marshal(c)
	if err := j.put("started", data, os.Link); err != nil {
		return err
	}
	if dir, err := os.Open(string(j)); err == nil { // the claim must outlive a loss of power
		_ = errors.Join(dir.Sync(), dir.Close())
	}
	return nil
}

// session is a command that runs, with its output.
type session struct {
	cmd         *exec.Cmd
	pipes       [2]*os.File // its standard output and error; nil once at their end
	file        *outputFile
	all, stdout tail
}

func (j Job) start() (*session, error) {
	shell, err := exec.LookPath("bash")
	if err != nil {
		shell = "/bin/sh"
	}
	s := &session{cmd: exec.Command(shell, j.path("script"))}
	if stdin, err := os.Open(j.path("stdin")); err == nil {
		s.cmd.Stdin = stdin
	}
	if s.file, err = j.openOutput(); err != nil {
		return nil, err
	}
	for i, end := range []*io.Writer{&s.cmd.Stdout, &s.cmd.Stderr} {
		var in *os.File
		if s.pipes[i], in, err = os.Pipe(); err != nil {
			return nil, err
		}
		defer func() { _ = in.Close() }()
		*end = in
	}
	proc.OwnGroup(s.cmd) // so that its `kill 0` spares the wrapper
	if err := s.cmd.Start(); err != nil {
		return nil, err
	}
	return s, nil
}

// collect waits for the command's end.
func (s *session) collect() Result {
	exited, exit, err := os.Pipe()
	if err != nil {
		return Result{ExitCode: 126, Output: fmt.Sprint("rkflow: ", err)}
	}
	ended := make(chan *os.ProcessState, 1)
	go func() {
		_ = s.cmd.Wait()
		ended <- s.cmd.ProcessState
		_ = exit.Close()
	}()
	s.pump(exited)
	end := <-ended
	code := end.ExitCode()
	if status, ok := end.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		code = 128 + int(status.Signal())
	}
	result := s.file.result(code, &s.all)
	result.Stdout = s.stdout.String()
	return result
}

// pump copies output until both pipes end, or given exited until that ends. One
// loop reads both, to keep the order of their lines as far as pipes can.
func (s *session) pump(exited *os.File) {
	buffer := make([]byte, 1<<20) // holds all that a pipe can
	for exited != nil || s.pipes != [2]*os.File{} {
		ready := proc.Readable(exited, s.pipes[0], s.pipes[1])
		if ready[0] { // what it wrote last may have come after the pipes were polled
			ready = proc.Readable(exited, s.pipes[0], s.pipes[1])
		}
		for i, pipe := range s.pipes {
			if !ready[i+1] {
				continue
			}
			n, err := pipe.Read(buffer)
			if err != nil {
				s.pipes[i] = nil
			}
			s.file.write(buffer[:n])
			if s.all.add(buffer[:n]); i == 0 {
				s.stdout.add(buffer[:n])
			}
		}
		if ready[0] {
			return
		}
	}
}
