package stats

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/evalspec/evalspec/engine/result"
)

// Accumulator gathers a run's records. Its memory grows with the number of distinct labels and
// groups, and with the scores only for a percentile. It is not safe for concurrent use.
type Accumulator struct {
	run         *result.Run
	metrics     []*metric
	records     int
	generations result.Generations
	latency     exactSum
	timed       int
	usage       usage
	causes      causes
}

// New starts on a run, whose Evaluators must not change from here on.
func New(run *result.Run) *Accumulator {
	a := &Accumulator{run: run, causes: causes{}}
	for i := range run.Evaluators {
		a.metrics = append(a.metrics, newMetric(&run.Evaluators[i]))
	}
	return a
}

// Add counts a record, which must be added only once. It needs no bulky text, and ignores a partial record.
func (a *Accumulator) Add(record *result.Record) {
	if record.Partial {
		return
	}
	a.records++
	for i := range record.Generations {
		g := &record.Generations[i]
		a.generations.Total++
		if g.Call != nil {
			a.addCall(g)
		}
		if g.Error != "" {
			a.generations.Errors++
			a.causes.add("", g.Error, record)
			continue
		}
		for j := range g.Scores {
			a.addScore(record, i, &g.Scores[j])
		}
	}
	for _, m := range a.metrics {
		m.endRecord(record.ID)
	}
}

func (a *Accumulator) addCall(g *result.Generation) {
	a.usage.add(g.Call)
	if g.Call.Truncated {
		a.generations.Truncated++
	}
	if g.Call.Cached {
		a.generations.Cached++
	}
	if g.Error == "" {
		a.latency.add(g.Call.LatencyMS)
		a.timed++
	}
}

func (a *Accumulator) addScore(record *result.Record, generation int, s *result.Score) {
	if s.Evaluator < 0 || s.Evaluator >= len(a.metrics) {
		return // of an evaluator that was added to the run after it was read
	}
	m := a.metrics[s.Evaluator]
	if m.lastReached != a.generations.Total {
		m.reached, m.lastReached = m.reached+1, a.generations.Total
	}
	if s.Call != nil {
		a.usage.add(s.Call)
		m.usage.add(s.Call)
	}
	message := errorOf(s)
	erred := message != "" && !s.Skipped
	if erred {
		a.causes.add(m.Name, message, record)
	}
	m.add(s, generation, erred)
}

// Summary gives the figures so far. It can be called again, and reads the run's Records,
// MaxErrorRate, Stopped, RunEvaluators and RunScores each time.
func (a *Accumulator) Summary() *result.Summary {
	summary := &result.Summary{
		Records: a.records, Generations: a.generations, Usage: a.usage.total(), Causes: a.causes.commonest(),
		Evaluators: make(map[string]*result.EvaluatorSummary, len(a.metrics)), Goals: []result.GoalResult{},
	}
	summary.Generations.LatencyMS = figure(a.latency.value() / float64(a.timed))

	reasons, doubt := gaps(a.run, a.records, a.generations)
	anyDoubt := doubt
	for _, m := range a.metrics {
		figures := m.summary()
		figures.Unscored = a.generations.Total - a.generations.Errors - m.reached
		summary.Evaluators[m.Name] = figures
		ownDoubt := doubt
		if reason := tooManyErrors(a.run, "`"+m.Name+"`", figures.Errors, figures.Errors+figures.Scored, "score"); reason != "" {
			reasons, ownDoubt, anyDoubt = append(reasons, reason), doubtErrors, doubtErrors
		}
		if m.lacksNumbers() {
			reasons = append(reasons, fmt.Sprintf("`%s` has numeric statistics, but not all of its scores are numbers", m.Name))
		}
		for _, goal := range m.goals(figures) {
			reasons = addGoal(summary, goal, ownDoubt, reasons)
		}
	}
	for i := range a.run.RunEvaluators {
		e := &a.run.RunEvaluators[i]
		score, ran := a.run.RunScores[e.Name]
		ownDoubt := anyDoubt
		if !ran {
			reasons, ownDoubt = append(reasons, fmt.Sprintf("the run evaluator `%s` has not run", e.Name)), doubtUnfinished
		} else if message := errorOf(&score); message != "" {
			reasons, ownDoubt = append(reasons, fmt.Sprintf("the run evaluator `%s` failed: %s", e.Name, cut(message, messageBytes))), "it failed"
		}
		if e.Goal != nil {
			reasons = addGoal(summary, runGoal(e, score), ownDoubt, reasons)
		}
	}

	summary.Reasons = reasons
	switch {
	case len(reasons) > 0:
		summary.Verdict = result.VerdictIncomplete
	case len(summary.Goals) == 0:
		summary.Verdict = result.VerdictUngated
	case slices.ContainsFunc(summary.Goals, result.GoalResult.Missed):
		summary.Verdict = result.VerdictFailed
	default:
		summary.Verdict = result.VerdictPassed
	}
	return summary
}

// Why a figure that exists cannot be held to its goal.
const (
	doubtErrors     = "too many errors"
	doubtUnfinished = "the run is unfinished"
)

// addGoal records a goal, undecided if there is a doubt, whose cause is among the reasons already.
func addGoal(summary *result.Summary, goal result.GoalResult, doubt string, reasons []string) []string {
	if doubt != "" {
		goal.Passed, goal.Undecided = false, doubt
	} else if goal.Undecided != "" {
		reasons = append(reasons, fmt.Sprintf("the goal on `%s` has %s", goal.Name(), goal.Undecided))
	}
	summary.Goals = append(summary.Goals, goal)
	return reasons
}

// gaps says what is missing from the run as a whole, and so puts every goal in doubt.
func gaps(run *result.Run, records int, generations result.Generations) (reasons []string, doubt string) {
	if run.Stopped != "" {
		reasons = append(reasons, "the run stopped: "+run.Stopped)
	}
	if reason := tooManyErrors(run, "the task", generations.Errors, generations.Total, "generation"); reason != "" {
		reasons, doubt = append(reasons, reason), doubtErrors
	}
	switch want := records * run.NumGenerations; {
	case records < run.Records:
		return append(reasons, fmt.Sprintf("only %s of %s finished", humanize.Comma(int64(records)), Count(run.Records, "record"))), doubtUnfinished
	case generations.Total < want:
		return append(reasons, fmt.Sprintf("only %s of %s finished", humanize.Comma(int64(generations.Total)), Count(want, "generation"))), doubtUnfinished
	}
	return reasons, doubt
}

// tooManyErrors gives the reason if errors are beyond the run's tolerance, else "".
func tooManyErrors(run *result.Run, subject string, errors, total int, unit string) string {
	if errors == 0 || ratio(errors, total) <= run.MaxErrorRate {
		return ""
	}
	return fmt.Sprintf("%s had an error in %s of %s, and max_error_rate is %v", subject, humanize.Comma(int64(errors)), Count(total, unit), run.MaxErrorRate)
}

// lacksNumbers reports whether labels stand where numbers are needed, by declaration or because other scores are numbers.
func (m *metric) lacksNumbers() bool {
	if m.rules.classifies || m.whole.forms&^numberForm == 0 {
		return false
	}
	return m.whole.forms&numberForm != 0 || slices.ContainsFunc(m.Statistics, func(s result.Statistic) bool {
		info, _ := Parse(s.ID)
		return info.Family == Numeric && info.Kind != "count"
	})
}

// Count spells an amount of something: "1 record", "1,319 records".
func Count(n int, noun string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(n, noun, noun+"s")
}
