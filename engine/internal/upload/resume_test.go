package upload

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/internal/limits"
	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/result"
)

func TestACompleteUploadSendsNothingAgain(t *testing.T) {
	f := newFixture(t, 5, nil)
	f.fill(0, 5, good)
	require.NoError(t, f.upload())
	before := len(f.api.Calls())
	f.put(good(3)) // as a repeated write does
	f.run.Status, f.run.Elapsed = result.Running, 12
	require.NoError(t, f.start().Finish(t.Context(), f.end(result.Completed)))
	require.Len(t, f.api.Calls(), before+1)
	assert.Equal(t, "get-run", f.api.Calls()[before].Kind)
}

func TestResumedErrorsArePatchedIntoTheCompletedRun(t *testing.T) {
	f := newFixture(t, 4, nil)
	f.put(good(0), failed(1), scored(2, result.Score{Error: "no verdict"}))
	require.NoError(t, f.upload())
	assert.Equal(t, 0.5, f.last().RunScores["error_rate"]["value"])

	f.run.Status = result.Running
	u := f.start()
	f.put(good(1), good(2), good(3))
	require.NoError(t, u.Finish(t.Context(), f.end(result.Completed)))
	require.Len(t, f.api.Runs(), 1)
	f.requireWhole()
	assert.Equal(t, 0.0, f.last().RunScores["error_rate"]["value"])
}

func TestAChangeThatNoPatchCanMakeSendsTheRunAfresh(t *testing.T) {
	f := newFixture(t, 3, nil)
	f.fill(0, 3, good)
	require.NoError(t, f.upload())
	changed := good(1)
	changed.Generations[0].Output = "another answer"
	f.put(changed)
	require.NoError(t, f.upload())
	assert.Len(t, f.api.Runs(), 2)
	f.requireWhole()
}

func TestABatchInDoubtWhoseMemberChangedSendsTheRunAfresh(t *testing.T) {
	f := newFixture(t, 2, always("outputs", fault{Store: true, Status: 503}))
	f.put(good(0), failed(1))
	require.Error(t, f.upload())
	f.api.Script(nil)
	f.put(good(1))
	require.NoError(t, f.upload())
	assert.Equal(t, []string{"cancelled", "completed"}, f.statuses())
	f.requireWhole()
}

func TestAReapedRunIsSentAfresh(t *testing.T) {
	for _, sameProcess := range []bool{true, false} {
		f := newFixture(t, 6, nil)
		u := f.start()
		f.fill(0, 3, good)
		f.await(func() bool { return f.outputsThere() == 3 })
		f.api.Reap()
		if !sameProcess {
			u.Stop()
			u = f.start()
		}
		f.fill(3, 6, good)
		require.NoError(t, u.Finish(t.Context(), f.end(result.Completed)))
		assert.Equal(t, []string{"cancelled", "completed"}, f.statuses())
		f.requireWhole()
	}
}

func TestAServerThatEndsEveryRunIsNotFilledWithCopies(t *testing.T) {
	f := newFixture(t, 1, nil)
	f.api.Script(always("recompute", fault{Hook: f.api.Reap}))
	f.put(good(0))
	require.ErrorIs(t, f.upload(), errStale)
	assert.Len(t, f.api.Runs(), 1+maxRestarts)
}

func TestFinishTakesUpARestartThatWasCutShort(t *testing.T) {
	f := newFixture(t, 1, nil)
	ctx, stop := context.WithCancel(t.Context())
	u, err := Start(ctx, f.store, f.run, f.config)
	require.NoError(t, err)
	f.put(good(0))
	f.await(func() bool { return f.outputsThere() == 1 })
	f.api.Script(at("create-run", fault{Store: true, Hang: true, Hook: stop}))
	f.put(scored(0, result.Score{Value: int64(0)}))
	<-u.trailed
	require.NoError(t, u.Finish(t.Context(), f.end(result.Completed)))
	assert.Equal(t, []string{"cancelled", "completed"}, f.statuses())
	f.requireWhole()
}

func TestARunThatTurnsIncompleteDoesNotStayGreen(t *testing.T) {
	f := newFixture(t, 1, nil)
	f.config.Limits[limits.EvaluatorsPerRun] = 1
	f.put(good(0))
	require.NoError(t, f.upload())
	f.run.Stopped = "the run metadata failed"
	require.NoError(t, f.upload())
	assert.Equal(t, []string{"completed", "failed"}, f.statuses())
}

func TestADeletedRunIsSentAfresh(t *testing.T) {
	f := newFixture(t, 1, always("get-run", fault{Status: 404}))
	f.put(good(0))
	require.NoError(t, f.upload())
	require.NoError(t, f.upload())
	assert.Len(t, f.api.Runs(), 2)
	f.requireWhole()
}

