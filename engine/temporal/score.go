package temporal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/evalspec/evalspec/engine/internal/call"
	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/engine/internal/run"
	"github.com/evalspec/evalspec/engine/internal/store"
)

type scoring struct {
	attempt
	Lane  int `json:"lane"`
	Lanes int `json:"lanes"`
	Range
}

var errStopped = errors.New("the run was stopped")

func (a *activities) score(ctx context.Context, order scoring) (stopped bool, err error) {
	if order.Lane < 0 || order.Lane >= order.Lanes || order.From >= order.To {
		return false, fmt.Errorf("%w lane or range: take them from the Setup", store.ErrInvalid)
	}
	secrets := new(call.Secrets)
	p, err := a.plan(ctx, order.RunID)
	if err == nil {
		err = a.runRange(ctx, order, p, secrets)
	}
	switch {
	case errors.Is(err, errStopped):
		return true, nil
	case call.IsStop(err) || errors.Is(err, errRefused):
		return true, a.stop(context.WithoutCancel(ctx), order.attempt, secrets.Message(err.Error()))
	}
	return false, err
}

func (a *activities) runRange(ctx context.Context, order scoring, p *plan.Plan, secrets *call.Secrets) error {
	held, err := a.take(ctx, order.attempt, strconv.Itoa(order.From))
	if err == nil {
		err = reasonToHalt(ctx, held)
	}
	if err != nil {
		return err
	}
	share := call.Share{Board: held.Store, Account: order.Account, Part: order.Lane, Parts: order.Lanes}
	pace := share.Pace()
	defer pace.Leave(context.WithoutCancel(ctx))
	cache := newWriteBehind(held.Store)
	caller := call.New(call.Options{
		Cache: cache, Refresh: p.Frozen.Flags.NoCache, Budget: share.Budget(p.Budget), Limiter: pace.Limiter, Secrets: secrets,
	})
	executor, err := a.executor(ctx, lanePlan(p, order.Lane, order.Lanes), caller)
	if err != nil {
		return err
	}
	defer executor.Close()

	// Only a cancellation drops the calls in flight. After any other end they are paid for, so they finish and are stored.
	calling, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	starting, halt := untilHalted(ctx, held)
	defer halt()
	defer context.AfterFunc(starting, func() { caller.Halt(&call.Stop{Reason: run.ErrHalted.Error()}) })()
	defer context.AfterFunc(ctx, func() {
		if wasCancelled(ctx) {
			abort()
		}
	})()
	err = executor.Run(calling, run.Batch{Store: unrepeated{held}, RunID: order.RunID, Range: order.Range, RetryErrors: true, Halt: starting.Done()})
	if err = cmp.Or(err, cache.wait()); err != nil && starting.Err() != nil {
		return context.Cause(starting)
	}
	return err
}

// untilHalted gives a context that ends, with the reason, when the activity must start no more calls.
func untilHalted(parent context.Context, held *hold) (context.Context, func()) {
	working, stopWorking := untilWorkerStops(parent)
	ctx, halt := context.WithCancelCause(working)
	stopLooking := atEachPulse(ctx, func(ctx context.Context) {
		if err := reasonToHalt(ctx, held); err != nil && ctx.Err() == nil {
			halt(err)
		}
	})
	return ctx, func() {
		stopLooking()
		stopWorking()
	}
}

func reasonToHalt(ctx context.Context, held *hold) error {
	if err := held.check(ctx); err != nil {
		return err
	}
	reason, err := held.Note(ctx, held.at.ID, stopNote)
	if reason != nil {
		return errStopped
	}
	return err
}
