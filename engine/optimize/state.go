package optimize

import (
	"context"
	"fmt"

	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/spec/value"
)

// stateNote is kept under the optimization's id.
const stateNote = "optimization"

// state is what a search needs, besides its runs, to be played again.
type state struct {
	Frozen plan.Frozen `json:"plan"`
	Splits plan.Splits `json:"splits"`
	// DatasetID is that of a dataset from a server.
	DatasetID string `json:"dataset_id,omitempty"`
	// Answers has all that the mutator has said, in order.
	Answers []answer `json:"answers"`
	Write   bool     `json:"write,omitzero"`
	Written []string `json:"written,omitempty"`
}

func loadState(ctx context.Context, s store.Store, id string) (*state, error) {
	note, err := s.Note(ctx, id, stateNote)
	if err != nil {
		return nil, err
	}
	if note == nil {
		return nil, usagef("optimization %s is not in this store, and can be resumed only where it was started", id)
	}
	saved := new(state)
	if err := value.Unmarshal(note, saved); err != nil {
		return nil, fmt.Errorf("the stored state of optimization %s is damaged: %w", id, err)
	}
	return saved, nil
}

// save outlasts ctx, as the state holds what has been paid for.
func (l *lab) save(ctx context.Context) error {
	note, err := value.Marshal(l.state)
	if err != nil {
		return err
	}
	return l.session.Store.PutNote(context.WithoutCancel(ctx), l.id, stateNote, note)
}
