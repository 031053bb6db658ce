package optimize

import (
	"context"
	"maps"
	"slices"

	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/engine/internal/run"
	"github.com/evalspec/evalspec/engine/internal/stats"
	"github.com/evalspec/evalspec/engine/result"
)

// scoresShown is the most scores of one example.
const scoresShown = 10

// Mutator proposes new params. An unusable proposal is asked for again; an error stops the search, which can be resumed.
type Mutator func(context.Context, Request) (Proposal, error)

// Proposal has new values for some or all of the tuned params.
type Proposal struct {
	Params map[string]any `json:"params"`
	// Hypothesis says in a sentence why they should do better.
	Hypothesis string `json:"hypothesis"`
}

// Tunable is a param that may change. Its Type is text, template, boolean, integer or number.
type Tunable = plan.Tunable

// Request is all that a mutator is shown. Nothing in it comes from the holdout.
type Request struct {
	// Params are those of the parent, which is the candidate to improve, and Score is its objective, from 0 to 1.
	Params     map[string]any `json:"params"`
	Score      float64        `json:"score"`
	Tune       []Tunable      `json:"tune"`
	Steer      string         `json:"steer,omitempty"`
	Evaluators []Metric       `json:"evaluators"`
	// MissedGoals are the parent's.
	MissedGoals []result.GoalResult `json:"missed_goals"`
	// Examples are the records on which the parent did worst.
	Examples []Example `json:"examples"`
	// History has every candidate so far, the baseline first.
	History []Tried `json:"history"`
	// Refused has this request's earlier answers.
	Refused []Refusal `json:"refused"`
}

// Metric describes an evaluator.
type Metric struct {
	Name        string           `json:"name"`
	Description string           `json:"description,omitempty"`
	Weight      float64          `json:"weight"`
	Direction   result.Direction `json:"direction"`
	Goal        *result.Goal     `json:"goal,omitzero"`
}

// Example is a record with one of its outputs: the first that failed, if any did.
type Example struct {
	ID     string `json:"id"`
	Input  any    `json:"input"`
	Output any    `json:"output"`
	// Error is why the task failed.
	Error string `json:"error,omitempty"`
	// Scores has the errors and the misses first.
	Scores []ExampleScore `json:"scores"`
}

// ExampleScore is a score with all that is known of its reasons.
type ExampleScore struct {
	Evaluator   string              `json:"evaluator"`
	Value       any                 `json:"value"`
	Expected    any                 `json:"expected,omitzero"`
	Error       string              `json:"error,omitempty"`
	Rationale   string              `json:"rationale,omitempty"`
	Explanation *result.Explanation `json:"explanation,omitzero"`
}

// Tried is an earlier candidate. Its Score is nil if it lost on a minibatch.
type Tried struct {
	Params     map[string]any    `json:"params"`
	Hypothesis string            `json:"hypothesis,omitempty"`
	Score      *float64          `json:"score"`
	Resolution result.Resolution `json:"resolution"`
}

// Refusal is a proposal that could not be used.
type Refusal struct {
	Params  map[string]any `json:"params"`
	Problem string         `json:"problem"`
}

func (s *search) request(parent *ranked, examples []Example) Request {
	request := Request{Params: maps.Clone(parent.Params), Score: *parent.Score, Tune: s.Tune, Steer: s.Steer, Examples: examples}
	for _, e := range parent.run.Evaluators {
		request.Evaluators = append(request.Evaluators, Metric{e.Name, e.Description, e.Weight, stats.DirectionOf(&e), e.Goal})
	}
	for _, goal := range parent.run.Summary.Goals {
		if goal.Missed() {
			request.MissedGoals = append(request.MissedGoals, goal)
		}
	}
	for _, c := range s.report.Candidates {
		request.History = append(request.History, Tried{maps.Clone(c.Params), c.Hypothesis, c.Score, c.Resolution})
	}
	return request
}

func exampleOf(ctx context.Context, p *plan.Plan, record *result.Record) Example {
	index := max(0, slices.IndexFunc(record.Generations, func(g result.Generation) bool { return isFaulty(&p.Run, &g) }))
	generation := &record.Generations[index]
	var fallen, others []result.Score
	for _, score := range generation.Scores {
		if falls(&p.Run, &score) {
			fallen = append(fallen, score)
		} else if !score.Skipped {
			others = append(others, score)
		}
	}
	example := Example{ID: record.ID, Input: record.Input, Output: generation.Output, Error: generation.Error}
	for i, score := range slices.Concat(fallen, others) {
		if i == scoresShown {
			break
		}
		example.Scores = append(example.Scores, ExampleScore{
			Evaluator: p.Run.Evaluators[score.Evaluator].Name, Value: score.Value, Expected: score.Metadata[result.ExpectedKey],
			Error: score.Error, Rationale: score.Rationale, Explanation: run.Explain(ctx, p, record, index, score),
		})
	}
	return example
}
