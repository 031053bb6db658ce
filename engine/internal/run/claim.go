package run

import (
	"context"
	"errors"
	"fmt"

	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/spec/value"
)

const claimNote = "claim"

// Claim says that a workflow has a run, and is removed when the run ends. Unlike a lock, it outlives any process.
type Claim struct {
	// Attempt is new each time that the run is started or resumed.
	Attempt  string `json:"attempt"`
	Workflow string `json:"workflow"`
	// Private is set if the only worker is in the process that holds the lock, so that the workflow stops with it.
	Private bool `json:"private,omitzero"`
}

// PutClaim replaces a run's claim. The zero Claim removes it.
func PutClaim(ctx context.Context, s store.Store, runID string, claim Claim) error {
	if claim == (Claim{}) {
		return s.PutNote(ctx, runID, claimNote, nil)
	}
	note, err := value.Marshal(claim)
	if err != nil {
		return err
	}
	return s.PutNote(ctx, runID, claimNote, note)
}

// ClaimOf returns the zero Claim for a run that no workflow has.
func ClaimOf(ctx context.Context, s store.Store, runID string) (claim Claim, err error) {
	note, err := s.Note(ctx, runID, claimNote)
	if note != nil {
		err = value.Unmarshal(note, &claim)
	}
	return claim, err
}

// Guard holds for as long as the claim is the run's.
func (c Claim) Guard(runID string) store.Guard {
	note, _ := value.Marshal(c) // it has only text
	return store.Guard{Owner: runID, Key: claimNote, Note: note}
}

// Lasts reports whether the run goes on whatever becomes of the process that started it.
func (c Claim) Lasts() bool { return c.Workflow != "" && !c.Private }

// Alive tells a run that goes on, in a process or in a workflow, from one that was killed.
func Alive(ctx context.Context, s store.Store, runID string) (bool, error) {
	if locked, err := s.Locked(ctx, runID); locked || err != nil {
		return locked, err
	}
	claim, err := ClaimOf(ctx, s, runID)
	return claim.Lasts(), err
}

// Lock keeps other processes from running or uploading a run at the same time. It fails for a run that a workflow has.
func Lock(ctx context.Context, s store.Store, runID string) (unlock func(), err error) {
	claim, err := ClaimOf(ctx, s, runID)
	if err != nil {
		return nil, err
	}
	if claim.Lasts() {
		return nil, fmt.Errorf("run %s is going on in the Temporal workflow %s; `evalspec resume %[1]s` attaches to it", runID, claim.Workflow)
	}
	return TakeOver(ctx, s, runID)
}

// TakeOver is Lock for a caller that knows that no workflow is running the run, whatever its claim says.
func TakeOver(ctx context.Context, s store.Store, runID string) (unlock func(), err error) {
	if unlock, err = s.Lock(ctx, runID); errors.Is(err, store.ErrLocked) {
		return nil, fmt.Errorf("run %s is still going on in another process; wait for it, or stop it", runID)
	}
	return unlock, err
}
