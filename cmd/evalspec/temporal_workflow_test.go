//go:build integration && unix

package main_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/evalspec/evalspec/engine/enginetest"
	"github.com/evalspec/evalspec/engine/temporal/temporaltest"
)

// supportWorkflow is a system under test in Temporal's Python SDK. It misroutes refunds, and has a fault for each kind of record.
const supportWorkflow = `
import asyncio, sys
from temporalio import workflow
from temporalio.client import Client
from temporalio.exceptions import ApplicationError
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

@workflow.defn(name="Support")
class Support:
    @workflow.run
    async def run(self, context: dict):
        record, fault = context["input_record"], context["input_record"].get("fault")
        if fault == "always" or fault == "once" and workflow.info().attempt == 1:
            raise ApplicationError("the router is down")
        if fault == "hang":
            await workflow.wait_condition(lambda: False)
        if fault == "nothing":
            return None
        queue = context["system"]["params"]["fallback"] if record["topic"] == "refund" else record["topic"]
        return {
            "nodes": [{"name": "route", "result": queue}, {"name": "greet", "result": context["metadata"]["greeting"]}],
            "ticket": record["ticket"], "padding": "x" * record.get("padding", 0),
        }

async def main():
    async with Worker(await Client.connect(sys.argv[1]), task_queue="support", workflows=[Support], workflow_runner=UnsandboxedWorkflowRunner()):
        print("ready", flush=True)
        await asyncio.Future()

asyncio.run(main())
`

const supportSpec = `
evalspec: 1
dataset: data.jsonl
metadata: {greeting: hello}
system: {params: {fallback: sales}}
evaluators:
  node_accuracy:
    for_each: input.expected
    dimensions: {node: item.key}
    scorer: output.nodes.exists(n, n.name == item.key && n.result == item.value)
    goal: {gte: 0.8}
  same_ticket: {scorer: output.ticket == input.ticket, goal: {gte: 1}}
task:
  workflow: {name: Support, task_queue: support}
  output_schema: {type: object}
`

func tickets(count int, more func(i int) map[string]any) string {
	return jsonLines(count, func(i int) map[string]any {
		topic := []string{"refund", "sales", "bug", "login"}[i%4]
		record := map[string]any{"id": i, "topic": topic, "ticket": int64(1<<60 + i), "expected": map[string]any{"route": topic, "greet": "hello"}}
		for key, v := range more(i) {
			record[key] = v
		}
		return record
	})
}

func TestTemporalScoresAPythonWorkflowByNode(t *testing.T) {
	t.Parallel()
	temporal := temporaltest.Start(t)
	daemon(&process{Cmd: exec.Command(enginetest.Need(t, enginetest.Python), "-c", supportWorkflow, temporal.Address), t: t}, true)
	c := newCluster(newProject(t, nil), temporal).addWorkers(2, nil)
	run := func(code int, more, data string) outcome {
		c.write("eval.yaml", supportSpec+more)
		c.write("data.jsonl", data)
		return c.run(code, c.runArgs()...)
	}

	plain := tickets(20, func(int) map[string]any { return nil })
	scored := run(0, "  cache: true\nnum_generations: 3\n", plain)
	assert.Equal(t, int64(60), scored.field("evaluators.node_accuracy.dimensions.node.route.scored"))
	assert.InDelta(t, 0.75, scored.field("evaluators.node_accuracy.dimensions.node.route.statistics.avg"), 0)
	assert.InDelta(t, 1, scored.field("evaluators.node_accuracy.dimensions.node.greet.statistics.avg"), 0)
	assert.Equal(t, int64(60), run(0, "  cache: true\nnum_generations: 4\n", plain).field("generations.cached"))
	assert.Equal(t, int64(80), c.run(0, "rescore", "latest", "eval.yaml", "--format", "json", "--temporal", temporal.Address).field("evaluators.same_ticket.scored"))

	faulty := run(3, "  attempts: 2\n  timeout: 3s\n", tickets(6, func(i int) map[string]any {
		return map[string]any{"fault": []string{"", "once", "always", "hang", "nothing", ""}[i], "padding": i / 5 * 1_500_000}
	}))
	assert.Equal(t, int64(4), faulty.field("generations.errors"))
	for _, cause := range []string{"the router is down", "timed out after 3s", "does not match output_schema", "refer to blobs"} {
		assert.Contains(t, faulty.stdout, cause)
	}
	assert.Equal(t, int64(2), c.run(3, "resume", "--format", "json").field("evaluators.same_ticket.scored"))

	// 60 MB of results, which no one history can hold.
	bulky := run(0, "  concurrency: 2\n", tickets(68, func(int) map[string]any { return map[string]any{"padding": 900_000} }))
	assert.Equal(t, int64(68), bulky.field("evaluators.same_ticket.scored"))

	huge := run(2, "limits: none\n", tickets(1, func(int) map[string]any { return map[string]any{"blob": strings.Repeat("x", 1_400_000)} }))
	assert.Contains(t, huge.stderr, "fit in a Temporal payload")
}
