//go:build !linux && !darwin

package undo

import "time"

func born(string) time.Time { return time.Time{} }
