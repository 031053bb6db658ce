package store

import (
	"context"
	"fmt"
	"math"
	"sync"
	"time"
)

// PutNote implements Store.
func (s *SQLite) PutNote(ctx context.Context, owner, key string, note []byte) error {
	return s.updateGuarded(ctx, func(tx *Tx) error { return tx.PutNote(owner, key, note) })
}

// PutNote keeps a document under an owner, or removes it if note is nil.
func (tx *Tx) PutNote(owner, key string, note []byte) error {
	if note == nil {
		return tx.exec("DELETE FROM notes WHERE owner = ? AND key = ?", owner, key)
	}
	tx.written += len(note)
	return tx.exec("INSERT OR REPLACE INTO notes (owner, key, data) VALUES (?, ?, ?)", owner, key, note)
}

// Note implements Store.
func (v View) Note(_ context.Context, owner, key string) ([]byte, error) {
	return v.blob("SELECT data FROM notes WHERE owner = ? AND key = ?", owner, key)
}

// Once BusyWrites small writes have queued up behind one commit, the next waits for Linger, so that more can share it.
const (
	BusyWrites = 4
	Linger     = 3 * time.Millisecond
)

// cacheQueue gathers the answers that arrive while another write is being committed.
type cacheQueue struct {
	sync.Mutex
	waiting *cacheBatch
	// busy is set if the last batch had many answers.
	busy bool
}

type cacheBatch struct {
	answers map[string][]byte
	stored  chan struct{}
	err     error
}

// PutCached implements Store. The first caller to join a batch writes it, once the writer is free.
func (s *SQLite) PutCached(_ context.Context, key string, answer []byte) error {
	s.cache.Lock()
	leads := s.cache.waiting == nil
	if leads {
		s.cache.waiting = &cacheBatch{answers: map[string][]byte{}, stored: make(chan struct{})}
	}
	batch, busy := s.cache.waiting, s.cache.busy
	batch.answers[key] = notNil(answer)
	s.cache.Unlock()
	if leads {
		if busy {
			time.Sleep(Linger)
		}
		batch.err = s.putAnswers(batch)
		close(batch.stored)
	}
	<-batch.stored
	return batch.err
}

func (s *SQLite) putAnswers(batch *cacheBatch) error {
	seal := sync.OnceFunc(func() {
		s.cache.Lock()
		defer s.cache.Unlock()
		s.cache.waiting, s.cache.busy = nil, len(batch.answers) >= BusyWrites
	})
	defer seal()
	return s.Update(func(tx *Tx) error {
		seal()
		for key, answer := range batch.answers {
			tx.written += len(answer) + pageSize
			if err := tx.exec("INSERT OR REPLACE INTO cache (key, data) VALUES (?, ?)", key, answer); err != nil {
				return err
			}
		}
		return nil
	})
}

// Cached implements Store.
func (v View) Cached(_ context.Context, key string) ([]byte, error) {
	return v.blob("SELECT data FROM cache WHERE key = ?", key)
}

// Add implements Store.
func (s *SQLite) Add(_ context.Context, owner, requestID string, deltas map[string]float64) (totals map[string]float64, err error) {
	if len(deltas) == 0 {
		return s.totals(owner)
	}
	err = s.Update(func(tx *Tx) (err error) {
		if err = tx.add(owner, requestID, deltas); err == nil {
			totals, err = tx.totals(owner)
		}
		return err
	})
	return totals, err
}

func (tx *Tx) add(owner, requestID string, deltas map[string]float64) error {
	if requestID == "" {
		return fmt.Errorf("%w addition: it has no request id", ErrInvalid)
	}
	fresh, err := tx.changes("INSERT OR IGNORE INTO additions (owner, request) VALUES (?, ?)", owner, requestID)
	if err != nil || fresh == 0 {
		return err
	}
	for name, delta := range deltas {
		if math.IsNaN(delta) || math.IsInf(delta, 0) {
			return fmt.Errorf("%w addition: it is not a finite number", ErrInvalid)
		}
		if _, err := tx.Increase(owner, name, delta); err != nil {
			return err
		}
	}
	return nil
}

// Increase adds to one counter, and returns its total.
func (tx *Tx) Increase(owner, name string, delta float64) (total float64, err error) {
	err = tx.row(`INSERT INTO counters (owner, name, total) VALUES (?, ?, ?)
		ON CONFLICT DO UPDATE SET total = total + excluded.total RETURNING total`, owner, name, delta).Scan(&total)
	return total, err
}

func (v View) totals(owner string) (map[string]float64, error) {
	totals := map[string]float64{}
	return totals, v.each(func(row scanner) error {
		var name string
		var total float64
		err := row.Scan(&name, &total)
		totals[name] = total
		return err
	}, "SELECT name, total FROM counters WHERE owner = ?", owner)
}
