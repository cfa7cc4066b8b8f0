package tmux

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// Marks on a server. The first three are shared with HexoKit.
const (
	EphemeralOption = "@rk_srv_ephemeral"
	ProtectedOption = "@rk_srv_protected"
	ManagedOption   = "@rk_srv_managed"
	RunOption       = "@rkflow_run"  // the run that owns it
	HomeOption      = "@rkflow_home" // that run's state folder
)

// Any value makes a mark true, also under its older name.
const (
	ephemeralFormat = "#{n:" + EphemeralOption + "}#{n:@rk_ephemeral}"
	protectedFormat = "#{n:" + ProtectedOption + "}#{n:@rk_protected}"
)

// Identity is what a server says of itself.
type Identity struct {
	Incarnation string
	Nonce       string
	Ephemeral   bool
	Protected   bool
	Run         string
	Home        string
	ExitsEmpty  bool
}

func (id *Identity) columns() []Column {
	return []Column{
		{incarnation, &id.Incarnation}, {"#{" + NonceOption + "}", &id.Nonce},
		{"#{!=:" + ephemeralFormat + ",00}", &id.Ephemeral}, {"#{!=:" + protectedFormat + ",00}", &id.Protected},
		{"#{" + RunOption + "}", &id.Run}, {"#{" + HomeOption + "}", &id.Home}, {"#{exit-empty}", &id.ExitsEmpty},
	}
}

// Unprotected is the condition that a server is still this one, and has no protection.
func (id Identity) Unprotected() string {
	return Equal(incarnation+protectedFormat, id.Incarnation+"00")
}

// Identify asks the server who it is, and gives what a further list prints at the same instant.
func (c Client) Identify(list ...Command) (Identity, string, error) {
	q := NewQuery((*Identity).columns)
	list = append([]Command{{"display-message", "-p", q.Format()}}, list...)
	// A server that is exiting hangs up on its last clients.
	for start := time.Now(); ; time.Sleep(5 * time.Millisecond) {
		out, err := c.Run(list...)
		if rows, rest := q.Rows(out); len(rows) == 1 && (err == nil || errors.Is(err, ErrNoTarget)) {
			return rows[0], rest, nil
		} else if err == nil {
			err = fmt.Errorf("%w on %s", ErrNoAnswer, c.Socket)
		}
		if !errors.Is(err, ErrNoAnswer) || time.Since(start) > time.Second {
			return Identity{}, "", err
		}
	}
}

// Vacant reports whether nothing listens on the socket. It starts no tmux.
func (c Client) Vacant() bool {
	conn, err := net.DialTimeout("unix", c.Socket, time.Second)
	if err == nil {
		_ = conn.Close()
	}
	return errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, os.ErrNotExist)
}

// Exclusively runs do while no other rkflow starts a server, or removes a
// socket, in this socket's folder. The lock is on the folder, and leaves no file.
func (c Client) Exclusively(do func() error) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	lock := flock.New(filepath.Dir(c.Socket), flock.SetFlag(os.O_RDONLY))
	if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); err != nil && !errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("cannot lock %s: %w", lock.Path(), err)
	}
	defer func() { _ = lock.Unlock() }()
	return do()
}
