package call

import (
	"context"
	"sync"
	"time"
)

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// queue is a first-come, first-served lock whose wait ends with a context.
type queue chan struct{}

func newQueue() queue { return make(queue, 1) }

func (q queue) enter(ctx context.Context) error {
	select {
	case q <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (q queue) leave() { <-q }

// signal is a condition variable whose wait ends with a context. Its user holds the lock.
type signal struct{ changed chan struct{} }

func (s *signal) wait(ctx context.Context, held *sync.Mutex) error {
	if s.changed == nil {
		s.changed = make(chan struct{})
	}
	changed := s.changed
	held.Unlock()
	defer held.Lock()
	select {
	case <-changed:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (s *signal) wake() {
	if s.changed != nil {
		close(s.changed)
		s.changed = nil
	}
}
