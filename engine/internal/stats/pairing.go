package stats

import (
	"cmp"
	"math"
	"slices"

	"github.com/evalspec/evalspec/engine/result"
)

const (
	maxFlips       = 20
	maxMovedGroups = 10
)

// pairing is one evaluator in both runs.
type pairing struct {
	*matching
	before, after *column
	direction     result.Direction
	// settled means that both means lie inside a between goal, where neither way is worse.
	settled bool

	// seen has the records that both runs scored. feared adds the errors, each as the score least kind to the candidate.
	seen, feared        *sample
	seenP, fearedP      float64
	lost, gained, erred int
}

func newPairing(m *matching, before, after *column) *pairing {
	p := &pairing{matching: m, before: before, after: after, seenP: 1, fearedP: 1}
	from, to := make([]float64, 0, len(m.ids)), make([]float64, 0, len(m.ids))
	for _, pair := range p.cells {
		old, now := pair[0], pair[1]
		switch {
		case old.scored > 0 && now.scored > 0:
			from, to = append(from, old.mean()), append(to, now.mean())
		case old.scored > 0:
			p.lost++
		case now.scored > 0:
			p.gained++
		}
		if old.errors+now.errors > 0 {
			p.erred++
		}
	}
	p.seen = newSample(from, to)
	p.orient()

	p.feared = p.seen
	if p.erred > 0 && len(from) > 0 {
		worst, best := p.extremes()
		from, to = from[:0], to[:0]
		for _, pair := range p.cells {
			if old, now := pair[0], pair[1]; old.scored+now.scored > 0 && old.scored+old.errors > 0 && now.scored+now.errors > 0 {
				from, to = append(from, old.meanIf(best)), append(to, now.meanIf(worst))
			}
		}
		p.feared = newSample(from, to)
	}
	return p
}

// cells yields each shared record's id, with its cell in the baseline and in the candidate.
func (p *pairing) cells(yield func(string, [2]cell) bool) {
	for i, partner := range p.partners {
		if partner >= 0 && !yield(p.ids[i], [2]cell{p.before.cells[partner], p.after.cells[i]}) {
			return
		}
	}
}

// orient finds which way is better. Under a between goal, that is the way which brings the mean nearer to it.
func (p *pairing) orient() {
	p.direction = DirectionOf(p.after.Evaluator)
	goal := leadingGoal(p.after.Evaluator)
	switch {
	case p.after.matches:
		p.direction = result.Maximize
	case p.after.Direction == "" && goal != nil && goal.Min != nil && goal.Max != nil:
		from, to := p.seen.baseline.mean(), p.seen.candidate.mean()
		if (to > from) == (Shortfall(*goal, to) > Shortfall(*goal, from)) {
			p.direction = result.Minimize
		}
		p.settled = goal.Met(from) && goal.Met(to)
	}
}

// extremes are the worst and the best score that either run has seen, or that the evaluator declares.
func (p *pairing) extremes() (worst, best float64) {
	low, high := min(p.before.low, p.after.low), max(p.before.high, p.after.high)
	if !p.seen.baseline.graded && !p.seen.candidate.graded || p.after.Kind == result.Booleans {
		low, high = min(low, 0), max(high, 1)
	}
	if !p.after.matches {
		low, high = *cmp.Or(p.after.MinValue, &low), *cmp.Or(p.after.MaxValue, &high)
	}
	if p.direction == result.Minimize {
		return high, low
	}
	return low, high
}

// gain turns a change in value into one that is positive when things got better.
func (p *pairing) gain(delta float64) float64 {
	if p.direction == result.Minimize {
		return -delta
	}
	return delta
}

func (p *pairing) judge(s *sample, adjustedP float64) result.Change {
	switch {
	case adjustedP > Alpha || p.settled:
		return result.ChangeNone
	case p.gain(s.changes.mean()) > 0:
		return result.ChangeImprovement
	}
	return result.ChangeRegression
}

