package studio

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

// RestoreRun is the way back from Declare. It also reads the run of any other client, whose goals
// then gate it as they do in the API. The ID is that of the uploader's own copy, if it had one.
func RestoreRun(request RunRequest) *result.Run {
	own, metadata, ours := takeOwn[result.Run](request.Metadata)
	run := own
	run.Name, run.Description, run.Metadata, run.Info = request.Name, request.Description, metadata, orNil(request.RunInfo)
	run.DatasetID, run.NumGenerations, run.Status = request.DatasetID, request.NumGenerations, cmp.Or(request.Status, result.Completed)
	run.Tags, run.Evaluators, run.RunEvaluators = nil, nil, nil
	for _, tag := range request.Tags {
		if !strings.HasPrefix(tag, tagPrefix) {
			run.Tags = append(run.Tags, tag)
		}
	}
	if system := request.System; system != nil {
		run.System = &result.System{Name: system.Name, Params: orNil(system.Params)}
	}
	if run.Trial == nil && request.TrialID != "" {
		run.Trial = &result.Trial{ID: request.TrialID, Observation: request.Observation, Metadata: orNil(request.TrialMetadata)}
	}
	for _, declared := range request.Evaluators {
		e := restoreEvaluator(declared)
		// Another client may have replaced the evaluator since, and then our description of it is out of date.
		if i := indexOf(own.Evaluators, e.Name); i >= 0 && sameGates(declareEvaluator(&own.Evaluators[i]), declared) {
			e = own.Evaluators[i]
		}
		run.Evaluators = append(run.Evaluators, e)
	}
	added := map[string]bool{ErrorRate: ours}
	for _, derived := range DerivedScores(&own) {
		added[derived.Name] = true
	}
	for _, declared := range request.RunEvaluators {
		i := indexOf(own.RunEvaluators, declared.Name)
		switch {
		case i >= 0 && reflect.DeepEqual(goalOf(own.RunEvaluators[i].Goal), declared.Goal):
			run.RunEvaluators = append(run.RunEvaluators, own.RunEvaluators[i])
		case i >= 0 || !added[declared.Name]:
			run.RunEvaluators = append(run.RunEvaluators, restoreMetric(declared))
		}
	}
	sortLike(run.Evaluators, own.Evaluators)
	sortLike(run.RunEvaluators, own.RunEvaluators)
	return &run
}

// Restore reads a stored run, with its run scores and under the server's id. It has no Summary,
// and its count of Records is 0 unless evalspec made it.
func (r *Run) Restore() *result.Run {
	request := RunRequest{
		Name: r.Name, Description: r.Description, Tags: r.Tags, Metadata: r.Map(), RunInfo: r.RunInfo,
		DatasetID: r.DatasetID, NumGenerations: max(r.NumGenerations, 1), System: r.System, Status: r.Status,
	}
	for _, e := range r.Evaluators {
		request.Evaluators = append(request.Evaluators, e.EvaluatorRequest)
	}
	for _, e := range r.RunEvaluators {
		request.RunEvaluators = append(request.RunEvaluators, e.RunEvaluatorRequest)
	}
	run := RestoreRun(request)
	run.ID, run.UpdatedAt = r.ID, timeOf(r.UpdatedAt)
	if run.CreatedAt.IsZero() {
		run.CreatedAt = timeOf(r.CreatedAt)
	}
	scores := map[string]result.Score{}
	for _, e := range run.RunEvaluators {
		if score, ok := r.RunScores[e.Name]; ok {
			scores[e.Name] = RestoreScore(score.request(""), nil)
		}
	}
	run.RunScores = orNil(scores)
	return run
}

// timeOf gives the zero time for one that is absent or names no zone.
func timeOf(text string) time.Time {
	t, _ := time.Parse(time.RFC3339, text)
	return t
}

func indexOf(evaluators []result.Evaluator, name string) int {
	return slices.IndexFunc(evaluators, func(e result.Evaluator) bool { return e.Name == name })
}

