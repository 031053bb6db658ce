package store

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

// PutRun implements Store.
func (s *SQLite) PutRun(ctx context.Context, run *result.Run) error {
	return s.updateGuarded(ctx, func(tx *Tx) error { return tx.PutRun(run) })
}

// PutRun creates or replaces a run's description, and stamps its UpdatedAt.
func (tx *Tx) PutRun(run *result.Run) error {
	if run.ID == "" {
		return fmt.Errorf("%w run: it has no id", ErrInvalid)
	}
	run.UpdatedAt = time.Now().UTC()
	if run.CreatedAt.IsZero() {
		run.CreatedAt = run.UpdatedAt
	}
	body, err := value.Marshal(run)
	if err != nil {
		return fmt.Errorf("%w run: %w", ErrInvalid, err)
	}
	return tx.exec(`INSERT INTO runs (id, grp, status, created, trial, body) VALUES (?, ?, ?, ?, ?, ?)
		ON CONFLICT (id) DO UPDATE SET grp = excluded.grp, status = excluded.status, created = excluded.created,
			trial = excluded.trial, body = excluded.body`,
		run.ID, run.Group, string(run.Status), run.CreatedAt.UnixNano(), cmp.Or(run.Trial, &result.Trial{}).ID, body)
}

// Run implements Store.
func (v View) Run(_ context.Context, id string) (*result.Run, error) {
	runs, err := v.runs("WHERE id >= ?1 AND id < ?1 || x'ff' ORDER BY id LIMIT 2", id)
	switch {
	case err != nil:
	case len(runs) == 0 || id == "":
		err = fmt.Errorf("%w; `evalspec runs` lists the stored runs", ErrNotFound)
	case len(runs) > 1 && runs[0].ID != id:
		err = fmt.Errorf("%w prefix: both %s and %s start with it; give more of the id", ErrInvalid, runs[0].ID, runs[1].ID)
	default:
		return runs[0].Run, nil
	}
	return nil, fmt.Errorf("run %q: %w", id, err)
}

// Runs implements Store. A run that was uploaded into the store that it came from is listed once.
func (v View) Runs(_ context.Context, query RunQuery) ([]*result.Run, error) {
	filed, err := v.runs(`WHERE rowid IN (SELECT rowid FROM runs WHERE ?1 IN ('', grp) AND copy_of = '' `+newestFirst+` LIMIT ?2) `+newestFirst,
		query.Group, cmp.Or(query.Limit, -1))
	runs := make([]*result.Run, len(filed))
	for i, run := range filed {
		runs[i] = run.Run
	}
	return runs, err
}

const newestFirst = "ORDER BY created DESC, rowid DESC"

// FiledRun is a run with the evaluation that a server has put it under.
type FiledRun struct {
	*result.Run
	// EvaluationID is empty until the run is filed.
	EvaluationID string
}

func (v View) runs(clauses string, args ...any) (runs []FiledRun, err error) {
	err = v.each(func(row scanner) error {
		run := FiledRun{Run: new(result.Run)}
		var body []byte
		if err := row.Scan(&run.EvaluationID, &body); err != nil {
			return err
		}
		runs = append(runs, run)
		return value.Unmarshal(body, run.Run)
	}, "SELECT evaluation, body FROM runs "+clauses, args...)
	return runs, err
}

// FiledRun finds a run by its whole id.
func (v View) FiledRun(id string) (FiledRun, error) {
	runs, err := v.runs("WHERE id = ?", id)
	if err != nil || len(runs) == 0 {
		return FiledRun{}, cmp.Or(err, fmt.Errorf("run %w", ErrNotFound))
	}
	return runs[0], nil
}

// Shelf selects runs by how they are filed. Its zero value selects all.
type Shelf struct {
	EvaluationID, TrialID string
	Status                result.Status
	Unfiled               bool
}

// RunIDs lists the runs of a shelf, newest first. An uploaded copy stands in for its original.
func (v View) RunIDs(shelf Shelf) (ids []string, err error) {
	err = v.each(func(row scanner) error {
		ids = append(ids, "")
		return row.Scan(&ids[len(ids)-1])
	}, `SELECT id FROM runs WHERE ?1 IN ('', evaluation) AND ?2 IN ('', trial) AND ?3 IN ('', status) AND (NOT ?4 OR evaluation = '')
		AND (?3 != '' OR ?4 OR id NOT IN (SELECT copy_of FROM runs WHERE copy_of != '')) `+newestFirst,
		shelf.EvaluationID, shelf.TrialID, string(shelf.Status), shelf.Unfiled)
	return ids, err
}

// FileRun puts a run under an evaluation. If original is a run of this store, the run is marked as its copy.
func (tx *Tx) FileRun(runID, evaluationID, original string) error {
	return tx.exec("UPDATE runs SET evaluation = ?2, copy_of = coalesce((SELECT id FROM runs WHERE id = ?3), '') WHERE id = ?1",
		runID, evaluationID, original)
}
