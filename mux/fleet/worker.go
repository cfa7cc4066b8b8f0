package fleet

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"strconv"
	"time"

	"github.com/rkflow/rkflow/internal/host/proc"
	"github.com/rkflow/rkflow/mux"
	"github.com/rkflow/rkflow/state"
)

// WorkerCommand is the hidden command, followed by the state folder, that calls Work.
const WorkerCommand = "worker"

// pendingFile exists while there may be work, so that Revive need not open the
// store. It holds the latest worker's pid.
const pendingFile = "worker.pending"

// queue is a kind of work that waits in the shared file.
type queue struct {
	// lanes names the queues that have work. Lanes run side by side.
	lanes func(*state.Tx) []string

	// advance does some of a lane's work, and may block meanwhile. It is called
	// again for as long as lanes names the lane; after an error, with a pause.
	advance func(ctx context.Context, home state.Home, lane string) error
}

func queues() []queue {
	return []queue{
		jobQueue(),
		{outboxLanes, advanceOutbox},
	}
}

// wake is called once work is stored, and before it is acknowledged.
func wake(home state.Home) error {
	file, err := os.OpenFile(home.Path(pendingFile), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	home.RingWorker()
	return errors.Join(file.Close(), startWorker(home))
}

// Revive starts a worker if one was killed with work left. Otherwise it costs one stat.
func Revive(home state.Home) {
	if _, err := os.Stat(home.Path(pendingFile)); err == nil {
		_ = startWorker(home) // the next command tries again
	}
}

func startWorker(home state.Home) error {
	if !home.NeedsWorker() {
		return nil
	}
	self, err := proc.Self()
	if err != nil {
		return err
	}
	log := home.Path("worker.log") // it may say why the last worker died
	if info, err := os.Stat(log); err == nil && info.Size() > 1<<20 {
		_ = os.Rename(log, log+".old") // or it only grows on
	}
	output, err := os.OpenFile(log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer output.Close()
	cmd := exec.Command(self, WorkerCommand, string(home))
	cmd.Dir, cmd.Env, cmd.Stderr = "/", mux.CleanEnv(os.Environ()), output
	proc.Detach(cmd)
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("the worker did not start: %w", err)
	}
	go func() { _ = cmd.Wait() }()
	return nil
}

// Work does what is queued, and returns once nothing is, or if another process is the worker.
func Work(home state.Home) error {
	for {
		owner, err := home.OwnQueue()
		if errors.Is(err, state.ErrOwned) {
			return nil
		} else if err != nil {
			return err
		}
		err = errors.Join(os.WriteFile(home.Path(pendingFile), []byte(strconv.Itoa(os.Getpid())), 0o600), drain(home, owner.Bell))
		if owner.Release(); err != nil {
			return err
		}
		// Whoever queued something just now saw the lock held, and started nobody.
		if left, err := pendingLanes(home); len(left) == 0 {
			return err
		}
	}
}

// lane is a queue, by its place in queues, and one of its queues.
type lane struct {
	queue int
	name  string
}

// pendingLanes lists the lanes with work. With none it removes pendingFile,
// inside the transaction, so that no work can be stored in between.
func pendingLanes(home state.Home) (lanes []lane, err error) {
	err = home.Shared().View(func(tx *state.Tx) error {
		for i, c := range queues() {
			for _, name := range c.lanes(tx) {
				lanes = append(lanes, lane{i, name})
			}
		}
		if len(lanes) > 0 {
			return nil
		}
		if err := os.Remove(home.Path(pendingFile)); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	})
	return lanes, err
}

func drain(home state.Home, bell *state.Bell) error {
	const breather = 5 * time.Second
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	rung, stop := bell.Subscribe(state.Queued)
	defer stop()
	running, ended := map[lane]bool{}, make(chan lane)
	for {
		lanes, err := pendingLanes(home)
		if len(running) == 0 && (err != nil || len(lanes) == 0) {
			return err
		}
		for _, l := range lanes {
			if running[l] {
				continue
			}
			running[l] = true
			go func() {
				if err := queues()[l.queue].advance(ctx, home, l.name); err != nil {
					log.Printf("%s: %v", l.name, err)
					_ = pause(ctx, breather)
				}
				ended <- l
			}()
		}
		select {
		case <-rung:
		case l := <-ended:
			delete(running, l)
		case <-time.After(breather): // a sender may be killed before it rings
		}
	}
}

// pause sleeps, unless ctx ends first.
func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
