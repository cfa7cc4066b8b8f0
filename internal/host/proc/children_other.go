//go:build !linux

package proc

// TableBelow is Snapshot for one process's descendants.
func TableBelow(int) Table { return Snapshot() }
