package stats

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

const (
	maxWorstGroups = 10
	nothingToJudge = "nothing to judge"
)

// groupCheck holds a goal to each group in turn.
type groupCheck struct {
	groups, missed, undefined int
	worst                     []result.GroupFigure
}

func (c *groupCheck) add(s *statistic, name string, group *tally) {
	if s.Goal == nil || group.scored < max(s.MinCount, 1) {
		return
	}
	c.groups++
	actual := group.compute(s)
	switch {
	case !finite(actual):
		c.undefined++
	case !s.Goal.Met(actual):
		c.missed++
		c.worst = keepFirst(c.worst, result.GroupFigure{Group: name, Scored: group.scored, Actual: actual}, maxWorstGroups,
			func(a, b result.GroupFigure) int {
				return cmp.Or(cmp.Compare(Shortfall(*s.Goal, b.Actual), Shortfall(*s.Goal, a.Actual)),
					cmp.Compare(b.Scored, a.Scored), cmp.Compare(a.Group, b.Group))
			})
	}
}

// Shortfall is how far x lies outside a goal. Inside, it is negative.
func Shortfall(goal result.Goal, x float64) float64 {
	switch {
	case goal.Max == nil:
		return *goal.Min - x
	case goal.Min == nil:
		return x - *goal.Max
	}
	return max(*goal.Min-x, x-*goal.Max)
}

// goals judges the evaluator's goals, and adds the figures of those with Per to its summary.
func (m *metric) goals(summary *result.EvaluatorSummary) []result.GoalResult {
	var goals []result.GoalResult
	if m.Goal != nil {
		goals = append(goals, judge(m.Name, "avg", *m.Goal, summary.Statistics["avg"], m.whyUndefined(Info{})))
	}
	for i := range m.statistics {
		switch s := &m.statistics[i]; {
		case s.Goal == nil:
		case s.Per != "":
			goal := m.groupGoal(s)
			summary.Statistics[s.Name] = goal.Actual
			goals = append(goals, goal)
		case s.Name != "avg" || m.Goal == nil || s.Goal.String() != m.Goal.String():
			goals = append(goals, judge(m.Name, s.Name, *s.Goal, summary.Statistics[s.Name], m.whyUndefined(s.Info)))
		}
	}
	return goals
}

func judge(evaluator, statistic string, goal result.Goal, actual *float64, whyUndefined string) result.GoalResult {
	outcome := result.GoalResult{Evaluator: evaluator, Statistic: statistic, Goal: goal, Actual: actual}
	if actual == nil {
		outcome.Undecided = nothingToJudge + ": " + whyUndefined
	} else {
		outcome.Passed = goal.Met(*actual)
	}
	return outcome
}

func (m *metric) whyUndefined(info Info) string {
	switch {
	case m.whole.scored == 0:
		return "there are no scores"
	case info.Family == Numeric && m.whole.forms != numberForm:
		return "the scores are not all numbers"
	case info.Family == Pass && m.whole.passes.unjudged:
		return "the scores are not true or false, and the evaluator has no goal"
	case info.K > 0:
		return fmt.Sprintf("a record has fewer than %d scored generations", info.K)
	}
	return "the statistic is undefined for these scores"
}

func (m *metric) groupGoal(s *statistic) result.GoalResult {
	check := s.records
	if i := slices.Index(m.Dimensions, s.Per); i >= 0 && s.Per != result.PerRecord {
		for label, group := range m.groups[i] {
			check.add(s, label, group)
		}
	}
	goal := result.GoalResult{Evaluator: m.Name, Statistic: s.Name, Goal: *s.Goal, Per: s.Per, Groups: check.groups, Worst: slices.Clone(check.worst)}
	switch {
	case check.groups == 0:
		goal.Undecided = fmt.Sprintf("%s: no %s has at least %s", nothingToJudge, s.Per, Count(max(s.MinCount, 1), "score"))
	case check.undefined > 0:
		goal.Undecided = fmt.Sprintf("%s: %s is undefined for %d of %s", nothingToJudge, s.ID, check.undefined, Count(check.groups, "group"))
	default:
		goal.Actual, goal.Passed = new(float64(check.missed)), check.missed == 0
	}
	return goal
}

// runGoal judges a run evaluator's score, which may be absent.
func runGoal(e *result.Evaluator, s result.Score) result.GoalResult {
	var actual *float64
	if truth, ok := s.Value.(bool); ok {
		s.Value = oneIf(truth)
	}
	if x, ok := value.Number(s.Value); ok && errorOf(&s) == "" {
		actual = &x
	}
	return judge(e.Name, "", *e.Goal, actual, "the run score is not a number")
}
