package server

import (
	"errors"
	"time"

	"github.com/evalspec/evalspec/engine/internal/run"
	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/internal/store/catalog"
	"github.com/evalspec/evalspec/engine/result"
)

// watchHeartbeats cancels what has gone silent. Silence from before the server started does not count.
func (s *Server) watchHeartbeats(timeout time.Duration) {
	for wait := timeout; ; wait = max(timeout/10, time.Millisecond) {
		select {
		case <-s.open.Done():
			return
		case <-time.After(wait):
		}
		if err := s.cancelSilentSince(time.Now().Add(-timeout)); err != nil {
			s.log.Error("cannot cancel the runs whose heartbeat stopped", "error", err)
		}
	}
}

func (s *Server) cancelSilentSince(cutoff time.Time) error {
	return s.catalog.Update(func(tx *store.Tx) error {
		return errors.Join(s.cancelRuns(tx, cutoff), cancelOptimizations(tx, cutoff))
	})
}

func (s *Server) cancelRuns(tx *store.Tx, cutoff time.Time) error {
	ids, err := tx.RunIDs(store.Shelf{Status: result.Running})
	if err != nil {
		return err
	}
	for _, id := range ids {
		filed, err := tx.FiledRun(id)
		if err != nil {
			return err
		}
		live, err := run.Alive(s.open, s.catalog.SQLite, id)
		if err == nil && !live && filed.UpdatedAt.Before(cutoff) {
			filed.Status, filed.Stopped, filed.Summary = result.Cancelled, "its heartbeat stopped", nil
			err = tx.PutRun(filed.Run)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func cancelOptimizations(tx *store.Tx, cutoff time.Time) error {
	all, err := catalog.Optimizations.All(tx.View, "")
	for i := 0; i < len(all) && err == nil; i++ {
		if o := all[i]; o.Status == result.Running && o.UpdatedAt < catalog.Stamp(cutoff) {
			o.Status = result.Cancelled
			err = putOptimization(tx, o)
		}
	}
	return err
}
