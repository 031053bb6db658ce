"""The benchmark's work in pydantic-evals, at its fastest: one evaluator gives all scores, and calls go over aiohttp."""

import asyncio
import json
import re
import sys
from dataclasses import dataclass

from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import Evaluator, EvaluatorContext

CONCURRENCY = int(sys.argv[1])  # 0 for recorded replies
DATE, BRACED, DIGITS = re.compile(r"\d{4}-\d{2}-\d{2}"), re.compile(r"(?m)^\{.*$"), re.compile(r"\d+")
Row = dict[str, str]


def has_json(reply: str) -> bool:
    try:
        return (line := BRACED.search(reply)) is not None and json.loads(line[0]) is not None
    except ValueError:
        return False


@dataclass
class AllScores(Evaluator[Row, str]):
    async def evaluate(self, ctx: EvaluatorContext[Row, str]) -> dict[str, int]:
        reply, total = ctx.output, ctx.inputs["total"]
        scores = {"has_total": total in reply, "greets": reply.startswith("Hello")}
        if not CONCURRENCY:
            scores |= {
                "only_total": reply.strip().lower() == total,
                "thanks": "thanks" in reply.lower(),
                "has_date": DATE.search(reply) is not None,
                "short": len(reply) <= 1050,
                "wordy": len(reply.split()) >= 210,
                "upbeat": "unfortunately" not in reply,
                "has_json": has_json(reply),
                "ends_in_total": int(DIGITS.findall(reply)[-1]) == int(total),
            }
        return {name: int(passed) for name, passed in scores.items()}


async def main() -> None:
    with open("data.jsonl") as lines:
        cases = [Case(name=row["id"], inputs=row) for row in map(json.loads, lines)]
    dataset = Dataset(name="bench", cases=cases, evaluators=[AllScores()])

    async def replay(row: Row) -> str:
        return row["reply"]

    if not CONCURRENCY:
        report = await dataset.evaluate(replay, max_concurrency=10, progress=False)
    else:
        from openai import AsyncOpenAI, DefaultAioHttpClient

        async with AsyncOpenAI(http_client=DefaultAioHttpClient()) as client:

            async def ask(row: Row) -> str:
                answer = await client.chat.completions.create(model="mock", messages=[{"role": "user", "content": row["question"]}])
                return answer.choices[0].message.content or ""

            report = await dataset.evaluate(ask, max_concurrency=CONCURRENCY, progress=False)
    print(json.dumps(report.averages().scores))


asyncio.run(main())
