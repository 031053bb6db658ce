package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/evalspec/evalspec/engine/internal/stats"
	"github.com/evalspec/evalspec/engine/result"
)

// The most characters of a name or label, and of a message or value, that a report shows.
const (
	nameChars = 100
	textChars = 300
)

// Title names a run, with its place in a matrix.
func Title(run *result.Run) string { return title(run.Name, run.Spec, run.Combination) }

func title(name, spec string, combination map[string]string) string {
	if name = plainName(name, spec, combination); len(combination) == 0 {
		return name
	}
	return name + " (" + combinationLabel(combination) + ")"
}

// plainName is a run's name without what its matrix added.
func plainName(name, spec string, combination map[string]string) string {
	return clip(cmp.Or(strings.TrimSuffix(name, result.CombinationSuffix(combination)), spec, "run"), nameChars)
}

func combinationLabel(combination map[string]string) string {
	var parts []string
	for _, param := range slices.Sorted(maps.Keys(combination)) {
		parts = append(parts, param+"="+clip(combination[param], nameChars))
	}
	return strings.Join(parts, ", ")
}

// shortID is a prefix that commands accept. It reaches past the time stamp with which a version 7 UUID starts.
func shortID(id string) string {
	switch {
	case len(id) != 36:
		return id
	case id[14] == '7':
		return id[:23]
	}
	return id[:8]
}

// Counts says how many of an evaluator's scores passed, failed and are missing: "8 passed, 1 failed, 1 error (9 of 10 scored)".
// A generation whose task failed, or that has not run, counts as one missing score.
func Counts(run *result.Run, evaluator string) string {
	s := run.Summary
	return counts(s.Evaluators[evaluator], s.Generations.Errors, max(run.Records*max(run.NumGenerations, 1)-s.Generations.Total, 0))
}

// GroupCounts is Counts for one group of a dimension.
func GroupCounts(figures *result.EvaluatorSummary) string { return counts(figures, 0, 0) }

func counts(figures *result.EvaluatorSummary, taskErrors, notRun int) string {
	var parts []string
	if figures.Passed+figures.Failed > 0 {
		parts = append(parts, whole(figures.Passed)+" passed", whole(figures.Failed)+" failed")
	}
	errors := figures.Errors + taskErrors
	if errors > 0 {
		parts = append(parts, stats.Count(errors, "error"))
	}
	if notRun > 0 {
		parts = append(parts, whole(notRun)+" not run")
	}
	text := whole(figures.Scored) + " of " + whole(figures.Scored+errors+notRun) + " scored"
	if len(parts) > 0 {
		text = strings.Join(parts, ", ") + " (" + text + ")"
	}
	if figures.Skipped > 0 {
		text += ", " + whole(figures.Skipped) + " skipped"
	}
	if figures.Unscored > 0 {
		text += ", " + stats.Count(figures.Unscored, "output") + " with nothing to score"
	}
	return text
}

// evaluatorOf finds the evaluator or the run evaluator that a goal is on.
func evaluatorOf(run *result.Run, goal result.GoalResult) *result.Evaluator {
	list := run.Evaluators
	if goal.Statistic == "" {
		list = run.RunEvaluators
	}
	if i := slices.IndexFunc(list, func(e result.Evaluator) bool { return e.Name == goal.Evaluator }); i >= 0 {
		return &list[i]
	}
	return &result.Evaluator{Name: goal.Evaluator}
}

func goalsOf(run *result.Run, evaluator string, ofRun bool) []result.GoalResult {
	var goals []result.GoalResult
	for _, goal := range run.Summary.Goals {
		if goal.Evaluator == evaluator && (goal.Statistic == "") == ofRun {
			goals = append(goals, goal)
		}
	}
	return goals
}

func goalOutcome(goal result.GoalResult) (mark, string) {
	switch {
	case goal.Passed:
		return good, "met"
	case goal.Missed():
		return bad, "missed"
	}
	return doubtful, "undecided"
}

