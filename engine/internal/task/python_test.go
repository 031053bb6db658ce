//go:build integration

package task

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/enginetest"
	"github.com/evalspec/evalspec/engine/internal/call"
)

// pythonWorker never flushes.
const pythonWorker = `
import json, sys, time
for line in sys.stdin:
    text = json.loads(line)["input"]
    if text == "debug":
        print(42)
        time.sleep(0.05)
    print(json.dumps(text.upper(), ensure_ascii=False))
`

func python(t testing.TB) *Program {
	return NewProgram(call.New(call.Options{}), Command{Argv: []string{enginetest.Need(t, enginetest.Python), "-c", pythonWorker}, Persistent: true})
}

func TestPythonWorkerNeedsNoFlush(t *testing.T) {
	program := python(t)
	defer program.Close()
	_, err := program.Call(t.Context(), call.Terms{}, map[string]any{"input": "debug"})
	require.ErrorContains(t, err, "more than one line")
	for _, text := range []string{"é", strings.Repeat("ж", 1<<20), "😀"} {
		answer, err := program.Call(t.Context(), call.Terms{}, map[string]any{"input": text})
		require.NoError(t, err)
		assert.Equal(t, strings.ToUpper(text), answer.Output)
	}
}

// BenchmarkPythonWorker times 10,000 records of 1 KB, with the start and end of the workers.
func BenchmarkPythonWorker(b *testing.B) {
	input := map[string]any{"input": strings.Repeat("x", 1000)}
	for _, workers := range []int{1, 16} {
		b.Run(fmt.Sprint(workers), func(b *testing.B) {
			for b.Loop() {
				program := python(b)
				var group sync.WaitGroup
				for range workers {
					group.Go(func() {
						for range 10_000 / workers {
							if _, err := program.Call(b.Context(), call.Terms{Policy: call.Policy{Timeout: time.Minute}}, input); err != nil {
								b.Error(err)
							}
						}
					})
				}
				group.Wait()
				program.Close()
			}
		})
	}
}
