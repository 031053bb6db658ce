//go:build unix

package task

import (
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/internal/call"
)

func shell(t *testing.T, script string, command Command) *Program {
	command.Argv = []string{"sh", "-c", script}
	program := NewProgram(call.New(call.Options{}), command)
	t.Cleanup(program.Close)
	return program
}

// loop is a worker that does something for the request "bad", and echoes every request.
func loop(whenBad string) string {
	return `while read -r line; do if [ "$line" = '"bad"' ]; then ` + whenBad + `; fi; printf '%s\n' "$line"; done`
}

func TestOneShotOutput(t *testing.T) {
	large := strings.Repeat("é\"\\\n", 100_000)
	for _, test := range []struct {
		script      string
		json        bool
		input, want any
	}{
		{"cat", true, large, large},
		{"cat", false, map[string]any{"a": int64(1)}, `{"a":1}`},
		{`printf 'a\n\r\n'`, false, large, "a\n"},
		{"sleep 60 & echo done", false, nil, "done"},
	} {
		answer, err := shell(t, test.script, Command{JSON: test.json}).Call(t.Context(), call.Terms{}, test.input)
		require.NoError(t, err)
		assert.Equal(t, test.want, answer.Output)
	}
}

func TestCommandRunsInItsFolderWithItsEnvironment(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "run"), []byte("#!/bin/sh\necho $STAGE $PYTHONUNBUFFERED $MY_API_KEY"), 0o700))
	program := NewProgram(call.New(call.Options{}), Command{Argv: []string{"./run"}, Dir: dir, Env: []string{"STAGE=test", "MY_API_KEY=MARKER-12345"}})
	defer program.Close()
	answer, err := program.Call(t.Context(), call.Terms{}, nil)
	require.NoError(t, err)
	assert.Equal(t, "test 1 [redacted:MY_API_KEY]", answer.Output)
}

func TestFailedCommandIsAnErrorWithItsCause(t *testing.T) {
	for script, want := range map[string]string{
		"echo 1; echo broken >&2; exit 1":        "sh: exit status 1; stderr: broken",
		"seq 100000 >&2; exit 2":                 "99999\n100000",
		"kill -9 $$":                             "signal: killed",
		"echo loading; echo 1":                   "print logs to stderr. It printed: loading\n1",
		"true":                                   "not one JSON value",
		`printf '"caf\351"'`:                     "not UTF-8",
		"dd if=/dev/zero bs=65536 count=1000000": "larger than 32 MiB",
	} {
		_, err := shell(t, script, Command{JSON: true}).Call(t.Context(), call.Terms{}, nil)
		require.ErrorContains(t, err, want)
		assert.False(t, call.IsStop(err))
		assert.Less(t, len(err.Error()), 2000)
	}
}

func TestCommandThatCannotStartStopsTheRun(t *testing.T) {
	program := NewProgram(call.New(call.Options{}), Command{Argv: []string{"python agent.py"}})
	defer program.Close()
	_, err := program.Call(t.Context(), call.Terms{}, nil)
	assert.True(t, call.IsStop(err))
	assert.ErrorContains(t, err, "there is no shell")
}

func TestWorkersAreReusedAndAnswerTheirOwnRequests(t *testing.T) {
	program := shell(t, `while read -r line; do echo; echo "[$$,$line]"; done`, Command{Persistent: true})
	var mu sync.Mutex
	pids := map[any]bool{}
	var group sync.WaitGroup
	for caller := range int64(4) {
		group.Go(func() {
			for i := range int64(50) {
				answer, err := program.Call(t.Context(), call.Terms{}, caller*100+i)
				if pair, _ := answer.Output.([]any); assert.NoError(t, err) && assert.Equal(t, caller*100+i, pair[1]) {
					mu.Lock()
					pids[pair[0]] = true
					mu.Unlock()
				}
			}
		})
	}
	group.Wait()
	assert.LessOrEqual(t, len(pids), 4)
}

func TestLongLinesPassThroughAWorker(t *testing.T) {
	large := strings.Repeat("x", 50_000)
	answer, err := shell(t, loop(":"), Command{Persistent: true}).Call(t.Context(), call.Terms{}, large)
	require.NoError(t, err)
	assert.Equal(t, large, answer.Output)
}

func TestFaultyWorkerIsReplaced(t *testing.T) {
	for whenBad, want := range map[string]string{
		"echo crashed >&2; exit 3": "ended before it answered: exit status 3; stderr: crashed",
		"exit 0":                   "must print one line of JSON",
		"echo thinking":            "print logs to stderr. It printed: thinking",
		`printf '1\n2\n'`:          "more than one line",
		"echo busy >&2; sleep 60":  "timed out after 1s: sh: it was killed before it answered; stderr: busy",
	} {
		assertReplaced(t, whenBad, want)
	}
}

func assertReplaced(t *testing.T, whenBad, want string) {
	program := shell(t, loop(whenBad), Command{Persistent: true})
	assertAnswers := func(text string) {
		answer, err := program.Call(t.Context(), call.Terms{}, text)
		require.NoError(t, err)
		assert.Equal(t, text, answer.Output)
	}
	var terms call.Terms
	if strings.HasPrefix(want, "timed out") {
		terms.Policy.Timeout = time.Second
	}
	assertAnswers("before")
	_, err := program.Call(t.Context(), terms, "bad")
	require.ErrorContains(t, err, want)
	assertAnswers("after")
}

func TestCloseLetsAWorkerCleanUp(t *testing.T) {
	// A test that runs in the background would pass on an ignored SIGINT, which a shell cannot trap.
	_, stop := signal.NotifyContext(t.Context(), os.Interrupt)
	defer stop()
	dir := t.TempDir()
	program := shell(t, `trap 'touch cleaned; exit' INT; read -r line; echo 1; exec 3<&0; cat <&3 >/dev/null & while :; do sleep 0.01; done`, Command{Persistent: true, Dir: dir})
	_, err := program.Call(t.Context(), call.Terms{}, nil)
	require.NoError(t, err)
	program.Close()
	assert.FileExists(t, filepath.Join(dir, "cleaned"))
	_, err = program.Call(t.Context(), call.Terms{}, nil)
	assert.ErrorContains(t, err, "after the run had ended")
}
