package run

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/result"
)

// Where scoring is all the work, records travel in bundles, so that handing them on costs next to nothing.
const (
	bundleRecords = 128
	bundleBytes   = 128 << 10
	// commitRecords is the most records that wait for one commit.
	commitRecords = 512
)

// Batch is a range of a run's records, to be brought to an end.
type Batch struct {
	Store store.Store
	RunID string
	store.Range
	// RetryErrors also runs again what failed in finished records. Without it they count as done.
	RetryErrors bool
	// Halt, once closed, lets no new record start. It may be nil.
	Halt <-chan struct{}
	// OnStored gets the finished records after each commit, on one goroutine. It may be nil.
	OnStored func([]*result.Record)
}

// ErrHalted is the error of a Batch whose Halt was closed.
var ErrHalted = errors.New("the run was halted")

// work is a record that still has something to do.
type work struct {
	input result.Input
	prior *result.Record
}

// pipeline streams a batch: one goroutine reads, many run, one stores.
type pipeline struct {
	*Executor
	Batch
	// starting ends, with the reason, when no new record may start. Those in flight go on, as they are paid for.
	starting context.Context
	stop     context.CancelCauseFunc
	// finished is closed when no more records will come.
	finished chan struct{}
}

// Run does what is missing in a batch, and stores each record as it completes.
// Whatever its error, all that was paid for is in the store, unless the store itself failed.
func (x *Executor) Run(ctx context.Context, batch Batch) error {
	p := &pipeline{Executor: x, Batch: batch, finished: make(chan struct{})}
	p.starting, p.stop = context.WithCancelCause(ctx)
	defer p.stop(nil)

	workers, bundle := runtime.GOMAXPROCS(0), bundleRecords
	if calls := x.callsAtOnce(); calls > 0 {
		workers, bundle = min(recordsAtOnce(calls, x.plan.Run.NumGenerations), x.plan.Run.Records), 1
	}
	bundles, done := make(chan []work, 1), make(chan []*result.Record, workers)
	var running sync.WaitGroup
	for range workers {
		running.Go(func() {
			for bundle := range bundles {
				done <- p.runBundle(ctx, bundle)
			}
		})
	}
	go func() {
		if err := p.feed(bundles, bundle); err != nil {
			p.stop(err)
		}
		close(bundles)
		running.Wait()
		close(done)
		close(p.finished)
	}()
	if err := p.commit(context.WithoutCancel(ctx), done); err != nil {
		return err
	}
	return context.Cause(p.starting)
}

// plainConcurrency is the most calls at once for which storing an answer is quick beside the call.
const plainConcurrency = 32

// recordsAtOnce is enough to keep every turn busy. At a high concurrency there are spare ones, ready to call while others are
// being stored; at a low one there are none, so that a kill loses no more answers than the concurrency.
func recordsAtOnce(calls, generations int) int {
	calls += max(0, calls-plainConcurrency) / 3
	if generations == 1 {
		return calls
	}
	return (calls-1)/generations + 2 // one whose last generations are under way leaves turns free
}

func (p *pipeline) mayStart() bool {
	select {
	case <-p.Halt:
		p.stop(ErrHalted)
	default:
	}
	return p.starting.Err() == nil
}

// feed sends the records that have something left to do.
func (p *pipeline) feed(bundles chan<- []work, size int) error {
	nextPrior, stopPriors := iter.Pull2(p.Store.Records(p.starting, p.RunID, store.RecordQuery{Range: p.Range, WithPartial: true}))
	defer stopPriors()
	prior, priorErr, _ := nextPrior()

	var bundle []work
	bytes := 0
	for input, err := range p.Store.Inputs(p.starting, p.RunID, p.Range) {
		if err = errors.Join(err, priorErr); err != nil || !p.mayStart() {
			return err
		}
		next := work{input: input}
		if prior != nil && prior.Index == input.Index {
			next.prior = prior
			prior, priorErr, _ = nextPrior()
			if !next.prior.Partial && (!p.RetryErrors || !next.prior.HasErrors()) {
				continue
			}
		}
		bundle, bytes = append(bundle, next), bytes+len(input.JSON)
		if len(bundle)*p.plan.Run.NumGenerations >= size || bytes >= bundleBytes {
			bundles <- bundle
			bundle, bytes = make([]work, 0, len(bundle)), 0
		}
	}
	bundles <- bundle
	return priorErr
}

func (p *pipeline) runBundle(ctx context.Context, bundle []work) []*result.Record {
	records := make([]*result.Record, 0, len(bundle))
	for _, next := range bundle {
		if !p.mayStart() {
			break
		}
		record, err := p.Record(ctx, next.input, next.prior)
		if err != nil {
			p.stop(err)
		}
		if err == nil || holdsAnOutput(record) {
			records = append(records, record)
		}
	}
	return records
}

func holdsAnOutput(record *result.Record) bool {
	return record != nil && slices.ContainsFunc(record.Generations, func(g result.Generation) bool { return g.Error == "" })
}

// commit stores records as they come. Those that arrive during one commit share the next.
func (p *pipeline) commit(ctx context.Context, done <-chan []*result.Record) (failure error) {
	busy := false
	for records := range done {
		if busy && len(records) == 1 {
			select {
			case <-time.After(store.Linger):
			case <-p.finished:
			}
		}
		busy = len(done) >= store.BusyWrites
		for len(done) > 0 && len(records) < commitRecords {
			records = append(records, <-done...)
		}
		if failure != nil || len(records) == 0 {
			continue
		}
		if err := p.Store.PutRecords(ctx, p.RunID, records); err != nil {
			failure = fmt.Errorf("storing results: %w", err)
			p.stop(failure)
		} else if p.OnStored != nil {
			p.OnStored(slices.DeleteFunc(records, func(r *result.Record) bool { return r.Partial }))
		}
	}
	return failure
}
