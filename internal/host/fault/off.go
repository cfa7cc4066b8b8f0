//go:build !faults

// Package fault marks the instants at which a crash matters. In a build with
// the tag "faults" a test can kill the process at any one of them.
package fault

// Point does nothing in a normal build.
func Point(string) {}
