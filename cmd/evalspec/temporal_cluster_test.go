//go:build integration && unix

package main_test

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"
	"syscall"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"github.com/evalspec/evalspec/engine/enginetest"
	"github.com/evalspec/evalspec/engine/temporal/temporaltest"
)

// keyMarker starts the model key of each worker, which ends in the worker's number.
const keyMarker = "sk-marker-of-worker-"

// cluster is a project whose store is an `evalspec serve`, with workers that run in folders of their own.
// Only the workers know the model.
type cluster struct {
	*project
	temporal  *temporaltest.Server
	store     *process
	storeHome *project
	storeURL  string
	workerEnv []string
	workers   []*process
}

func newCluster(p *project, temporal *temporaltest.Server) *cluster {
	p.t.Helper()
	c := &cluster{project: p, temporal: temporal, storeHome: newProject(p.t, nil), storeURL: "http://127.0.0.1:0"}
	c.startStore()
	c.workerEnv, p.env = append(p.env, "EVALSPEC_STORE="+c.storeURL), []string{"EVALSPEC_STORE=" + c.storeURL}
	return c
}

func (c *cluster) startStore() {
	c.store, c.storeURL = daemon(c.storeHome.command("serve", "--listen", strings.TrimPrefix(c.storeURL, "http://")), true)
}

// daemon starts a command that runs until the test ends, and waits for its first line on stdout or on stderr.
func daemon(running *process, onStdout bool) (_ *process, line string) {
	running.t.Helper()
	pipe := running.StderrPipe
	if running.Stdout, running.Stderr = nil, nil; onStdout {
		pipe = running.StdoutPipe
	}
	output, err := pipe()
	require.NoError(running.t, err)
	require.NoError(running.t, running.Start())
	running.t.Cleanup(func() {
		_ = running.Process.Kill() // the test may have done so
		_ = running.Wait()
	})
	line, err = bufio.NewReader(output).ReadString('\n')
	require.NoError(running.t, err)
	go io.Copy(io.Discard, output) //nolint:errcheck // it ends with the process
	return running, strings.TrimSpace(line)
}

func (c *cluster) addWorkers(count int, files map[string]string, args ...string) *cluster {
	c.t.Helper()
	for range count {
		home := newProject(c.t, files)
		home.env = append(slices.Clone(c.workerEnv), fmt.Sprint("OPENAI_API_KEY=", keyMarker, len(c.workers)))
		worker, line := daemon(home.command(append([]string{"worker", "--temporal", c.temporal.Address}, args...)...), false)
		require.Contains(c.t, line, "working on the task queue")
		c.workers = append(c.workers, worker)
	}
	return c
}

// callerOf gives the number of the worker that called the model.
func callerOf(request enginetest.Request) int {
	key := request.Header.Get("Authorization")
	return int(key[len(key)-1] - '0')
}

func (c *cluster) runArgs(more ...string) []string {
	return append([]string{"run", "eval.yaml", "--format", "json", "--temporal", c.temporal.Address}, more...)
}

// history gives the bytes and the number of events of a run's workflow.
func (c *cluster) history(run outcome) (bytes string, events int) {
	c.t.Helper()
	history := c.temporal.History(fmt.Sprint(run.field("info.workflow.execution_id")))
	encoded, err := proto.Marshal(history)
	require.NoError(c.t, err)
	return string(encoded), len(history.GetEvents())
}

func (running *process) signal(signal syscall.Signal) {
	require.NoError(running.t, running.Process.Signal(signal))
}
