package server

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/evalspec/evalspec/engine/internal/studio"
	"github.com/evalspec/evalspec/engine/result"
)

// BenchmarkMillionScores times a server in a process of its own, with inputs and outputs of 1 KB.
func BenchmarkMillionScores(b *testing.B) {
	for _, shape := range []struct{ records, generations, evaluators int }{{100_000, 1, 10}, {10_000, 1, 100}, {10_000, 10, 10}} {
		b.Run(fmt.Sprintf("%dx%dx%d", shape.records, shape.generations, shape.evaluators), func(b *testing.B) {
			s, process := spawn(b, b.TempDir())
			request := declare(shape.evaluators, 0)
			request.NumGenerations = shape.generations
			var run *remoteRun
			b.Run("upload", func(b *testing.B) {
				for b.Loop() {
					run = s.newRun(request)
					uploadMillion(b, run, shape.records)
				}
				b.ReportMetric(1e6*float64(b.N)/b.Elapsed().Seconds(), "scores/s")
			})
			for _, call := range []struct{ name, method, path, body string }{
				{"run", "GET", "", ""},
				{"page of 50", "POST", "/records/search?page=100", ""},
				{"filtered page", "POST", "/records/search", `{"evaluator":"e0","max":0.3}`},
				{"text search", "POST", "/records/search", `{"text":"output 4242"}`},
				{"filtered statistic", "POST", "/statistics/compute", fmt.Sprintf(`{"evaluator":"e0","max":%f}`, 0.45/float64(shape.generations))},
				{"export csv", "GET", "/export?format=csv", ""},
				{"export jsonl", "GET", "/export", ""},
			} {
				b.Run(call.name, func(b *testing.B) {
					for b.Loop() {
						request, _ := http.NewRequest(call.method, s.url+studio.BasePath+run.path+call.path, strings.NewReader(call.body))
						response, err := http.DefaultClient.Do(request)
						require.NoError(b, err)
						require.Equal(b, http.StatusOK, response.StatusCode)
						_, err = io.Copy(io.Discard, response.Body)
						require.NoError(b, err)
						response.Body.Close()
					}
					reportPeakMemory(b, process)
				})
			}
		})
	}
}

// reportPeakMemory reports the most that the server has used since it started, where the system tells.
func reportPeakMemory(b *testing.B, process *os.Process) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", process.Pid))
	if found := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status); found != nil {
		kilobytes, _ := strconv.ParseFloat(string(found[1]), 64)
		b.ReportMetric(kilobytes/1000, "peak-MB")
	}
}

func uploadMillion(b *testing.B, run *remoteRun, records int) {
	b.StopTimer()
	text, random := strings.Repeat("Some words. ", 83), rand.New(rand.NewPCG(1, 1))
	bodies, size := map[string][][]byte{}, records/500
	for from := 0; from < records; from += size {
		inputs := inputBatch(from, from+size)
		outputs := repeat(size, func(i int) (output studio.OutputRequest) {
			inputs.Records[i].Input = fmt.Appendf(nil, `{"n":%d,"text":"%s"}`, from+i, text)
			output.InputRecordID = inputKey(from + i)
			for range run.NumGenerations {
				g := run.output(from+i, repeat(len(run.Evaluators), func(int) any { return random.Float64() })...).Generations[0]
				g.Output = fmt.Sprint(g.Output, text)
				output.Generations = append(output.Generations, g)
			}
			return output
		})
		bodies["/input-records"] = append(bodies["/input-records"], encode(b, inputs))
		bodies["/output-records"] = append(bodies["/output-records"], encode(b, batchOf(outputs...)))
	}
	b.StartTimer()
	for _, path := range []string{"/input-records", "/output-records"} {
		var group errgroup.Group
		group.SetLimit(8)
		for _, body := range bodies[path] {
			group.Go(func() error {
				answer, err := run.try("POST", studio.BasePath+run.path+path, body)
				if err == nil && answer.status != http.StatusCreated {
					err = fmt.Errorf("%s", answer.body)
				}
				return err
			})
		}
		require.NoError(b, group.Wait())
	}
	require.Equal(b, records*run.NumGenerations, run.mark(result.Completed).Statistics["e0"].Count)
}
