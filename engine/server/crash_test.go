package server

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/internal/studio"
)

const childStore = "EVALSPEC_TEST_SERVE_STORE"

// TestMain makes the test binary a server when it is asked to. The server ends with its standard input.
func TestMain(m *testing.M) {
	dir := os.Getenv(childStore)
	if dir == "" {
		os.Exit(m.Run())
	}
	running, stop := context.WithCancel(ctx)
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		stop()
	}()
	options := Options{Store: dir, Listen: "127.0.0.1:0", Limits: map[string]int{"records_per_run": 100_000}}
	if err := Serve(running, options, func(url string) { fmt.Println(url) }); err != nil {
		panic(err)
	}
}

func spawn(t testing.TB, dir string) (*site, *os.Process) {
	child := exec.Command(os.Args[0])
	child.Env, child.Stderr = append(os.Environ(), childStore+"="+dir), os.Stderr
	in, err := child.StdinPipe()
	require.NoError(t, err)
	out, err := child.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, child.Start())
	t.Cleanup(func() {
		in.Close()
		_ = child.Wait() // it may have been killed
	})
	url, err := bufio.NewReader(out).ReadString('\n')
	require.NoError(t, err)
	return &site{TB: t, url: strings.TrimSpace(url), dir: dir, header: http.Header{}}, child.Process
}

func TestAKilledServerLosesNoAcknowledgedBatchAndDoublesNone(t *testing.T) {
	const uploaders, batches, size = 8, 240, 20
	dir := t.TempDir()
	s, process := spawn(t, dir)
	run := s.newRun(declare(2, 0)).withInputs(batches * size)
	reader, err := store.Open(dir)
	require.NoError(t, err)
	defer reader.Close()
	stored := func() (counts [batches]int) {
		for record, err := range reader.Records(ctx, run.ID, store.RecordQuery{}) {
			require.NoError(t, err)
			require.Equal(t, fmt.Sprint("output ", record.Index), record.Generations[0].Output)
			counts[record.Index/size]++
		}
		return counts
	}

	var acknowledged [batches]bool
	for _, killAfter := range []int64{25, 60, 40, -1} {
		before := stored()
		var group sync.WaitGroup
		var count, running atomic.Int64
		running.Store(uploaders)
		for first := range uploaders {
			group.Go(func() {
				defer running.Add(-1)
				for batch := first; batch < batches; batch += uploaders {
					if acknowledged[batch] {
						continue
					}
					answer, err := s.try("POST", studio.BasePath+run.path+"/output-records",
						batchOf(repeat(size, func(i int) studio.OutputRequest { return run.output(batch*size+i, 1, 0.5) })...))
					if err != nil {
						return
					}
					assert.Equal(t, map[int]int{0: http.StatusCreated, size: http.StatusConflict}[before[batch]], answer.status)
					if acknowledged[batch] = true; count.Add(1) == killAfter {
						assert.NoError(t, process.Kill())
					}
				}
			})
		}
		for running.Load() > 0 {
			stored()
		}
		group.Wait()
		s, process = spawn(t, dir)
		for batch, count := range stored() {
			require.True(t, count == size || count == 0 && !acknowledged[batch], "batch %d has %d records", batch, count)
		}
		require.Equal(t, killAfter > 0, acknowledged != [batches]bool(repeat(batches, func(int) bool { return true })), "the kill must cut uploads short")
	}
	require.Equal(t, batches*size, must[studio.Run](s, "GET", run.path, nil).Statistics["e0"].Count)
}
