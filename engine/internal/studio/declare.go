package studio

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/evalspec/evalspec/engine/internal/limits"
	"github.com/evalspec/evalspec/engine/internal/stats"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

// ErrorRate names the run score that keeps an incomplete run from passing on the server.
const ErrorRate = "error_rate"

// Derived is a statistic that the API lacks or cannot hold, and that goes up as a run score.
type Derived struct {
	// Name is the run score's. Statistic is the figure's name in the evaluator's summary.
	Name, Evaluator, Statistic string
	goal                       *result.Goal
}

// DerivedScores lists the run scores that an upload adds to the run's own, apart from ErrorRate.
func DerivedScores(run *result.Run) []Derived {
	var all []Derived
	for i := range run.Evaluators {
		_, derived := declareStatistics(&run.Evaluators[i])
		all = append(all, derived...)
	}
	return all
}

// Declare returns the request that creates a run, such that the API's verdict will agree with ours.
func Declare(run *result.Run, l limits.Set) RunRequest {
	request := RunRequest{
		Name: run.Name, Description: run.Description, Tags: run.Tags, Metadata: runMetadata(run), RunInfo: maps.Clone(run.Info),
		DatasetID: run.DatasetID, NumGenerations: max(run.NumGenerations, 1), Status: result.Running,
	}
	if run.System != nil {
		request.System = &System{run.System.Name, run.System.Params}
	}
	if trial := run.Trial; trial != nil {
		request.TrialID, request.Observation, request.TrialMetadata = trial.ID, trial.Observation, trial.Metadata
	}
	for i := range run.Evaluators {
		request.Evaluators = append(request.Evaluators, declareEvaluator(&run.Evaluators[i]))
	}
	for _, e := range slices.Concat(run.RunEvaluators, addedEvaluators(run, l)) {
		request.RunEvaluators = append(request.RunEvaluators, declareMetric(&e))
	}
	return request
}

// addedEvaluators declares the derived scores, and ErrorRate if there is room for it and its name is free.
func addedEvaluators(run *result.Run, l limits.Set) []result.Evaluator {
	var added []result.Evaluator
	for _, derived := range DerivedScores(run) {
		added = append(added, result.Evaluator{Name: derived.Name, Goal: derived.goal})
	}
	all := slices.Concat(run.Evaluators, run.RunEvaluators, added)
	if len(all) >= l[limits.EvaluatorsPerRun] || slices.ContainsFunc(all, func(e result.Evaluator) bool { return e.Name == ErrorRate }) {
		return added
	}
	return append(added, result.Evaluator{
		Name: ErrorRate, Goal: &result.Goal{Max: new(run.MaxErrorRate)}, MinValue: new(0.0), MaxValue: new(1.0),
		Description: "The largest share of errors in the task or in one evaluator; 1 if the run is incomplete for another reason.",
	})
}

func declareMetric(e *result.Evaluator) RunEvaluatorRequest {
	request := RunEvaluatorRequest{Name: e.Name, Description: e.Description, Tags: e.Tags, Goal: goalOf(e.Goal), Direction: stats.DirectionOf(e)}
	// The SDK takes both ends of the scale or neither.
	if e.MinValue != nil && e.MaxValue != nil {
		request.MinValue, request.MaxValue = e.MinValue, e.MaxValue
	}
	return request
}

func declareEvaluator(e *result.Evaluator) EvaluatorRequest {
	specs, _ := declareStatistics(e)
	return EvaluatorRequest{RunEvaluatorRequest: declareMetric(e), NumScores: max(e.NumScores, 1), Statistics: specs, Weight: new(e.Weight)}
}

