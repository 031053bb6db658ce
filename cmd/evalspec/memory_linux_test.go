//go:build !race

package main_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var highWaterMark = regexp.MustCompile(`VmHWM:\s+(\d+) kB`)

// peakMB runs a command, and watches its own high-water mark: getrusage would count this process's too.
func peakMB(p *project, args ...string) (peak int) {
	p.t.Helper()
	running := p.command(args...)
	running.Stdout = io.Discard
	require.NoError(p.t, running.Start())
	for {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", running.Process.Pid))
		found := highWaterMark.FindSubmatch(status)
		if found == nil {
			running.wait().exits(0)
			return peak
		}
		kilobytes, _ := strconv.Atoi(string(found[1]))
		peak = kilobytes / 1000
		time.Sleep(2 * time.Millisecond)
	}
}

func TestMemoryStaysFlatOnHalfAGigabyte(t *testing.T) {
	p := newProject(t, map[string]string{"eval.yaml": `
evalspec: 1
dataset: data.jsonl
task: {recorded: input.text + "."}
evaluators: {long: {scorer: input.id != 9999, goal: {gte: 0.9}}}
run_evaluators: {size: 'mean(records.map(r, size(r.generations[0].output)))'}`})
	file, err := os.Create(p.path("data.jsonl"))
	require.NoError(t, err)
	out, text := bufio.NewWriter(file), strings.Repeat("fifty kilobytes ", 3125)
	for i := range 10_000 {
		fmt.Fprintf(out, "{\"id\": %d, \"text\": \"%d %s\"}\n", i, i, text)
	}
	require.NoError(t, out.Flush())
	require.NoError(t, file.Close())

	for _, args := range [][]string{{"validate"}, {"run", "eval.yaml"}, {"show", "--format", "markdown"}, {"export"}} {
		peak := peakMB(p, args...)
		t.Log(args[0], peak, "MB")
		assert.Positive(t, peak)
		assert.Less(t, peak, 300, args[0])
	}
}

func TestALineOfEightMegabytesLoadsWithoutLimits(t *testing.T) {
	p := newProject(t, fanOut{padding: 8_000_000, more: "limits: none\n"}.files())
	p.run(0, "run", "eval.yaml")
	assert.Len(t, p.run(0, "export").field("generations.0.output"), 8_000_000)
}
