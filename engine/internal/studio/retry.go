package studio

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Retry is the policy for repeating calls. A rejection is never repeated.
type Retry struct {
	// Attempts is how many failures end a call.
	Attempts int
	// The waits double from FirstWait to LongestWait.
	FirstWait, LongestWait time.Duration
	// Patience is how long Write goes on without an answer, and the longest Retry-After that is waited for.
	Patience time.Duration
}

// DefaultRetry returns the policy that Mistral documents for its SDK.
func DefaultRetry() Retry {
	return Retry{Attempts: 5, FirstWait: 500 * time.Millisecond, LongestWait: 15 * time.Second, Patience: 5 * time.Minute}
}

// Final marks an error that a Retry must return at once.
func Final(err error) error { return backoff.Permanent(err) }

// Do repeats a call that has the same effect however often it arrives.
func (r Retry) Do(ctx context.Context, call func() error) error {
	return r.repeat(ctx, false, call)
}

// Write repeats a call that must take effect once. Its argument is true once an earlier attempt may
// have been stored, which is when a conflict can mean success. Unanswered attempts are not counted.
func (r Retry) Write(ctx context.Context, unsure bool, call func(unsure bool) error) error {
	return r.repeat(ctx, true, func() error {
		err := call(unsure)
		unsure = unsure || errors.Is(err, ErrUnknownOutcome)
		return err
	})
}

// read repeats a call that someone is waiting for, so a wrong name or key fails at once.
func read[T any](ctx context.Context, r Retry, call func() (T, error)) (answer T, err error) {
	err = r.Do(ctx, func() error {
		answer, err = call()
		if status, _ := StatusOf(err); status == http.StatusUnauthorized || status == http.StatusForbidden || status == http.StatusNotFound {
			return Final(err)
		}
		return err
	})
	return answer, err
}

func (r Retry) repeat(ctx context.Context, patient bool, call func() error) error {
	waits := backoff.ExponentialBackOff{InitialInterval: r.FirstWait, MaxInterval: r.LongestWait, Multiplier: 2, RandomizationFactor: 0.25}
	deadline := time.Now().Add(r.Patience)
	for failures := 0; ; {
		err := call()
		if final, ok := errors.AsType[*backoff.PermanentError](err); ok {
			return final.Err
		}
		switch {
		case err == nil || errors.Is(err, ErrRejected) || errors.Is(err, ErrPartlyStored):
			return err
		case ctx.Err() != nil:
			return ctx.Err()
		case patient && errors.Is(err, ErrNoAnswer):
			if time.Now().After(deadline) {
				return fmt.Errorf("no answer within %s: %w", r.Patience, err)
			}
		default:
			if failures++; failures >= r.Attempts {
				return err
			}
		}
		wait := waits.NextBackOff()
		if answer, ok := errors.AsType[*APIError](err); ok {
			if answer.RetryAfter > r.Patience {
				return fmt.Errorf("the server asks for a wait of %s: %w", answer.RetryAfter, err)
			}
			wait = max(wait, answer.RetryAfter)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(wait):
		}
	}
}
