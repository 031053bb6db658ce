package web

import (
	"maps"
	"net/url"
	"slices"

	"github.com/evalspec/evalspec/engine/internal/page"
	"github.com/evalspec/evalspec/engine/internal/stats"
	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

const (
	baselineParam  = "baseline"
	candidateParam = "candidate"
	// mostQuoted is how many flipped records are read for their texts. The rest have only their link.
	mostQuoted = 100
	paramBytes = 2000
)

func compareURL(baseline, candidate string) string {
	return page.WithQuery("/compare", url.Values{baselineParam: {baseline}, candidateParam: {candidate}})
}

// side is a run of a comparison, which learns where its records are as they are read.
type side struct {
	store.FiledRun
	indexes map[string]int
}

func (v *visit) reading(s *side) stats.Side {
	s.indexes = map[string]int{}
	return stats.Side{Run: s.Run, Records: func(yield func(*result.Record, error) bool) {
		for record, err := range v.catalog.Records(v.ctx, s.ID, store.RecordQuery{ScoresOnly: true}) {
			if err == nil {
				s.indexes[record.ID] = record.Index
			}
			if !yield(record, err) {
				return
			}
		}
	}}
}

func (v *visit) compare() (err error) {
	var before, after side
	if v.param(baselineParam) == "" || v.param(candidateParam) == "" {
		return mistake("A comparison needs two runs. Choose a baseline and a candidate in an evaluation's list of runs.")
	}
	if before.FiledRun, err = v.summarizedRun(v.param(baselineParam)); err != nil {
		return err
	}
	if after.FiledRun, err = v.summarizedRun(v.param(candidateParam)); err != nil {
		return err
	}
	if before.ID == after.ID {
		return mistake("The baseline and the candidate are the same run. Go back and choose two.")
	}
	comparison, err := stats.Compare(v.reading(&before), v.reading(&after))
	if err != nil {
		return err
	}
	view := v.pages.Comparison(comparison)
	view.Sides, view.Differences = []page.Headline{v.pages.Headline(before.Run), v.pages.Headline(after.Run)}, differences(before.Run, after.Run)
	if err := v.quoteFlips(view, &before, &after); err != nil {
		return err
	}
	frame, err := v.frameWithin(after.FiledRun, "Comparison")
	if err != nil {
		return err
	}
	return draw(v, frame, "comparison", view)
}

// quoteFlips adds the input and the two outputs of the records that moved, those of a regression first.
func (v *visit) quoteFlips(view *page.Comparison, before, after *side) error {
	quoted := map[string]page.Flip{}
	for _, change := range slices.SortedStableFunc(slices.Values(view.Changes), func(a, b page.Change) int { return b.Mark.Rank() - a.Mark.Rank() }) {
		for i := range change.Flips {
			flip := &change.Flips[i]
			id := flip.RecordID
			if _, known := quoted[id]; !known && len(quoted) < mostQuoted {
				was, err := v.entry(before.ID, before.indexes[id])
				if err != nil {
					return err
				}
				is, err := v.entry(after.ID, after.indexes[id])
				if err != nil {
					return err
				}
				quoted[id] = page.Flip{Input: page.Preview(is.Record.Input, previewBytes), Was: outputOrError(was.Record), Is: outputOrError(is.Record)}
			}
			flip.Input, flip.Was, flip.Is = quoted[id].Input, quoted[id].Was, quoted[id].Is
			flip.URL = recordURL(after.ID, after.indexes[id], url.Values{baselineParam: {before.ID}})
		}
	}
	return nil
}

func outputOrError(record *result.Record) string {
	output, failure := outputPreview(record)
	return output + failure
}

// differences lists the params that two runs do not share.
func differences(before, after *result.Run) (list []page.Difference) {
	var sides [2]map[string]any
	for i, run := range []*result.Run{before, after} {
		if run.System != nil {
			sides[i] = run.System.Params
		}
	}
	spell := func(params map[string]any, name string) string {
		if v, has := params[name]; has {
			return page.Preview(v, paramBytes)
		}
		return "(not set)"
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(sides[0])), maps.Keys(sides[1]))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if !value.Equal(sides[0][name], sides[1][name]) {
			list = append(list, page.Difference{Name: name, Before: spell(sides[0], name), After: spell(sides[1], name)})
		}
	}
	return list
}
