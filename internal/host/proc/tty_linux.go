package proc

import "golang.org/x/sys/unix"

const getTermios = unix.TCGETS

// MaxCanonicalLine is the longest line that a terminal in line mode passes on whole.
const MaxCanonicalLine = 4095
