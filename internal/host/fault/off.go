//go:build !faults

// Package fault marks the instants at which a crash matters. In a build with
// the tag "faults" a test can kill the process at any one of them, and shorten a long wait.
package fault

import "time"

// Point does nothing in a normal build.
func Point(string) {}

// Duration gives the usual time in a normal build.
func Duration(_ string, usual time.Duration) time.Duration { return usual }
