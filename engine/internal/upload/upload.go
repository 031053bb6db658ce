// Package upload sends a run from a store to an evaluations API while the run goes on.
//
// All progress is kept in the store, so a new process can finish what another one started,
// with each record on the server exactly once.
package upload

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/internal/studio"
	"github.com/evalspec/evalspec/engine/result"
)

// Upload is one run on its way to one server. A run has one Upload to a server at a time.
// It ends with Finish or Stop. Wake, Rejected and URL are safe from any goroutine.
type Upload struct {
	config Config
	remote *studio.Remote
	store  store.Store
	// run is a copy from the start, since the runner goes on changing its own.
	run         result.Run
	declaration studio.RunRequest

	wake, rejected, finishing, trailed chan struct{}
	finishOnce                         sync.Once
	stopTrailing                       context.CancelFunc
	interrupted                        func() error
	url                                atomic.Pointer[string]

	// The rest belongs to Start, then to the trailing goroutine, then to Finish.
	journal *journal
	// there is the remote run as it was when it was created or found.
	there         *studio.Run
	encoder       *studio.Encoder
	stopHeartbeat func()
	restarts      int
	failure       error
}

// Start creates or finds the remote run, and then sends the inputs and each stored record in the
// background, until ctx ends. The run's inputs must be in the store.
func Start(ctx context.Context, s store.Store, run *result.Run, config Config) (*Upload, error) {
	config.pace = config.pace.withDefaults()
	background, stop := context.WithCancel(ctx)
	u := &Upload{
		config: config, remote: config.Remote(), store: s, run: *run, declaration: studio.Declare(run, config.Limits),
		wake: make(chan struct{}, 1), rejected: make(chan struct{}), finishing: make(chan struct{}), trailed: make(chan struct{}),
		stopTrailing: stop, interrupted: ctx.Err, stopHeartbeat: func() {},
	}
	// A batch in doubt is settled now, before the runner rewrites any of its records.
	err := u.attach(background)
	if err == nil {
		err = u.attempt(background, u.settle)
	}
	if err != nil {
		stop()
		u.stopHeartbeat()
		return nil, fmt.Errorf("start the upload: %w", err)
	}
	go u.trail(background)
	return u, nil
}

// Wake says that records were stored. It never blocks.
func (u *Upload) Wake() {
	select {
	case u.wake <- struct{}{}:
	default:
	}
}

// Rejected is closed when the server refuses data that it will never take. The runner must then
// start no new task; Finish has the reason. After any other failure the run should go on.
func (u *Upload) Rejected() <-chan struct{} { return u.rejected }

// URL returns the run's page, or "" if the server has none. It changes if the run has to be sent afresh.
func (u *Upload) URL() string { return *u.url.Load() }

// Stop ends the background work, and leaves the remote run as it is for a later Start.
func (u *Upload) Stop() {
	u.stopTrailing()
	<-u.trailed
	u.stopHeartbeat()
}

// Finish sends the remaining records, then the finished run's scores, metadata and status.
// A run that was cancelled since Start only gets its status, within two seconds, even if ctx has ended.
// One that is still running only gets its records.
func (u *Upload) Finish(ctx context.Context, run *result.Run) error {
	defer u.Stop()
	if run.Status == result.Cancelled && (u.run.Status != result.Cancelled || u.interrupted() != nil) {
		u.Stop()
		return errors.Join(u.failure, u.mark(ctx, result.Cancelled))
	}
	u.finishOnce.Do(func() { close(u.finishing) })
	defer context.AfterFunc(ctx, u.stopTrailing)()
	<-u.trailed
	if u.failure != nil {
		return u.failure
	}
	u.keepAlive(ctx)
	u.failure = u.attempt(ctx, func(ctx context.Context) error {
		if err := u.catchUp(ctx); err != nil {
			return err
		}
		return u.seal(ctx, run)
	})
	return u.failure
}

func (u *Upload) trail(ctx context.Context) {
	defer close(u.trailed)
	for {
		if err := u.attempt(ctx, u.catchUp); err != nil {
			if ctx.Err() == nil || errors.Is(err, studio.ErrRejected) {
				u.failure = err
				u.stopHeartbeat()
			}
			return
		}
		// Lingering lets the records of a slow run share requests.
		if !u.pause(ctx, u.config.pace.linger, nil) || !u.pause(ctx, u.config.pace.poll, u.wake) {
			return
		}
	}
}

// pause reports whether trailing goes on.
func (u *Upload) pause(ctx context.Context, longest time.Duration, wake <-chan struct{}) bool {
	select {
	case <-ctx.Done():
		return false
	case <-u.finishing:
		return false
	case <-wake:
	case <-time.After(longest):
	}
	return true
}
