package main_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/enginetest"
)

// requireWhole requires that the API's last run is complete, with each of so many records there once.
func requireWhole(t *testing.T, api *enginetest.API, records int) enginetest.APIRun {
	t.Helper()
	runs := api.Runs()
	require.NotEmpty(t, runs)
	run := runs[len(runs)-1]
	require.Equal(t, "completed", run.Status)
	require.True(t, run.Recomputed)
	require.Len(t, run.Records, records)
	for _, record := range run.Records {
		require.NotNil(t, record.Output)
	}
	return run
}

// at scripts one fault, for the nth call of a kind.
func at(kind string, nth int, fault enginetest.Fault) func(enginetest.APICall) enginetest.Fault {
	return func(call enginetest.APICall) enginetest.Fault {
		if call.Kind == kind && call.Nth == nth {
			return fault
		}
		return enginetest.Fault{}
	}
}

const smallBatches = "  cache: false\nupload: {project: Tests, batch_size: 5}\n"

func TestEveryRecordArrivesOnceThroughAPassingFault(t *testing.T) {
	for name, fault := range map[string]enginetest.Fault{
		"stored, then dropped": {Store: true, Drop: true},
		"stored, then 504":     {Store: true, Status: 504},
		"stored, then 503":     {Store: true, Status: 503},
		"429":                  {Status: 429, RetryAfter: 1},
		"another 409":          {Status: 409, Code: "SOMETHING_ELSE"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			model, api := enginetest.NewModel(t, enginetest.Echo), enginetest.NewAPI(t, at("outputs", 2, fault))
			echoProject(t, model, 30, smallBatches).run(0, "run", "eval.yaml", "--upload", api.URL)
			requireWhole(t, api, 30)
			assert.Len(t, api.Runs(), 1)
			assert.Equal(t, 30, model.Count())
		})
	}
}

func TestResumeFinishesAFailedUploadWithoutPayingAgain(t *testing.T) {
	for status, message := range map[int]string{403: "offline_evaluations_manager", 422: "status 422", 409: "status 409"} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			t.Parallel()
			model := enginetest.NewModel(t, enginetest.Echo)
			api := enginetest.NewAPI(t, func(call enginetest.APICall) enginetest.Fault {
				if call.Kind == "outputs" && call.Nth > 1 {
					return enginetest.Fault{Status: status, Code: "EVALUATION_RUN_OUTPUT_RECORD_CONFLICT", Message: "No."}
				}
				return enginetest.Fault{}
			})
			p := echoProject(t, model, 30, smallBatches)
			p.env = append(p.env, "MISTRAL_EVAL_UPLOAD_MAX_FAILED_ATTEMPTS=2")
			assert.Contains(t, p.run(4, "run", "eval.yaml", "--upload", api.URL).stdout, message)

			api.Script(nil)
			p.run(0, "resume")
			requireWhole(t, api, 30)
			assert.Equal(t, 30, model.Count())
		})
	}
}

func TestARefusedBatchStopsTheSpending(t *testing.T) {
	api := enginetest.NewAPI(t, at("outputs", 1, enginetest.Fault{Status: 422}))
	model := enginetest.NewModel(t, func(request enginetest.Request) enginetest.Reply {
		return enginetest.Reply{Text: request.Prompt(), Delay: 20 * time.Millisecond}
	})
	echoProject(t, model, 5000, smallBatches).run(4, "run", "eval.yaml", "--upload", api.URL, "--concurrency", "4")
	assert.Less(t, model.Count(), 2500)
	assert.Equal(t, "failed", api.Runs()[0].Status)
}

func TestABadUploadKeyCostsNothing(t *testing.T) {
	model := enginetest.NewModel(t, enginetest.Echo)
	api := enginetest.NewAPI(t, func(enginetest.APICall) enginetest.Fault { return enginetest.Fault{Status: 401} })
	p := echoProject(t, model, 3, "")
	p.env = append(p.env, "MISTRAL_EVAL_UPLOAD_MAX_FAILED_ATTEMPTS=1", "MISTRAL_API_KEY=for-mistral-only")
	p.run(4, "run", "eval.yaml", "--upload", api.URL)
	assert.Zero(t, model.Count())
	assert.Empty(t, api.Calls()[0].Authorization)

	p.run(0, "resume", "--local")
	api.Script(nil)
	p.run(0, "upload", "latest")
	requireWhole(t, api, 3)
}

