package call

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/zeebo/xxh3"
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
