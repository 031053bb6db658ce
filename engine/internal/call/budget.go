package call

import (
	"context"
	"sync"

	"github.com/dustin/go-humanize/english"

	"github.com/evalspec/evalspec/engine/result"
)

// Usage is a guess at what a model call will spend, made before the call.
type Usage struct {
	Tokens int64
	Cost   float64
}

// Budget counts what model calls spend. Each Reserve that succeeds is followed by one Settle.
type Budget interface {
	// Reserve counts one attempt. It waits while the calls in flight may use up what is left,
	// and returns a *Stop once nothing is and they have ended, so that none is paid for and lost.
	Reserve(ctx context.Context, estimate Usage) error
	// Settle replaces the estimate by what the reply reports. The reply is nil if none came.
	Settle(ctx context.Context, estimate Usage, reply *result.Call) error
}

// Caps are the most that may be spent. A nil one is no cap.
type Caps struct {
	Calls  *int64
	Tokens *int64
	Cost   *float64
}

// NewBudget returns a Budget that is kept in this process.
func NewBudget(caps Caps) Budget { return newBudget(caps) }

func newBudget(caps Caps) *budget {
	b := &budget{maxCalls: caps.Calls, cost: meter{limit: caps.Cost}}
	if caps.Tokens != nil {
		b.tokens.limit = new(float64(*caps.Tokens))
	}
	return b
}

type budget struct {
	mu           sync.Mutex
	settled      signal
	maxCalls     *int64
	calls        int64
	inFlight     int
	tokens, cost meter
	silentModel  string // one whose reply could not be counted
}

// meter counts what only a reply can tell. It holds each call in flight at its estimate,
// scaled by the most that a reply has yet exceeded its own.
type meter struct {
	limit           *float64
	spent, reserved float64
	scale           float64 // 0 until the first reply
	// others is what other processes that share the limit may spend on their calls in flight.
	others float64
}

func (m *meter) isSpent() bool { return m.limit != nil && m.spent >= *m.limit }

func (m *meter) mayBeSpent() bool {
	return m.limit != nil && (m.scale == 0 || m.spent+m.others+m.reserved*m.scale >= *m.limit)
}

func (m *meter) count(estimate, used float64) {
	m.spent += used
	m.scale = max(m.scale, 1)
	if estimate > 0 {
		m.scale = max(m.scale, used/estimate)
	}
}

func (b *budget) Reserve(ctx context.Context, estimate Usage) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	for {
		stop := b.spent()
		if stop == nil && (b.inFlight == 0 || !b.tokens.mayBeSpent() && !b.cost.mayBeSpent()) {
			break
		}
		if b.inFlight == 0 {
			return stop
		}
		if err := b.settled.wait(ctx, &b.mu); err != nil {
			return err
		}
	}
	b.calls++
	b.inFlight++
	b.tokens.reserved += float64(estimate.Tokens)
	b.cost.reserved += estimate.Cost
	return nil
}

func (b *budget) spent() error {
	switch {
	case b.maxCalls != nil && b.calls >= *b.maxCalls:
		return Stopf("the budget of %s is spent", english.Plural(int(*b.maxCalls), "call", ""))
	case b.tokens.isSpent():
		return Stopf("the budget of %.0f tokens is spent: %.0f were used", *b.tokens.limit, b.tokens.spent)
	case b.cost.isSpent():
		return Stopf("the cost budget of %g is spent: %.6g was used", *b.cost.limit, b.cost.spent)
	case b.silentModel != "":
		return Stopf("%s did not report what a call used, so a budget of tokens or cost cannot be kept; use budget.calls", b.silentModel)
	}
	return nil
}

func (b *budget) Settle(_ context.Context, estimate Usage, reply *result.Call) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	defer b.settled.wake()
	b.inFlight--
	b.tokens.reserved -= float64(estimate.Tokens)
	b.cost.reserved -= estimate.Cost
	if reply == nil {
		return nil
	}
	tokens := add(reply.InputTokens, reply.OutputTokens)
	if tokens != nil {
		b.tokens.count(float64(estimate.Tokens), float64(*tokens))
	}
	if reply.Cost != nil {
		b.cost.count(estimate.Cost, *reply.Cost)
	}
	if tokens == nil && b.tokens.limit != nil || reply.Cost == nil && b.cost.limit != nil {
		b.silentModel = reply.Model
	}
	return nil
}
