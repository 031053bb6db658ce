package web

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"

	"github.com/evalspec/evalspec/engine/internal/page"
	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/internal/store/catalog"
	"github.com/evalspec/evalspec/engine/result"
)

const (
	generationParam = "generation"
	// valueBytes is how much of an input or an output is shown.
	valueBytes = 200_000
)

type recordView struct {
	ID              string
	Mark            page.Mark
	Input, Metadata *page.Value
	Pager           pager
	Generations     []generationLink
	// Answers has the run's, after the baseline's if one was asked for.
	Answers []answer
}

type generationLink struct {
	page.Link
	Current bool
}

func (v *visit) entry(runID string, index int) (catalog.Entry, error) {
	entries, err := v.catalog.Entries(v.ctx, runID, store.Range{From: index, To: index + 1})
	if len(entries) == 0 {
		return catalog.Entry{}, cmp.Or(err, store.ErrNotFound)
	}
	return entries[0], err
}

func (v *visit) record() error {
	position, badPosition := ordinal(v.r.PathValue("position"))
	generation, badGeneration := ordinal(v.param(generationParam))
	filed, err := v.findRun(v.r.PathValue("run"))
	if err = cmp.Or(err, badPosition, badGeneration); err != nil {
		return err
	}
	entry, err := v.entry(filed.ID, position-1)
	if err != nil {
		return err
	}
	input, err := inputOf(entry)
	if err != nil {
		return err
	}
	view := recordView{ID: page.Preview(entry.ID, nameBytes), Mark: recordMark(filed.Run, entry.Record), Input: layOut(input)}
	if record := entry.Record; record != nil {
		if len(record.Metadata) > 0 {
			view.Metadata = layOut(record.Metadata)
		}
		for i := range record.Generations {
			link := page.Link{Text: strconv.Itoa(i + 1), URL: v.here(generationParam, i+1), Mark: generationMark(filed.Run, &record.Generations[i])}
			view.Generations = append(view.Generations, generationLink{link, i+1 == generation})
		}
	}
	view.Answers = []answer{v.answer(filed.Run, entry.Record, generation-1)}

	filter := filterIn(v.r.URL.Query())
	back := page.Link{Text: "Records", URL: recordsURL(filed.ID, filter)}
	if baseline := v.param(baselineParam); baseline != "" {
		back = page.Link{Text: "Comparison", URL: compareURL(baseline, filed.ID)}
		err = v.addBaseline(&view, baseline, entry.ID, generation-1)
	} else {
		view.Pager, err = v.neighbours(filed.Run, entry.Index, filter)
	}
	if err != nil {
		return err
	}
	frame, err := v.frameWithin(filed, "Record "+view.ID, back)
	if err != nil {
		return err
	}
	return draw(v, frame, "record", view)
}

func layOut(v any) *page.Value { return (&page.Layout{Room: valueBytes}).Of(v) }

// neighbours leads to the records before and after one, among those that match the filter.
func (v *visit) neighbours(stored *result.Run, index int, query url.Values) (pager, error) {
	filter, err := parseFilter(stored, query)
	place := index + 1
	if err == nil && len(query) > 0 {
		place, err = ordinal(v.param(matchParam))
	}
	if err != nil {
		return pager{}, err
	}
	window := catalog.Window{Offset: max(place-2, 0), Limit: 3}
	entries, count, err := v.catalog.SearchRecords(v.ctx, stored, filter, window)
	if i := place - 1 - window.Offset; i >= len(entries) || entries[i].Index != index {
		return pager{}, err // the matches have changed since the link was made
	}
	p := pager{First: place, Last: place, Count: count}
	for i, entry := range entries {
		address := matchURL(stored.ID, entry.Index, query, window.Offset+i)
		if entry.Index < index {
			p.Previous = address
		} else if entry.Index > index && p.Next == "" {
			p.Next = address
		}
	}
	return p, err
}

func (v *visit) addBaseline(view *recordView, runID, recordID string, generation int) error {
	baseline, err := v.findRun(runID)
	if err != nil {
		return err
	}
	var entry catalog.Entry
	for input, err := range v.catalog.Inputs(v.ctx, baseline.ID, store.Range{}) {
		if err == nil && input.ID == recordID {
			entry, err = v.entry(baseline.ID, input.Index)
		}
		if err != nil {
			return err
		}
		if entry.ID == recordID {
			break
		}
	}
	view.Answers = slices.Insert(view.Answers, 0, v.answer(baseline.Run, entry.Record, generation))
	view.Answers[0].Role, view.Answers[1].Role = "Baseline", "Candidate"
	return nil
}
