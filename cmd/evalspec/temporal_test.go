//go:build integration && unix

package main_test

import (
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/enginetest"
	"github.com/evalspec/evalspec/engine/temporal/temporaltest"
)

func TestTemporalGivesTheCorpusTheSameResults(t *testing.T) {
	runScripts(t, "--temporal", temporaltest.Start(t).Address)
}

func TestTemporalHistoryStaysSmallAtFullSize(t *testing.T) {
	t.Parallel()
	for name, size := range map[string]fanOut{
		"10 generations of 10 evaluators": {records: 10_000, generations: 10, evaluators: 10},
		"50 evaluators":                   {records: 10_000, generations: 1, evaluators: 50},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, size.files())
			local := p.run(0, "run", "eval.yaml", "--format", "json")
			c := newCluster(p, temporaltest.Start(t)).addWorkers(2, nil)
			run := c.run(0, c.runArgs()...)
			assert.Equal(t, int64(size.records*size.generations), run.field("evaluators.check9.scored"))
			assert.Equal(t, local.field("evaluators"), run.field("evaluators"))
			history, events := c.history(run)
			t.Logf("%d events, %d bytes", events, len(history))
			assert.Less(t, events, 5000)
			assert.Less(t, len(history), 5_000_000)
		})
	}
}

func slowEcho(request enginetest.Request) enginetest.Reply {
	return enginetest.Reply{Text: request.Prompt(), Delay: 200 * time.Millisecond}
}

func TestTemporalKeepsToTheSpecAcrossWorkers(t *testing.T) {
	t.Parallel()
	const wide = "  concurrency: 100\n  cache: false\n"
	var script atomic.Value
	model := enginetest.NewModel(t, func(request enginetest.Request) enginetest.Reply {
		return script.Load().(func(enginetest.Request) enginetest.Reply)(request)
	})
	c := newCluster(echoProject(t, model, 400, ""), temporaltest.Start(t)).addWorkers(2, nil)
	// calls runs the spec with more added, and gives the calls that it made.
	calls := func(more string, reply func(enginetest.Request) enginetest.Reply, code int, args ...string) (outcome, []enginetest.Request) {
		script.Store(reply)
		c.write("eval.yaml", echoSpec+wide+more)
		before := model.Count()
		return c.run(code, c.runArgs(args...)...), model.Requests()[before:]
	}

	_, made := calls("", slowEcho, 0)
	assert.Len(t, made, 400)
	assert.LessOrEqual(t, model.Peak(), 100)
	assert.Greater(t, model.Peak(), 50)
	for worker := range 2 {
		assert.True(t, slices.ContainsFunc(made, func(r enginetest.Request) bool { return callerOf(r) == worker }), "both workers have a part")
	}

	spent, made := calls("budget: {calls: 250}\n", slowEcho, 3)
	assert.Len(t, made, 250)
	assert.Equal(t, int64(250), spent.field("evaluators.same.scored"))
	assert.Contains(t, spent.stdout, "the budget of 250 calls is spent")
	before := model.Count()
	c.run(0, "resume")
	assert.Equal(t, 150, model.Count()-before)

	const tokensPerCall, lanes = enginetest.InputTokens + enginetest.OutputTokens, 7
	_, made = calls(fmt.Sprintf("budget: {tokens: %d}\n", 100*tokensPerCall), slowEcho, 3)
	assert.GreaterOrEqual(t, len(made), 100)
	assert.LessOrEqual(t, len(made), 100+2*lanes)

	_, made = calls("providers: {openai: {requests_per_minute: 3000}}\n", enginetest.Echo, 0, "--limit", "100")
	require.Len(t, made, 100)
	assert.GreaterOrEqual(t, made[99].Time.Sub(made[0].Time), (100-2*lanes)*20*time.Millisecond)

	refused, made := calls("", func(request enginetest.Request) enginetest.Reply {
		return enginetest.Reply{Status: 401, Text: "bad key " + request.Header.Get("Authorization")}
	}, 3)
	assert.LessOrEqual(t, len(made), 100, "a bad key stops the run at once")
	history, _ := c.history(refused)
	assert.Contains(t, refused.stdout, "bad key")
	assert.NotContains(t, history, "bad key")
	assert.NotContains(t, refused.stdout+refused.stderr, keyMarker)
}

