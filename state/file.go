package state

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	bolt "go.etcd.io/bbolt"

	"github.com/rkflow/rkflow/internal/host/fault"
)

// format is the version of what the files hold. Raise it, with a migration,
// whenever an older rkflow would misread them.
const format = 1

// patience bounds the wait for a file's lock. Transactions take milliseconds,
// so only a stopped process holds one this long.
const patience = time.Minute

// Error is a failure of the store itself, as opposed to a missing record or a
// refused change. Work that meets one can carry on once its cause is gone.
type Error struct {
	Path string
	Err  error
}

func (e *Error) Error() string { return fmt.Sprintf("state file %s: %v", e.Path, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

// File is a bbolt file that is opened for each transaction, so that any number
// of processes can use it. They queue on a lock beside it: bbolt's own lock is
// polled every 50 ms, and starves some of them for seconds.
type File struct {
	path string
	lazy bool       // a missing file is an empty one
	turn sync.Mutex // keeps all but one goroutine from blocking a thread on the lock
}

// View reads.
func (f *File) View(read func(*Tx) error) error {
	return f.transact(false, patience, read)
}

// Update writes durably, and wholly or not at all.
func (f *File) Update(write func(*Tx) error) error {
	return f.UpdateWithin(patience, write)
}

// UpdateWithin is Update for a caller that can wait only so long for its turn.
func (f *File) UpdateWithin(wait time.Duration, write func(*Tx) error) error {
	fault.Point("before a write")
	defer fault.Point("after a write")
	defer fault.Write("the store")()
	if err := fault.Full(); err != nil {
		return &Error{f.path, err}
	}
	return f.transact(true, wait, write)
}

// ViewWithin is View, but gives up if the file is not free in time.
func (f *File) ViewWithin(wait time.Duration, read func(*Tx) error) error {
	return f.transact(false, wait, read)
}

func (f *File) transact(write bool, wait time.Duration, do func(*Tx) error) error {
	info, err := os.Stat(f.path)
	switch {
	case f.lazy && errors.Is(err, fs.ErrNotExist) && !write:
		return do(&Tx{})
	case f.lazy && errors.Is(err, fs.ErrNotExist):
		if err = create(f.path, func(*Tx) error { return nil }); errors.Is(err, fs.ErrExist) {
			err = nil
		}
	case err == nil && info.Size() == 0: // bbolt would take it for a new file
		err = errors.New("damaged: it is empty")
	}
	if err != nil {
		return &Error{f.path, err}
	}

	f.turn.Lock()
	defer f.turn.Unlock()
	lock, err := acquire(f.path+".lock", write, wait)
	if err != nil {
		return &Error{f.path, err}
	}
	defer func() { _ = lock.Unlock() }()
	return open(f.path, write, func(tx *Tx) error {
		if tx.err = checkFormat(tx.bolt); tx.err != nil {
			return nil
		}
		return do(tx)
	})
}

// acquire blocks on a lock for at most wait.
func acquire(path string, exclusive bool, wait time.Duration) (*flock.Flock, error) {
	lock := flock.New(path)
	take := lock.RLock
	if exclusive {
		take = lock.Lock
	}
	taken, late := make(chan error), make(chan struct{})
	go func() {
		select {
		case taken <- take():
		case <-late:
			_ = lock.Unlock()
		}
	}()
	for deadline := time.After(wait); ; {
		select {
		case err := <-taken:
			return lock, err
		case <-deadline:
			close(late)
			return nil, fmt.Errorf("another process has held its lock for %s", wait)
		case <-time.After(500 * time.Millisecond):
			if err := stoppedRunner(filepath.Dir(path)); err != nil {
				close(late)
				return nil, err
			}
		}
	}
}

// open runs one transaction. An error of do comes back as it is, any other as an *Error.
func open(path string, write bool, do func(*Tx) error) (err error) {
	// bbolt meets a truncated or zeroed page with a panic or a bus error, and
	// then keeps the file locked.
	var file *os.File
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if p := recover(); p != nil {
			if abandon(file); !fromDamage(p) {
				panic(fmt.Sprintf("%v\n\nThis is a bug in rkflow, and the store is as it was. Please report it, with this stack:\n%s", p, debug.Stack()))
			}
			err = &Error{path, fmt.Errorf("damaged: %v", p)}
		}
	}()
	db, err := bolt.Open(path, 0o600, &bolt.Options{
		ReadOnly: !write,
		Timeout:  patience,
		OpenFile: func(name string, flag int, mode os.FileMode) (f *os.File, err error) {
			file, err = os.OpenFile(name, flag&^os.O_CREATE, mode)
			return file, err
		},
	})
	if err != nil {
		return &Error{path, err}
	}
	db.AllocSize = 128 << 10 // or the file would double each time that it grows
	begin := db.View
	if write {
		begin = db.Update
	}
	var refused error
	err = begin(func(b *bolt.Tx) error {
		// The rest of a page that was cut reads as zeros, which can pass for an empty table.
		if info, err := file.Stat(); err == nil && info.Size() < b.Size() {
			return fmt.Errorf("damaged: it is cut short, at %d of %d bytes", info.Size(), b.Size())
		}
		tx := &Tx{bolt: b}
		if err := do(tx); tx.err == nil {
			refused = err
			return err
		}
		return tx.err
	})
	unlock(file) // closing is not enough while a child that is being started shares the descriptor
	if err = errors.Join(err, db.Close()); refused != nil {
		return refused
	} else if err != nil {
		return &Error{path, err}
	}
	return nil
}

// fromDamage tells, while a panic is being recovered, whether it is a bad address or bbolt's own.
func fromDamage(p any) bool {
	if _, fault := p.(interface{ Addr() uintptr }); fault {
		return true
	}
	callers := make([]uintptr, 64)
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers)])
	for {
		frame, more := frames.Next()
		switch {
		case strings.HasPrefix(frame.Function, "go.etcd.io/bbolt"):
			return true
		case strings.HasPrefix(frame.Function, "github.com/rkflow/") || !more:
			return false
		}
	}
}

func abandon(file *os.File) {
	if file != nil {
		unlock(file)
		_ = file.Close()
	}
}

// create makes a file under a temporary name and links it into place: a bbolt
// file whose creation was cut short never opens again.
func create(path string, fill func(*Tx) error) error {
	defer fault.Write("a new store")()
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	temp, err := os.CreateTemp(dir, ".new-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(temp.Name()) }()
	if err := temp.Close(); err != nil {
		return err
	}
	err = open(temp.Name(), true, func(tx *Tx) error {
		b, err := tx.bolt.CreateBucket([]byte("format"))
		if err != nil {
			return err
		}
		return errors.Join(b.Put([]byte("version"), []byte(strconv.Itoa(format))), fill(tx))
	})
	if err != nil {
		return err
	}
	if err := os.Link(temp.Name(), path); err != nil {
		return err
	}
	return errors.Join(syncDir(dir), syncDir(filepath.Dir(dir)))
}

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

func checkFormat(tx *bolt.Tx) error {
	b := tx.Bucket([]byte("format"))
	if b == nil {
		return errors.New("damaged: it has no format version")
	}
	version, err := strconv.Atoi(string(b.Get([]byte("version"))))
	switch {
	case err != nil:
		return errors.New("damaged: its format version is not a number")
	case version > format:
		return fmt.Errorf("a newer rkflow wrote it (format %d; this one reads up to %d): upgrade rkflow", version, format)
	}
	return nil
}
