package stats

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/evalspec/evalspec/engine/result"
)

const (
	maxConfusionLabels = 25
	maxFrequencies     = 1000
)

type labelPair struct{ expected, predicted string }

// pairCounts is a sparse confusion matrix.
type pairCounts map[labelPair]int

// class counts one label: how often it was expected, predicted, and both at once.
type class struct{ expected, predicted, hits int }

func (c class) plus(other class) class {
	return class{c.expected + other.expected, c.predicted + other.predicted, c.hits + other.hits}
}

// metric is NaN where its denominator is zero.
func (c class) metric(kind string) float64 {
	switch kind {
	case "precision":
		return ratio(c.hits, c.predicted)
	case "recall":
		return ratio(c.hits, c.expected)
	}
	return ratio(2*c.hits, c.expected+c.predicted)
}

func (pairs pairCounts) classes() (classes map[string]class, all class) {
	classes = map[string]class{}
	for pair, n := range pairs {
		hits := 0
		if pair.expected == pair.predicted {
			hits = n
		}
		classes[pair.expected] = classes[pair.expected].plus(class{expected: n, hits: hits})
		classes[pair.predicted] = classes[pair.predicted].plus(class{predicted: n})
		all = all.plus(class{n, n, hits})
	}
	return classes, all
}

// compute gives a label statistic, or NaN where it is undefined.
func (pairs pairCounts) compute(s *statistic) float64 {
	classes, all := pairs.classes()
	switch {
	case all.expected == 0:
		return math.NaN()
	case s.Kind == "accuracy":
		return ratio(all.hits, all.expected)
	case s.Kind == "kappa":
		chance := 0
		for _, c := range classes {
			chance += c.expected * c.predicted
		}
		return ratio(all.hits*all.expected-chance, all.expected*all.expected-chance)
	case s.PositiveLabel != nil:
		return classes[*s.PositiveLabel].metric(s.Kind)
	case s.NeedsPositiveLabel:
		return math.NaN()
	}
	labels := s.Labels
	if labels == nil {
		labels = slices.Collect(maps.Keys(classes))
	}
	var pooled class
	var plain, weighted exactSum
	for _, label := range labels {
		c := classes[label]
		pooled = pooled.plus(c)
		if c.hits > 0 { // an undefined class counts as 0
			plain.add(c.metric(s.Kind))
			weighted.add(c.metric(s.Kind) * float64(c.expected))
		}
	}
	switch s.Average {
	case "micro":
		return pooled.metric(s.Kind)
	case "macro":
		return tidy(plain.value() / float64(len(labels)))
	}
	return tidy(weighted.value() / float64(pooled.expected))
}

// confusion covers the labels that were seen and those that a statistic pins.
func (pairs pairCounts) confusion(statistics []statistic) *result.Confusion {
	classes, _ := pairs.classes()
	labels := slices.Collect(maps.Keys(classes))
	for _, s := range statistics {
		labels = append(labels, s.Labels...)
	}
	slices.Sort(labels)
	labels = slices.Compact(labels)
	if len(pairs) == 0 || len(labels) > maxConfusionLabels {
		return nil
	}
	confusion := &result.Confusion{Labels: labels}
	for _, expected := range labels {
		row := make([]int, len(labels))
		for i, predicted := range labels {
			row[i] = pairs[labelPair{expected, predicted}]
		}
		confusion.Matrix = append(confusion.Matrix, row)
	}
	return confusion
}

// commonest keeps a summary small when every label is different.
func commonest(counts map[string]int) (frequencies map[string]int, modes []string) {
	labels := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
	})
	frequencies = map[string]int{}
	for _, label := range head(labels, maxFrequencies) {
		frequencies[label] = counts[label]
		if counts[label] == counts[labels[0]] {
			modes = append(modes, label)
		}
	}
	return frequencies, modes
}

func head[T any](list []T, n int) []T { return list[:min(n, len(list))] }

// keepFirst inserts an item into a sorted list that holds at most n.
func keepFirst[T any](list []T, item T, n int, compare func(a, b T) int) []T {
	if len(list) == n && compare(item, list[n-1]) >= 0 {
		return list
	}
	i, _ := slices.BinarySearchFunc(list, item, compare)
	return head(slices.Insert(list, i, item), n)
}
