package upload

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/evalspec/evalspec/engine/internal/studio"
	"github.com/evalspec/evalspec/engine/result"
)

// maxRestarts keeps a server that ends every run from being filled with copies.
const maxRestarts = 3

// errStale means that the remote run cannot be brought up to date, so the run must be sent afresh.
var errStale = errors.New("the server's copy of the run has ended or cannot take the change")

func ended(status result.Status) bool { return status == result.Failed || status == result.Cancelled }

// attach finds the remote run that the journal names, or creates one.
func (u *Upload) attach(ctx context.Context) (err error) {
	if u.journal, err = openJournal(ctx, u.store, &u.run, u.config.URL); err != nil {
		return err
	}
	if u.journal.RunID == "" {
		return u.create(ctx)
	}
	var there *studio.Run
	err = u.remote.Retry.Do(ctx, func() (err error) {
		there, err = u.remote.Run(ctx, u.journal.RunID)
		return err
	})
	if status, _ := studio.StatusOf(err); status == http.StatusNotFound {
		return u.restart(ctx)
	}
	if err != nil {
		return err
	}
	// A run that was sent whole and ended as it did here stays, until there is something new to send.
	whole := u.journal.Seal != "" && u.run.Status != result.Running && u.run.Status != result.Pending
	if u.journal.Spoiled || ended(there.Status) && !whole {
		u.there = there
		return u.restart(ctx)
	}
	return u.adopt(ctx, there)
}

// restart gives up the remote run for a new one.
func (u *Upload) restart(ctx context.Context) error {
	u.stopHeartbeat()
	_ = u.mark(ctx, result.Cancelled) // left running, it would be cancelled by the server anyway
	if u.journal.RunID != "" {
		u.journal.reset()
	}
	u.there = nil
	return u.create(ctx)
}

func (u *Upload) create(ctx context.Context) error {
	project, evaluation, err := u.remote.Locate(ctx, &u.run)
	if err != nil {
		return err
	}
	unsure := u.journal.Tag != ""
	if !unsure {
		u.journal.Tag = studio.NewTag()
		if err := u.journal.save(ctx); err != nil {
			return err
		}
	}
	request := u.declaration
	request.Tags = append(slices.Clone(request.Tags), u.journal.Tag)
	var there *studio.Run
	err = u.remote.Retry.Write(ctx, unsure, func(unsure bool) (err error) {
		if unsure {
			if there, err = u.remote.FindRun(ctx, evaluation, u.journal.Tag); there != nil || err != nil {
				return err
			}
		}
		there, err = u.remote.CreateRun(ctx, evaluation, request)
		return err
	})
	if err != nil {
		return fmt.Errorf("create the run: %w", err)
	}
	u.journal.progress = progress{Tag: u.journal.Tag, RunID: there.ID, URL: u.remote.RunURL(project, evaluation, there)}
	if err := u.journal.save(ctx); err != nil {
		return err
	}
	return u.adopt(ctx, there)
}

func (u *Upload) adopt(ctx context.Context, there *studio.Run) (err error) {
	if u.encoder, err = studio.NewEncoder(&u.run, there, u.config.Limits); err != nil {
		return err
	}
	u.there = there
	url := u.journal.URL
	u.url.Store(&url)
	if u.open() {
		u.beat(ctx, there.ID)
	}
	u.keepAlive(ctx)
	return nil
}

// open reports whether the remote run's status can still change.
func (u *Upload) open() bool {
	return u.there != nil && u.there.Status != result.Completed && !ended(u.there.Status)
}

// keepAlive sends heartbeats until ctx ends or stopHeartbeat is called.
func (u *Upload) keepAlive(ctx context.Context) {
	u.stopHeartbeat()
	if !u.open() {
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	id, stopped := u.there.ID, make(chan struct{})
	u.stopHeartbeat = func() { cancel(); <-stopped }
	go func() {
		defer close(stopped)
		for beats := time.Tick(u.config.pace.heartbeat); ; {
			select {
			case <-ctx.Done():
				return
			case <-beats:
				u.beat(ctx, id)
			}
		}
	}()
}

// beat ignores a failure: if it lasts, the next write finds out what became of the run.
func (u *Upload) beat(ctx context.Context, id string) {
	// Under a long Timeout, one hung beat would outlast the server's patience.
	ctx, cancel := context.WithTimeout(ctx, u.config.pace.shortestTimeout)
	defer cancel()
	_, _ = u.remote.PatchRun(ctx, id, studio.RunPatch{Status: result.Running})
}

// mark ends the remote run early. It is quick whatever the state of ctx and of the server.
func (u *Upload) mark(ctx context.Context, status result.Status) error {
	if !u.open() {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), u.config.pace.farewell)
	defer cancel()
	err := u.remote.Retry.Do(ctx, func() error {
		_, err := u.remote.PatchRun(ctx, u.there.ID, studio.RunPatch{Status: status})
		if code, _ := studio.StatusOf(err); code == http.StatusConflict {
			return nil // it has ended already
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("mark the uploaded run as %s: %w", status, err)
	}
	u.there.Status = status
	return nil
}

// attempt does some work on the remote run, on a new one if that one turns out stale.
func (u *Upload) attempt(ctx context.Context, work func(context.Context) error) error {
	err := errStale // unless there is a remote run, a restart was cut short
	if u.there != nil {
		err = work(ctx)
	}
	for errors.Is(err, errStale) && u.restarts < maxRestarts {
		u.restarts++
		if err = u.restart(ctx); err == nil {
			err = work(ctx)
		}
	}
	rejected := errors.Is(err, studio.ErrRejected)
	if rejected {
		close(u.rejected)
		u.stopHeartbeat()
		_ = u.mark(ctx, result.Failed) // the rejection is the error to report
	}
	// After these the server may hold what the journal does not know of, or never take the rest.
	if status, _ := studio.StatusOf(err); rejected || status == http.StatusConflict || errors.Is(err, studio.ErrPartlyStored) {
		u.journal.Spoiled = true
		return errors.Join(err, u.journal.save(context.WithoutCancel(ctx)))
	}
	return err
}

// explain turns a refusal into errStale if the remote run has ended meanwhile, as after a long sleep.
func (u *Upload) explain(ctx context.Context, err error) error {
	if status, _ := studio.StatusOf(err); status == http.StatusConflict {
		if there, _ := u.remote.Run(ctx, u.there.ID); there != nil && ended(there.Status) {
			u.there.Status = there.Status
			return studio.Final(errStale)
		}
	}
	return err
}
