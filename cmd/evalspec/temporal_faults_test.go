//go:build integration && unix

package main_test

import (
	"fmt"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/enginetest"
	"github.com/evalspec/evalspec/engine/temporal/temporaltest"
)

const (
	spreadRecords = 600
	spreadCalls   = spreadRecords * 2 * 2
	// spreadInFlight is the calls of the records that 4 lanes can have under way or waiting for a commit.
	spreadInFlight = 4 * 2 * 17 * 4
	textMarker     = "text-marker"
)

var recordText = regexp.MustCompile(textMarker + ` \d+`)

// spreadSpec has four lanes, and no cache to hide a call that is made twice.
var spreadSpec = strings.NewReplacer(
	"concurrency: 3}", "concurrency: 64, cache: false}", "concurrency: 3\n", "concurrency: 64\n  cache: false\n", ", batch_size: 4", "",
).Replace(disturbedSpec)

// midRun is a cluster with two workers, whose model says when a third of the calls have come, and who made that one.
type midRun struct {
	*cluster
	model   *enginetest.Model
	api     *enginetest.API
	reached chan int
	want    []any
}

func newMidRun(t *testing.T, temporal *temporaltest.Server) *midRun {
	t.Helper()
	m := &midRun{reached: make(chan int, 1), api: enginetest.NewAPI(t, nil)}
	m.model = enginetest.NewModel(t, func(request enginetest.Request) enginetest.Reply {
		if request.Number == spreadCalls/3 {
			m.reached <- callerOf(request)
		}
		reply := steadyReply(request)
		reply.Delay = 100 * time.Millisecond
		return reply
	})
	spread := func(model *enginetest.Model) *project {
		p := echoProject(t, model, 0, "")
		p.write("eval.yaml", spreadSpec)
		p.write("data.jsonl", jsonLines(spreadRecords, func(i int) map[string]any { return map[string]any{"id": i, "text": fmt.Sprint(textMarker, " ", i)} }))
		return p
	}
	m.want = substance(spread(enginetest.NewModel(t, steadyReply)).run(0, "run", "eval.yaml", "--local", "--format", "json"))
	m.cluster = newCluster(spread(m.model), temporal).addWorkers(2, nil)
	return m
}

// begin returns in mid-run, with a worker that is busy.
func (m *midRun) begin() (client, busy *process) {
	client = m.start(m.runArgs("--upload", m.api.URL)...)
	select {
	case worker := <-m.reached:
		return client, m.workers[worker]
	case <-time.After(time.Minute):
		require.FailNow(m.t, "the run did not get under way")
		return nil, nil
	}
}

// requireOnce requires the local result, with every record stored and uploaded once, and at most so many calls lost.
func (m *midRun) requireOnce(run outcome, lost int) {
	m.t.Helper()
	assert.Equal(m.t, m.want, substance(run.exits(0)))
	requireWhole(m.t, m.api, spreadRecords)
	assert.Len(m.t, m.run(0, "export", "latest").lines(), spreadRecords)
	assert.LessOrEqual(m.t, m.model.Count(), spreadCalls+lost)
	m.t.Logf("%d calls were repeated", m.model.Count()-spreadCalls)
	history, _ := m.history(run)
	assert.NotContains(m.t, history, keyMarker)
	assert.NotContains(m.t, history, textMarker)
}

func TestTemporalRunSurvivesAKilledWorker(t *testing.T) {
	t.Parallel()
	m := newMidRun(t, temporaltest.Start(t))
	client, busy := m.begin()
	busy.signal(syscall.SIGKILL)
	assert.Equal(t, "running", m.run(0, "runs", "--format", "json").field("status"))
	finished := m.start("export", "latest").wait().lines()
	require.NotEmpty(t, finished)
	m.requireOnce(client.wait(), spreadInFlight)
	calls := map[string]int{}
	for _, request := range m.model.Requests() {
		calls[recordText.FindString(string(request.Raw))]++
	}
	for _, record := range finished {
		text, _ := pick(record, "input.text")
		assert.Equal(t, 4, calls[fmt.Sprint(text)], "a finished record is not paid for again")
	}
	assert.Len(t, m.api.Runs(), 1)
}

func TestTemporalWorkerThatIsStoppedLosesNoCall(t *testing.T) {
	t.Parallel()
	m := newMidRun(t, temporaltest.Start(t))
	client, busy := m.begin()
	busy.signal(syscall.SIGTERM)
	m.requireOnce(client.wait(), 0)
}

func TestTemporalWorkerThatWakesUpLateChangesNothing(t *testing.T) {
	t.Parallel()
	m := newMidRun(t, temporaltest.Start(t))
	client, busy := m.begin()
	busy.signal(syscall.SIGSTOP)
	finished := client.wait().exits(0)
	before := m.run(0, "export", "latest").stdout
	busy.signal(syscall.SIGCONT)
	busy.signal(syscall.SIGTERM)
	require.NoError(t, busy.Wait())
	assert.Equal(t, before, m.run(0, "export", "latest").stdout)
	m.requireOnce(finished, spreadInFlight)
}