func TestTemporalRunStopsSpendingWhenItsUploadIsRefused(t *testing.T) {
	t.Parallel()
	model, api := enginetest.NewModel(t, slowEcho), enginetest.NewAPI(t, at("create-run", 1, enginetest.Fault{Status: 422}))
	c := newCluster(echoProject(t, model, 500, smallBatches), temporaltest.Start(t)).addWorkers(1, nil)
	c.run(4, c.runArgs("--upload", api.URL)...)
	assert.Zero(t, model.Count())

	api.Script(at("outputs", 1, enginetest.Fault{Status: 422}))
	assert.Contains(t, c.run(4, "resume").stdout, "the server refused the upload")
	assert.Less(t, model.Count(), 500)
	assert.Equal(t, "failed", api.Runs()[0].Status)

	api.Script(nil)
	run := c.run(0, "resume", "--format", "json")
	uploaded, _ := pick(requireWhole(t, api, 500).Declaration, "run_info.workflow.execution_id")
	assert.Equal(t, fmt.Sprint("evalspec-", run.field("run_id")), uploaded)
	assert.Equal(t, 500, model.Count())
}

func TestTemporalWorkerDoesOnlyWhatItsOperatorAllowed(t *testing.T) {
	t.Parallel()
	const spec = "evalspec: 1\ndataset: {records: [{q: a}]}\nevaluators: {ok: {scorer: 'output == \"on the worker: open,\"', goal: {gte: 1}}}\n"
	p := newProject(t, nil)
	p.env = []string{"OPEN=open", "CLOSED=closed", "EVALSPEC_UPLOAD_KEY=upload-key"}
	c := newCluster(p, temporaltest.Start(t))
	c.addWorkers(1, map[string]string{"answer.sh": `echo "on the worker: $OPEN,$CLOSED"`}, "--allow-command", "sh answer.sh", "--allow-env", "OPEN")
	api := enginetest.NewAPI(t, nil)
	for more, hint := range map[string]string{
		"task: {command: [sh, -c, env]}":                                                                `--allow-command "sh -c env"`,
		"task: {http: {url: '" + api.URL + "/${{ env.CLOSED }}'}}":                                      "--allow-env CLOSED",
		"task: {recorded: input.q}\nupload: {project: p, url: '" + api.URL + "'}":                       "--allow-upload " + api.URL,
		"task: {recorded: input.q}\nproviders: {p: {base_url: '" + api.URL + "', api_key_env: CLOSED}}": "--allow-env CLOSED",
	} {
		c.write("eval.yaml", spec+more)
		assert.Contains(t, c.run(2, c.runArgs()...).stderr, hint)
	}
	assert.Empty(t, api.Calls())
	c.write("eval.yaml", spec+"task: {command: [sh, answer.sh]}")
	c.run(0, c.runArgs()...)
}

func TestTemporalMistakesAreRefusedBeforeAnythingIsStored(t *testing.T) {
	t.Parallel()
	temporal := temporaltest.Start(t)
	p := newProject(t, fanOut{}.files())
	assert.Contains(t, p.run(2, "run", "eval.yaml", "--detach").stderr, "add --temporal")
	assert.Contains(t, p.run(2, "run", "eval.yaml", "--detach", "--temporal", temporal.Address).stderr, "workers that outlive")
	p.env = []string{"TEMPORAL_NAMESPACE=absent"}
	assert.Contains(t, p.run(2, "run", "eval.yaml", "--temporal", temporal.Address).stderr, "absent")
	assert.Contains(t, p.run(2, "worker", "--temporal", temporal.Address, "--store", "store").stderr, "absent")
	temporal.Kill()
	assert.Contains(t, p.run(2, "run", "eval.yaml", "--temporal", temporal.Address).stderr, "cannot reach Temporal")
	assert.Empty(t, p.run(0, "runs", "--format", "json").stdout)
}
