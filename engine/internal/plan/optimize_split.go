package plan

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/evalspec/evalspec/dsl"
	"github.com/evalspec/evalspec/engine/internal/dataset"
	"github.com/evalspec/evalspec/engine/internal/stats"
	"github.com/evalspec/evalspec/spec"
	"github.com/evalspec/evalspec/spec/value"
)

const (
	// fewestHeldOut is the fewest records on which the paired test can find a gain: all six must improve.
	fewestHeldOut = 6
	// ampleHoldout shows a rise in accuracy from 0.5 to 0.7 nearly every time, and ampleValidation picks the candidate that has it.
	ampleHoldout    = 200
	ampleValidation = 150
	// A minibatch is a sixteenth of the records, within these.
	smallestMinibatch, largestMinibatch = 8, 48
)

// Splits divides a dataset's records, which it names by their indexes, in order.
type Splits struct {
	// Feedback is what the mutator may see. `simple` also ranks its candidates on it.
	Feedback []int `json:"feedback"`
	// Validation is where `gepa` ranks its candidates.
	Validation []int `json:"validation"`
	// Holdout is for the verdict alone.
	Holdout []int `json:"holdout"`
	// Minibatch is how many feedback records `gepa` draws at a time.
	Minibatch int `json:"minibatch"`
}

// DrawSplits divides records by a hash of the seed and their ids, so the choice survives reordering.
// The sizes that the spec leaves open follow from the number of records.
func DrawSplits(entries []dataset.Entry, s *spec.Optimize) Splits {
	n := len(entries)
	ranks, order := make([]uint64, n), firstIndexes(n)
	for i, entry := range entries {
		ranks[i] = xxh3.HashStringSeed(entry.ID, uint64(s.Seed.Value))
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(ranks[a], ranks[b]) })
	take := func(count int) []int {
		taken := order[:min(count, len(order))]
		order = order[len(taken):]
		return slices.Sorted(slices.Values(taken))
	}
	held := max(n/5, min(ampleHoldout, 2*n/5))
	if s.Holdout.IsSet() {
		held = int(math.Round(s.Holdout.Value * float64(n)))
	}
	splits := Splits{Holdout: take(held)}
	splits.Validation = take(s.ParetoSize.Or(min(ampleValidation, len(order)/2)))
	splits.Feedback = take(n)
	return splits.fit(s)
}

// fit adapts three splits to the algorithm.
func (splits Splits) fit(s *spec.Optimize) Splits {
	if s.Algorithm.Value == Simple {
		return Splits{Feedback: slices.Sorted(slices.Values(slices.Concat(splits.Feedback, splits.Validation))), Holdout: splits.Holdout}
	}
	n := len(splits.Feedback) + len(splits.Validation) + len(splits.Holdout)
	splits.Minibatch = min(s.MinibatchSize.Or(min(max(n/16, smallestMinibatch), largestMinibatch)), len(splits.Feedback))
	return splits
}

func (b *builder) compileSplits(s *spec.Optimize) {
	set := b.data.Data
	switch {
	case set == nil || b.Given != nil:
	case s.Split.IsSet():
		b.readSplits(s)
	default:
		b.plan.Optimize.Splits = DrawSplits(set.Entries(), s)
		b.checkSplits(s, "give it more records")
	}
}

// readSplits takes each record's split from one of its fields.
func (b *builder) readSplits(s *spec.Optimize) {
	for _, size := range []*spec.Node{s.Holdout.Node, s.ParetoSize.Node} {
		if size != nil {
			b.found.Add(size.KeySpan().Warnf("unused-key", "this has no effect, as `split` assigns the records").Hintf("remove one of them"))
		}
	}
	var (
		splits   Splits
		failures recordFailures
	)
	byLabel := map[string]*[]int{
		"feedback": &splits.Feedback, "pareto": &splits.Validation, "holdout": &splits.Holdout,
		"train": &splits.Feedback, "validation": &splits.Validation, "test": &splits.Holdout,
	}
	assigned := make([]*[]int, b.data.Records)
	b.scans = append(b.scans, scan{visit: func(index int, vars dsl.Vars) {
		input, _ := vars.Lookup(varInput)
		fields, _ := input.(map[string]any)
		label, _ := fields[s.Split.Value].(string)
		if assigned[index] = byLabel[label]; assigned[index] == nil {
			found, _ := value.Encode(fields[s.Split.Value]) // it was read from JSON
			failures.note(index, fmt.Errorf("it is %.40s", found))
		}
	}, done: func() {
		if failures.count > 0 {
			b.obstruct(s.Split.Node.Span().Errorf("bad-record", "`%s` names no split in %s", s.Split.Value, failures.describe(b.data.Data)).
				Hintf("make it feedback, pareto or holdout (or train, validation or test) in every record"))
			return
		}
		for index, split := range assigned {
			*split = append(*split, index)
		}
		b.plan.Optimize.Splits = splits.fit(s)
		b.checkSplits(s, fmt.Sprintf("change `%s` in some records", s.Split.Value))
	}})
}

func (b *builder) checkSplits(s *spec.Optimize, fix string) {
	splits, records := b.plan.Optimize.Splits, stats.Count(b.data.Records, "record")
	switch at := s.Node.KeySpan(); {
	case len(splits.Holdout) < fewestHeldOut:
		if s.Holdout.IsSet() && !s.Split.IsSet() {
			at, fix = s.Holdout.Node.Span(), "raise `holdout`, or "+fix
		}
		b.obstruct(at.Errorf("too-few-records", "the holdout has %d of the %s, and no gain can be shown on fewer than %d", len(splits.Holdout), records, fewestHeldOut).
			Hintf("%s; it takes some hundreds to show a gain of 0.1", fix))
	case len(splits.Feedback) == 0:
		if !s.Split.IsSet() {
			fix = "lower `holdout` or `pareto_size`, or " + fix
		}
		b.obstruct(at.Errorf("too-few-records", "none of the %s is left for feedback", records).Hintf("%s", fix))
	case len(splits.Validation) == 0 && b.plan.Optimize.Algorithm == GEPA:
		b.obstruct(at.Errorf("too-few-records", "none of the %s is left for the validation set of `gepa`", records).Hintf("use `algorithm: simple`, or %s", fix))
	}
}

// outlineOptimize counts the calls of a search that uses every iteration and every attempt at a proposal.
func (b *builder) outlineOptimize() {
	o, outline := b.plan.Optimize, &b.plan.Outline
	if o == nil || len(o.Splits.Holdout) == 0 {
		return
	}
	ranked := len(o.Splits.Validation)
	if o.Algorithm == Simple {
		ranked = len(o.Splits.Feedback)
	}
	records := ranked + o.Iterations*(2*o.Splits.Minibatch+ranked) + 2*len(o.Splits.Holdout)
	outline.OptimizeCalls = records*((outline.Calls+outline.OtherCalls)/outline.Records) + o.Iterations*ProposalAttempts
}
