package temporal

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/evalspec/evalspec/engine/internal/call"
)

// cacheWrites bounds the answers that are on their way to the store.
const cacheWrites = 64

// writeBehind lets a call give up its turn without waiting for a distant store to commit its answer.
// A write's failure is the error of the next one, and of wait.
type writeBehind struct {
	call.Cache
	writes  *errgroup.Group
	failed  context.Context
	pending sync.Map
}

func newWriteBehind(cache call.Cache) *writeBehind {
	w := &writeBehind{Cache: cache}
	w.writes, w.failed = errgroup.WithContext(context.Background())
	w.writes.SetLimit(cacheWrites)
	return w
}

func (w *writeBehind) Cached(ctx context.Context, key string) ([]byte, error) {
	if answer, isPending := w.pending.Load(key); isPending {
		return answer.([]byte), nil
	}
	return w.Cache.Cached(ctx, key)
}

func (w *writeBehind) PutCached(ctx context.Context, key string, answer []byte) error {
	w.pending.Store(key, answer)
	w.writes.Go(func() error {
		defer w.pending.Delete(key)
		return w.Cache.PutCached(ctx, key, answer)
	})
	return context.Cause(w.failed)
}

func (w *writeBehind) wait() error { return w.writes.Wait() }
