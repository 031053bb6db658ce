package store

import (
	"bytes"
	"context"
	"fmt"
)

// Guard is a note as a writer expects to find it.
type Guard struct {
	Owner string `json:"owner"`
	Key   string `json:"key"`
	Note  []byte `json:"note"`
}

type guardsKey struct{}

// Guarded returns a context under which PutRun, PutRecords and PutNote fail with ErrLocked unless the guards hold.
// The check and the write are one step, so a writer that was frozen and has been replaced cannot slip in between.
func Guarded(ctx context.Context, guards ...Guard) context.Context {
	return context.WithValue(ctx, guardsKey{}, guards)
}

// GuardsOf returns those that Guarded put into a context.
func GuardsOf(ctx context.Context) []Guard {
	guards, _ := ctx.Value(guardsKey{}).([]Guard)
	return guards
}

func (s *SQLite) updateGuarded(ctx context.Context, change func(*Tx) error) error {
	return s.Update(func(tx *Tx) error {
		for _, guard := range GuardsOf(ctx) {
			note, err := tx.Note(ctx, guard.Owner, guard.Key)
			if err != nil {
				return err
			}
			if !bytes.Equal(note, guard.Note) {
				return fmt.Errorf("the run is %w", ErrLocked)
			}
		}
		return change(tx)
	})
}
