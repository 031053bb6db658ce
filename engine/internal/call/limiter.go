package call

import (
	"context"
	"sync"
	"time"
)

// Rate is what an endpoint allows. 0 is no limit.
type Rate struct {
	RequestsPerMinute float64
	TokensPerMinute   float64
}

// Limiter paces the calls to one endpoint.
type Limiter interface {
	// Wait returns when a call of about so many tokens may start.
	Wait(ctx context.Context, tokens int64) error
	// Correct adds the tokens that a call used beyond its estimate, or takes off those that it did not use.
	Correct(tokens int64)
	// Pause lets no call start before a time.
	Pause(until time.Time)
}

// NewLimiter returns a Limiter that spaces this process's calls evenly, since providers count
// over windows much shorter than the minute that they name.
func NewLimiter(rate Rate) Limiter { return &limiter{rate: rate, queue: newQueue()} }

// limiter is not a token bucket, which can neither be paused nor run into debt once a reply tells its size.
type limiter struct {
	rate Rate
	// queue holds the calls that must wait, so that a pause or a correction moves them all.
	queue queue

	mu                             sync.Mutex
	paused, nextRequest, nextToken time.Time
}

// lateness is how much of a timer's delay is made up for, so that high rates are reached.
const lateness = 10 * time.Millisecond

func (l *limiter) Wait(ctx context.Context, tokens int64) error {
	if l.rate == (Rate{}) && l.take(tokens) <= 0 {
		return nil
	}
	if err := l.queue.enter(ctx); err != nil {
		return err
	}
	defer l.queue.leave()
	for wait := l.take(tokens); wait > 0; wait = l.take(tokens) {
		// A correction may shorten the wait.
		if err := sleep(ctx, min(wait, 100*time.Millisecond)); err != nil {
			return err
		}
	}
	return nil
}

// take counts a call, or returns how long it is too early.
func (l *limiter) take(tokens int64) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	due := latest(l.paused, latest(l.nextRequest, l.nextToken))
	if due.After(now) {
		return due.Sub(now)
	}
	if now.Sub(due) > lateness {
		due = now
	}
	l.nextRequest = due.Add(share(1, l.rate.RequestsPerMinute))
	l.nextToken = due.Add(share(tokens, l.rate.TokensPerMinute))
	return 0
}

func (l *limiter) Correct(tokens int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.nextToken = l.nextToken.Add(share(tokens, l.rate.TokensPerMinute))
}

func (l *limiter) Pause(until time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.paused = latest(l.paused, until)
}

// share is the time in which a rate allows so many.
func share(count int64, perMinute float64) time.Duration {
	if perMinute <= 0 {
		return 0
	}
	return time.Duration(float64(count) / perMinute * float64(time.Minute))
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
