// Package temporaltest starts a real Temporal server for evalspec's own tests, and reads its histories.
package temporaltest

import (
	"context"
	"log/slog"
	"net"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"

	"github.com/evalspec/evalspec/engine/enginetest"
)

// Server is `temporal server start-dev` on loopback. It lasts as long as its test.
type Server struct {
	Address string
	Client  client.Client

	t       testing.TB
	args    []string
	process *exec.Cmd
}

// Start starts a server that keeps its state in memory.
func Start(t testing.TB) *Server { return start(t) }

// StartDurable starts a server that can be killed and restarted.
func StartDurable(t testing.TB) *Server {
	return start(t, "--db-filename", filepath.Join(t.TempDir(), "temporal.db"))
}

func start(t testing.TB, args ...string) *Server {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	s := &Server{Address: listener.Addr().String(), t: t}
	require.NoError(t, listener.Close())
	host, port, _ := net.SplitHostPort(s.Address)
	s.args = append([]string{"server", "start-dev", "--headless", "--ip", host, "--port", port, "--log-level", "never"}, args...)
	s.Client, err = client.NewLazyClient(client.Options{HostPort: s.Address, Identity: "test", Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))})
	require.NoError(t, err)
	t.Cleanup(s.Client.Close)
	t.Cleanup(s.Kill)
	s.Restart()
	return s
}

// Kill ends the server without warning.
func (s *Server) Kill() {
	if s.process != nil {
		_ = s.process.Process.Kill() // it may have died by itself
		_ = s.process.Wait()
		s.process = nil
	}
}

// Restart starts the server at the same address, and waits until it answers.
func (s *Server) Restart() {
	s.t.Helper()
	process := exec.Command(enginetest.Need(s.t, enginetest.Temporal), s.args...)
	process.Env = []string{"HOME=" + s.t.TempDir()}
	require.NoError(s.t, process.Start())
	s.process = process
	require.Eventually(s.t, func() bool {
		connection, err := net.Dial("tcp", s.Address)
		if err == nil {
			connection.Close()
			_, err = s.Client.DescribeTaskQueue(context.Background(), "any", enums.TASK_QUEUE_TYPE_WORKFLOW)
		}
		return err == nil
	}, time.Minute, 50*time.Millisecond, "the Temporal server did not start")
}

// History returns that of a workflow's latest execution.
func (s *Server) History(workflowID string) *history.History {
	s.t.Helper()
	all := &history.History{}
	for events := s.Client.GetWorkflowHistory(context.Background(), workflowID, "", false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
		event, err := events.Next()
		require.NoError(s.t, err)
		all.Events = append(all.Events, event)
	}
	return all
}
