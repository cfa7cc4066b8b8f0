package state

import (
	"bufio"
	"errors"
	"io/fs"
	"os"
	"sync"
	"time"
)

// Topics that are not an agent's name or an effect's address.
const (
	Control  = "!control"  // the summary changed
	Answered = "!answered" // a question was answered
	Logged   = "!logged"   // rung with every other topic
)

// Ring tells the runner, if there is one, that the store has news on a topic. A
// ring can be lost with the process that was about to make it, so whoever waits
// for one also looks about once a second.
func (r *Run) Ring(topic string) { ring(r.Path("bell"), topic) }

func ring(path, topic string) {
	fifo, err := os.OpenFile(path, os.O_WRONLY|nonblocking, 0)
	if err != nil {
		return
	}
	_ = fifo.SetWriteDeadline(time.Now().Add(10 * time.Millisecond))
	_, _ = fifo.WriteString(topic + "\n")
	_ = fifo.Close()
}

// Bell is the runner's end of Ring: a FIFO, which unlike a socket has no limit
// on the length of its path.
type Bell struct {
	fifo    *os.File
	mu      sync.Mutex
	waiters map[string]map[chan struct{}]bool
}

func listen(path string) (*Bell, error) {
	if err := makeFIFO(path); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	fifo, err := os.OpenFile(path, os.O_RDWR, 0) // being a writer too, it never reads an end
	if err != nil {
		return nil, err
	}
	b := &Bell{fifo: fifo, waiters: map[string]map[chan struct{}]bool{}}
	go func() {
		for lines := bufio.NewScanner(fifo); lines.Scan(); {
			b.Wake(lines.Text())
		}
	}()
	return b, nil
}

// Wake is Ring from inside the runner.
func (b *Bell) Wake(topic string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, topic := range []string{topic, Logged} {
		for waiter := range b.waiters[topic] {
			select {
			case waiter <- struct{}{}:
			default:
			}
		}
	}
}

// Subscribe gives a channel that holds a value once any of the topics has been rung.
func (b *Bell) Subscribe(topics ...string) (rung <-chan struct{}, stop func()) {
	waiter := make(chan struct{}, 1)
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, topic := range topics {
		if b.waiters[topic] == nil {
			b.waiters[topic] = map[chan struct{}]bool{}
		}
		b.waiters[topic][waiter] = true
	}
	return waiter, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		for _, topic := range topics {
			if delete(b.waiters[topic], waiter); len(b.waiters[topic]) == 0 {
				delete(b.waiters, topic)
			}
		}
	}
}

// Recheck fires when a waiter should look at the store although nothing has rung.
func Recheck() <-chan time.Time { return time.After(time.Second) }
