package proc

import "os"

// CallersSession gives the session that this process was started from: its own,
// or its parent's if it was given a new one.
func CallersSession() int {
	if session := sessionOf(os.Getpid()); session != os.Getpid() {
		return session
	}
	return sessionOf(os.Getppid())
}
