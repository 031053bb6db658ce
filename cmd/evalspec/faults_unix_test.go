//go:build unix

package main_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/evalspec/evalspec/engine/enginetest"
)

var schedules = flag.Int("schedules", 40, "how many seeded fault schedules to simulate")

// schedulesAtOnce is far above the cores, as a schedule mostly waits for retries.
const schedulesAtOnce = 40

// weather decides, from one seed, what goes wrong for the model, the API and the process.
type weather struct {
	mutex  sync.Mutex
	random *rand.Rand
	// left is how many more faults there will be.
	left   int
	victim *process
}

// next returns one of so many kinds of fault, from 1, or 0 for none. Some calls it answers by a kill.
func (w *weather) next(kinds int) int {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.left == 0 || w.random.IntN(8) > 0 {
		return 0
	}
	w.left--
	kind := w.random.IntN(kinds + 1)
	if victim := w.victim; kind == 0 && victim != nil {
		time.AfterFunc(time.Duration(w.random.IntN(3000))*time.Microsecond, func() { _ = victim.Process.Kill() })
	}
	return kind
}

func (w *weather) model(request enginetest.Request) enginetest.Reply {
	reply := steadyReply(request)
	faults := []enginetest.Reply{
		reply, {Drop: true}, {Status: 500}, {Status: 503}, {Status: 400}, {Raw: "<html>"},
		{Status: 429, Header: map[string]string{"Retry-After": "1"}}, {Text: reply.Text, Delay: 300 * time.Millisecond},
	}
	return faults[w.next(len(faults)-1)]
}

func (w *weather) api(enginetest.APICall) enginetest.Fault {
	faults := []enginetest.Fault{
		{}, {Drop: true}, {Store: true, Drop: true}, {Status: 500}, {Store: true, Status: 502}, {Store: true, Status: 504},
		{Status: 429, RetryAfter: 1}, {Status: 422}, {Store: true, Hook: func() { time.Sleep(100 * time.Millisecond) }},
	}
	return faults[w.next(len(faults)-1)]
}

// attempt runs a command, at times on a disk that fills up part of the way through.
func (w *weather) attempt(p *project, args ...string) outcome {
	running := p.command(args...)
	w.mutex.Lock()
	if w.left > 0 && w.random.IntN(4) == 0 {
		w.left--
		limit := fmt.Sprintf(`ulimit -f %d; exec evalspec "$@"`, 100+w.random.IntN(5000))
		running.Path, running.Args = "/bin/sh", append([]string{"sh", "-c", limit, "sh"}, args...)
	}
	err := running.Start()
	w.victim = running
	w.mutex.Unlock()
	require.NoError(p.t, err)
	return running.wait()
}

// Whatever goes wrong, no command says green unless the true result is, and resuming ends with that result, whole, on both sides.
func TestNoScheduleOfFaultsGivesAFalseGreenOrLosesARecord(t *testing.T) {
	t.Parallel()
	// One error that was taken for a skip would lift the second spec over its goal.
	specs := []string{disturbedSpec, strings.Replace(disturbedSpec, "evaluators:\n", "evaluators:\n  all: {scorer: output != '3 1', goal: {gte: 0.96}}\n", 1)}
	truths := [][]any{undisturbed(t, specs[0], 0), undisturbed(t, specs[1], 1)}
	var simulating errgroup.Group
	simulating.SetLimit(schedulesAtOnce)
	for seed := range *schedules {
		simulating.Go(func() error {
			t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { simulate(t, seed, specs[seed%2], seed%2, truths[seed%2]) })
			return nil
		})
	}
	require.NoError(t, simulating.Wait())
}

func simulate(t *testing.T, seed int, spec string, trueCode int, truth []any) {
	w := &weather{random: rand.New(rand.NewPCG(uint64(seed), 9))}
	w.left = 1 + w.random.IntN(8)
	faults := w.left
	api := enginetest.NewAPI(t, w.api)
	p := echoProject(t, enginetest.NewModel(t, w.model), disturbedRecords, "")
	p.write("eval.yaml", spec)
	p.env = append(p.env, "MISTRAL_EVAL_UPLOAD_MAX_FAILED_ATTEMPTS=2")

	run, resume := []string{"run", "eval.yaml", "--upload", api.URL, "--format", "json"}, []string{"resume", "--format", "json"}
	args := run
	for range 2*faults + 2 {
		ended := w.attempt(p, args...)
		require.NotContains(t, ended.stderr, "goroutine ", "a panic")
		switch args = resume; ended.code {
		case 0, 1:
			ended.exits(trueCode)
			assert.Equal(t, truth, substance(ended))
			for _, record := range requireWhole(t, api, disturbedRecords).Records {
				assert.False(t, record.Failed())
				assert.Len(t, record.Generations(), 2)
			}
			return
		case 2: // the disk was full before the run was stored
			require.Regexp(t, "cannot open the store|no run yet|no stored spec", ended.stderr)
			if !strings.Contains(ended.stderr, "cannot open") {
				args = run
			}
		}
	}
	t.Fatal("resuming does not come to an end")
}
