package web

import (
	"cmp"
	"maps"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/evalspec/evalspec/engine/internal/page"
	"github.com/evalspec/evalspec/engine/internal/studio"
	"github.com/evalspec/evalspec/engine/result"
)

// mostChoices bounds a dimension's menu. Any other label can be given in the address.
const mostChoices = 1000

// filterIn keeps the parameters of a query that select records.
func filterIn(query url.Values) url.Values {
	names := []string{page.TextParam, page.EvaluatorParam, page.OutcomeParam, page.MinParam, page.MaxParam, page.LabelParam}
	maps.DeleteFunc(query, func(name string, values []string) bool {
		return values[0] == "" || !slices.Contains(names, name) && !strings.HasPrefix(name, page.DimensionPrefix)
	})
	return query
}

func labelOf(text string) string {
	if text == page.EmptyLabel {
		return ""
	}
	return text
}

// parseFilter refuses what it does not understand, which would otherwise look like a filter with no matches.
func parseFilter(run *result.Run, query url.Values) (f studio.RecordFilter, err error) {
	f.Text, f.Evaluator, f.Dimensions = query.Get(page.TextParam), query.Get(page.EvaluatorParam), map[string]string{}
	if f.Evaluator != "" && !slices.ContainsFunc(run.Evaluators, func(e result.Evaluator) bool { return e.Name == f.Evaluator }) {
		return f, mistake("The filter names an evaluator that this run does not have.")
	}
	switch outcome := query.Get(page.OutcomeParam); outcome {
	case "":
	case page.Passed, page.Missed:
		f.Passed = new(outcome == page.Passed)
	case page.Errors, page.NoErrors:
		f.Errors = new(outcome == page.Errors)
	default:
		return f, mistakef("The filter's outcome must be %s, %s, %s or %s.", page.Missed, page.Passed, page.Errors, page.NoErrors)
	}
	if query.Has(page.LabelParam) {
		f.Label = new(labelOf(query.Get(page.LabelParam)))
	}
	for name := range query {
		if dimension, ok := strings.CutPrefix(name, page.DimensionPrefix); ok {
			if !slices.Contains(dimensionsOf(run), dimension) {
				return f, mistake("The filter names a dimension that this run does not have.")
			}
			f.Dimensions[dimension] = labelOf(query.Get(name))
		}
	}
	if f.Min, err = bound(query, page.MinParam); err == nil {
		f.Max, err = bound(query, page.MaxParam)
	}
	return f, err
}

func bound(query url.Values, name string) (*float64, error) {
	if !query.Has(name) {
		return nil, nil
	}
	x, err := strconv.ParseFloat(query.Get(name), 64)
	if err != nil || math.IsNaN(x) {
		return nil, mistakef("The filter's %s must be a number, such as 0.5.", name)
	}
	return &x, nil
}

func dimensionsOf(run *result.Run) (names []string) {
	for _, e := range run.Evaluators {
		names = append(names, e.Dimensions...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// filterForm is the form that shows a filter and changes it.
type filterForm struct {
	Text, Min, Max, Label string
	Menus                 []menu
	HasLabels, Active     bool
}

type menu struct {
	Title, Name string
	Options     []option
}

type option struct {
	Value, Text string
	Selected    bool
}

func formOf(run *result.Run, query url.Values) filterForm {
	form := filterForm{
		Text: query.Get(page.TextParam), Min: query.Get(page.MinParam), Max: query.Get(page.MaxParam), Label: query.Get(page.LabelParam),
		HasLabels: query.Has(page.LabelParam), Active: len(query) > 0,
	}
	add := func(title, name string, choices []string) {
		chosen := query.Get(name)
		if chosen != "" && !slices.Contains(choices, chosen) {
			choices = append(choices, chosen)
		}
		m := menu{Title: title, Name: name}
		for _, choice := range choices {
			m.Options = append(m.Options, option{choice, page.Preview(choice, nameBytes), choice == chosen})
		}
		form.Menus = append(form.Menus, m)
	}
	var evaluators []string
	labels := map[string][]string{}
	for _, e := range run.Evaluators {
		evaluators = append(evaluators, e.Name)
		figures := cmp.Or(run.Summary.Evaluators[e.Name], &result.EvaluatorSummary{})
		form.HasLabels = form.HasLabels || figures.Kind == result.Labels || figures.Kind == result.Mixed
		for dimension, groups := range figures.Dimensions {
			for label := range groups {
				labels[dimension] = append(labels[dimension], cmp.Or(label, page.EmptyLabel))
			}
		}
	}
	add("Outcome", page.OutcomeParam, []string{page.Missed, page.Passed, page.Errors, page.NoErrors})
	add("Evaluator", page.EvaluatorParam, evaluators)
	for _, dimension := range dimensionsOf(run) {
		choices := slices.Compact(slices.Sorted(slices.Values(labels[dimension])))
		add(dimension, page.DimensionPrefix+dimension, choices[:min(len(choices), mostChoices)])
	}
	return form
}
