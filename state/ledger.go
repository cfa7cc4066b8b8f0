package state

import "time"

// Server is the ledger's record of a tmux server that rkflow made. It is written
// before the server is, so that no crash leaves one that cannot be found.
type Server struct {
	Name      string    `json:"name"`
	Socket    string    `json:"socket"`
	Nonce     string    `json:"nonce"`         // tells it from a later server on the same socket
	Run       string    `json:"run,omitempty"` // the run that owns it
	Created   time.Time `json:"created"`
	Ephemeral bool      `json:"ephemeral,omitempty"`
}

// Ledger is in the shared file, keyed by socket.
const Ledger Table[Server] = "servers"
