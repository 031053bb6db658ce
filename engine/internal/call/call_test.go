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

	"github.com/evalspec/evalspec/engine/enginetest"
	"github.com/evalspec/evalspec/engine/result"
)

// These tests run on synctest's clock, so their durations are exact and take no time.

// endpoint counts its calls, each of which takes 100 ms.
type endpoint struct {
	calls  atomic.Int64
	answer func(number int64) (Answer, error)
}

func (e *endpoint) request(policy Policy) Request {
	return Request{Terms: Terms{Policy: policy}, Estimate: &Usage{Tokens: 10, Cost: 0.1}, Attempt: func(ctx context.Context) (Answer, error) {
		number := e.calls.Add(1)
		if err := sleep(ctx, 100*time.Millisecond); err != nil {
			return Answer{}, err
		}
		if e.answer != nil {
			return e.answer(number)
		}
		return reply(number), nil
	}}
}

func reply(output any) Answer {
	return Answer{Output: output, Call: result.Call{Model: "p/m", InputTokens: new(int64(60)), OutputTokens: new(int64(40)), Cost: new(0.5)}}
}

func failure(status int, retryAfter string) error {
	return (&Response{Status: status, Header: http.Header{"Retry-After": {retryAfter}}}).Failure("")
}

func failing(err error) *endpoint {
	return &endpoint{answer: func(int64) (Answer, error) { return Answer{}, err }}
}

func doAtOnce(t *testing.T, caller *Caller, count int, request Request) (answers []Answer, errs []error) {
	answers, errs = make([]Answer, count), make([]error, count)
	var group sync.WaitGroup
	for i := range count {
		group.Go(func() { answers[i], errs[i] = caller.Do(t.Context(), request) })
	}
	group.Wait()
	return answers, errs
}

func TestOnlyPassingTroubleIsRetried(t *testing.T) {
	for status, want := range map[int]int64{400: 1, 404: 1, 408: 3, 422: 1, 429: 3, 500: 3, 501: 1, 502: 3, 503: 3, 504: 3, 529: 3} {
		synctest.Test(t, func(t *testing.T) {
			server := failing(failure(status, ""))
			_, err := New(Options{}).Do(t.Context(), server.request(Policy{Attempts: 3}))
			require.Error(t, err)
			assert.False(t, IsStop(err))
			assert.Equal(t, want, server.calls.Load(), "status %d", status)
		})
	}
}

func TestTimeoutIsPerAttempt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := new(endpoint)
		answer, err := New(Options{}).Do(t.Context(), server.request(Policy{Attempts: 2, Timeout: 30 * time.Millisecond}))
		require.ErrorContains(t, err, "after 2 attempts: timed out after 30ms")
		assert.NotErrorIs(t, err, context.DeadlineExceeded, "it must not pass for the end of the run")
		assert.EqualValues(t, 30, answer.Call.LatencyMS)
	})
}

func TestCancellationIsNotAFailureOfTheCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Millisecond, cancel)
		server := new(endpoint)
		_, err := New(Options{}).Do(ctx, server.request(Policy{Attempts: 5}))
		assert.Equal(t, context.Canceled, err)
		assert.EqualValues(t, 1, server.calls.Load())
	})
}

func TestRefusedAnswerIsRetriedPaidForAndNotCached(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cache := new(enginetest.Cache)
		request := new(endpoint).request(Policy{Attempts: 3, Cache: true})
		request.Accept = func(Answer) (any, error) { return nil, errors.New("no verdict") }
		answer, err := New(Options{Cache: cache}).Do(t.Context(), request)
		require.EqualError(t, err, "after 3 attempts: no verdict; the reply was: 3")
		assert.EqualValues(t, 3, answer.Output)
		assert.Equal(t, 1.5, *answer.Call.Cost)
		assert.Empty(t, cache.Entries())
	})
}

func TestPaidReplyIsCountedWhenALaterAttemptFails(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := &endpoint{answer: func(number int64) (Answer, error) {
			if number == 2 {
				return Answer{}, failure(500, "")
			}
			return reply(number), errors.New("no text")
		}}
		answer, err := New(Options{}).Do(t.Context(), server.request(Policy{Attempts: 3}))
		require.Error(t, err)
		assert.Equal(t, 1.0, *answer.Call.Cost)
	})
}

func TestStopLetsCallsInFlightFinishAndStartsNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cache := new(enginetest.Cache)
		caller, server := New(Options{Cache: cache}), new(endpoint)
		var group sync.WaitGroup
		group.Go(func() {
			_, err := caller.Do(t.Context(), server.request(Policy{Cache: true}))
			assert.NoError(t, err)
		})
		synctest.Wait()
		_, stop := caller.Do(t.Context(), Request{Attempt: func(context.Context) (Answer, error) { return Answer{}, Stopf("bad key") }})
		require.True(t, IsStop(stop))
		_, err := caller.Do(t.Context(), server.request(Policy{}))
		group.Wait()
		assert.Equal(t, stop, err)
		assert.EqualValues(t, 1, server.calls.Load())
		assert.Len(t, cache.Entries(), 1)
	})
}

func TestSumKeepsUnknownUnknown(t *testing.T) {
	known := reply(nil).Call
	assert.EqualValues(t, 120, *Sum(known, known).InputTokens)
	assert.Nil(t, Sum(known, result.Call{}).Cost)
	assert.False(t, Sum(known, result.Call{Cached: true}).Cached)
}