func (p *pairing) verdict() result.Change {
	seen, feared := p.judge(p.seen, p.seenP), p.judge(p.feared, p.fearedP)
	switch {
	case seen == result.ChangeRegression || seen == feared && (p.seen.changes.count() > 0 || p.lost == 0):
		return seen
	case feared == result.ChangeRegression || p.seen.changes.count() == 0:
		return result.ChangeIncomplete
	}
	return result.ChangeNone
}

// compare takes the number of evaluators under test.
func (p *pairing) compare(tests int) *result.EvaluatorComparison {
	e := &result.EvaluatorComparison{
		Verdict: p.verdict(), Difference: p.seen.difference(p.direction, Alpha/float64(max(tests, 1))), AdjustedP: p.seenP,
		Direction: p.direction, Matches: p.after.matches, Lost: p.lost, Gained: p.gained, Moved: p.movedGroups(),
		ScorerChanged: p.before.Fingerprint != p.after.Fingerprint && p.before.Fingerprint != "" && p.after.Fingerprint != "",
		Display:       p.after.Display, File: p.after.File, Line: p.after.Line,
	}
	largestFirst := func(a, b result.Flip) int {
		if bySize := cmp.Compare(math.Abs(b.Candidate-b.Baseline), math.Abs(a.Candidate-a.Baseline)); bySize != 0 {
			return bySize
		}
		return cmp.Compare(a.RecordID, b.RecordID)
	}
	for id, pair := range p.cells {
		flip := result.Flip{RecordID: id, Baseline: pair[0].mean(), Candidate: pair[1].mean()}
		switch gain := p.gain(change(flip.Baseline, flip.Candidate)); {
		case !finite(gain): // one side has no score
		case gain < 0:
			e.Worsened = keepFirst(e.Worsened, flip, maxFlips, largestFirst)
		case gain > 0:
			e.Improved = keepFirst(e.Improved, flip, maxFlips, largestFirst)
		}
	}
	return e
}

func (p *pairing) movedGroups() []result.GroupChange {
	var groups []result.GroupChange
	var ps []float64
	for i, dimension := range p.after.Dimensions {
		j := slices.Index(p.before.Dimensions, dimension)
		if j < 0 {
			continue
		}
		for label, now := range p.after.groups[i] {
			if old := p.before.groups[j][label]; old != nil {
				if d := p.groupSample(*old, *now).difference(p.direction, Alpha); d.Delta != nil {
					groups, ps = append(groups, result.GroupChange{Dimension: dimension, Group: label, Difference: d}), append(ps, d.PValue)
				}
			}
		}
	}
	var moved []result.GroupChange
	for i, adjusted := range holm(ps) {
		if groups[i].AdjustedP = adjusted; *groups[i].Delta != 0 {
			moved = keepFirst(moved, groups[i], maxMovedGroups, func(a, b result.GroupChange) int {
				return cmp.Or(cmp.Compare(a.PValue, b.PValue), cmp.Compare(p.gain(*a.Delta), p.gain(*b.Delta)),
					cmp.Compare(a.Dimension, b.Dimension), cmp.Compare(a.Group, b.Group))
			})
		}
	}
	slices.SortStableFunc(moved, func(a, b result.GroupChange) int {
		return cmp.Compare(oneIf(p.gain(*a.Delta) > 0), oneIf(p.gain(*b.Delta) > 0))
	})
	return moved
}

func (p *pairing) groupSample(before, after []groupCell) *sample {
	var from, to []float64
	for _, now := range after {
		i, shared := slices.BinarySearchFunc(before, p.partners[now.record], func(c groupCell, place int) int {
			return cmp.Compare(int(c.record), place)
		})
		if shared {
			from, to = append(from, before[i].sum/float64(before[i].scored)), append(to, now.sum/float64(now.scored))
		}
	}
	return newSample(from, to)
}
