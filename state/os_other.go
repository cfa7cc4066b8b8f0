//go:build !unix

package state

import (
	"errors"
	"os"
)

const nonblocking = 0

func unlock(*os.File) {}

func makeFIFO(string) error { return errors.ErrUnsupported }
