package upload

import (
	"context"
	"fmt"

	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/internal/studio"
)

// sendInputs sends the inputs that are not there yet, in order.
func (u *Upload) sendInputs(ctx context.Context) error {
	for {
		pack, err := u.nextInputs(ctx)
		if err != nil || pack.Len() == 0 {
			return err
		}
		if ended(u.there.Status) {
			return errStale
		}
		from := u.journal.Inputs
		err = u.remote.Retry.Write(ctx, false, func(bool) error { return u.addInputs(ctx, pack) })
		if err != nil {
			return fmt.Errorf("upload inputs %d to %d: %w", from+1, from+pack.Len(), err)
		}
		if err := u.journal.save(ctx); err != nil {
			return err
		}
	}
}

func (u *Upload) nextInputs(ctx context.Context) (*studio.Pack, error) {
	pack := studio.NewPack(u.config.Limits, 0)
	for input, err := range u.store.Inputs(ctx, u.run.ID, store.Range{From: u.journal.Inputs}) {
		if err != nil {
			return nil, err
		}
		encoded, err := u.encoder.Input(input)
		if err != nil {
			return nil, err
		}
		if !pack.Fits(encoded) {
			break
		}
		pack.Add(encoded)
	}
	return pack, nil
}

// addInputs makes one attempt. How a server refuses an input that it already has, from an earlier
// attempt or process, is not documented, so after any refusal the server is asked how many it has.
// They go up in order, so that count says which ones.
func (u *Upload) addInputs(ctx context.Context, pack *studio.Pack) error {
	err := u.remote.AddInputs(ctx, u.there.ID, pack)
	if err == nil {
		u.journal.Inputs += pack.Len()
		return nil
	}
	if status, _ := studio.StatusOf(err); status != 0 {
		if page, _ := u.remote.SearchRecords(ctx, u.there.ID, 1, 1); page != nil && page.Count > u.journal.Inputs {
			u.journal.Inputs = page.Count
			return nil
		}
	}
	return u.explain(ctx, err)
}
