package proc

// InSession reports whether a process is in the session that another leads, as a pane's process does.
func InSession(pid, leader int) bool { return pid > 0 && sessionOf(pid) == leader }
