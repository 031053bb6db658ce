package dataset

import (
	"iter"
	"runtime"
	"sync"
)

// A batch is large enough to hide the cost of a goroutine, and small enough to stay in a core's cache.
const (
	batchBytes = 256 << 10
	batchRows  = 512
	maxLanes   = 16
)

// batch is a run of rows that owns their bytes.
type batch struct {
	start int // the index of its first row among all
	rows  []row
	text  []byte
}

// lane is one batch under way, with the state that its work keeps from batch to batch.
type lane[State any] struct {
	batch
	state State
	busy  sync.WaitGroup
}

// inBatches runs work on batches of rows on all cores, and then collect on each in order, on the
// caller's goroutine, until it returns false. Each State sees its batches in order.
func inBatches[State any](rows iter.Seq[row], work func(*State, *batch), collect func(*State, *batch) bool) {
	lanes := make([]lane[State], min(2*runtime.GOMAXPROCS(0), maxLanes))
	at, count, going := 0, 0, true
	// turn starts the current lane, and empties the next, which is the oldest.
	turn := func() {
		if full := &lanes[at]; going && len(full.rows) > 0 {
			full.busy.Go(func() { work(&full.state, &full.batch) })
		}
		at = (at + 1) % len(lanes)
		oldest := &lanes[at]
		oldest.busy.Wait()
		if going && len(oldest.rows) > 0 {
			going = collect(&oldest.state, &oldest.batch)
		}
		oldest.batch = batch{start: count, rows: oldest.rows[:0], text: oldest.text[:0]}
	}
	for r := range rows {
		b := &lanes[at].batch
		b.text = append(b.text, r.json...)
		r.json = b.text[len(b.text)-len(r.json):]
		b.rows = append(b.rows, r)
		if count++; len(b.text) >= batchBytes || len(b.rows) == batchRows {
			if turn(); !going {
				break
			}
		}
	}
	for range lanes {
		turn()
	}
}