// declareStatistics splits an evaluator's statistics into those that the API computes and the rest.
func declareStatistics(e *result.Evaluator) (specs []StatisticSpec, derived []Derived) {
	if e.Statistics == nil {
		return nil, nil
	}
	all := stats.Effective(e)
	labels := e.Kind == result.Labels || slices.ContainsFunc(all, func(s result.Statistic) bool {
		info, err := stats.Parse(s.ID)
		return err == nil && info.Family == stats.Label
	})
	for _, s := range all {
		info, err := stats.Parse(s.ID)
		goal := s.Goal
		switch {
		case err != nil:
			continue // the compiler reports it
		case s.Goal == nil && (s.Per != "" || labels && s.ID == "count"):
			continue // the first has no figure, and the API counts labels unasked
		case s.Per != "":
			goal = &result.Goal{Max: new(0.0)}
		case info.InAPI && labels == (info.Family == stats.Label):
			var held bool
			if specs, held = hold(specs, specOf(s, info), e.Goal); held {
				continue
			}
		}
		derived = append(derived, Derived{Name: e.Name + "." + s.Name, Evaluator: e.Name, Statistic: s.Name, goal: goal})
	}
	return specs, derived
}

// hold adds a statistic to the API's list, which has room for each id once, and with one goal.
// Given a list, the API no longer gates the run on the evaluator's own goal, so that goes on avg.
func hold(specs []StatisticSpec, spec StatisticSpec, meanGoal *result.Goal) ([]StatisticSpec, bool) {
	at := slices.IndexFunc(specs, func(other StatisticSpec) bool { return other.ID() == spec.ID() })
	if at < 0 {
		at, specs = len(specs), append(specs, spec)
		if spec.Kind == "avg" && meanGoal != nil {
			specs[at].Goal = goalOf(meanGoal)
		}
	}
	merged := specs[at]
	if merged.Goal == nil {
		merged.Goal = spec.Goal
	} else if spec.Goal == nil {
		spec.Goal = merged.Goal
	}
	if !reflect.DeepEqual(merged, spec) {
		return specs, false
	}
	specs[at] = merged
	return specs, true
}

func specOf(s result.Statistic, info stats.Info) StatisticSpec {
	spec := StatisticSpec{Kind: info.Kind, Goal: goalOf(s.Goal)}
	switch {
	case info.Kind == "percentile":
		spec.Percentile = &info.Percentile
	case info.Family == stats.Label:
		spec.Average, spec.Labels, spec.ExpectedKey = info.Average, s.Labels, s.ExpectedKey
		if info.NeedsPositiveLabel {
			spec.PositiveLabel = s.PositiveLabel
		}
	}
	return spec
}

// ID is the key of the statistic's value in the API: p95, f1_macro. It has six digits of a percentile.
func (s StatisticSpec) ID() string {
	switch {
	case s.Kind == "percentile" && s.Percentile != nil:
		return "p" + strconv.FormatFloat(*s.Percentile, 'g', 6, 64)
	case s.Average != "":
		return s.Kind + "_" + s.Average
	}
	return s.Kind
}

func goalOf(goal *result.Goal) *Goal {
	switch {
	case goal == nil:
		return nil
	case goal.Max == nil:
		return &Goal{Operator: OperatorGTE, Value: goal.Min}
	case goal.Min == nil:
		return &Goal{Operator: OperatorLTE, Value: goal.Max}
	}
	return &Goal{Operator: OperatorBetween, Min: goal.Min, Max: goal.Max}
}

// runMetadata is the user's metadata, with all of the run that the API has no field for under the reserved key.
// The evaluators are there whole, so the way back need not undo what declareStatistics did.
func runMetadata(run *result.Run) map[string]any {
	own := *run
	own.Name, own.Description, own.Tags, own.Metadata, own.Info, own.System, own.DatasetID = "", "", nil, nil, nil, nil, ""
	own.Status, own.UpdatedAt, own.RunScores, own.Summary, own.URL, own.UploadError = "", time.Time{}, nil, nil, "", ""
	return withOwn(run.Metadata, own)
}

// RunMetadataSize is the bytes of a run's metadata as it would be sent, to be held to limits.FieldBytes.
func RunMetadataSize(run *result.Run) int { return sizeOf(runMetadata(run)) }

// withOwn returns a copy of metadata that has own under the reserved key.
func withOwn[T any](metadata map[string]any, own T) map[string]any {
	all := make(map[string]any, len(metadata)+1)
	maps.Copy(all, metadata)
	all[result.ReservedKey] = own
	return all
}

// sizeOf is the length of v's JSON. What has none is too large for any limit.
func sizeOf[T any](v T) int {
	encoded, err := value.Marshal(v)
	if err != nil {
		return limits.Unlimited
	}
	return len(encoded)
}