func TestAKillBetweenSendingAndHearingBackDoublesNothing(t *testing.T) {
	model, api := enginetest.NewModel(t, enginetest.Echo), enginetest.NewAPI(t, nil)
	p := echoProject(t, model, 30, "upload: {project: Tests, batch_size: 30}\n")
	started := make(chan *process, 1)
	api.Script(at("outputs", 1, enginetest.Fault{Store: true, Drop: true, Hook: func() { _ = (<-started).Process.Kill() }}))
	running := p.start("run", "eval.yaml", "--upload", api.URL)
	started <- running
	require.NotZero(t, running.wait().code)

	p.run(0, "resume")
	requireWhole(t, api, 30)
	assert.Len(t, api.Runs(), 1)
	assert.LessOrEqual(t, model.Count(), 30+16, "only calls in flight are made again")
}

func TestResumePatchesTheRecordsThatFailed(t *testing.T) {
	model := enginetest.NewModel(t, func(request enginetest.Request) enginetest.Reply {
		if request.Number == 2 {
			return enginetest.Reply{Status: 400}
		}
		return enginetest.Echo(request)
	})
	api := enginetest.NewAPI(t, nil)
	p := echoProject(t, model, 5, "")
	p.run(3, "run", "eval.yaml", "--upload", api.URL)
	p.run(0, "resume")
	for _, record := range requireWhole(t, api, 5).Records {
		assert.False(t, record.Failed())
	}
	assert.Len(t, api.Runs(), 1)
	assert.Len(t, api.Calls("patches"), 1)
}

func TestLargeRecordsAndLongRationalesFitTheAPI(t *testing.T) {
	t.Parallel()
	api := enginetest.NewAPI(t, nil)
	p := newProject(t, map[string]string{
		"data.jsonl": jsonLines(500, func(i int) map[string]any { return map[string]any{"id": i, "text": strings.Repeat("x", 100_000)} }),
		"eval.yaml": `
evalspec: 1
dataset: data.jsonl
task: {recorded: input.text}
evaluators:
  any: {scorer: 'true', goal: {gte: 1}, rationale: ` + strings.Repeat("🙂", 6000) + "}",
	})
	p.run(0, "run", "eval.yaml", "--upload", api.URL)
	assert.Equal(t, strings.Repeat("🙂", 5000), requireWhole(t, api, 500).Records[0].Scores()[0]["rationale"])
	assert.Equal(t, strings.Repeat("🙂", 6000), p.run(0, "export").field("generations.0.scores.0.rationale"))
}

func TestAnInterruptCancelsTheRunHereAndThere(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send an interrupt to one process")
	}
	waiting, release := make(chan struct{}), make(chan struct{})
	model := enginetest.NewModel(t, func(request enginetest.Request) enginetest.Reply {
		if request.Number == 4 {
			close(waiting)
			<-release
		}
		return enginetest.Echo(request)
	})
	api := enginetest.NewAPI(t, nil)
	p := echoProject(t, model, 10, "  concurrency: 1\n"+smallBatches)
	running := p.start("run", "eval.yaml", "--upload", api.URL)
	<-waiting
	assert.Contains(t, p.run(2, "resume").stderr, "still going on")
	require.NoError(t, running.Process.Signal(os.Interrupt))
	assert.Contains(t, running.wait().exits(130).stdout, "evalspec resume")
	close(release)
	assert.Equal(t, "cancelled", p.run(0, "show", "--format", "json").field("status"))
	assert.Equal(t, "cancelled", api.Runs()[0].Status)

	p.run(0, "resume")
	requireWhole(t, api, 10)
	assert.Equal(t, 11, model.Count())
}

