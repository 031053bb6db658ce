package stats

import "github.com/evalspec/evalspec/engine/result"

// usage totals model calls.
type usage struct {
	calls, cached int
	input, output tokens
	cost, spent   exactSum
	// unpriced means that some call has no cost, and unpricedFresh that one not from the cache has none.
	unpriced, unpricedFresh bool
}

type tokens struct {
	known   int64
	partial bool
}

func (t *tokens) add(n *int64) {
	if n == nil {
		t.partial = true
		return
	}
	t.known += *n
}

func (u *usage) add(call *result.Call) {
	if call.Model == "" && call.InputTokens == nil && call.OutputTokens == nil && call.Cost == nil {
		return
	}
	u.calls++
	u.input.add(call.InputTokens)
	u.output.add(call.OutputTokens)
	if call.Cached {
		u.cached++
	}
	if call.Cost == nil {
		u.unpriced, u.unpricedFresh = true, u.unpricedFresh || !call.Cached
		return
	}
	u.cost.add(*call.Cost)
	if !call.Cached {
		u.spent.add(*call.Cost)
	}
}

func (u *usage) total() *result.Usage {
	if u.calls == 0 {
		return nil
	}
	total := &result.Usage{Calls: u.calls, Cached: u.cached, KnownTokens: u.input.known + u.output.known}
	if !u.input.partial {
		total.InputTokens = new(u.input.known)
	}
	if !u.output.partial {
		total.OutputTokens = new(u.output.known)
	}
	if cost := figure(tidy(u.cost.value())); cost != nil {
		total.KnownCost = *cost
		if !u.unpriced {
			total.Cost = cost
		}
	}
	if !u.unpricedFresh {
		total.Spent = figure(tidy(u.spent.value()))
	}
	return total
}
