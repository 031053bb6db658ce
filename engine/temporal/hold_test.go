package temporal

import (
	"context"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/internal/run"
	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/internal/store/remote"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/engine/server"
)

// freezing lets something happen at the last moment before a write.
type freezing struct {
	store.Store
	meanwhile func()
}

func (f freezing) PutRecords(ctx context.Context, runID string, records []*result.Record) error {
	f.meanwhile()
	return f.Store.PutRecords(ctx, runID, records)
}

func TestAnActivityThatWasReplacedInMidWriteStoresNothing(t *testing.T) {
	handler, err := server.New(server.Options{Store: t.TempDir()})
	require.NoError(t, err)
	defer handler.Close()
	web := httptest.NewServer(handler)
	defer web.Close()
	s, err := remote.Open(web.URL, "")
	require.NoError(t, err)
	defer s.Close()

	ctx, at, a := t.Context(), attempt{RunID: "run", ID: "first"}, &activities{session: &run.Session{Store: s}}
	require.NoError(t, s.PutRun(ctx, &result.Run{ID: at.RunID}))
	require.NoError(t, s.PutInputs(ctx, at.RunID, []result.Input{{ID: "a", JSON: []byte("{}")}}))
	storedAfter := func(meanwhile func()) int {
		require.NoError(t, run.PutClaim(ctx, s, at.RunID, run.Claim{Attempt: at.ID, Workflow: "w"}))
		held, err := a.take(ctx, at, "0")
		require.NoError(t, err)
		held.Store = freezing{s, meanwhile}
		failure := held.PutRecords(ctx, at.RunID, []*result.Record{{ID: "a"}})
		stored, err := s.Progress(ctx, at.RunID)
		require.NoError(t, err)
		assert.Equal(t, stored == 0, failure != nil, failure)
		return stored
	}
	assert.Zero(t, storedAfter(func() { _, _ = a.take(ctx, at, "0") }), "another has its range")
	assert.Zero(t, storedAfter(func() { _ = run.PutClaim(ctx, s, at.RunID, run.Claim{}) }), "the run has ended")
	assert.Equal(t, 1, storedAfter(func() { _, _ = a.take(ctx, at, "1") }))
}