// graphProject has traces through a graph of 300 nodes, of which node 7 never runs when it should.
func graphProject(t *testing.T) (p *project, wanted, visits, missed int) {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	data := jsonLines(200, func(i int) map[string]any {
		expected, nodes := map[string]any{}, []any{}
		for _, n := range random.Perm(300)[:5+random.IntN(11)] {
			name := fmt.Sprintf("Flow::node_%d", n)
			expected[name] = "ok"
			if wanted++; n == 7 {
				missed++
				continue
			}
			for range 1 + random.IntN(5)/4 {
				nodes, visits = append(nodes, map[string]any{"name": name, "result": "ok", "ms": 1 + random.IntN(400)}), visits+1
			}
		}
		return map[string]any{"id": i, "expected": expected, "trace": map[string]any{"nodes": nodes}}
	})
	return newProject(t, map[string]string{"data.jsonl": data, "eval.yaml": `
evalspec: 1
dataset: data.jsonl
task: {recorded: input.trace}
evaluators:
  node_accuracy:
    for_each: input.expected
    as: want
    dimensions: {node: want.key}
    scorer: output.nodes.exists(n, n.name == want.key && n.result == want.value)
    goal: {gte: 0.9}
    statistics: [avg, avg: {name: every_node, per: node, min_count: 2, goal: {gte: 0.7}}]
  node_latency:
    for_each: output.nodes
    max_items: 30
    dimensions: {node: item.name}
    scorer: item.ms
    statistics: [p95: {goal: {lte: 500}}]`}), wanted, visits, missed
}

func TestAGraphIsScoredByNodeWithTwoEvaluators(t *testing.T) {
	api := enginetest.NewAPI(t, nil)
	p, wanted, visits, missed := graphProject(t)
	require.Greater(t, missed, 1)
	assert.Contains(t, p.run(1, "run", "eval.yaml", "--upload", api.URL, "--failures", "0").stdout, "Flow::node_7")

	shown := p.run(0, "show", "--format", "json")
	assert.Equal(t, int64(missed), shown.field("evaluators.node_accuracy.failed"))
	assert.Equal(t, int64(missed), shown.field("evaluators.node_accuracy.dimensions.node.Flow::node_7.scored"))

	run, scores := requireWhole(t, api, 200), 0
	assert.Len(t, run.Declaration["evaluators"], 2)
	for _, record := range run.Records {
		for _, score := range record.Scores() {
			node, _ := pick(score, "metadata.node")
			require.NotNil(t, score["value"])
			require.Contains(t, node, "Flow::node_")
			scores++
		}
	}
	assert.Equal(t, wanted+visits, scores)
}

func TestAStoredDatasetIsPushedPulledAndRun(t *testing.T) {
	api := enginetest.NewAPI(t, nil)
	p := newProject(t, map[string]string{"cases.csv": "id,q\n1,a\n2,b\n"})
	slug := p.run(0, "dataset", "push", "cases.csv", "--upload", api.URL, "--format", "json").field("slug")
	assert.Contains(t, p.run(2, "dataset", "push", "cases.csv", "--upload", api.URL).stderr, "already has")
	assert.Contains(t, p.run(0, "dataset", "list", "--upload", api.URL).stdout, slug)
	assert.Equal(t, "a", p.run(0, "dataset", "pull", fmt.Sprint(slug), "--upload", api.URL).field("q"))

	spec := "evalspec: 1\ndataset: {studio: {slug: %s}}\ntask: {recorded: input.%s}\nevaluators: {short: {scorer: size(output) == 1, goal: {gte: 1}}}"
	p.write("eval.yaml", fmt.Sprintf(spec, slug, "q"))
	p.write("typo.yaml", fmt.Sprintf(spec, slug, "qq"))
	before := len(api.Calls())
	assert.Contains(t, p.run(0, "validate", "typo.yaml").stdout, "left for `run` to check")
	assert.Len(t, api.Calls(), before)
	assert.Contains(t, p.run(2, "run", "typo.yaml", "--upload", api.URL).stderr, "no field `qq`")

	p.run(0, "run", "eval.yaml", "--upload", api.URL)
	run := requireWhole(t, api, 2)
	assert.NotEmpty(t, run.Declaration["dataset_id"])
	assert.NotEmpty(t, run.Records[0].Input["dataset_record_id"])

	// Someone else has only the run's address.
	other, page := newProject(t, map[string]string{"eval.yaml": p.read("eval.yaml")}), api.URL+"/runs/"+run.ID
	assert.Equal(t, "passed", other.run(0, "show", page, "--format", "json").field("verdict"))
	other.run(0, "rescore", page, "eval.yaml")
	assert.Equal(t, int64(2), other.run(0, "compare", page, "latest", "--format", "json").field("paired"))
}
