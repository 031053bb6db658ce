package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/evalspec/evalspec/engine/internal/page"
	"github.com/evalspec/evalspec/engine/internal/stats"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

const (
	settingsBytes = 100_000
	openFailures  = 3
)

// Headline is a run in brief. One that a server shows before its end has no verdict yet.
func (p Pages) Headline(run *result.Run) page.Headline {
	run = summarized(run)
	h := page.Headline{
		ID: run.ID, ShortID: shortID(run.ID), Title: Title(run), Started: run.CreatedAt, Finished: run.Summary.Records, Records: run.Records,
		Verdict: page.Verdict{Mark: verdictMark(run.Summary.Verdict).page(), Word: string(run.Summary.Verdict)},
	}
	if p.Served {
		h.URL, h.Live = page.RunURL(run.ID), run.Status == result.Running || run.Status == result.Pending
	}
	for i := range run.Evaluators {
		h.Figures = append(h.Figures, figureOf(run, &run.Evaluators[i]))
	}
	for i := range run.RunEvaluators {
		e := &run.RunEvaluators[i]
		m, text := runScoreOf(run, e)
		f := page.Figure{Name: e.Name, Text: text, Mark: m.page(), Measure: page.Measure{Goal: e.Goal, Display: e.Display}}
		if x, isNumber := value.Number(run.RunScores[e.Name].Value); isNumber && m != doubtful {
			f.Value = &x
		}
		h.RunScores = append(h.RunScores, f)
	}
	if h.Live {
		h.Verdict = page.Verdict{Mark: page.Busy, Word: string(run.Status), Why: []string{whole(h.Finished) + " of " + stats.Count(h.Records, "record") + " finished"}}
		for _, figures := range [][]page.Figure{h.Figures, h.RunScores} {
			for i := range figures {
				figures[i].Mark = page.Busy
			}
		}
	}
	return h
}

func figureOf(run *result.Run, e *result.Evaluator) page.Figure {
	figures := run.Summary.Evaluators[e.Name]
	f := page.Figure{Name: e.Name, Mark: evaluatorMark(run, e.Name).page(), Measure: page.Measure{Value: figures.Mean, Bounds: figures.Interval, Display: e.Display}}
	f.Text, f.Interval = meanOf(run, e, figures)
	if figures.Kind == result.Labels {
		f.Display = shareDisplay(e.Display)
	}
	for _, goal := range goalsOf(run, e.Name, false) {
		if goal.Per == "" && isMean(e, goal.Statistic) {
			f.Goal = &goal.Goal
		}
	}
	return f
}

func isMean(e *result.Evaluator, statistic string) bool {
	id := statisticID(e, statistic)
	return id == "avg" || id == "accuracy"
}

// Run is the whole view of a run. It reads only the run's summary.
func (p Pages) Run(explained Run) *page.Run {
	run := summarized(explained.Run)
	view := &page.Run{
		Headline: p.Headline(run), Description: run.Description, Spec: run.Spec, Tags: run.Tags, Totals: totalFacts(run),
		HeatMaps: p.heatMaps(run), ScoreTable: capitalized(runScoreTable(run).page()), Warnings: run.Warnings, Settings: settings(run),
		FailureCount: run.Summary.Generations.Errors,
	}
	if view.Goals = p.goals(run, view.Live); !view.Live {
		view.Verdict.Why = runSection(Run{Run: run}).why
	}
	if run.Summary.Verdict == result.VerdictPassed && len(view.Verdict.Why) == 0 {
		view.Verdict.Why = []string{stats.Count(len(view.Goals), "goal") + " met"}
	}
	if strings.HasPrefix(run.URL, "https://") || strings.HasPrefix(run.URL, "http://") {
		view.Actions = []page.Link{{Text: "Uploaded copy", URL: run.URL}}
	}
	for i := range run.Evaluators {
		e := &run.Evaluators[i]
		view.Evaluators = append(view.Evaluators, p.evaluator(run, e, view.Figures[i]))
		view.FailureCount += run.Summary.Evaluators[e.Name].Failed + run.Summary.Evaluators[e.Name].Errors
	}
	for _, cause := range run.Summary.Causes {
		shown := page.Cause{
			Count: cause.Count, Source: "the task", Record: clip(cause.RecordID, nameChars), Message: clip(cause.Message, 4*textChars),
			URL: p.records(run.ID, page.OutcomeParam, page.Errors),
		}
		if cause.Evaluator != "" {
			shown.Source, shown.URL = "`"+cause.Evaluator+"`", p.records(run.ID, page.OutcomeParam, page.Errors, page.EvaluatorParam, cause.Evaluator)
		}
		view.Causes = append(view.Causes, shown)
	}
	for i, failure := range explained.Failures {
		view.Failures = append(view.Failures, p.failure(run, failure, i < openFailures))
	}
	return view
}

