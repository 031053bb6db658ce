package task

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// prepareWorker shrinks stdin to one page. Such a pipe turns writable just when it has been read empty.
func prepareWorker(p *process) {
	control(p.stdin, func(fd uintptr) {
		_, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, os.Getpagesize()) // awaitReading also polls
	})
}

// awaitReading returns once a worker is reading its next request, and so has printed all that it
// will for this one, or has ended. It sends a space, which JSON ignores, and waits until that is taken.
func awaitReading(p *process) {
	pipe, err := p.stdin.SyscallConn()
	if err != nil {
		return
	}
	if _, err := p.stdin.WriteString(" "); err != nil {
		waitBriefly(p.exited)
		return
	}
	defer func() { _ = p.stdin.SetWriteDeadline(time.Time{}) }()
	for !p.hasExited() {
		_ = p.stdin.SetWriteDeadline(time.Now().Add(5 * time.Millisecond)) // fails only once closed, as Write then does
		if err := pipe.Write(func(fd uintptr) bool { return unreadIn(fd) == 0 }); !os.IsTimeout(err) {
			return
		}
	}
}

// unread counts the bytes that wait in a pipe.
func unread(pipe *os.File) (count int) {
	control(pipe, func(fd uintptr) { count = unreadIn(fd) })
	return count
}

func unreadIn(fd uintptr) int {
	count, _ := unix.IoctlGetUint32(int(fd), unix.TIOCINQ)
	return int(count)
}

// control does nothing for a file that is closed.
func control(file *os.File, use func(fd uintptr)) {
	if raw, err := file.SyscallConn(); err == nil {
		_ = raw.Control(use)
	}
}
