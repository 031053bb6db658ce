package call

import (
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/evalspec/evalspec/engine/result"
)

// Gate is what all calls to one endpoint share: its rate, its pauses, and how many calls it bears at once.
type Gate struct {
	limiter Limiter
	queue   queue
	reached atomic.Int64

	mu        sync.Mutex
	left      signal
	inFlight  int
	allowed   float64
	throttled time.Time
	paused    time.Time
}

// After a 429 the calls at once drop to a share of those that the endpoint is still serving.
// Once it has been calm for a while, each success adds a part of a call.
const (
	backedOffShare = 0.75
	calm           = time.Second
	recoveryStep   = 0.25
)

// Gate returns an endpoint's gate. The first rate that is given for it holds.
func (c *Caller) Gate(endpoint string, rate Rate) *Gate {
	c.mu.Lock()
	defer c.mu.Unlock()
	gate, ok := c.gates[endpoint]
	if !ok {
		gate = &Gate{limiter: c.options.Limiter(endpoint, rate), queue: newQueue(), allowed: math.Inf(1)}
		c.gates[endpoint] = gate
	}
	return gate
}

// enter takes a place only after the limiter's wait, so that waiting calls do not count as in flight.
func (g *Gate) enter(ctx context.Context, estimate *Usage) error {
	isQueued := false
	for {
		// In a queue no call starves, and each probe for more room falls to a different call.
		if !isQueued && g.wasThrottled() {
			if err := g.queue.enter(ctx); err != nil {
				return err
			}
			defer g.queue.leave()
			isQueued = true
		}
		if err := g.awaitRoom(ctx); err != nil {
			return err
		}
		if err := g.limiter.Wait(ctx, estimate.tokens()); err != nil {
			return err
		}
		if g.takePlace() {
			return nil
		}
		g.limiter.Correct(-estimate.tokens())
	}
}

func (g *Gate) wasThrottled() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return !g.throttled.IsZero()
}

func (g *Gate) hasRoom() bool { return float64(g.inFlight+1) <= g.allowed }

func (g *Gate) awaitRoom(ctx context.Context) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	for !g.hasRoom() {
		if err := g.left.wait(ctx, &g.mu); err != nil {
			return err
		}
	}
	return nil
}

func (g *Gate) pause(wait time.Duration) {
	if g == nil || wait <= 0 {
		return
	}
	until := time.Now().Add(wait)
	g.limiter.Pause(until)
	g.mu.Lock()
	defer g.mu.Unlock()
	g.paused = latest(g.paused, until)
}

func (g *Gate) awaitPause(ctx context.Context) error {
	if g == nil {
		return nil
	}
	g.mu.Lock()
	wait := time.Until(g.paused)
	g.mu.Unlock()
	if wait <= 0 {
		return nil
	}
	return sleep(ctx, wait)
}

func (g *Gate) takePlace() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.hasRoom() {
		return false
	}
	g.inFlight++
	return true
}

func (g *Gate) leave(estimate *Usage, call result.Call, err error) {
	fault := faultOf(err)
	if !fault.unreachable {
		g.reached.Add(1)
	}
	if used := add(call.InputTokens, call.OutputTokens); used != nil {
		g.limiter.Correct(*used - estimate.tokens())
	}

	g.mu.Lock()
	defer g.mu.Unlock()
	g.inFlight--
	switch {
	case fault.throttled:
		g.allowed = max(1, min(g.allowed, backedOffShare*float64(g.inFlight)))
		g.throttled = time.Now()
	case err == nil && time.Since(g.throttled) >= calm:
		g.allowed += recoveryStep
	}
	g.left.wake()
}

// timesReached counts the attempts that got as far as a connection.
func (g *Gate) timesReached() int64 {
	if g == nil {
		return 0
	}
	return g.reached.Load()
}

func (u *Usage) tokens() int64 {
	if u == nil {
		return 0
	}
	return u.Tokens
}
