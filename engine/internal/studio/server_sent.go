package studio

import (
	"slices"

	"github.com/evalspec/evalspec/engine/internal/limits"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

// Sent is a run as the API knows it. Its run scores are keyed by name.
type Sent struct {
	RunRequest
	RunScores map[string]ScoreRequest `json:"run_scores"`
}

// namingEncoder cuts nothing, and gives each evaluator its name as its id.
func namingEncoder(run *result.Run) *Encoder {
	e := &Encoder{evaluators: run.Evaluators, limits: limits.None(), ids: map[string]string{}}
	for _, evaluator := range slices.Concat(run.Evaluators, run.RunEvaluators, addedEvaluators(run, e.limits)) {
		e.ids[evaluator.Name] = evaluator.Name
	}
	return e
}

// AsSent returns what an upload would send of a run that was written straight into a store.
func AsSent(run *result.Run) *Sent {
	e := namingEncoder(run)
	sent := &Sent{RunRequest: Declare(run, e.limits), RunScores: map[string]ScoreRequest{}}
	// As JSON would leave it, which is what RestoreRun reads. The run came from JSON, so it has that form.
	sent.Metadata[result.ReservedKey], _ = value.From(sent.Metadata[result.ReservedKey])
	for _, score := range e.Ending(run).Scores {
		sent.RunScores[score.EvaluatorID] = score
	}
	return sent
}

// Ours reports whether evalspec made the run.
func (s *Sent) Ours() bool { return s.Metadata[result.ReservedKey] != nil }

// Outputs returns the function that spells a run's records as they were sent, or would be.
// In what it returns, a score's EvaluatorID is its evaluator's name.
func (s *Sent) Outputs(run *result.Run) func(*result.Record) OutputRequest {
	e := namingEncoder(run)
	return func(record *result.Record) OutputRequest {
		for i := range record.Generations {
			g := &record.Generations[i]
			// Evaluators can be added or replaced between the reading of a run and that of its records.
			g.Scores = slices.DeleteFunc(g.Scores, func(s result.Score) bool { return s.Evaluator < 0 || s.Evaluator >= len(run.Evaluators) })
			for j := range g.Scores {
				if score := &g.Scores[j]; len(score.Dimensions) != len(run.Evaluators[score.Evaluator].Dimensions) {
					score.Dimensions = nil
				}
			}
		}
		output := e.output(record)
		if !s.Ours() {
			output.Metadata = record.Metadata
		}
		for i := range output.Generations {
			output.Generations[i].Output = record.Generations[i].Output // an upload leaves out a failed one
		}
		return output
	}
}

// Gates reports whether a goal has the numbers that its operator needs. One with no operator is allowed, and gates nothing.
func (g *Goal) Gates() bool { return g.interval() != nil }

// GoalItem spells what came of a goal.
func GoalItem(goal result.GoalResult, actual float64) GoalResultItem {
	spelled := goalOf(&goal.Goal)
	return GoalResultItem{
		Metric: goal.Statistic, Operator: spelled.Operator, Target: spelled.Value, TargetMin: spelled.Min, TargetMax: spelled.Max,
		Actual: actual, Passed: goal.Passed,
	}
}
