package task

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/internal/call"
)

func TestStrayLineOfJSONIsNeverAnAnswer(t *testing.T) {
	assertReplaced(t, "echo 42; sleep 0.1", "more than one line for one request")
	assertReplaced(t, "echo 42; exit 3", "exit status 3")
}

func TestLineWithNoRequestIsAnErrorThatNoRetryHides(t *testing.T) {
	dir := t.TempDir()
	late := `(until [ -e go ]; do sleep 0.01; done; echo 42; touch printed) & `
	program := shell(t, late+loop(":"), Command{Persistent: true, Dir: dir})
	_, err := program.Call(t.Context(), call.Terms{}, nil)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "go"), nil, 0o600))
	require.Eventually(t, func() bool { _, err := os.Stat(filepath.Join(dir, "printed")); return err == nil }, 20*time.Second, 5*time.Millisecond)
	_, err = program.Call(t.Context(), call.Terms{Policy: call.Policy{Attempts: 2}}, nil)
	assert.ErrorContains(t, err, "printed a line with no request")
}

func TestWorkerMayLeaveAfterEachAnswer(t *testing.T) {
	program := shell(t, `read -r line; echo "$line"`, Command{Persistent: true})
	for i := range int64(20) {
		answer, err := program.Call(t.Context(), call.Terms{}, i)
		require.NoError(t, err)
		assert.Equal(t, i, answer.Output)
	}
}

// family starts a grandchild, notes both ids, and never answers.
const family = `trap '' INT TERM; sleep 60 & echo $$ $! > new; mv new pids; wait`

func awaitFamily(t *testing.T, dir string) (pids []string) {
	require.Eventually(t, func() bool {
		text, _ := os.ReadFile(filepath.Join(dir, "pids"))
		pids = strings.Fields(string(text))
		return len(pids) == 2
	}, 20*time.Second, 5*time.Millisecond)
	return pids
}

func assertGone(t *testing.T, pids []string) {
	for _, pid := range pids {
		assert.Eventually(t, func() bool {
			stat, err := os.ReadFile("/proc/" + pid + "/stat")
			return err != nil || strings.Contains(string(stat), ") Z ")
		}, 20*time.Second, 5*time.Millisecond)
	}
}

func TestNoDescendantOutlivesItsCall(t *testing.T) {
	for _, persistent := range []bool{false, true} {
		for _, closes := range []bool{false, true} {
			dir := t.TempDir()
			program := shell(t, family, Command{Dir: dir, Persistent: persistent})
			ctx, cancel := context.WithCancel(t.Context())
			ended := make(chan error)
			go func() {
				_, err := program.Call(ctx, call.Terms{}, nil)
				ended <- err
			}()
			pids := awaitFamily(t, dir)
			if closes {
				program.Close()
			} else {
				cancel()
			}
			assert.Error(t, <-ended)
			assertGone(t, pids)
			cancel()
		}
	}
}

func TestNoDescendantOutlivesAKilledParent(t *testing.T) {
	const variable = "EVALSPEC_TEST_FAMILY_DIR"
	if dir := os.Getenv(variable); dir != "" {
		_, err := shell(t, family, Command{Dir: dir}).Call(t.Context(), call.Terms{}, nil)
		t.Fatal("the call ended before this process was killed:", err)
	}
	dir := t.TempDir()
	parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), variable+"="+dir)
	require.NoError(t, parent.Start())
	pids := awaitFamily(t, dir)
	require.NoError(t, parent.Process.Kill())
	require.Error(t, parent.Wait())
	assertGone(t, pids)
}
