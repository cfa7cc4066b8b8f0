package mux

import (
	"path/filepath"

	"github.com/rkflow/rkflow/internal/host/ssh"
	"github.com/rkflow/rkflow/mux/tmux"
)

// Remote is another host. Its shared connection's socket lies beside tmux's, where paths are short.
func Remote(name string) ssh.Host {
	return ssh.Host{Name: name, Sockets: filepath.Join(tmux.SocketDir(), ".ssh")}
}
