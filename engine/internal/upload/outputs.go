package upload

import (
	"context"
	"fmt"
	"net/http"

	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/internal/studio"
	"github.com/evalspec/evalspec/engine/result"
)

// outbox is a batch that is being filled.
type outbox struct {
	batch
	pack *studio.Pack
}

func (u *Upload) newOutbox(patches bool) *outbox {
	return &outbox{batch{Patches: patches}, studio.NewPack(u.config.Limits, u.config.BatchSize)}
}

// catchUp sends all that the store has and the server lacks.
func (u *Upload) catchUp(ctx context.Context) error {
	if err := u.settle(ctx); err != nil {
		return err
	}
	if err := u.sendInputs(ctx); err != nil {
		return err
	}
	return u.sendRecords(ctx)
}

// sendRecords sends the records that were written since the journal's revision.
func (u *Upload) sendRecords(ctx context.Context) error {
	fresh, patches := u.newOutbox(false), u.newOutbox(true)
	waiting := map[int]bool{}
	flush := func() error {
		clear(waiting)
		if err := u.send(ctx, fresh, false); err != nil {
			return err
		}
		return u.send(ctx, patches, false)
	}
	after := u.journal.Revision
	latest := after
	for record, err := range u.store.Records(ctx, u.run.ID, store.RecordQuery{AfterRevision: &after, Borrowed: true}) {
		if err != nil {
			return err
		}
		encoded, now, err := u.encode(record)
		if err != nil {
			return err
		}
		// A record can be rewritten while its earlier version waits here.
		if waiting[record.Index] || !fresh.pack.Fits(encoded) || !patches.pack.Fits(encoded) {
			if err := flush(); err != nil {
				return err
			}
			u.journal.Revision = latest
		}
		latest = record.Revision
		before, err := u.journal.sent(ctx, record.Index)
		box := fresh
		switch {
		case err != nil:
			return err
		case before == now:
			continue
		case before&failedFlag != 0:
			box = patches
		case before != 0:
			return errStale // only a failed record can be replaced
		}
		box.pack.Add(encoded)
		box.Members = append(box.Members, member{record.Index, now})
		waiting[record.Index] = true
	}
	if err := flush(); err != nil {
		return err
	}
	u.journal.Revision = latest
	return nil
}

func (u *Upload) encode(record *result.Record) ([]byte, version, error) {
	encoded, err := u.encoder.Output(record)
	if err != nil {
		return nil, 0, fmt.Errorf("encode record %s: %w", record.ID, err)
	}
	return encoded, versionOf(encoded, record.HasErrors()), nil
}

// settle sends again the very batch whose fate is unknown, since a conflict proves nothing of any other.
func (u *Upload) settle(ctx context.Context) error {
	if u.journal.Pending == nil {
		return nil
	}
	box := u.newOutbox(u.journal.Pending.Patches)
	box.Members = u.journal.Pending.Members
	for _, m := range box.Members {
		for record, err := range u.store.Records(ctx, u.run.ID, store.RecordQuery{Range: store.Range{From: m.Index, To: m.Index + 1}}) {
			if err != nil {
				return err
			}
			encoded, now, err := u.encode(record)
			if err != nil {
				return err
			}
			if now == m.Version {
				box.pack.Add(encoded)
			}
		}
	}
	if box.pack.Len() != len(box.Members) {
		return errStale // a member has changed, so those bytes are gone
	}
	return u.send(ctx, box, true)
}

// send puts a batch on the server once, and empties the outbox.
func (u *Upload) send(ctx context.Context, box *outbox, unsure bool) error {
	if box.pack.Len() == 0 {
		return nil
	}
	if ended(u.there.Status) {
		return errStale
	}
	u.journal.Pending, u.journal.Seal = &batch{box.Patches, box.Members}, ""
	if err := u.journal.save(ctx); err != nil {
		return err
	}
	call, duplicate := u.remote.AddOutputs, studio.CodeOutputConflict
	if box.Patches {
		call, duplicate = u.remote.PatchOutputs, studio.CodeRetryConflict
	}
	err := u.remote.Retry.Write(ctx, unsure, func(unsure bool) error {
		err := call(ctx, u.there.ID, box.pack)
		if status, code := studio.StatusOf(err); unsure && status == http.StatusConflict && code == duplicate {
			return nil
		}
		return u.explain(ctx, err)
	})
	if err != nil {
		return fmt.Errorf("upload results: %w", err)
	}
	box.pack.Reset()
	box.Members = nil
	return u.journal.confirm(ctx)
}