// sortLike puts evaluators in the order that skips refer to, and those that were added later after them.
func sortLike(evaluators, order []result.Evaluator) {
	slices.SortStableFunc(evaluators, func(a, b result.Evaluator) int {
		return cmp.Compare(uint(indexOf(order, a.Name)), uint(indexOf(order, b.Name)))
	})
}

func sameGates(a, b EvaluatorRequest) bool {
	x, y := restoreEvaluator(a), restoreEvaluator(b)
	return x.NumScores == y.NumScores && reflect.DeepEqual(x.Goal, y.Goal) && reflect.DeepEqual(x.Statistics, y.Statistics)
}

func restoreMetric(declared RunEvaluatorRequest) result.Evaluator {
	e := result.Evaluator{
		Name: declared.Name, Description: declared.Description, Goal: declared.Goal.interval(),
		Direction: declared.Direction, MinValue: declared.MinValue, MaxValue: declared.MaxValue,
	}
	e.Tags = append(e.Tags, declared.Tags...)
	return e
}

func restoreEvaluator(declared EvaluatorRequest) result.Evaluator {
	e := restoreMetric(declared.RunEvaluatorRequest)
	e.NumScores, e.Weight = declared.NumScores, *cmp.Or(declared.Weight, new(1.0))
	specs, gate := declared.Statistics, declared.AggregateGoal
	if specs == nil {
		if gate == nil && (declared.Goal == nil || cmp.Or(declared.Goal.Metric, "avg") == "avg") {
			return e
		}
		gate = cmp.Or(gate, declared.Goal)
		specs = []StatisticSpec{{Kind: "avg"}, {Kind: "min"}, {Kind: "max"}, {Kind: "std"}, {Kind: "count"}}
	}
	e.Statistics = []result.Statistic{}
	var meanGoal *result.Goal
	for _, spec := range specs {
		s := result.Statistic{ID: spec.ID(), Name: spec.ID(), Goal: spec.Goal.interval(), PositiveLabel: spec.PositiveLabel, Labels: spec.Labels}
		if spec.ExpectedKey != result.ExpectedKey {
			s.ExpectedKey = spec.ExpectedKey
		}
		if gate != nil && s.Goal == nil && s.ID == cmp.Or(gate.Metric, "avg") {
			s.Goal = gate.interval()
		}
		if s.ID == "avg" {
			meanGoal = s.Goal
		}
		e.Statistics = append(e.Statistics, s)
	}
	// Here an evaluator's goal always gates the mean, so it stays only if it does that in the API too.
	if !reflect.DeepEqual(e.Goal, meanGoal) {
		e.Goal = nil
	}
	return e
}

// interval is nil for an absent goal, and for one that gates nothing.
func (g *Goal) interval() *result.Goal {
	switch {
	case g == nil:
	case g.Operator == OperatorGTE && g.Value != nil:
		return &result.Goal{Min: g.Value}
	case g.Operator == OperatorLTE && g.Value != nil:
		return &result.Goal{Max: g.Value}
	case g.Operator == OperatorBetween && g.Min != nil && g.Max != nil:
		return &result.Goal{Min: g.Min, Max: g.Max}
	}
	return nil
}

// takeOwn is the way back from withOwn. What another client has put under the reserved key stays its own.
func takeOwn[T any](metadata map[string]any) (own T, rest map[string]any, found bool) {
	var parsed T
	reserved, isObject := metadata[result.ReservedKey].(map[string]any)
	if !isObject {
		return own, orNil(metadata), false
	}
	encoded, err := value.Marshal(reserved)
	if err != nil || value.Unmarshal(encoded, &parsed) != nil {
		return own, metadata, false
	}
	rest = maps.Clone(metadata)
	delete(rest, result.ReservedKey)
	return parsed, orNil(rest), true
}

func orNil[V any](m map[string]V) map[string]V {
	if len(m) == 0 {
		return nil
	}
	return m
}
