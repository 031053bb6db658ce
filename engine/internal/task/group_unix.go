//go:build unix

package task

import (
	"cmp"
	"os/exec"
	"syscall"
)

// startInGroup starts cmd in a process group of its own, and returns how to kill that group.
//
// The group's leader is a shell that waits on a pipe from this process, and kills the group when
// the pipe closes. That holds even if this process is killed, where a parent-death signal would
// miss the grandchildren. An image with no shell gets the group without its guard.
func startInGroup(cmd *exec.Cmd) (kill func(), err error) {
	guard := exec.Command("/bin/sh", "-c", "trap '' HUP INT TERM; read line; kill -s KILL 0")
	guard.SysProcAttr, guard.Env = &syscall.SysProcAttr{Setpgid: true}, []string{}
	lifeline, err := guard.StdinPipe()
	if err != nil {
		return nil, err
	}
	group := 0
	if guard.Start() == nil {
		group = guard.Process.Pid
	}
	dismissGuard := func() {
		_ = lifeline.Close()
		_ = guard.Wait() // it always ends by a signal
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	if err := cmd.Start(); err != nil {
		dismissGuard()
		return nil, err
	}
	return func() {
		_ = syscall.Kill(-cmp.Or(group, cmd.Process.Pid), syscall.SIGKILL) // the group may be empty
		dismissGuard()
	}, nil
}
