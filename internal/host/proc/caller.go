package proc

import "os"

// Caller gives the program that started this process, by way of any shells. It is 0 if there is none.
func Caller() int {
	for pid := os.Getppid(); pid > 1; {
		if name, _ := handle(pid).Name(); !IsShell(name) {
			return pid
		}
		parent, _ := handle(pid).Ppid()
		pid = int(parent)
	}
	return 0
}

// InFront reports whether a process is in the foreground of the terminal that a pane's process leads.
func InFront(pid, panePID int) bool {
	if pid <= 0 || sessionOf(pid) != panePID {
		return false
	}
	foreground, _ := handle(pid).Foreground()
	return foreground
}