// GoalSentence says what a goal asked and what came of it.
func GoalSentence(run *result.Run, goal result.GoalResult) string {
	display := DisplayOf(evaluatorOf(run, goal), goal.Statistic)
	name, want := "`"+goal.Name()+"`", Goal(goal.Goal, display)
	switch {
	case goal.Undecided != "":
		return fmt.Sprintf("%s cannot be held to its goal of %s: %s", name, want, goal.Undecided)
	case goal.Per == "" && goal.Passed:
		return fmt.Sprintf("%s is %s, which meets its goal of %s", name, Number(goal.Actual, display, goal.Goal), want)
	case goal.Per == "":
		return fmt.Sprintf("%s is %s, which misses its goal of %s", name, Number(goal.Actual, display, goal.Goal), want)
	case goal.Passed:
		return fmt.Sprintf("%s meets its goal of %s for each %s, %s in all", name, want, goal.Per, whole(goal.Groups))
	}
	var worst []string
	for _, group := range goal.Worst {
		worst = append(worst, fmt.Sprintf("%s (%s)", clip(group.Group, nameChars), Number(&group.Actual, display, goal.Goal)))
	}
	missed := int(*goal.Actual)
	return fmt.Sprintf("%s misses its goal of %s per %s in %s of %s: %s", name, want, goal.Per, whole(missed), whole(goal.Groups), some(worst, 5, missed))
}

func causeSentence(cause result.Cause) string {
	source := "the task"
	if cause.Evaluator != "" {
		source = "`" + cause.Evaluator + "`"
	}
	return fmt.Sprintf("%s in %s, first in record %s: %s", stats.Count(cause.Count, "error"), source, clip(cause.RecordID, nameChars), clip(cause.Message, textChars))
}

// Totals says, in a line or two, how much a run did and what it cost.
func Totals(run *result.Run) []string {
	s := run.Summary
	parts := []string{stats.Count(s.Records, "record")}
	if s.Records < run.Records {
		parts[0] = whole(s.Records) + " of " + stats.Count(run.Records, "record")
	}
	if s.Generations.Total != s.Records {
		parts = append(parts, stats.Count(s.Generations.Total, "generation"))
	}
	if s.Generations.Errors > 0 {
		parts = append(parts, stats.Count(s.Generations.Errors, "task error"))
	}
	if s.Generations.Truncated > 0 {
		parts = append(parts, whole(s.Generations.Truncated)+" truncated at the token limit")
	}
	if s.Generations.Cached > 0 {
		parts = append(parts, whole(s.Generations.Cached)+" cached")
	}
	if s.Generations.LatencyMS != nil {
		parts = append(parts, "mean latency "+Number(s.Generations.LatencyMS, milliseconds))
	}
	if run.Elapsed > 0 {
		parts = append(parts, "took "+(time.Duration(run.Elapsed)*time.Millisecond).String())
	}
	lines := []string{strings.Join(parts, ", ")}
	if u := s.Usage; u != nil {
		calls := stats.Count(u.Calls, "model call")
		if u.Cached > 0 {
			calls += " (" + whole(u.Cached) + " cached)"
		}
		lines = append(lines, calls+", tokens "+tokens(u)+", cost "+cost(u))
	}
	return lines
}

var milliseconds = result.Display{Unit: "ms"}

func tokens(u *result.Usage) string {
	switch {
	case u.InputTokens != nil && u.OutputTokens != nil:
		return whole(int(*u.InputTokens)) + " in and " + whole(int(*u.OutputTokens)) + " out"
	case u.KnownTokens > 0:
		return "at least " + whole(int(u.KnownTokens))
	}
	return "unknown"
}

// cost has no currency sign, since a spec's prices have none.
func cost(u *result.Usage) string {
	switch {
	case u.Cost == nil && u.KnownCost > 0:
		return "unknown (at least " + Number(&u.KnownCost, result.Display{}) + ")"
	case u.Cost == nil:
		return "unknown"
	case u.Cached > 0:
		return Number(u.Cost, result.Display{}) + " (" + Number(u.Spent, result.Display{}) + " spent)"
	}
	return Number(u.Cost, result.Display{})
}
