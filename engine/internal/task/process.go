package task

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/evalspec/evalspec/engine/internal/call"
)

// process is a running command. When it ends, for any reason, all that it started is killed.
type process struct {
	child         *os.Process
	stdin, stdout *os.File
	stderr        *tail
	// exited is closed once the process and its group are gone, and exitError is set.
	exited    chan struct{}
	exitError error
	logged    chan struct{} // closed at the end of stderr
}

// start returns a *call.Stop, since a command that cannot start fails every record.
func start(command Command) (*process, error) {
	if len(command.Argv) == 0 {
		return nil, call.Stopf("the command has no program to run")
	}
	p, err := spawn(command)
	if err != nil {
		hint := ""
		if strings.Contains(command.Argv[0], " ") {
			hint = "; there is no shell, so give each argument as an item of its own"
		}
		return nil, call.Stopf("cannot start %s: %v%s", command.Argv[0], err, hint)
	}
	return p, nil
}

// spawn makes its own pipes, since with those of os/exec a grandchild that holds one delays Wait.
func spawn(command Command) (*process, error) {
	childIn, stdin, inErr := os.Pipe()
	stdout, childOut, outErr := os.Pipe()
	stderr, childErr, errErr := os.Pipe()
	defer closeAll(childIn, childOut, childErr)

	cmd := exec.Command(command.Argv[0], command.Argv[1:]...)
	cmd.Dir, cmd.Env = command.Dir, command.Env
	cmd.Stdin, cmd.Stdout, cmd.Stderr = childIn, childOut, childErr
	var killGroup func()
	err := errors.Join(inErr, outErr, errErr)
	if err == nil {
		killGroup, err = startInGroup(cmd)
	}
	if err != nil {
		closeAll(stdin, stdout, stderr)
		return nil, err
	}
	p := &process{child: cmd.Process, stdin: stdin, stdout: stdout, stderr: new(tail), exited: make(chan struct{}), logged: make(chan struct{})}
	go func() {
		defer close(p.logged)
		defer stderr.Close()
		_, _ = io.Copy(p.stderr, stderr) // what was read is all that there is to show
	}()
	go func() {
		defer close(p.exited)
		p.exitError = cmd.Wait()
		killGroup()
	}()
	return p, nil
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close() // also safe for nil, and twice
	}
}

func (p *process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// kill also frees a goroutine that reads or writes, whoever else holds the pipes.
func (p *process) kill() {
	_ = p.child.Kill() // it may have exited
	<-p.exited
	closeAll(p.stdin, p.stdout)
}

// end kills the process and waits for the rest of its stderr, which a daemon that left the group may keep open.
func (p *process) end() {
	p.kill()
	waitBriefly(p.logged)
}

func waitBriefly(done <-chan struct{}) {
	select {
	case <-done:
	case <-time.After(time.Second):
	}
}

// tail keeps the end of a stream.
type tail struct {
	mu   sync.Mutex
	last []byte
}

// More is kept than shown, so that a secret which the cut goes through is still found whole.
const (
	tailKept  = 16 << 10
	tailShown = 1500
)

func (t *tail) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.last = append(t.last, data...)
	t.last = t.last[max(0, len(t.last)-tailKept):]
	return len(data), nil
}

func (t *tail) reset() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.last = t.last[:0]
}

func (t *tail) text(secrets *call.Secrets) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := strings.TrimSpace(secrets.Message(string(t.last)))
	if len(text) > tailShown {
		text = "…" + text[len(text)-tailShown:]
	}
	return strings.ToValidUTF8(text, "")
}
