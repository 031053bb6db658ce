package report

import (
	"slices"

	"github.com/evalspec/evalspec/engine/internal/stats"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

func verdictMark(verdict result.Verdict) mark {
	switch verdict {
	case result.VerdictPassed:
		return good
	case result.VerdictUngated:
		return neutral
	case result.VerdictFailed:
		return bad
	}
	return doubtful
}

func runSection(run Run) section {
	summary := run.Summary
	s := section{
		mark: verdictMark(summary.Verdict), verdict: string(summary.Verdict), subject: Title(run.Run),
		why: slices.Clone(summary.Reasons), footer: Totals(run.Run), link: run.URL, commands: run.Next,
	}
	for _, goal := range summary.Goals {
		if goal.Missed() {
			s.why = append(s.why, GoalSentence(run.Run, goal))
		}
	}
	if summary.Verdict == result.VerdictUngated {
		s.why = append(s.why, "no evaluator has a goal, so this run cannot fail")
	}
	if run.UploadError != "" {
		s.why = append(s.why, uploadSentence(run.Run))
	}

	s.tables = []table{evaluatorTable(run.Run), runScoreTable(run.Run)}
	for i := range run.Evaluators {
		e := &run.Evaluators[i]
		s.tables = append(s.tables, breakdowns(run.Run, e)...)
		s.notes = append(s.notes, otherFigures(run.Run, e)...)
	}
	for _, cause := range summary.Causes {
		s.notes = append(s.notes, causeSentence(cause))
	}
	for _, warning := range run.Warnings {
		s.notes = append(s.notes, "warning: "+clip(warning, 4*textChars))
	}
	for _, failure := range run.Failures {
		s.listings = append(s.listings, failureListing(run.Run, failure))
	}
	return s
}

func uploadSentence(run *result.Run) string {
	return "the upload failed, and the results are safe in the store: " + clip(run.UploadError, 4*textChars)
}

// meanOf gives an evaluator's or a group's mean and its interval.
func meanOf(run *result.Run, e *result.Evaluator, figures *result.EvaluatorSummary) (mean, interval string) {
	display := e.Display
	if figures.Kind == result.Labels {
		display = shareDisplay(display)
	}
	var goals []result.Goal
	for _, goal := range goalsOf(run, e.Name, false) {
		if id := statisticID(e, goal.Statistic); id == "avg" || id == "accuracy" {
			goals = append(goals, goal.Goal)
		}
	}
	return Number(figures.Mean, display, goals...), Interval(figures.Interval, display)
}

func statisticID(e *result.Evaluator, name string) string {
	for _, s := range stats.Effective(e) {
		if s.Name == name {
			return s.ID
		}
	}
	return name
}

// evaluatorMark is that of an evaluator's worst goal.
func evaluatorMark(run *result.Run, name string) mark {
	goals := goalsOf(run, name, false)
	if len(goals) == 0 && run.Summary.Verdict == result.VerdictIncomplete && run.Summary.Evaluators[name].Errors+run.Summary.Generations.Errors > 0 {
		return doubtful
	}
	if len(goals) == 0 {
		return neutral
	}
	worst := good
	for _, goal := range goals {
		m, _ := goalOutcome(goal)
		worst = max(worst, m)
	}
	return worst
}

// evaluatorTable has a row for each evaluator, which holds the goal on its mean, and one below it for each other goal.
func evaluatorTable(run *result.Run) table {
	t := table{header: []string{"evaluator", "value", "95% interval", "goal", "result", "scores"}}
	for i := range run.Evaluators {
		e := &run.Evaluators[i]
		goals := goalsOf(run, e.Name, false)
		m, want, outcome := evaluatorMark(run, e.Name), "", ""
		if len(goals) > 0 && goals[0].Per == "" && (goals[0].Statistic == "avg" || goals[0].Statistic == "accuracy") {
			m, outcome = goalOutcome(goals[0])
			want, goals = Goal(goals[0].Goal, DisplayOf(e, goals[0].Statistic)), goals[1:]
		}
		mean, interval := meanOf(run, e, run.Summary.Evaluators[e.Name])
		t.add(m, e.Name, mean, interval, want, outcome, Counts(run, e.Name))
		for _, goal := range goals {
			display := DisplayOf(e, goal.Statistic)
			m, outcome := goalOutcome(goal)
			actual, want, groups := Number(goal.Actual, display, goal.Goal), Goal(goal.Goal, display), ""
			if goal.Per != "" {
				actual, want = "", want+" per "+goal.Per
			}
			if goal.Per != "" && goal.Actual != nil {
				groups = Number(goal.Actual, result.Display{}) + " of " + stats.Count(goal.Groups, "group") + " missed"
			}
			t.add(m, "└ "+goal.Statistic, actual, "", want, outcome, groups)
		}
	}
	return t
}

func runScoreTable(run *result.Run) table {
	t := table{header: []string{"run score", "value", "goal", "result", "rationale"}}
	for i := range run.RunEvaluators {
		e := &run.RunEvaluators[i]
		m, shown := runScoreOf(run, e)
		var want, outcome string
		for _, goal := range goalsOf(run, e.Name, true) {
			_, outcome = goalOutcome(goal)
			want = Goal(goal.Goal, e.Display)
		}
		t.add(m, e.Name, shown, want, outcome, clip(run.RunScores[e.Name].Rationale, nameChars))
	}
	return t
}

func runScoreOf(run *result.Run, e *result.Evaluator) (mark, string) {
	m := neutral
	var goals []result.Goal
	for _, goal := range goalsOf(run, e.Name, true) {
		m, _ = goalOutcome(goal)
		goals = append(goals, goal.Goal)
	}
	score := run.RunScores[e.Name]
	x, isNumber := value.Number(score.Value)
	switch {
	case score.Error != "":
		return doubtful, "error"
	case score.Value == nil:
		return doubtful, undefined
	case isNumber:
		return m, Number(&x, e.Display, goals...)
	}
	return m, clip(spell(score.Value), nameChars)
}
