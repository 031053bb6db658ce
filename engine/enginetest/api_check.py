"""Holds recorded calls to the request models of Mistral's SDK, and judges runs by its statistics."""

import json
import sys

from mistralai.client.models import CreateDatasetRecordRequest, CreateDatasetRequest
from mistralai.evaluations import Evaluator, api_models as api
from mistralai.evaluations.optimization.objective import _run_level_goals
from mistralai.evaluations.statistics import compute_statistics
from pydantic import BaseModel


class Empty(BaseModel):
    pass


class Push(BaseModel):
    records: list[CreateDatasetRecordRequest]


MODELS = {
    "project": api.GetOrCreateProjectRequest,
    "evaluation": api.GetOrCreateEvaluationRequest,
    "create-run": api.CreateEvaluationRunRequest,
    "heartbeat": api.UpdateEvaluationRunRequest,
    "status": api.UpdateEvaluationRunRequest,
    "metadata": api.UpdateEvaluationRunRequest,
    "inputs": api.BulkCreateInputRecordsRequest,
    "outputs": api.BulkCreateOutputRecordsRequest,
    "patches": api.BulkCreateOutputRecordsRequest,
    "run-scores": api.BulkCreateRunScoresRequest,
    "trial-score": api.PatchOptimizationTrialRunRequest,
    "search-runs": Empty,
    "search-records": Empty,
    "recompute": Empty,
    "create-dataset": CreateDatasetRequest,
    "push": Push,
}


def refusal(call):
    try:
        body = MODELS[call["kind"]].model_validate(call["body"], extra="forbid")
        for declared in getattr(body, "evaluators", []):
            as_evaluator(declared)
    except ValueError as error:
        return f"{call['kind']}: {error}"
    return None


def as_evaluator(declared):
    """The SDK's own Evaluator checks more than the request does, such as repeated statistics."""
    return Evaluator(**dict(declared), scorer=lambda context: None)


def passed(run):
    declaration = api.CreateEvaluationRunRequest.model_validate(run["declaration"])
    outcomes = []
    for declared in declaration.evaluators:
        scores = [
            score
            for score in run["scores"]
            if run["names"][score["evaluator_id"]] == declared.name and score["status"] == "success"
        ]
        statistics = compute_statistics(
            [score["value"] for score in scores],
            declared.statistics,
            metadata_values=[score.get("metadata", {}) for score in scores],
        )
        figures = {figure.id: figure.value for figure in getattr(statistics, "values", None) or []}
        outcomes += [(goal, figures.get(name)) for goal, name in _run_level_goals(as_evaluator(declared))]
    for declared in declaration.run_evaluators:
        if declared.goal is not None:
            outcomes.append((declared.goal, run["run_scores"].get(declared.name, {}).get("value")))
    return all(goal.evaluate(figure) for goal, figure in outcomes if figure is not None)


recorded = json.load(sys.stdin.buffer)
refused = [line for line in map(refusal, recorded["calls"]) if line]
verdicts = [] if refused else [passed(run) for run in recorded["runs"]]
json.dump({"checked": len(recorded["calls"]), "refused": refused, "passed": verdicts}, sys.stdout)
