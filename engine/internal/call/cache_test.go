package call

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/enginetest"
)

var cached = Policy{Cache: true}

func TestRerunGivesTheSameAnswersAndPaysOnlyForNewGenerations(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cache, server := new(enginetest.Cache), new(endpoint)
		run := func(generations int, options Options) (outputs []any) {
			options.Cache = cache
			for generation := range generations {
				request := server.request(cached)
				request.Repeat.Generation = generation
				answer, err := New(options).Do(t.Context(), request)
				require.NoError(t, err)
				outputs = append(outputs, answer.Output)
			}
			return outputs
		}
		first := run(3, Options{})
		assert.Equal(t, []any{int64(1), int64(2), int64(3)}, first)
		assert.Equal(t, first, run(3, Options{}))
		assert.Equal(t, append(first, int64(4), int64(5)), run(5, Options{}))
		assert.Equal(t, []any{int64(6)}, run(1, Options{Refresh: true}))
		assert.Equal(t, []any{int64(6)}, run(1, Options{}))
	})
}

func TestHitReplaysLatencyAndCostAndSpendsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cache, request := new(enginetest.Cache), new(endpoint).request(cached)
		want, err := New(Options{Cache: cache}).Do(t.Context(), request)
		require.NoError(t, err)
		assert.EqualValues(t, 100, want.Call.LatencyMS)
		got, err := New(Options{Cache: cache, Budget: NewBudget(Caps{Calls: new(int64(0))})}).Do(t.Context(), request)
		require.NoError(t, err)
		want.Call.Cached = true
		assert.Equal(t, want, got)
	})
}

func TestIdenticalRequestsInFlightArePaidOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := new(endpoint)
		answers, errs := doAtOnce(t, New(Options{Cache: new(enginetest.Cache)}), 50, server.request(cached))
		require.NoError(t, errors.Join(errs...))
		paid := 0
		for _, answer := range answers {
			assert.EqualValues(t, 1, answer.Output)
			if !answer.Call.Cached {
				paid++
			}
		}
		assert.Equal(t, 1, paid)
	})
}

func TestWaiterTakesOverFromACallerThatLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		caller, request := New(Options{Cache: new(enginetest.Cache)}), new(endpoint).request(cached)
		hasty, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		go func() { _, _ = caller.Do(hasty, request) }()
		synctest.Wait()
		answer, err := caller.Do(t.Context(), request)
		require.NoError(t, err)
		assert.EqualValues(t, 2, answer.Output)
	})
}

func TestDamagedOrRefusedEntryIsAMiss(t *testing.T) {
	for _, entry := range []string{`{"output":`, `{"output":"stale"}`} {
		synctest.Test(t, func(t *testing.T) {
			cache, request := new(enginetest.Cache), new(endpoint).request(cached)
			request.Accept = func(answer Answer) (any, error) {
				if answer.Output == "stale" {
					return nil, errors.New("not a number")
				}
				return answer.Output, nil
			}
			require.NoError(t, cache.PutCached(t.Context(), request.key(), []byte(entry)))
			answer, err := New(Options{Cache: cache}).Do(t.Context(), request)
			require.NoError(t, err)
			assert.EqualValues(t, 1, answer.Output)
		})
	}
}

type fullDisk struct{ enginetest.Cache }

func (*fullDisk) PutCached(context.Context, string, []byte) error { return errors.New("disk full") }

func TestUnwritableCacheKeepsThePaidAnswerAndStops(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		caller, request := New(Options{Cache: new(fullDisk)}), new(endpoint).request(cached)
		answer, err := caller.Do(t.Context(), request)
		require.NoError(t, err)
		assert.EqualValues(t, 1, answer.Output)
		_, err = caller.Do(t.Context(), request)
		assert.Equal(t, &Stop{Reason: "cannot write to the cache: disk full"}, err)
	})
}

func TestKeyTellsPartsAndRepeatsApart(t *testing.T) {
	keys := map[string]bool{}
	requests := []Request{
		{Identity: [][]byte{[]byte("ab"), []byte("c")}},
		{Identity: [][]byte{[]byte("a"), []byte("bc")}},
		{},
		{Terms: Terms{Repeat: Repeat{Generation: 1}}},
		{Terms: Terms{Repeat: Repeat{Index: 1}}},
	}
	for _, request := range requests {
		keys[request.key()] = true
	}
	assert.Len(t, keys, len(requests))
}
