package proc

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// OpenFiles gives the paths that each of the processes has open, as far as they can be learnt.
func OpenFiles(pids []int) map[int][]string {
	if _, err := os.Stat("/proc/self/fd"); err != nil {
		return lsof(pids)
	}
	open := map[int][]string{}
	for _, pid := range pids {
		links, _ := filepath.Glob("/proc/" + strconv.Itoa(pid) + "/fd/*")
		for _, link := range links {
			if path, err := os.Readlink(link); err == nil {
				open[pid] = append(open[pid], path)
			}
		}
	}
	return open
}

// lsof is OpenFiles for a system with no /proc, such as macOS.
func lsof(pids []int) map[int][]string {
	if len(pids) == 0 {
		return nil
	}
	var list []string
	for _, pid := range pids {
		list = append(list, strconv.Itoa(pid))
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, "lsof", "-nPw", "-Fn", "-p", strings.Join(list, ","))
	cmd.WaitDelay = time.Second
	out, _ := cmd.Output() // it fails if one of them has ended, and still lists the others
	open, pid := map[int][]string{}, 0
	for line := range strings.SplitSeq(string(out), "\n") {
		if number, found := strings.CutPrefix(line, "p"); found {
			pid, _ = strconv.Atoi(number)
		} else if path, found := strings.CutPrefix(line, "n"); found {
			open[pid] = append(open[pid], path)
		}
	}
	return open
}
