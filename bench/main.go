//go:build unix

// Command bench times evalspec as a whole process, side by side with pydantic-evals, the fastest of its peers.
//
//	go run ./bench -python VENV/bin/python
//
// Without -python it times evalspec alone. It runs on Linux and macOS.
package main

import (
	"bytes"
	"cmp"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/evalspec/evalspec/spec/value"
)

// workload is one job, which both tools do.
type workload struct {
	name    string
	records int
	// latency and concurrency are set where each record calls the mock model.
	latency     time.Duration
	concurrency int
}

var workloads = []workload{
	{name: "start", records: 3},
	{name: "score-10k", records: 10_000},
	{name: "score-1m", records: 100_000},
	{name: "chat-200ms", records: 2_000, latency: 200 * time.Millisecond, concurrency: 200},
	{name: "chat-50ms", records: 10_000, latency: 50 * time.Millisecond, concurrency: 500},
}

// measurement is the median run of one tool.
type measurement struct {
	wall   time.Duration
	peakMB int64
	stdout []byte
}

func main() {
	python := flag.String("python", "", "a Python with the packages of bench/requirements.txt")
	runs := flag.Int("runs", 5, "runs of evalspec for each workload; the peer, being slow, gets one")
	flag.Parse()
	if err := compare(*python, *runs, flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func compare(python string, runs int, only []string) error {
	dir, err := os.MkdirTemp("", "bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	binary := filepath.Join(dir, "evalspec")
	if out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", binary, "github.com/evalspec/evalspec/cmd/evalspec").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	for _, w := range workloads {
		if len(only) > 0 && !slices.Contains(only, w.name) {
			continue
		}
		if err := w.compare(dir, binary, python, runs); err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
	}
	return nil
}

func (w workload) compare(dir, binary, python string, runs int) error {
	model := startModel(w.latency)
	defer model.Close()
	if err := w.writeFiles(dir); err != nil {
		return err
	}
	env := []string{"OPENAI_BASE_URL=" + model.URL + "/v1", "OPENAI_API_KEY=unused-by-the-mock", "HOME=" + dir}
	ours, err := measure(dir, env, runs, binary, "run", "eval.yaml", "--format", "json")
	if err != nil {
		return err
	}
	fmt.Printf("%-11s evalspec        %s\n", w.name, w.describe(ours))
	if python == "" {
		return nil
	}
	theirs, err := measure(dir, env, 1, python, "peer.py", fmt.Sprint(w.concurrency))
	if err != nil {
		return err
	}
	fmt.Printf("%-11s pydantic-evals  %s  %.1fx\n", "", w.describe(theirs), theirs.wall.Seconds()/ours.wall.Seconds())
	return agree(ours.stdout, theirs.stdout)
}

func (w workload) describe(m measurement) string {
	text := fmt.Sprintf("%7.3f s  %4d MB", m.wall.Seconds(), m.peakMB)
	if w.concurrency > 0 {
		ideal := w.latency * time.Duration(w.records/w.concurrency)
		text += fmt.Sprintf("  %4.1f%% of the ideal rate", 100*ideal.Seconds()/m.wall.Seconds())
	}
	return text
}

// measure starts each run with an empty store, and so with an empty cache.
func measure(dir string, env []string, runs int, argv ...string) (measurement, error) {
	var all []measurement
	for range runs {
		if err := os.RemoveAll(filepath.Join(dir, ".evalspec")); err != nil {
			return measurement{}, err
		}
		var stdout bytes.Buffer
		command := exec.Command(argv[0], argv[1:]...)
		command.Dir, command.Env, command.Stdout, command.Stderr = dir, env, &stdout, os.Stderr
		started := time.Now()
		if err := command.Run(); err != nil {
			return measurement{}, fmt.Errorf("%s: %w\n%s", argv[0], err, &stdout)
		}
		all = append(all, measurement{time.Since(started), peakBytes(command.ProcessState) / 1e6, stdout.Bytes()})
	}
	slices.SortFunc(all, func(a, b measurement) int { return cmp.Compare(a.wall, b.wall) })
	return all[len(all)/2], nil
}

// agree checks that both tools did the same work.
func agree(ours, theirs []byte) error {
	var (
		run struct {
			Evaluators map[string]struct {
				Mean float64 `json:"mean"`
			} `json:"evaluators"`
		}
		peer map[string]float64
	)
	if err := errors.Join(value.Unmarshal(ours, &run), value.Unmarshal(theirs, &peer)); err != nil {
		return err
	}
	means := map[string]float64{}
	for name, e := range run.Evaluators {
		means[name] = e.Mean
	}
	if !maps.EqualFunc(means, peer, func(a, b float64) bool { return math.Abs(a-b) < 1e-9 }) {
		return fmt.Errorf("the means differ: evalspec has %v, and the peer %v", means, peer)
	}
	return nil
}

func peakBytes(state *os.ProcessState) int64 {
	usage, _ := state.SysUsage().(*syscall.Rusage)
	if runtime.GOOS == "darwin" {
		return usage.Maxrss
	}
	return usage.Maxrss * 1024
}
