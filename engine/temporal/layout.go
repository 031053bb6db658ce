package temporal

import (
	"context"
	"slices"

	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/engine/internal/store"
)

const (
	// mostRanges keeps the history of a run of any size to under 2,000 events.
	mostRanges = 256
	mostLanes  = 128
	// A lane's calls at once. Wide lanes even out slow calls best, and narrow ones spread work that the worker does itself.
	wideLane, narrowLane = 16, 4
	// wavesPerRange is how often a range fills its lane, so that the one time that it drains costs about a hundredth.
	wavesPerRange = 128
	// Where scoring is all the work, a range has enough to make Temporal's part small, and the store bears few lanes.
	generationsPerRange, scoringLanes = 2500, 16
)

// backlog lists the records that have something left to do, and gives the store's revision.
func backlog(ctx context.Context, s store.Store, runID string, records int) (pending []int, revision int64, err error) {
	done := make([]bool, records)
	for record, err := range s.Records(ctx, runID, store.RecordQuery{Range: Range{To: records}, ScoresOnly: true, Borrowed: true}) {
		if err != nil {
			return nil, 0, err
		}
		done[record.Index], revision = !record.HasErrors(), max(revision, record.Revision)
	}
	for index, isDone := range done {
		if !isDone {
			pending = append(pending, index)
		}
	}
	return pending, revision, nil
}

// traffic describes the calls that a plan makes.
type traffic struct {
	// narrowest is the least concurrency among what calls out, or 0 if nothing does.
	narrowest int
	// onWorker is set if the calls are work for the worker or its history, and not only a wait.
	onWorker bool
	// warm is set if a new range would cost more than a drained lane.
	warm bool
}

func trafficOf(p *plan.Plan) (t traffic) {
	var concurrencies []int
	note := func(calling plan.Calling, command *plan.Command) {
		concurrencies = append(concurrencies, calling.Concurrency)
		t.onWorker, t.warm = t.onWorker || command != nil, t.warm || command != nil && command.Persistent
	}
	if task := p.Task; task.Recorded == nil && !p.Rescores() {
		t.onWorker, t.warm = task.Func != "" || task.Workflow != nil, task.Workflow != nil
		note(task.Calling, task.Command)
	}
	for _, e := range p.Evaluators {
		if e.CallsOut() {
			note(e.Calling, e.Command)
		}
	}
	if len(concurrencies) > 0 {
		t.narrowest = slices.Min(concurrencies)
	}
	return t
}

func (t traffic) lanes(records int) int {
	width := wideLane
	if t.onWorker {
		width = narrowLane
	}
	return min(divideUp(t.narrowest, width), mostLanes, records)
}

// layOut cuts the pending records into ranges that keep their lanes busy for equally long.
func layOut(p *plan.Plan, pending []int) (ranges []Range, lanes int) {
	if len(pending) == 0 {
		return nil, 0
	}
	t, generations := trafficOf(p), len(pending)*p.Run.NumGenerations
	var weights []int
	if t.narrowest == 0 {
		weights = slices.Repeat([]int{1}, min(divideUp(generations, generationsPerRange), mostRanges, len(pending)))
		lanes = min(len(weights), scoringLanes)
	} else {
		lanes = t.lanes(len(pending))
		for lane := range lanes {
			weights = append(weights, portion(t.narrowest, lane, lanes))
		}
		if rounds := min(generations/t.narrowest/wavesPerRange, mostRanges/lanes, len(pending)/lanes); rounds > 1 && !t.warm {
			weights = slices.Repeat(weights, rounds)
		}
	}
	total := 0
	for _, weight := range weights {
		total += weight
	}
	first, passed := 0, 0
	for _, weight := range weights {
		passed += weight
		if end := divideUp(len(pending)*passed, total); end > first {
			ranges, first = append(ranges, Range{From: pending[first], To: pending[end-1] + 1}), end
		}
	}
	return ranges, lanes
}

// portion is a lane's part of a concurrency. The parts add up to the whole.
func portion(concurrency, lane, lanes int) int { return (concurrency + lanes - 1 - lane) / lanes }

func divideUp(a, b int) int { return (a + b - 1) / b }

// lanePlan is the plan as one lane runs it. The outputs of a `workflow` task are in the store by then.
func lanePlan(whole *plan.Plan, lane, lanes int) *plan.Plan {
	p := *whole
	p.Task.Concurrency = portion(p.Task.Concurrency, lane, lanes)
	p.Evaluators = slices.Clone(p.Evaluators)
	for i, e := range p.Evaluators {
		narrowed := *e
		narrowed.Concurrency = portion(e.Concurrency, lane, lanes)
		p.Evaluators[i] = &narrowed
	}
	if hasChildren(whole) {
		p.Frozen.Rescored = p.Run.NumGenerations
	}
	return &p
}

func hasChildren(p *plan.Plan) bool { return p.Task.Workflow != nil && !p.Rescores() }
