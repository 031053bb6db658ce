package call

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/zeebo/xxh3"

	"github.com/evalspec/evalspec/engine/result"
)

// Board is the part of a store through which several processes keep to one budget and one rate.
type Board interface {
	Add(ctx context.Context, owner, requestID string, deltas map[string]float64) (map[string]float64, error)
	PutNote(ctx context.Context, owner, key string, note []byte) error
	Note(ctx context.Context, owner, key string) ([]byte, error)
}

// Share is one of the parts among which a command's calls are divided.
type Share struct {
	Board Board
	// Account owns the counters and notes that all the parts have in common.
	Account string
	// Part counts from 0 up to Parts.
	Part, Parts int
}

// Budget returns the part's view of a budget. No part starts a call once the whole is spent.
// What is in flight is known to its own part alone, so a part that is killed leaves nothing reserved.
func (s Share) Budget(caps Caps) Budget {
	own := newBudget(caps)
	if caps == (Caps{}) {
		return own
	}
	own.tokens.others, own.cost.others = float64(s.Parts-1), float64(s.Parts-1)
	return &sharedBudget{s, own}
}

type sharedBudget struct {
	Share
	own *budget
}

// The counters of an account.
const (
	callsCounter  = "calls"
	tokensCounter = "tokens"
	costCounter   = "cost"
)

func (b *sharedBudget) Reserve(ctx context.Context, estimate Usage) error {
	if err := b.own.Reserve(ctx, estimate); err != nil {
		return err
	}
	totals, err := b.Board.Add(context.WithoutCancel(ctx), b.Account, uuid.NewString(), map[string]float64{callsCounter: 1})
	if err != nil {
		b.own.settle(estimate, nil, func() {})
		return Stopf("cannot keep count of the budget: %v", err)
	}
	if !b.isPast(totals) {
		return nil
	}
	// Once it knows the totals, the part's own budget waits for its calls in flight and says what is spent.
	b.own.settle(estimate, nil, func() {
		b.catchUp(totals)
		b.own.calls = max(b.own.calls, int64(totals[callsCounter])-1)
	})
	return b.own.Reserve(ctx, estimate)
}

func (b *sharedBudget) isPast(totals map[string]float64) bool {
	tokens, cost := meter{limit: b.own.tokens.limit, spent: totals[tokensCounter]}, meter{limit: b.own.cost.limit, spent: totals[costCounter]}
	return b.own.maxCalls != nil && int64(totals[callsCounter]) > *b.own.maxCalls || tokens.isSpent() || cost.isSpent()
}

func (b *sharedBudget) catchUp(totals map[string]float64) {
	b.own.tokens.spent, b.own.cost.spent = max(b.own.tokens.spent, totals[tokensCounter]), max(b.own.cost.spent, totals[costCounter])
}

func (b *sharedBudget) Settle(ctx context.Context, estimate Usage, reply *result.Call) (err error) {
	used := map[string]float64{}
	if reply != nil {
		if tokens := add(reply.InputTokens, reply.OutputTokens); tokens != nil && b.own.tokens.limit != nil {
			used[tokensCounter] = float64(*tokens)
		}
		if reply.Cost != nil && b.own.cost.limit != nil {
			used[costCounter] = *reply.Cost
		}
	}
	var totals map[string]float64
	if len(used) > 0 {
		totals, err = b.Board.Add(ctx, b.Account, uuid.NewString(), used)
	}
	b.own.settle(estimate, reply, func() { b.catchUp(totals) })
	return err
}

// Pace is a part's share of every endpoint's rate. A pause that one part is asked for holds for all of them.
// The board only refines the pace, so a note that cannot be read or written fails no call.
type Pace struct {
	share Share

	mu       sync.Mutex
	limiters map[string]*sharedLimiter
}

// Pace returns the part's pace. Call Leave when done.
func (s Share) Pace() *Pace { return &Pace{share: s, limiters: map[string]*sharedLimiter{}} }

// Limiter is for Options.Limiter.
func (p *Pace) Limiter(endpoint string, rate Rate) Limiter {
	parts := float64(p.share.Parts)
	name := fmt.Sprintf("%016x", xxh3.HashString(endpoint)) // its host may have come from a secret variable
	l := &sharedLimiter{
		limiter: &limiter{rate: Rate{rate.RequestsPerMinute / parts, rate.TokensPerMinute / parts}, queue: newQueue()},
		Share:   p.share, pauseNote: "pause/" + name, dueNote: fmt.Sprintf("due/%s/%d", name, p.share.Part),
	}
	// The parts take turns from the start, instead of all calling at once.
	l.nextRequest = time.Now().Add(share(int64(p.share.Part), rate.RequestsPerMinute))
	p.mu.Lock()
	defer p.mu.Unlock()
	p.limiters[endpoint] = l
	return l
}

// Leave notes when the part's next calls are due, for the process that has the part next.
func (p *Pace) Leave(ctx context.Context) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, l := range p.limiters {
		if l.rate != (Rate{}) && !l.looked.IsZero() {
			l.put(ctx, l.dueNote, latest(l.nextRequest, l.nextToken))
		}
	}
}

// lookInterval is how soon a part hears of another's pause.
const lookInterval = 250 * time.Millisecond

type sharedLimiter struct {
	*limiter
	Share
	pauseNote, dueNote string

	looking sync.Mutex
	looked  time.Time
}

func (l *sharedLimiter) Wait(ctx context.Context, tokens int64) error {
	l.look(ctx)
	return l.limiter.Wait(ctx, tokens)
}

func (l *sharedLimiter) look(ctx context.Context) {
	l.looking.Lock()
	defer l.looking.Unlock()
	if time.Since(l.looked) < lookInterval {
		return
	}
	if l.looked.IsZero() && l.rate != (Rate{}) {
		if due := l.get(ctx, l.dueNote); !due.IsZero() {
			l.nextRequest = due
		}
	}
	l.limiter.Pause(l.get(ctx, l.pauseNote))
	l.looked = time.Now()
}

func (l *sharedLimiter) Pause(until time.Time) {
	l.limiter.Pause(until)
	if ctx := context.Background(); until.After(l.get(ctx, l.pauseNote)) {
		l.put(ctx, l.pauseNote, until)
	}
}

func (l *sharedLimiter) get(ctx context.Context, key string) time.Time {
	note, _ := l.Board.Note(ctx, l.Account, key)
	at, _ := time.Parse(time.RFC3339Nano, string(note))
	return at
}

func (l *sharedLimiter) put(ctx context.Context, key string, at time.Time) {
	_ = l.Board.PutNote(ctx, l.Account, key, []byte(at.Format(time.RFC3339Nano)))
}
