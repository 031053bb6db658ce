package call

import "context"

// Turns lets only so many attempts go on at once: as many as its capacity. A turn covers the attempt alone,
// so that another call can use it while this one reads or writes the cache, or waits to try again.
type Turns chan struct{}

func (t Turns) take(ctx context.Context) error {
	select {
	case t <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (t Turns) giveBack() { <-t }
