package call

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"sync"

	"github.com/google/uuid"

	"github.com/evalspec/evalspec/engine/result"
)

// Budget returns the part's view of a budget. No part starts a call once the whole is spent.
// A part with nothing in flight never waits for another, which may be dead, so tokens and cost can be passed by a few calls.
func (s Share) Budget(caps Caps) Budget {
	own := newBudget(caps)
	if caps == (Caps{}) {
		return own
	}
	b := &sharedBudget{Share: s, own: own, meters: map[string]*sharedMeter{}}
	for name, m := range map[string]*meter{"tokens": &own.tokens, "cost": &own.cost} {
		if m.limit != nil {
			b.meters[name] = &sharedMeter{meter: m}
		}
	}
	return b
}

// sharedBudget is a budget of this process that is kept in step with the board. There each meter has a counter
// for what is spent, and one for what each part has in flight.
type sharedBudget struct {
	Share
	own    *budget
	meters map[string]*sharedMeter

	syncing sync.Mutex
}

type sharedMeter struct {
	*meter
	// known is the part of spent that the board has, and held is this part's counter there.
	known, held float64
}

const callsCounter = "calls"

func (b *sharedBudget) Reserve(ctx context.Context, estimate Usage) error {
	for {
		if err := b.own.Reserve(ctx, estimate); err != nil {
			return err
		}
		admitted, err := b.admit(context.WithoutCancel(ctx), estimate)
		if admitted {
			return nil
		}
		b.own.mu.Lock()
		b.own.calls--
		b.own.mu.Unlock()
		if settling := b.Settle(context.WithoutCancel(ctx), estimate, nil); err != nil || settling != nil {
			return Stopf("cannot keep count of the budget: %v", cmp.Or(err, settling))
		}
		// With what it has learnt, the part's own budget now waits or stops.
	}
}

// admit asks whether a call that the part has room for fits in the whole.
func (b *sharedBudget) admit(ctx context.Context, estimate Usage) (bool, error) {
	if err := b.sync(ctx); err != nil || !b.hadRoom(estimate) {
		return false, err
	}
	if b.own.maxCalls == nil {
		return true, nil
	}
	totals, err := b.Board.Add(ctx, b.Account, uuid.NewString(), map[string]float64{callsCounter: 1})
	calls := int64(totals[callsCounter])
	if calls > *b.own.maxCalls {
		b.own.mu.Lock()
		defer b.own.mu.Unlock()
		b.own.calls += calls
	}
	return err == nil && calls <= *b.own.maxCalls, err
}

// hadRoom repeats the check of the part's own Reserve, on newer figures.
func (b *sharedBudget) hadRoom(estimate Usage) bool {
	b.own.mu.Lock()
	defer b.own.mu.Unlock()
	tokens, cost := b.own.tokens, b.own.cost
	tokens.reserved -= float64(estimate.Tokens)
	cost.reserved -= estimate.Cost
	return !tokens.isSpent() && !cost.isSpent() && (b.own.inFlight == 1 || !tokens.mayBeSpent() && !cost.mayBeSpent())
}

func (b *sharedBudget) Settle(ctx context.Context, estimate Usage, reply *result.Call) error {
	return cmp.Or(b.own.Settle(ctx, estimate, reply), b.sync(ctx))
}

// sync writes the part's figures to the board, and takes the others' from it.
// It also clears what an earlier holder of the part had in flight when it died.
func (b *sharedBudget) sync(ctx context.Context) error {
	if len(b.meters) == 0 {
		return nil
	}
	b.syncing.Lock()
	defer b.syncing.Unlock()
	part, deltas := "/"+strconv.Itoa(b.Part), map[string]float64{}
	b.own.mu.Lock()
	for name, m := range b.meters {
		deltas[name], deltas[name+part] = m.spent-m.known, m.reserved*m.scale-m.held
	}
	b.own.mu.Unlock()
	totals, err := b.Board.Add(ctx, b.Account, uuid.NewString(), deltas)
	if err != nil {
		return err
	}
	b.own.mu.Lock()
	defer b.own.mu.Unlock()
	defer b.own.settled.wake()
	for name, m := range b.meters {
		m.spent += totals[name] - (m.known + deltas[name])
		m.known, m.held, m.others = totals[name], totals[name+part], 0
		for counter, held := range totals {
			if strings.HasPrefix(counter, name+"/") && counter != name+part {
				m.others += max(held, 0)
			}
		}
	}
	return nil
}