func TestTemporalRunSurvivesAKilledClient(t *testing.T) {
	t.Parallel()
	m := newMidRun(t, temporaltest.Start(t))
	client, _ := m.begin()
	client.signal(syscall.SIGKILL)
	client.wait()
	require.Eventually(t, func() bool { return m.api.Runs()[0].Status == "completed" }, time.Minute, 100*time.Millisecond, "the upload needs no client")
	m.requireOnce(m.start("resume", "--format", "json").wait(), 0)
}

func TestTemporalRunSurvivesAKilledServer(t *testing.T) {
	t.Parallel()
	m := newMidRun(t, temporaltest.StartDurable(t))
	client, _ := m.begin()
	m.temporal.Kill()
	time.Sleep(3 * time.Second) // long enough for every heartbeat to fail
	m.temporal.Restart()
	m.requireOnce(client.wait(), spreadInFlight)
}

func TestTemporalRunSurvivesAKilledStore(t *testing.T) {
	t.Parallel()
	m := newMidRun(t, temporaltest.Start(t))
	client, _ := m.begin()
	m.store.signal(syscall.SIGKILL)
	m.store.wait()
	m.startStore()
	m.requireOnce(client.wait(), 0)
}

func TestTemporalRunIsCancelledHereAndThereByCtrlC(t *testing.T) {
	t.Parallel()
	m := newMidRun(t, temporaltest.Start(t))
	client, _ := m.begin()
	client.signal(syscall.SIGINT)
	assert.Equal(t, "cancelled", client.wait().exits(130).field("status"))
	assert.Equal(t, "cancelled", m.api.Runs()[0].Status)
	assert.Less(t, m.model.Count(), spreadCalls)
	m.requireOnce(m.start("resume", "--format", "json").wait(), spreadInFlight)
}

func TestTemporalRunWithItsOwnWorkerIsResumedAfterAKill(t *testing.T) {
	t.Parallel()
	started := make(chan *process, 1)
	model := enginetest.NewModel(t, func(request enginetest.Request) enginetest.Reply {
		if request.Number == 40 {
			(<-started).signal(syscall.SIGKILL)
		}
		return enginetest.Reply{Text: request.Prompt(), Delay: 20 * time.Millisecond}
	})
	p := echoProject(t, model, 100, "  concurrency: 4\n  cache: false\n")
	client := p.start("run", "eval.yaml", "--temporal", temporaltest.Start(t).Address)
	started <- client
	client.wait()
	assert.Equal(t, "cancelled", p.run(0, "runs", "--format", "json").field("status"))
	assert.Equal(t, int64(100), p.run(0, "resume", "--format", "json").field("evaluators.same.scored"))
	assert.LessOrEqual(t, model.Count(), 100+2*5)
}

func TestTemporalRunWaitsDetachedForItsWorkers(t *testing.T) {
	t.Parallel()
	model := enginetest.NewModel(t, func(request enginetest.Request) enginetest.Reply {
		return enginetest.Reply{Text: request.Prompt(), Delay: 50 * time.Millisecond}
	})
	c := newCluster(echoProject(t, model, 20, "  concurrency: 4\n  cache: false\nsystem: {params: {p: a}}\nmatrix: {p: [a, b]}\n"), temporaltest.Start(t))
	detached := c.run(3, c.runArgs("--detach")...)
	assert.Equal(t, "incomplete", detached.field("verdict"))
	assert.Contains(t, detached.stderr, fmt.Sprint("evalspec resume ", detached.field("run_id")))
	assert.Contains(t, detached.stderr, "no worker is on the task queue")
	assert.Equal(t, "running", c.run(0, "runs", "--format", "json").field("status"))
	assert.Contains(t, c.run(2, "resume", "--temporal=").stderr, "is going on in the Temporal workflow")

	attached := []*process{c.start("resume", "--format", "json"), c.start("resume", "--format", "json")}
	c.addWorkers(2, nil)
	for _, client := range attached {
		assert.Len(t, client.wait().exits(0).lines(), 2)
	}
	assert.Equal(t, 40, model.Count())
	assert.Equal(t, 4, model.Peak(), "the runs of one command take turns")
}

func TestTemporalRunThatNoWorkerTookIsCancelledByItsClient(t *testing.T) {
	t.Parallel()
	c := newCluster(newProject(t, fanOut{}.files()), temporaltest.Start(t))
	client := c.start(c.runArgs()...)
	require.Eventually(t, func() bool { return strings.Contains(c.start("runs", "--format", "json").wait().stdout, `"running"`) }, time.Minute, 100*time.Millisecond)
	client.signal(syscall.SIGINT)
	assert.Equal(t, "cancelled", client.wait().exits(130).field("status"))

	c.workerEnv = append(c.workerEnv, "EVALSPEC_STORE=another")
	assert.Contains(t, c.addWorkers(1, nil).run(3, "resume").stdout, "the worker's store does not have the run")
}

func TestTemporalRunEndsWhenItsWorkflowIsTerminated(t *testing.T) {
	t.Parallel()
	m := newMidRun(t, temporaltest.Start(t))
	client, _ := m.begin()
	id := fmt.Sprint("evalspec-", m.run(0, "runs", "--format", "json").field("run_id"))
	require.NoError(t, m.temporal.Client.TerminateWorkflow(t.Context(), id, "", "a test"))
	assert.Contains(t, client.wait().exits(3).stdout, "its workflow did not finish it")
	m.requireOnce(m.start("resume", "--format", "json").wait(), spreadInFlight)
}
