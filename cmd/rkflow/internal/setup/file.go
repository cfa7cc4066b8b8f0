package setup

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/rkflow/rkflow/internal/host/proc"
)

// content is a file, or its absence.
type content struct {
	Exists bool
	Data   []byte
}

func (c content) equal(other content) bool {
	return c.Exists == other.Exists && bytes.Equal(c.Data, other.Data)
}

func read(path string) (content, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return content{}, nil
	}
	return content{true, data}, err
}

// write replaces or removes the file that a path leads to. Links and the mode stay.
func (c content) write(path string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	if path = proc.RealPath(path); !c.Exists {
		return os.Remove(path)
	}
	mode := fs.FileMode(0o600)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".rkflow-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(c.Data)
	if err := errors.Join(err, file.Chmod(mode), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// Binary gives the path by which settings should call this program. It prefers
// the link on PATH, which a package manager keeps across upgrades.
func Binary() (string, error) {
	self, err := proc.Self()
	if err != nil {
		return "", err
	}
	if link, err := exec.LookPath("rkflow"); err == nil && filepath.IsAbs(link) && proc.RealPath(link) == proc.RealPath(self) {
		return link, nil
	}
	return self, nil
}
