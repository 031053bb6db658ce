package upload

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/internal/studio"
	"github.com/evalspec/evalspec/engine/result"
)

func TestOneFaultAtAnyCallLeavesEachRecordThereOnce(t *testing.T) {
	faults := map[string]fault{
		"stored, dropped": {Store: true, Drop: true}, "stored, 504": {Store: true, Status: 504}, "stored, 500": {Store: true, Status: 500},
		"dropped": {Drop: true}, "429": {Status: 429}, "409": {Status: 409, Code: "OTHER"},
	}
	for _, kind := range []string{"project", "evaluation", "create-run", "inputs", "outputs", "patches", "recompute", "run-scores", "metadata", "status"} {
		for name, given := range faults {
			t.Run(kind+"/"+name, func(t *testing.T) {
				t.Parallel()
				f := newFixture(t, 6, at(kind, given))
				f.fill(0, 5, good)
				f.put(failed(5))
				require.NoError(t, f.upload())
				f.put(good(5))
				require.NoError(t, f.upload())
				assert.Len(t, f.api.Runs(), 1)
				f.requireWhole()
				assert.Equal(t, 1, f.last().Records[5].Patches)
			})
		}
	}
}

func TestAnUnansweredBatchIsResentByteForByteWithoutUsingAttempts(t *testing.T) {
	f := newFixture(t, 3, at("outputs", fault{Hang: true}, fault{Drop: true}, fault{Status: 504}, fault{Store: true, Drop: true}))
	f.config.Retry.Attempts, f.config.pace.shortestTimeout = 1, time.Second
	f.fill(0, 3, good)
	require.NoError(t, f.upload())
	calls := f.api.Calls("outputs")
	require.Len(t, calls, 5)
	for _, c := range calls {
		assert.Equal(t, calls[0].Body, c.Body)
	}
	f.requireWhole()
}

func TestAServerThatNeverAnswersMeetsADeadline(t *testing.T) {
	f := newFixture(t, 3, always("outputs", fault{Store: true, Drop: true}))
	f.config.Retry.Patience = 30 * time.Millisecond
	f.fill(0, 3, good)
	require.ErrorIs(t, f.upload(), studio.ErrNoAnswer)
	f.api.Script(nil)
	require.NoError(t, f.upload())
	assert.Len(t, f.api.Runs(), 1)
	f.requireWhole()
}

func TestOtherFailuresUseTheAttemptsAndLetTheRunFinish(t *testing.T) {
	for _, status := range []int{401, 403, 404, 408, 429, 500, 502, 503} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			f := newFixture(t, 6, always("outputs", fault{Status: status}))
			u := f.start()
			f.fill(0, 2, good)
			<-u.trailed
			select {
			case <-u.Rejected():
				t.Fatal("the run must go on")
			default:
			}
			f.fill(2, 6, good)
			got, _ := studio.StatusOf(u.Finish(t.Context(), f.end(result.Completed)))
			assert.Equal(t, status, got)
			assert.Len(t, f.api.Calls("outputs"), 5)

			f.api.Script(nil)
			require.NoError(t, f.upload())
			assert.Len(t, f.api.Runs(), 1)
			f.requireWhole()
		})
	}
}

func TestAServerThatIsGoneUsesTheAttempts(t *testing.T) {
	f := newFixture(t, 1, nil)
	f.config.Retry.Patience = time.Hour
	u := f.start()
	f.api.Close()
	f.put(good(0))
	require.ErrorContains(t, u.Finish(t.Context(), f.end(result.Completed)), "could not reach the server")
}

func TestAConflictIsNoSuccessUnlessItsCodeAnswersAResend(t *testing.T) {
	ours, others := fault{Status: 409, Code: studio.CodeOutputConflict}, fault{Status: 409, Code: studio.CodeRetryConflict}
	for name, faults := range map[string][]fault{
		"first attempt":  slices.Repeat([]fault{ours}, 5),
		"after a 429":    {{Status: 429}, ours, ours, ours, ours},
		"the other code": {{Drop: true}, others, others, others, others, others},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, 2, at("outputs", faults...))
			f.fill(0, 2, good)
			require.ErrorContains(t, f.upload(), "status 409")
			assert.Len(t, f.api.Calls("outputs"), len(faults))
			require.NoError(t, f.upload())
			f.requireWhole()
		})
	}
}

func TestAConflictOnInputsIsConfirmedByReadingBack(t *testing.T) {
	f := newFixture(t, 2, at("inputs", fault{Drop: true}, fault{Status: 409}))
	f.fill(0, 2, good)
	require.NoError(t, f.upload())
	assert.Len(t, f.api.Calls("inputs"), 3, "the conflict was false")
	f.requireWhole()
}

func TestARejectionStopsTheRunAtOnceAndFailsIt(t *testing.T) {
	for _, kind := range []string{"inputs", "outputs"} {
		for _, status := range []int{400, 413, 422} {
			f := newFixture(t, 10, at(kind, fault{Status: status}))
			u := f.start()
			f.fill(0, 10, good)
			<-u.Rejected()
			require.ErrorIs(t, u.Finish(t.Context(), f.end(result.Failed)), studio.ErrRejected)
			assert.Len(t, f.api.Calls(kind), 1)
			assert.Equal(t, []string{"failed"}, f.statuses())

			require.NoError(t, f.upload())
			assert.Equal(t, []string{"failed", "completed"}, f.statuses())
			f.requireWhole()
		}
	}
}

func TestARejectionNamesTheFieldAndNotItsValue(t *testing.T) {
	f := newFixture(t, 1, nil)
	u := f.start()
	f.await(func() bool { return len(f.last().Records) == 1 })
	f.api.SetLimit("field_bytes", 5)
	f.put(good(0))
	require.EqualError(t, u.Finish(t.Context(), f.end(result.Completed)), "upload results: API request failed with status 422 (VALIDATION_ERROR): "+
		"records.0.metadata: JSON field exceeds the maximum allowed size of 5 bytes")
}
