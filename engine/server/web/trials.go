package web

import (
	"cmp"
	"slices"

	"github.com/evalspec/evalspec/engine/internal/page"
	"github.com/evalspec/evalspec/engine/internal/store/catalog"
	"github.com/evalspec/evalspec/engine/report"
	"github.com/evalspec/evalspec/engine/result"
)

// trialWith finds a trial by its id, and gives one with no runs if there is none.
func trialWith(trials []catalog.TrialRuns, id string) catalog.TrialRuns {
	if i := slices.IndexFunc(trials, func(t catalog.TrialRuns) bool { return t.ID == id }); i >= 0 {
		return trials[i]
	}
	return catalog.TrialRuns{}
}

func observationOf(run *result.Run) string { return cmp.Or(run.Trial.Observation, "all") }

// lastAlike finds the newest run of one trial for which an earlier trial has a run of the same kind, such as the holdout.
func lastAlike(earlier, later catalog.TrialRuns) (before, after *result.Run) {
	for _, run := range later.Runs {
		for _, other := range earlier.Runs {
			if observationOf(other.Run) == observationOf(run.Run) {
				return other.Run, run.Run
			}
		}
	}
	return nil, nil
}

func trialMark(t catalog.TrialRuns) (page.Mark, string) {
	switch {
	case t.Resolution == "accepted":
		return page.Good, t.Resolution
	case t.Resolution == "rejected":
		return page.Bad, t.Resolution
	case t.Resolution != "" || t.Status == result.Completed:
		return page.Neutral, page.Preview(cmp.Or(t.Resolution, string(t.Status)), nameBytes)
	case t.Status == result.Running:
		return page.Busy, string(t.Status)
	}
	return page.Doubtful, string(t.Status)
}

// trajectory is the objective of each trial on one set of records, with a line from its nearest ancestor there.
type trajectory struct {
	Observation, First, Last string
	Trend                    *page.Trend
}

// minibatch is the observation whose records change from trial to trial, so that its scores make no trajectory.
const minibatch = "feedback"

// parentOf is the position of a trial's parent, which is an earlier one, or negative.
func parentOf(trials []catalog.TrialRuns, i int) int {
	return slices.IndexFunc(trials[:i], func(t catalog.TrialRuns) bool { return t.ID == trials[i].ParentTrialID })
}

func trajectories(trials []catalog.TrialRuns) (all []trajectory) {
	var observations []string
	readings := map[string][]page.Reading{}
	for i, t := range trials {
		for _, run := range slices.Backward(t.Runs) {
			kind, score := observationOf(run.Run), run.Trial.Score
			if kind == minibatch {
				continue
			}
			if readings[kind] == nil {
				observations, readings[kind] = append(observations, kind), make([]page.Reading, len(trials))
			}
			ancestor := parentOf(trials, i)
			for ancestor >= 0 && readings[kind][ancestor].Value == nil {
				ancestor = parentOf(trials, ancestor)
			}
			mark, word := trialMark(t)
			readings[kind][i] = page.Reading{
				Link:    page.Link{Text: "Trial " + t.Key + ", " + word + ": " + report.Number(score, result.Display{}), URL: page.RunURL(run.ID), Mark: mark},
				Measure: page.Measure{Value: score},
				After:   ancestor,
			}
		}
	}
	for _, kind := range observations {
		if trend := page.NewTrend(readings[kind], axisSpelling(result.Display{})); trend != nil {
			all = append(all, trajectory{kind, page.Preview(trials[0].Key, nameBytes), page.Preview(trials[len(trials)-1].Key, nameBytes), trend})
		}
	}
	return all
}

type trialView struct {
	Key, Hypothesis string
	Badge           page.Verdict
	Winner          bool
	Runs            []page.Link
	// Changes are those from its parent.
	Changes  []page.Difference
	Children []*trialView
}

// lineage sets each trial under its parent.
func lineage(trials []catalog.TrialRuns, winnerID string) (roots []*trialView) {
	views := map[string]*trialView{}
	for _, t := range trials {
		view := &trialView{Key: t.Key, Hypothesis: t.Hypothesis, Winner: t.ID == winnerID}
		view.Badge.Mark, view.Badge.Word = trialMark(t)
		for _, run := range slices.Backward(t.Runs) {
			view.Runs = append(view.Runs, page.Link{Text: observationOf(run.Run) + " " + report.Number(run.Trial.Score, result.Display{}), URL: page.RunURL(run.ID)})
		}
		if from := trialWith(trials, t.ParentTrialID); len(from.Runs) > 0 && len(t.Runs) > 0 {
			view.Changes = differences(from.Runs[0].Run, t.Runs[0].Run)
		}
		if parent := views[t.ParentTrialID]; parent != nil {
			parent.Children = append(parent.Children, view)
		} else {
			roots = append(roots, view)
		}
		views[t.ID] = view
	}
	return roots
}
