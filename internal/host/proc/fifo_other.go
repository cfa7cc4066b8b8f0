//go:build !unix

package proc

import "errors"

// MakeFIFO is not supported here.
func MakeFIFO(string) error { return errors.ErrUnsupported }
