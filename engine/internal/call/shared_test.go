package call

import (
	"context"
	"maps"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// memoryBoard has one account.
type memoryBoard struct {
	mu     sync.Mutex
	totals map[string]float64
	notes  map[string][]byte
}

func sharesOf(parts int) (shares []Share) {
	board := &memoryBoard{totals: map[string]float64{}, notes: map[string][]byte{}}
	for part := range parts {
		shares = append(shares, Share{Board: board, Part: part, Parts: parts})
	}
	return shares
}

func (b *memoryBoard) Add(_ context.Context, _, _ string, deltas map[string]float64) (map[string]float64, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for name, delta := range deltas {
		b.totals[name] += delta
	}
	return maps.Clone(b.totals), nil
}

func (b *memoryBoard) PutNote(_ context.Context, _, key string, note []byte) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.notes[key] = note
	return nil
}

func (b *memoryBoard) Note(_ context.Context, _, key string) ([]byte, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.notes[key], nil
}

func TestPartsKeepToOneBudget(t *testing.T) {
	const parts = 4
	// Each call uses 100 tokens and costs 0.5. Only its reply tells that, so the parts can pass the limit together.
	for name, c := range map[string]struct {
		caps  Caps
		slack int64
	}{
		"calls":  {Caps{Calls: new(int64(70))}, 0},
		"tokens": {Caps{Tokens: new(int64(7000))}, 4 * parts},
		"cost":   {Caps{Cost: new(35.0)}, 4 * parts},
	} {
		synctest.Test(t, func(t *testing.T) {
			server := new(endpoint)
			var working sync.WaitGroup
			for _, share := range sharesOf(parts) {
				working.Go(func() {
					_, errs := doAtOnce(t, New(Options{Budget: share.Budget(c.caps)}), 100, server.request(Policy{}))
					assert.True(t, slices.ContainsFunc(errs, IsStop), name)
				})
			}
			working.Wait()
			assert.GreaterOrEqual(t, server.calls.Load(), int64(70), name)
			assert.LessOrEqual(t, server.calls.Load(), 70+c.slack, name)
		})
	}
}

func TestPartsKeepToOneRateAsTheyChangeHands(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var (
			working sync.WaitGroup
			starts  = make(chan time.Duration, 3*2*5)
			began   = time.Now()
		)
		for _, share := range sharesOf(3) {
			working.Go(func() {
				for range 2 {
					pace := share.Pace()
					limiter := pace.Limiter("host", Rate{RequestsPerMinute: 60})
					for range 5 {
						assert.NoError(t, limiter.Wait(t.Context(), 0))
						starts <- time.Since(began)
					}
					pace.Leave(t.Context())
				}
			})
		}
		working.Wait()
		for second := range time.Duration(cap(starts)) {
			assert.Equal(t, second*time.Second, <-starts)
		}
	})
}

func TestAPauseOfOnePartHoldsTheOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shares, began := sharesOf(2), time.Now()
		shares[0].Pace().Limiter("host", Rate{}).Pause(began.Add(2 * time.Second))
		require.NoError(t, shares[1].Pace().Limiter("another host", Rate{}).Wait(t.Context(), 0))
		assert.Zero(t, time.Since(began))
		require.NoError(t, shares[1].Pace().Limiter("host", Rate{}).Wait(t.Context(), 0))
		assert.Equal(t, 2*time.Second, time.Since(began))
	})
}
