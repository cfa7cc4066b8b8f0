package testrig

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// Remote is another host: a real sshd on loopback with keys of its own, whose
// commands run in a rig of their own.
type Remote struct {
	*Rig
	Host string // its name for the first rig's ssh

	mu    sync.Mutex
	down  bool
	links []net.Conn
}

// SSH makes a host that the rig's ssh reaches, and skips the test where there is no sshd.
// Each connection to its port is served by `sshd -i`.
func (r *Rig) SSH() *Remote {
	r.t.Helper()
	client, err := exec.LookPath("ssh")
	const sshd = "/usr/sbin/sshd"
	if _, missing := os.Stat(sshd); err != nil || missing != nil {
		r.t.Skip("OpenSSH's client and server are not installed")
	}
	far := &Remote{Rig: New(r.t), Host: "far"}
	far.Link("rkflow", Bin(r.t))
	hostKey, userKey := filepath.Join(far.Root, "host_key"), filepath.Join(far.Root, "user_key")
	for _, key := range []string{hostKey, userKey} {
		r.Exec(r.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)).Want(0)
	}
	_ = os.MkdirAll("/run/sshd", 0o755) // as root, sshd needs it
	enter := far.Write(far.Root+"/enter", "#!/bin/sh\necho Welcome\ncd "+far.Home+"\nexec env -i "+strings.Join(far.Env(), " ")+` sh -c "$SSH_ORIGINAL_COMMAND"`+"\n")
	config := far.Write(far.Root+"/sshd_config", fmt.Sprintf(
		"HostKey %s\nAuthorizedKeysFile %s.pub\nStrictModes no\nUsePAM no\nPasswordAuthentication no\nPermitUserRC no\nForceCommand %s\n", hostKey, userKey, enter))

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	r.check(err)
	r.t.Cleanup(func() {
		_ = listener.Close()
		far.Cut()
	})
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go far.serve(conn, exec.Command(sshd, "-i", "-q", "-f", config))
		}
	}()

	known := r.Write(r.Root+"/known_hosts", "far "+far.Read(hostKey+".pub"))
	own := r.Write(r.Root+"/ssh_config", fmt.Sprintf(
		"Host *\nHostName 127.0.0.1\nPort %d\nIdentityFile %s\nIdentitiesOnly yes\nIdentityAgent none\nUserKnownHostsFile %s\nHostKeyAlias far\n",
		listener.Addr().(*net.TCPAddr).Port, userKey, known))
	r.Write(r.Tools+"/ssh", "#!/bin/sh\nexec "+client+" -F "+own+` "$@"`+"\n")
	return far
}

func (far *Remote) serve(conn net.Conn, sshd *exec.Cmd) {
	defer conn.Close()
	far.mu.Lock()
	down := far.down
	far.links = append(far.links, conn)
	far.mu.Unlock()
	in, _ := sshd.StdinPipe()
	if sshd.Stdout = conn; down || sshd.Start() != nil {
		return
	}
	_, _ = io.Copy(in, conn)
	_ = in.Close()
	_ = sshd.Wait()
}

// Cut drops every connection, and refuses new ones until Mend.
func (far *Remote) Cut() {
	far.mu.Lock()
	defer far.mu.Unlock()
	far.down = true
	for _, conn := range far.links {
		_ = conn.Close()
	}
	far.links = nil
}

// Mend lets connections through again.
func (far *Remote) Mend() {
	far.mu.Lock()
	defer far.mu.Unlock()
	far.down = false
}
