package optimize

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/evalspec/evalspec/engine/internal/stats"
	"github.com/evalspec/evalspec/engine/result"
)

// conclude gives the verdict. It is the only reader of the holdout, and tests one candidate there,
// so the test keeps its level however many were tried.
func (s *search) conclude(ctx context.Context) error {
	report := s.report
	if len(report.Candidates) == 1 && report.MutatorCalls > 0 {
		return errors.New("the mutator made no usable proposal, so nothing was tried")
	}
	if s.best == s.baseline {
		reason := "no candidate beat the baseline"
		if len(report.Candidates) == 1 {
			reason = "the baseline left no failure to learn from"
		}
		report.Verdict, report.Reasons = result.OutcomeNoChange, []string{reason}
		return nil
	}
	final := step{candidate: s.baseline.Candidate, on: result.OnHoldout, records: s.Splits.Holdout, decisive: true}
	before, _, err := s.observe(ctx, final, nil)
	if err != nil {
		return err
	}
	final.candidate = s.best.Candidate
	after, _, err := s.observe(ctx, final, before)
	if err != nil {
		return err
	}
	gain := s.objective.gain(before.rows, after.rows)
	if gain.Paired == 0 {
		return errors.New("no evaluator with a weight scored a record of the holdout")
	}
	report.Winner, report.Gain = &s.best.Number, &gain
	if before.errors > 0 {
		s.note("the baseline had errors in %s of the holdout; they count as its best score, so that they cannot pass for a gain", stats.Count(before.errors, "record"))
	}
	for i, e := range after.run.Evaluators {
		if e.Fingerprint != before.run.Evaluators[i].Fingerprint {
			s.note("the scorer of `%s` reads a tuned param, so a gain need not come from the system", e.Name)
		}
	}
	if err := cmp.Or(before.whyIncomplete("the baseline's run on the holdout"), after.whyIncomplete("the winner's run on the holdout")); err != nil {
		return err
	}
	report.Verdict, report.Reasons = judge(gain, before, after, s.best)
	return nil
}

func judge(gain result.Difference, before, after *observation, winner *ranked) (result.Outcome, []string) {
	var reasons []string
	switch {
	case *gain.Delta <= 0 && after.passes() && !before.passes():
		return result.OutcomeBestAttempt, []string{fmt.Sprintf("#%d meets the goals that the baseline misses on the holdout, but does not score higher", winner.Number)}
	case *gain.Delta <= 0:
		return result.OutcomeNoChange, []string{fmt.Sprintf("#%d led the search, but did not beat the baseline on the holdout", winner.Number)}
	case gain.PValue > stats.Alpha:
		reasons = append(reasons, fmt.Sprintf("the gain may be noise; to settle one of this size takes a holdout of about %s", stats.Count(gain.Needed, "record")))
	}
	for _, goal := range after.run.Summary.Goals {
		if goal.Missed() {
			reasons = append(reasons, fmt.Sprintf("on the holdout, #%d misses the goal on `%s`", winner.Number, goal.Name()))
		}
	}
	if after.passes() && !winner.passes() {
		reasons = append(reasons, fmt.Sprintf("#%d meets the goals on the holdout, but did not during the search", winner.Number))
	}
	if len(reasons) > 0 {
		return result.OutcomeBestAttempt, reasons
	}
	return result.OutcomeSuccess, nil
}

// whyIncomplete is nil for a run that can be judged.
func (o *observation) whyIncomplete(subject string) error {
	summary := o.run.Summary
	if summary.Verdict != result.VerdictIncomplete {
		return nil
	}
	reason := fmt.Sprintf("%s is incomplete: %s", subject, strings.Join(summary.Reasons, "; "))
	if len(summary.Causes) > 0 {
		reason += fmt.Sprintf("; in record %s: %s", summary.Causes[0].RecordID, summary.Causes[0].Message)
	}
	return errors.New(reason)
}
