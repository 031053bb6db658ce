package store_test

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/internal/store/remote"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/engine/server"
)

func serve(t testing.TB, options server.Options) http.Handler {
	options.Store = t.TempDir()
	s, err := server.New(options)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

func listen(t testing.TB, handler http.Handler) *httptest.Server {
	web := httptest.NewServer(handler)
	t.Cleanup(web.Close)
	return web
}

func connect(t testing.TB, url, key string) store.Store {
	s, err := remote.Open(url, key)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

func openRemote(t testing.TB, handler http.Handler, key string) store.Store {
	return connect(t, listen(t, handler).URL, key)
}

func TestLostAnswersChangeNothing(t *testing.T) {
	handler := serve(t, server.Options{})
	var calls atomic.Int64
	s := openRemote(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if calls.Add(1)%2 == 1 {
			handler.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		handler.ServeHTTP(w, r)
	}), "")
	all, records := scoredRun(2500) // several pages
	require.NoError(t, s.PutInputs(ctx, "run", all))
	require.NoError(t, s.PutRecords(ctx, "run", records))
	require.Equal(t, all, collect(t, s.Inputs(ctx, "run", store.Range{})))
	for _, query := range []store.RecordQuery{{}, {AfterRevision: new(int64(0))}} {
		got := collect(t, s.Records(ctx, "run", query))
		for _, record := range got {
			record.Revision = 0
		}
		require.Equal(t, records, got)
	}
	totals, err := s.Add(ctx, "budget", "call 1", map[string]float64{"calls": 1})
	require.NoError(t, err)
	require.Equal(t, map[string]float64{"calls": 1}, totals)
}

func TestALockOutlastsABrokenConnectionButNotItsHolder(t *testing.T) {
	handler := serve(t, server.Options{})
	var claims atomic.Int64
	web := listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		claims.Add(1)
		handler.ServeHTTP(w, r)
	}))
	holder, other := connect(t, web.URL, ""), openRemote(t, handler, "")
	becomes := func(want bool) {
		require.Eventually(t, func() bool {
			locked, err := other.Locked(ctx, "run")
			return err == nil && locked == want && claims.Load() > 1
		}, 10*time.Second, 5*time.Millisecond)
	}
	_, err := holder.Lock(ctx, "run")
	require.NoError(t, err)
	web.CloseClientConnections()
	becomes(true)
	require.NoError(t, holder.Close())
	becomes(false)
}

func TestAWrongKeyOrAddressIsNamedAndNeverLooksLikeAnEmptyStore(t *testing.T) {
	handler := serve(t, server.Options{ReadOnlyKeys: []string{"reader"}})
	require.ErrorContains(t, openRemote(t, handler, "reader").PutRun(ctx, &result.Run{ID: "run"}), "read-only")
	anything := http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})
	for message, s := range map[string]store.Store{
		"key is missing or unknown": openRemote(t, handler, "wrong"),
		"status 404":                openRemote(t, http.NotFoundHandler(), ""),
		"status 200":                openRemote(t, anything, ""),
		"check the address":         connect(t, listen(t, serve(t, server.Options{Page: anything})).URL+"/runs/1", ""),
	} {
		_, err := s.Cached(ctx, "key")
		require.ErrorContains(t, err, message)
		require.NotErrorIs(t, err, store.ErrNotFound)
	}
}