var errDied = errors.New("the process has died")

// dyingStore takes a number of notes and then none, as if the process had died just before the next.
type dyingStore struct {
	store.Store
	left int
}

func (s *dyingStore) PutNote(ctx context.Context, owner, key string, note []byte) error {
	if s.left--; s.left < 0 {
		return errDied
	}
	return s.Store.PutNote(ctx, owner, key, note)
}

func TestDeathBeforeAnyWriteOfTheJournalLosesAndRepeatsNothing(t *testing.T) {
	for left, died := 0, true; died; left++ {
		f := newFixture(t, 7, nil)
		f.config.Limits[limits.BatchRecords] = 4
		dying := &dyingStore{f.store, left}
		f.fill(0, 5, good)
		f.fill(5, 7, failed)
		died = uploadRun(t.Context(), dying, f.end(result.Completed), f.config) != nil
		if !died {
			f.fill(5, 7, good)
			died = uploadRun(t.Context(), dying, f.end(result.Completed), f.config) != nil
		}
		// Batches of another size would conflict in part, if the one in doubt were not resent as it was.
		f.config.BatchSize, f.config.Limits[limits.BatchRecords] = 7, 7
		require.NoError(t, f.upload(), "after %d notes", left)
		require.Len(t, f.api.Runs(), 1, "after %d notes", left)
		f.requireWhole()
		require.True(t, died || left > 10, "the upload writes more notes than that")
	}
}

const victimVariable = "UPLOAD_TEST_VICTIM"

// TestMain lets the test binary be the process that is killed.
func TestMain(m *testing.M) {
	if os.Getenv(victimVariable) == "" {
		os.Exit(m.Run())
	}
	ctx := context.Background()
	s, err := store.Open(os.Args[1])
	if err != nil {
		panic(err)
	}
	run, err := s.Run(ctx, os.Args[2])
	if err != nil {
		panic(err)
	}
	panic(uploadRun(ctx, s, run, quickConfig(os.Args[3])))
}

func TestAKillBetweenSendingAndHearingBackLosesAndRepeatsNothing(t *testing.T) {
	for _, kind := range []string{"create-run", "inputs", "outputs", "status"} {
		f := newFixture(t, 10, nil)
		f.fill(0, 10, good)
		victim := exec.Command(os.Args[0], f.dir, f.end(result.Completed).ID, f.api.URL)
		victim.Env = append(os.Environ(), victimVariable+"=1")
		stored := make(chan struct{})
		f.api.Script(at(kind, fault{Store: true, Hang: true, Hook: func() { close(stored) }}))
		require.NoError(t, victim.Start())
		<-stored
		require.NoError(t, victim.Process.Kill())
		require.Error(t, victim.Wait())

		f.config.BatchSize = 7
		require.NoError(t, f.upload(), kind)
		require.Len(t, f.api.Runs(), 1, kind)
		f.requireWhole()
	}
}

func TestRandomFaultsAndRewritesEndInOneWholeRun(t *testing.T) {
	faults := []fault{{Drop: true}, {Status: 500}, {Status: 502}, {Status: 504}}
	for seed := range uint64(30) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			const records = 24
			server, runner := rand.New(rand.NewPCG(seed, 1)), rand.New(rand.NewPCG(seed, 2))
			f := newFixture(t, records, func(call) fault {
				switch roll := server.IntN(20); {
				case roll < len(faults):
					drawn := faults[roll]
					drawn.Store = server.IntN(2) == 0
					return drawn
				case roll < 6:
					return fault{Status: []int{429, 403}[roll%2]}
				}
				return fault{}
			})
			f.config.Retry.Attempts, f.config.Limits[limits.BatchRecords] = 3, 10
			todo := runner.Perm(records)
			for sessions, sent := 0, false; !sent || len(todo) > 0; sessions++ {
				require.Less(t, sessions, 200)
				f.run.Status, f.config.BatchSize = result.Running, 1+runner.IntN(6)
				u, err := Start(t.Context(), f.store, f.run, f.config)
				if sent = false; err != nil {
					continue
				}
				for n := runner.IntN(12); n > 0 && len(todo) > 0; n-- {
					index := todo[0]
					if todo = todo[1:]; runner.IntN(4) == 0 {
						f.put(failed(index))
						todo = append(todo, index)
					} else {
						f.put(good(index))
					}
					u.Wake()
				}
				if runner.IntN(3) == 0 {
					u.Stop()
				} else {
					sent = u.Finish(t.Context(), f.end(result.Completed)) == nil
				}
			}
			f.requireWhole()
			assert.Equal(t, 0.0, f.last().RunScores["error_rate"]["value"])
			assert.NotContains(t, f.statuses()[:len(f.api.Runs())-1], "failed", "nothing was ever rejected")
		})
	}
}