// goals lists those that were not met first. None is decided while the run is live.
func (p Pages) goals(run *result.Run, live bool) (goals []page.Goal) {
	for _, goal := range run.Summary.Goals {
		e := evaluatorOf(run, goal)
		display := DisplayOf(e, goal.Statistic)
		m, outcome := goalOutcome(goal)
		shown := page.Goal{
			Name: page.Link{Text: goal.Name(), Mark: m.page()}, Outcome: outcome, Note: goal.Undecided,
			Actual: Number(goal.Actual, display, goal.Goal), Want: Goal(goal.Goal, display),
		}
		if live {
			shown.Name.Mark, shown.Outcome, shown.Note = page.Busy, "pending", ""
		}
		measure := page.Measure{Value: goal.Actual, Goal: &goal.Goal}
		figures := run.Summary.Evaluators[e.Name]
		switch {
		case goal.Per != "":
			shown.Want += " per " + goal.Per
			shown.Actual, measure.Value = "", nil
			shown.Note = cmp.Or(shown.Note, fmt.Sprintf("%s of %s missed", Number(goal.Actual, result.Display{}), stats.Count(goal.Groups, "group")))
			if len(goal.Worst) > 0 {
				measure.Value = &goal.Worst[0].Actual
				shown.Actual = Number(measure.Value, display, goal.Goal)
				shown.Note += "; the worst is " + clip(visible(goal.Worst[0].Group), nameChars)
			}
		case goal.Statistic != "" && figures != nil && isMean(e, goal.Statistic):
			measure.Bounds = figures.Interval
		}
		if goal.Statistic != "" && figures != nil && figures.Failed > 0 {
			shown.Name.URL = p.records(run.ID, page.EvaluatorParam, e.Name, page.OutcomeParam, page.Missed)
		}
		shown.Gauge = page.NewGauge(measure, shown.Name.Mark)
		goals = append(goals, shown)
	}
	slices.SortStableFunc(goals, func(a, b page.Goal) int { return b.Name.Mark.Rank() - a.Name.Mark.Rank() })
	return goals
}

func totalFacts(run *result.Run) (facts []page.Fact) {
	add := func(shown bool, name, text string) {
		if shown {
			facts = append(facts, page.Fact{Name: name, Text: text})
		}
	}
	s := run.Summary
	add(s.Records >= run.Records, "Records", whole(s.Records))
	add(s.Records < run.Records, "Records", whole(s.Records)+" of "+whole(run.Records))
	add(s.Generations.Total != s.Records, "Generations", whole(s.Generations.Total))
	scores, errors := 0, s.Generations.Errors
	for _, figures := range s.Evaluators {
		scores, errors = scores+figures.Scored, errors+figures.Errors
	}
	add(true, "Scores", whole(scores))
	add(true, "Errors", whole(errors))
	add(s.Generations.Truncated > 0, "Cut at the token limit", whole(s.Generations.Truncated))
	add(s.Generations.Cached > 0, "Cached outputs", whole(s.Generations.Cached))
	add(s.Generations.LatencyMS != nil, "Mean latency", Number(s.Generations.LatencyMS, milliseconds))
	if u := s.Usage; u != nil {
		add(true, "Model calls", whole(u.Calls))
		add(true, "Tokens", tokens(u))
		add(true, "Cost", cost(u))
	}
	add(run.Elapsed > 0, "Took", (time.Duration(run.Elapsed) * time.Millisecond).String())
	return facts
}

func settings(run *result.Run) (fields []page.Field) {
	layout := page.Layout{Room: settingsBytes}
	text := func(name, text string) {
		if strings.TrimSpace(text) != "" {
			fields = append(fields, page.Field{Name: name, Value: layout.Of(text)})
		}
	}
	object := func(name string, members map[string]any) {
		if len(members) > 0 {
			fields = append(fields, page.Field{Name: name, Value: &page.Value{Fields: layout.Fields(members)}})
		}
	}
	if run.System != nil {
		text("System", run.System.Name)
		object("Params", run.System.Params)
	}
	object("Metadata", run.Metadata)
	text("Rescored from", run.RescoredFrom)
	text("Dataset", run.DatasetID)
	object("Made by", run.Info)
	return fields
}
