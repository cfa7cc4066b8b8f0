package proc

import (
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

// grace is how long a process has between SIGTERM and SIGKILL.
const grace = 2 * time.Second

// End ends processes, politely at first. It spares the caller.
func End(pids []int) {
	pids = slices.DeleteFunc(slices.Clone(pids), func(pid int) bool { return pid <= 1 || pid == os.Getpid() })
	signal(pids, syscall.SIGTERM)
	for deadline := time.Now().Add(grace); len(pids) > 0 && time.Now().Before(deadline); {
		if pids = slices.DeleteFunc(pids, ended); len(pids) > 0 {
			time.Sleep(5 * time.Millisecond)
		}
	}
	signal(pids, syscall.SIGKILL)
}

// EndSession ends the members of a session other than its leader, and any that
// they start meanwhile.
func EndSession(leader int) {
	for range 5 {
		members := Followers(leader)
		if len(members) == 0 {
			return
		}
		End(members)
	}
}

// Followers lists the running members of a session other than its leader.
func Followers(leader int) (members []int) {
	pids, _ := process.Pids()
	for _, pid := range pids {
		if pid := int(pid); pid != leader && sessionOf(pid) == leader && !ended(pid) {
			members = append(members, pid)
		}
	}
	return members
}

// Dead reports whether a process has ended. Unlike Alive, it does not wait for the parent to collect it.
func Dead(pid int) bool {
	status, _ := handle(pid).Status()
	return slices.Contains(status, process.Zombie) || !Alive(pid)
}

func ended(pid int) bool {
	status, err := handle(pid).Status()
	return err != nil || slices.Contains(status, process.Zombie)
}

func signal(pids []int, s syscall.Signal) {
	for _, pid := range pids {
		if p, err := os.FindProcess(pid); err == nil {
			_ = p.Signal(s)
			_ = p.Release()
		}
	}
}

// Stopped reports whether a process is suspended.
func Stopped(pid int) bool {
	status, _ := handle(pid).Status()
	return slices.Contains(status, process.Stop)
}
