package server

import (
	"cmp"
	"context"
	"slices"

	"github.com/evalspec/evalspec/engine/internal/limits"
	"github.com/evalspec/evalspec/engine/internal/stats"
	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/internal/studio"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

// sentNote keeps a run that came over HTTP in its client's own terms, so that it reads back the same.
const sentNote = "sent"

// sentOf returns a run as the API knows it, and whether it came that way.
func sentOf(v store.View, run *result.Run) (sent *studio.Sent, overHTTP bool, _ error) {
	note, err := v.Note(context.Background(), run.ID, sentNote)
	if err != nil || note == nil {
		return studio.AsSent(run), false, err
	}
	sent = new(studio.Sent)
	return sent, true, value.Unmarshal(note, sent)
}

func putSent(tx *store.Tx, runID string, sent *studio.Sent) error {
	note, err := value.Marshal(sent)
	if err != nil {
		return err
	}
	return tx.PutNote(runID, sentNote, note)
}

// restore makes a run agree with what a client has declared, and keeps what only the server knows.
func restore(run *result.Run, sent *studio.Sent) error {
	old := *run
	*run = *studio.RestoreRun(sent.RunRequest)
	run.ID, run.Status, run.URL, run.UploadError = old.ID, old.Status, old.URL, old.UploadError
	run.Project, run.Evaluation, run.Records = old.Project, old.Evaluation, max(old.Records, run.Records)
	run.CreatedAt, run.Summary = cmp.Or(old.CreatedAt, run.CreatedAt), nil
	if run.Trial == nil || run.Trial.Score == nil {
		run.Trial = cmp.Or(old.Trial, run.Trial)
	}
	if endedEarly(run.Status) {
		run.Stopped = cmp.Or(run.Stopped, old.Stopped)
	}
	// Stored scores refer to their evaluators by position.
	position := func(e result.Evaluator) uint {
		return uint(slices.IndexFunc(old.Evaluators, func(other result.Evaluator) bool { return other.Name == e.Name }))
	}
	slices.SortStableFunc(run.Evaluators, func(a, b result.Evaluator) int { return cmp.Compare(position(a), position(b)) })
	run.RunScores = map[string]result.Score{}
	for _, e := range run.RunEvaluators {
		if score, ok := sent.RunScores[e.Name]; ok {
			run.RunScores[e.Name] = studio.RestoreScore(score, nil)
		}
	}
	if slices.ContainsFunc(slices.Concat(run.Evaluators, run.RunEvaluators), hasEndlessGoal) {
		return invalid("metadata", "The key "+result.ReservedKey+" is reserved")
	}
	for i := 0; i < len(run.Evaluators) && !sent.Ours(); i++ {
		addPlainFigures(&run.Evaluators[i])
	}
	return nil
}

func endedEarly(status result.Status) bool {
	return status == result.Failed || status == result.Cancelled
}

func hasEndlessGoal(e result.Evaluator) bool {
	endless := func(goal *result.Goal) bool { return goal != nil && *goal == result.Goal{} }
	return endless(e.Goal) || slices.ContainsFunc(e.Statistics, func(s result.Statistic) bool { return endless(s.Goal) })
}

// addPlainFigures adds what the API gives for numbers whichever statistics were declared.
func addPlainFigures(e *result.Evaluator) {
	if len(e.Statistics) == 0 {
		return
	}
	if info, _ := stats.Parse(e.Statistics[0].ID); info.Family != stats.Numeric {
		return
	}
	for _, id := range []string{"min", "max", "std"} {
		if !slices.ContainsFunc(e.Statistics, func(s result.Statistic) bool { return s.ID == id }) {
			e.Statistics = append(e.Statistics, result.Statistic{ID: id, Name: id})
		}
	}
}

func (c *call) checkRun(r *studio.RunRequest) error {
	if r.Status != "" && r.Status != result.Pending && r.Status != result.Running {
		return invalid("status", "Must be pending or running")
	}
	if r.System != nil {
		if err := cmp.Or(c.checkName(r.System.Name), c.checkObject("params", r.System.Params), checkParams(r.System.Params)); err != nil {
			return at(err, "system")
		}
	}
	return cmp.Or(c.checkName(r.Name), c.checkAmount("num_generations", r.NumGenerations, limits.NumGenerations),
		c.checkObject("metadata", r.Metadata), c.checkObject("run_info", r.RunInfo), c.checkObject("optimization_metadata", r.TrialMetadata),
		c.checkEvaluators(r.Evaluators, r.RunEvaluators))
}

func checkParams(params map[string]any) error {
	for _, param := range params {
		switch param.(type) {
		case nil, []any, map[string]any:
			return invalid("params", "Each param must be a string, a number or a boolean")
		}
	}
	return nil
}

func (c *call) checkEvaluators(evaluators []studio.EvaluatorRequest, runEvaluators []studio.RunEvaluatorRequest) error {
	if err := c.checkCount("evaluators", len(evaluators)+len(runEvaluators), limits.EvaluatorsPerRun); err != nil {
		return err
	}
	taken := map[string]bool{}
	checkMetric := func(e *studio.RunEvaluatorRequest) error {
		if taken[e.Name] {
			return invalid("name", "Names must be unique across evaluators and run_evaluators")
		}
		if taken[e.Name] = true; e.Direction != "" && e.Direction != result.Maximize && e.Direction != result.Minimize {
			return invalid("direction", "Must be maximize or minimize")
		}
		return cmp.Or(c.checkName(e.Name), checkGoal("goal", e.Goal))
	}
	return cmp.Or(each("evaluators", evaluators, func(e *studio.EvaluatorRequest) error {
		return cmp.Or(checkMetric(&e.RunEvaluatorRequest), c.checkAmount("num_scores", e.NumScores, limits.NumScores),
			checkGoal("aggregate_goal", e.AggregateGoal), each("statistics", e.Statistics, checkStatistic))
	}), each("run_evaluators", runEvaluators, checkMetric))
}

// checkGoal refuses a goal that could not be applied, since ignoring it would pass the run.
func checkGoal(field string, goal *studio.Goal) error {
	switch {
	case goal == nil:
	case goal.Operator != "" && !goal.Gates():
		return invalid(field, "Must be gte or lte with a value, or between with min and max")
	case !slices.Contains([]string{"", "avg", "min", "max", "std"}, goal.Metric):
		return invalid(field, "The metric must be avg, min, max or std")
	}
	return nil
}

func checkStatistic(s *studio.StatisticSpec) error {
	info, err := stats.Parse(s.ID())
	if err != nil || !info.InAPI || info.NeedsPositiveLabel && s.PositiveLabel == nil {
		return invalid("kind", "Must be avg, sum, min, max, std, count, a percentile from 0 to 100, "+
			"or precision, recall or f1 with a positive_label or an average")
	}
	return checkGoal("goal", s.Goal)
}
