//go:build !faults

// Package fault marks the instants at which a crash or a full disk matters. In a build with the
// tag "faults" a test can kill the process or fill the disk at any one of them, and shorten a long wait.
package fault

import "time"

// Point does nothing in a normal build.
func Point(string) {}

// Duration gives the usual time in a normal build.
func Duration(_ string, usual time.Duration) time.Duration { return usual }

// Write does nothing in a normal build.
func Write(string) (done func()) { return func() {} }

// Full is nil in a normal build.
func Full() error { return nil }
