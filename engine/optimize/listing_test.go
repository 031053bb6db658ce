package optimize_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/internal/store/catalog"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/engine/server"
)

// serve starts a server on a store. A fault that is not nil decides whether and how a request reaches it.
func serve(t *testing.T, dir string, fault func(http.ResponseWriter, *http.Request, http.Handler)) string {
	s, err := server.New(server.Options{Store: dir, Listen: "127.0.0.1:0"})
	require.NoError(t, err)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if fault == nil {
			s.ServeHTTP(w, r)
		} else {
			fault(w, r, s)
		}
	}))
	t.Cleanup(func() { front.Close(); s.Close() })
	return front.URL
}

// requireListed checks the last of a store's optimizations, as the web page reads it.
func requireListed(t *testing.T, dir string, o *result.Optimization, copies int) {
	t.Helper()
	opened, err := store.Open(dir)
	require.NoError(t, err)
	defer opened.Close()
	all, err := catalog.Optimizations.All(opened.View, "")
	require.NoError(t, err)
	require.Len(t, all, copies)
	listed := all[copies-1]
	trials, err := catalog.Catalog{SQLite: opened}.TrialsOf(t.Context(), listed.ID)
	require.NoError(t, err)
	require.Len(t, trials, len(o.Candidates))

	assert.Equal(t, result.Completed, listed.Status)
	assert.Equal(t, []any{"success", trials[0].ID, trials[*o.Winner].ID}, []any{listed.Outcome["verdict"], listed.Outcome["baseline_trial_id"], listed.Outcome["winner_trial_id"]})
	for i, c := range o.Candidates {
		trial := trials[i]
		assert.Equal(t, []string{fmt.Sprint(i), "completed", string(c.Resolution), c.Hypothesis}, []string{trial.Key, string(trial.Status), trial.Resolution, trial.Hypothesis})
		if c.Parent != nil {
			assert.Equal(t, trials[*c.Parent].ID, trial.ParentTrialID)
		}
		var want, got []string
		for _, run := range c.Runs {
			want = append(want, fmt.Sprint(run.On, run.Score, run.Records, listed.EvaluationID))
		}
		for _, run := range trial.Runs {
			require.NotNil(t, run.Trial.Score)
			got = append(got, fmt.Sprint(run.Trial.Observation, *run.Trial.Score, run.Summary.Records, run.EvaluationID))
		}
		assert.ElementsMatch(t, want, got)
	}
}

const shortSpec = skillSpec + "  iterations: 2\n"

func uploadingTo(t *testing.T, url string) *fixture {
	return newFixture(t, shortSpec+"upload: {project: P, url: '"+url+"'}\n", 40)
}

func TestASearchIsListedAlikeWhereverItIsStored(t *testing.T) {
	t.Run("in its own folder", func(t *testing.T) {
		f := newFixture(t, shortSpec, 40)
		requireListed(t, f.path("store"), f.run(f.proposing(1, 9)), 1)
	})
	t.Run("on a server and at home", func(t *testing.T) {
		dir := t.TempDir()
		url := serve(t, dir, nil)
		f := uploadingTo(t, url)
		o := f.run(f.proposing(1, 9))
		assert.Contains(t, o.URL, url+"/optimizations/")
		assert.Equal(t, o, f.resume(o.ID, f.proposing()))
		requireListed(t, dir, o, 1)
		requireListed(t, f.path("store"), o, 1)
	})
	t.Run("on a server of its own folder", func(t *testing.T) {
		dir := t.TempDir()
		f := uploadingTo(t, serve(t, dir, nil))
		f.openStore(dir)
		requireListed(t, dir, f.run(f.proposing(1, 9)), 1)
	})
	t.Run("in a store that is a server", func(t *testing.T) {
		dir := t.TempDir()
		f := newFixture(t, shortSpec, 40)
		f.openStore(serve(t, dir, nil))
		requireListed(t, dir, f.run(f.proposing(1, 9)), 1)
	})
}

func TestALostAnswerMakesNoSecondOptimizationOrTrial(t *testing.T) {
	dir := t.TempDir()
	var creations atomic.Int32
	f := uploadingTo(t, serve(t, dir, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodPost && strings.Contains(r.URL.Path, "/optimizations") && creations.Add(1) <= 2 {
			next.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		next.ServeHTTP(w, r)
	}))
	o := f.run(f.proposing(1, 9))
	requireListed(t, dir, o, 1)
	assert.EqualValues(t, 1+len(o.Candidates), creations.Load())
}

func TestAFailedUploadStopsTheSpendingAndResumingCompletesIt(t *testing.T) {
	dir := t.TempDir()
	var down atomic.Bool
	f := uploadingTo(t, serve(t, dir, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if down.Load() {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	}))
	options := f.proposing(1, 9)
	options.OnCandidate = func(c *result.Candidate) { down.Store(c.Number == 1) }
	o := f.run(options)
	require.Equal(t, result.OutcomeIncomplete, o.Verdict)
	assert.Contains(t, o.UploadError, "403")

	options.OnCandidate, options.Local = nil, true
	require.Equal(t, result.OutcomeSuccess, f.resume(o.ID, options).Verdict)
	down.Store(false)
	options.Local = false
	o = f.resume(o.ID, options)
	assert.Empty(t, o.UploadError)
	requireListed(t, dir, o, 1)
	assert.Equal(t, f.answered, o.TaskCalls)
}

func TestACancelledSearchIsUploadedAfresh(t *testing.T) {
	dir := t.TempDir()
	f := uploadingTo(t, serve(t, dir, nil))
	ctx, cancel := context.WithCancel(t.Context())
	options := f.proposing(1, 9)
	options.OnCandidate = func(c *result.Candidate) {
		if c.Number == 1 {
			cancel()
		}
	}
	o, err := f.try(ctx, options)
	require.ErrorIs(t, err, context.Canceled)
	o = f.resume(o.ID, options)
	requireListed(t, dir, o, 2)
	assert.Equal(t, f.answered, o.TaskCalls)
}
