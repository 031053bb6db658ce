package optimize

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/evalspec/evalspec/engine/internal/call"
	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/engine/internal/run"
	"github.com/evalspec/evalspec/engine/internal/stats"
	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/internal/store/catalog"
	"github.com/evalspec/evalspec/engine/internal/studio"
	"github.com/evalspec/evalspec/engine/internal/upload"
	"github.com/evalspec/evalspec/engine/result"
)

// heartbeat is how often a server is told that a search goes on.
const heartbeat = 30 * time.Second

// listing shows a search as an optimization with trials: on a server, and in a store that is a folder.
// A run names one trial, so where a server gives the ids, the folder takes the same.
type listing struct {
	store   store.Store
	run     *result.Run
	secrets *call.Secrets
	// server is where the search is uploaded, else the store's own, else nil. With uploads, its runs go there too.
	server  *upload.Config
	uploads bool
	sending *upload.Optimization
	report  *result.Optimization
	// trialIDs has one for each candidate that has had a run.
	trialIDs []string

	// mutex guards what the heartbeat files again.
	mutex sync.Mutex
	filed studio.Optimization
}

func newListing(ctx context.Context, session *run.Session, storeAPI *upload.Config, p *plan.Plan, terms objective) (_ *listing, err error) {
	directions, weights, windows := map[string]any{}, map[string]any{}, map[string]any{}
	for _, t := range terms {
		directions[t.Name], weights[t.Name] = 1.0, t.Weight
		if stats.DirectionOf(t.Evaluator) == result.Minimize {
			directions[t.Name] = -1.0
		}
		if low, high := plan.Scale(t.Evaluator); low != 0 || high != 1 {
			windows[t.Name] = []any{low, high}
		}
	}
	l := &listing{store: session.Store, run: &p.Run, secrets: session.Caller(p).Secrets(), server: storeAPI, uploads: p.Upload.Wanted}
	l.filed = studio.Optimization{Status: result.Running, OptimizationSettings: studio.OptimizationSettings{
		Name: p.Run.Name, Description: p.Run.Description, Steer: p.Optimize.Steer, Algorithm: p.Optimize.Algorithm, Source: "sdk", Tags: p.Run.Tags,
		ObjectiveSpec: map[string]any{"directions": directions, "weights": weights, "windows": windows},
	}}
	if l.uploads {
		if l.server, err = run.UploadConfig(ctx, p, session.Machine.Getenv, l.secrets); err != nil {
			return nil, fmt.Errorf("%s: %s", p.Run.Spec, l.secrets.Message(err.Error()))
		}
	}
	return l, nil
}

// open comes before the first run, so that a bad key costs nothing.
func (l *listing) open(ctx context.Context, report *result.Optimization) (err error) {
	l.report, l.filed.ID = report, report.ID
	if l.server != nil {
		if l.sending, err = upload.StartOptimization(ctx, l.store, report.ID, l.run, l.filed.OptimizationSettings, *l.server); err != nil {
			return l.fail(ctx, err)
		}
		l.filed.ID, report.URL = l.sending.Place()
	}
	return nil
}

func (l *listing) keepAlive(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var beating sync.WaitGroup
	beating.Go(func() {
		for beats := time.Tick(heartbeat); ctx.Err() == nil; {
			if l.sending != nil {
				l.sending.Beat(ctx)
			}
			_ = l.file(nil) // a store that fails will fail the next run too
			select {
			case <-ctx.Done():
			case <-beats:
			}
		}
	})
	return func() { cancel(); beating.Wait() }
}

// update lists the candidates as they now stand, and returns the id of one's trial.
func (l *listing) update(ctx context.Context, c *result.Candidate) (string, error) {
	if l.sending != nil {
		ids, err := l.sending.SendTrials(ctx, l.report.Candidates)
		if err != nil {
			return "", l.fail(ctx, err)
		}
		l.trialIDs = ids
	}
	for number := len(l.trialIDs); number < len(l.report.Candidates); number++ {
		l.trialIDs = append(l.trialIDs, idWithin(l.report.ID, "trial/%d", number))
	}
	return l.trialIDs[c.Number], l.file(l.trials(result.Running))
}

func (l *listing) trials(status result.Status) []studio.Trial {
	trials := make([]studio.Trial, len(l.trialIDs))
	for i, id := range l.trialIDs {
		c := l.report.Candidates[i]
		described := studio.DescribeTrial(c, l.trialIDs)
		trials[i] = studio.Trial{
			Entity: studio.Entity{ID: id}, Meta: studio.MetaOf(described.Metadata), Key: described.Key, Status: studio.TrialStatus(c, status),
			ParentTrialID: described.ParentTrialID, Hypothesis: described.Hypothesis, Resolution: string(c.Resolution),
		}
	}
	return trials
}

// file writes to a store that is a folder.
func (l *listing) file(trials []studio.Trial) error {
	folder, isFolder := l.store.(*store.SQLite)
	if !isFolder {
		return nil
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return catalog.Catalog{SQLite: folder}.PutOptimization(l.run, l.filed, trials)
}

func (l *listing) adopt(ctx context.Context, r *result.Run) error {
	if !l.uploads {
		return nil
	}
	return l.sending.Adopt(ctx, r)
}

// send uploads what the server lacks of a finished run, which is at least its score.
func (l *listing) send(ctx context.Context, r *result.Run) error {
	if !l.uploads || l.report.UploadError != "" {
		return nil
	}
	err := (&run.Job{Store: l.store, Run: r, Upload: l.server, Secrets: l.secrets}).Send(ctx)
	l.noteUpload(r.UploadError)
	return err
}

func (l *listing) noteUpload(failure string) {
	l.report.UploadError = cmp.Or(l.report.UploadError, failure)
}

func (l *listing) fail(ctx context.Context, err error) error {
	if ctx.Err() == nil {
		l.noteUpload(l.secrets.Message(err.Error()))
	}
	return l.halted(ctx)
}

// halted says why nothing more may be paid for, if so.
func (l *listing) halted(ctx context.Context) error {
	if l.report.UploadError != "" {
		return errors.New("the upload failed, so nothing more was run")
	}
	return context.Cause(ctx)
}

func (l *listing) finish(ctx context.Context, status result.Status) {
	if l.server != nil && l.sending == nil {
		return
	}
	l.filed.Status, l.filed.Outcome = status, studio.DescribeOutcome(l.report, l.trialIDs)
	// After a failed upload the server's copy stays open, so that resuming can complete it.
	if l.sending != nil && l.report.UploadError == "" {
		if err := l.sending.Finish(ctx, studio.OptimizationPatch{Status: status, Outcome: l.filed.Outcome}, l.report.Candidates); err != nil {
			_ = l.fail(ctx, err) // there is nothing left to stop
		}
	}
	if err := l.file(l.trials(status)); err != nil {
		l.report.Notes = append(l.report.Notes, fmt.Sprintf("the web page may not show how this ended: %v", err))
	}
}
