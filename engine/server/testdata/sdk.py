"""Drives a server with Mistral's own SDK. The arguments are the server's URL and a key."""

import asyncio
import math
import sys

from mistralai.evaluations import (
    Dataset, Evaluation, Evaluator, Goal, Mistral, Project, RunEvaluator, Score, ScorerContext,
    SimpleOptimizer, Statistic, TaskContext, Tunable, TunableSystem,
)
from mistralai.evaluations.optimization.types import MutationResult
from mistralai.evaluations.statistics import compute_statistics

client = Mistral(server_url=sys.argv[1], api_key=sys.argv[2])
api = client.evaluation.beta
place = {"project": Project(name="Numbers"), "evaluation": Evaluation(name="Parity")}
records = [{"n": n, "parity": "odd" if n % 2 else "even", "note": "é <b>"} for n in range(120)]
broken = {7, 8}


def same(ours, theirs, where):
    if isinstance(theirs, dict):
        assert ours.keys() == theirs.keys(), (where, ours, theirs)
        for key in theirs:
            order = sorted if key == "mode" else lambda x: x
            same(order(ours[key]), order(theirs[key]), f"{where}.{key}")
    elif isinstance(theirs, list):
        for a, b in zip(ours, theirs, strict=True):
            same(a, b, where)
    elif hasattr(theirs, "model_dump"):
        same(ours.model_dump(), theirs.model_dump(), where)
    elif isinstance(theirs, float) and ours is not None:
        assert math.isclose(ours, theirs, rel_tol=1e-12, abs_tol=1e-12), (where, ours, theirs)
    else:
        assert ours == theirs, (where, ours, theirs)


def task(ctx: TaskContext):
    n = ctx.input_record["n"]
    if n in broken:
        raise ValueError("the task is down")
    return "odd" if n % 2 or n % 10 == 0 else "even"


def evaluator(name, score, **options):
    def scorer(ctx: ScorerContext):  # the SDK reads the annotation
        return score(ctx)

    return Evaluator(name=name, scorer=scorer, **options)


def label(ctx):
    return Score(value=ctx.output, rationale="as it came", metadata={"expected": ctx.input_record["parity"]})


evaluators = [
    evaluator("right", lambda ctx: int(ctx.output == ctx.input_record["parity"]), goal=Goal.gte(0.8)),
    evaluator("root", lambda ctx: math.sqrt(ctx.input_record["n"]), num_scores=2,
              statistics=[Statistic.sum(), Statistic.percentile(95, goal=Goal.lte(11)), Statistic.percentile(99.5)]),
    evaluator("class", label, statistics=[Statistic.f1(average="macro"), Statistic.recall(positive_label="even")]),
    evaluator("word", lambda ctx: ctx.output),
    evaluator("flag", lambda ctx: ctx.output == "odd"),
    evaluator("object", lambda ctx: Score(value={"n": [ctx.input_record["n"]]})),
]
mean = [RunEvaluator(name="mean", scorer=lambda ctx: ctx.statistics["right"].avg)]


async def stored_records(run_id):
    pages = [await api.list_records(run_id, page=page, page_size=100) for page in (1, 2)]
    return [record for page in pages for record in page.records.results]


async def check_against_stored_scores(run_id, declared):
    stored, generations = await api.get_run(run_id), [g for r in await stored_records(run_id) for g in r.output_record.generations]
    for e in declared:
        scores = [s for g in generations for s in g.scores[e.name]]
        assert len(scores) == 2 * len(records) * e.num_scores
        same(stored.statistics[e.name], compute_statistics([s.value for s in scores], e.statistics, metadata_values=[s.metadata for s in scores]), e.name)
    return stored


async def run_retry_and_rescore():
    common = {"dataset": records, "task": task, "evaluators": evaluators, "run_evaluators": mean, "num_generations": 2}
    run = await client.evaluation.run(**common, **place, metadata={"branch": "main"})
    stored = await api.get_run(run.run_id)
    same(stored.statistics, run.statistics, "run")
    assert (stored.status, stored.passed, stored.metadata) == ("completed", False, {"branch": "main"}), stored
    for ours, theirs in zip(await stored_records(run.run_id), run.output_records, strict=True):
        assert ours.input == theirs.input_record
        if ours.input["n"] not in broken:
            same(ours.output_record.statistics, theirs.statistics, "record")
            same(ours.output_record.generations[1].statistics, theirs.generations[1].statistics, "generation")

    broken.clear()
    retry = await client.evaluation.retry_failed_records(run_id=run.run_id, **common)
    assert (retry.retried_count, retry.patched_count) == (2, 2), retry
    stored = await check_against_stored_scores(run.run_id, evaluators)
    assert stored.passed and stored.run_scores["mean"].value == 0.9 and stored.goal_results["root"].passed, stored

    changed = [evaluator("length", lambda ctx: len(ctx.output)), evaluator("right", lambda ctx: 0.25, goal=Goal.gte(0.8))]
    rescore = await client.evaluation.rescore(run_id=run.run_id, evaluators=changed, run_evaluators=mean)
    assert rescore.scored_generation_count == 240, rescore
    stored = await check_against_stored_scores(run.run_id, changed + evaluators[1:])
    assert stored.passed is False and stored.run_scores["mean"].value == 0.25, stored


async def read_a_dataset():
    datasets = client.beta.observability.datasets
    dataset = await datasets.create_async(name="All numbers", description="")
    for record in records:
        await datasets.create_record_async(dataset_id=dataset.id, payload=record)
    assert (await datasets.list_async()).datasets.count == 1
    run = await client.evaluation.run(dataset=Dataset(slug="all-numbers"), task=task, evaluators=evaluators[:1], **place)
    assert (await api.get_run(run.run_id)).dataset_id == dataset.id
    assert [r.input for r in await stored_records(run.run_id) if r.dataset_record_id] == records


async def optimize():
    def guess(ctx: TaskContext):
        return ctx.input_record["parity"] if ctx.system.params["careful"] else "odd"

    async def mutator(request):
        return MutationResult(overrides={"careful": True}, hypothesis="Look at the number.")

    outcome = await client.evaluation.optimize(
        task=guess, evaluators=evaluators[:1], dataset=records[:6], system=TunableSystem(name="guess", params={"careful": Tunable(False)}),
        algo=SimpleOptimizer(iterations=1, mutator=mutator), name="Be careful", description="One rewrite.", **place,
    )
    assert outcome.verdict == "success", outcome


async def main():
    await run_retry_and_rescore()
    await read_a_dataset()
    await optimize()
    assert (await api.list_runs("parity")).runs.count == 4


asyncio.run(main())
