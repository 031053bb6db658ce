package studio

import (
	"cmp"
	"slices"
	"strings"

	"github.com/evalspec/evalspec/engine/result"
)

// Ending is what follows a finished run's records.
type Ending struct {
	Scores   []ScoreRequest
	Metadata map[string]any
	Status   result.Status
}

// Ending returns the run scores, the metadata and the status of a finished run.
// An incomplete run that has no ErrorRate to miss is sent as failed, since nothing else would show it.
func (e *Encoder) Ending(run *result.Run) Ending {
	ending := Ending{Metadata: runMetadata(run), Status: run.Status}
	add := func(name string, score result.Score) {
		ending.Scores = append(ending.Scores, e.score(&result.Evaluator{Name: name}, &score))
	}
	for _, evaluator := range run.RunEvaluators {
		if score, ran := run.RunScores[evaluator.Name]; ran {
			add(evaluator.Name, score)
		}
	}
	summary := cmp.Or(run.Summary, &result.Summary{Verdict: result.VerdictIncomplete, Reasons: []string{"the run has no statistics"}})
	for _, derived := range DerivedScores(run) {
		add(derived.Name, derivedScore(derived, summary))
	}
	shown := false
	isErrorRate := func(added result.Evaluator) bool { return added.Name == ErrorRate }
	if e.ids[ErrorRate] != "" && slices.ContainsFunc(addedEvaluators(run, e.limits), isErrorRate) {
		rate := errorRate(summary, run.MaxErrorRate)
		add(ErrorRate, result.Score{Value: rate, Rationale: strings.Join(summary.Reasons, "\n")})
		shown = rate > run.MaxErrorRate
	}
	if summary.Verdict == result.VerdictIncomplete && !shown && run.Status == result.Completed {
		ending.Status = result.Failed
	}
	return ending
}

func derivedScore(derived Derived, summary *result.Summary) result.Score {
	if figures := summary.Evaluators[derived.Evaluator]; figures != nil && figures.Statistics[derived.Statistic] != nil {
		return result.Score{Value: *figures.Statistics[derived.Statistic]}
	}
	return result.Score{Error: "the statistic is undefined for these scores"}
}

func errorRate(summary *result.Summary, tolerated float64) float64 {
	share := func(errors, total int) float64 { return float64(errors) / float64(max(total, 1)) }
	worst := share(summary.Generations.Errors, summary.Generations.Total)
	for _, figures := range summary.Evaluators {
		worst = max(worst, share(figures.Errors, figures.Errors+figures.Scored))
	}
	if summary.Verdict == result.VerdictIncomplete && worst <= tolerated {
		return 1
	}
	return worst
}
