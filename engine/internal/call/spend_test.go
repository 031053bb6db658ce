package call

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/result"
)

func TestNoCallStartsBeyondTheBudget(t *testing.T) {
	// Each call uses 100 tokens and costs 0.5, several times its estimate.
	for reason, caps := range map[string]Caps{
		"the budget of 7 calls is spent":                   {Calls: new(int64(7))},
		"the budget of 650 tokens is spent: 700 were used": {Tokens: new(int64(650))},
		"the cost budget of 3.5 is spent: 3.5 was used":    {Cost: new(3.5)},
	} {
		synctest.Test(t, func(t *testing.T) {
			server := new(endpoint)
			_, errs := doAtOnce(t, New(Options{Budget: NewBudget(caps)}), 500, server.request(Policy{}))
			assert.EqualValues(t, 7, server.calls.Load(), reason)
			answered := 0
			for _, err := range errs {
				if err == nil {
					answered++
				} else {
					assert.Equal(t, &Stop{Reason: reason}, err)
				}
			}
			assert.Equal(t, 7, answered)
		})
	}
}

func TestAmpleBudgetDelaysOnlyUntilTheFirstReply(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		_, errs := doAtOnce(t, New(Options{Budget: NewBudget(Caps{Tokens: new(int64(1e6))})}), 500, new(endpoint).request(Policy{}))
		require.NoError(t, errors.Join(errs...))
		assert.Equal(t, 200*time.Millisecond, time.Since(start))
	})
}

func TestRetriesCountAgainstTheBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := failing(failure(500, ""))
		_, err := New(Options{Budget: NewBudget(Caps{Calls: new(int64(2))})}).Do(t.Context(), server.request(Policy{Attempts: 5}))
		assert.True(t, IsStop(err))
		assert.EqualValues(t, 2, server.calls.Load())
	})
}

func TestBudgetThatCannotBeCountedStops(t *testing.T) {
	for _, caps := range []Caps{{Tokens: new(int64(1e6))}, {Cost: new(100.0)}} {
		synctest.Test(t, func(t *testing.T) {
			server := &endpoint{answer: func(int64) (Answer, error) { return Answer{Call: result.Call{Model: "p/m"}}, nil }}
			_, errs := doAtOnce(t, New(Options{Budget: NewBudget(caps)}), 50, server.request(Policy{}))
			require.ErrorContains(t, errors.Join(errs...), "p/m did not report what a call used")
			assert.EqualValues(t, 1, server.calls.Load())
		})
	}
}

func gated(caller *Caller, rate Rate, request Request) Request {
	request.Gate = caller.Gate("provider", rate)
	return request
}

func TestRatesSpaceTheCalls(t *testing.T) {
	// At the token rate, a call's real 100 tokens take a second, and its estimate a tenth of that.
	for _, rate := range []Rate{{RequestsPerMinute: 60}, {TokensPerMinute: 6000}} {
		synctest.Test(t, func(t *testing.T) {
			caller, start := New(Options{}), time.Now()
			_, errs := doAtOnce(t, caller, 61, gated(caller, rate, new(endpoint).request(Policy{})))
			require.NoError(t, errors.Join(errs...))
			assert.InDelta(t, 60, time.Since(start).Seconds(), 1)
		})
	}
}

func TestRetryAfterPausesEveryCallToTheEndpoint(t *testing.T) {
	for _, budget := range []Caps{{}, {Tokens: new(int64(1e6))}} {
		synctest.Test(t, func(t *testing.T) {
			caller, start := New(Options{Budget: NewBudget(budget)}), time.Now()
			server := &endpoint{answer: func(number int64) (Answer, error) {
				if number == 1 {
					return Answer{}, failure(429, "2")
				}
				assert.GreaterOrEqual(t, time.Since(start), 2200*time.Millisecond)
				return reply(number), nil
			}}
			request := gated(caller, Rate{}, server.request(Policy{Attempts: 2}))
			var group sync.WaitGroup
			group.Go(func() {
				_, err := caller.Do(t.Context(), request)
				assert.NoError(t, err)
			})
			time.Sleep(150 * time.Millisecond)
			if _, err := caller.Do(t.Context(), request); assert.NoError(t, err) {
				group.Wait()
				assert.EqualValues(t, 3, server.calls.Load())
			}
		})
	}
}

func TestOneAttemptIsOneCallEvenIfThrottled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := failing(failure(429, "2"))
		_, err := New(Options{}).Do(t.Context(), server.request(Policy{Attempts: 1}))
		require.EqualError(t, err, "HTTP 429 Too Many Requests")
		assert.EqualValues(t, 1, server.calls.Load())
	})
}

func TestLongWaitStopsTheRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, err := New(Options{}).Do(t.Context(), failing(failure(429, "86400")).request(Policy{Attempts: 1}))
		assert.True(t, IsStop(err))
		assert.ErrorContains(t, err, "a wait of 24h0m0s")
	})
}

func TestRetryAfterIsSecondsOrADateOnTheServersClock(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"2": 2 * time.Second, "0.5": time.Second / 2, "-1": 0, "NaN": 0, "soon": 0, "1e300": 365 * 24 * time.Hour,
		"Mon, 01 Jan 2001 00:00:30 GMT": 30 * time.Second, "Sun, 31 Dec 2000 00:00:30 GMT": 0,
	} {
		assert.Equal(t, want, retryAfter(http.Header{"Retry-After": {text}, "Date": {"Mon, 01 Jan 2001 00:00:00 GMT"}}), text)
	}
}

func TestConcurrencyBacksOffAndRecovers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var inFlight, capacity, refused, served atomic.Int64
		capacity.Store(8)
		caller := New(Options{})
		request := gated(caller, Rate{}, Request{Terms: Terms{Policy: Policy{Attempts: 4}}, Attempt: func(context.Context) (Answer, error) {
			if inFlight.Add(1) > capacity.Load() {
				inFlight.Add(-1)
				time.Sleep(time.Millisecond)
				refused.Add(1)
				return Answer{}, failure(429, "")
			}
			time.Sleep(100*time.Millisecond + time.Duration(served.Add(1)%97)*time.Microsecond) // so that calls do not end at one instant
			inFlight.Add(-1)
			return Answer{}, nil
		}})
		var group sync.WaitGroup
		end := time.Now().Add(25 * time.Second)
		for range 100 {
			group.Go(func() {
				for time.Now().Before(end) {
					_, err := caller.Do(t.Context(), request)
					assert.NoError(t, err)
				}
			})
		}
		time.Sleep(20 * time.Second)
		assert.Less(t, refused.Load(), int64(92+60), "after the first wave, only a probe now and then")
		assert.Greater(t, served.Load(), int64(1000), "of the 1,600 that the endpoint could serve")
		capacity.Store(1000)
		time.Sleep(4*time.Second + time.Nanosecond)
		assert.EqualValues(t, 100, inFlight.Load())
		group.Wait()
	})
}
