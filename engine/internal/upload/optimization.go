package upload

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/internal/studio"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

// Optimization is a search and its trials on their way to one server. Its runs go up as any others do.
type Optimization struct {
	config     Config
	remote     *studio.Remote
	store      store.Store
	owner, key string
	sent       sentOptimization
	// open is false once the server's copy has completed.
	open bool
	// inDoubt is set while an earlier process may have created a trial that sent does not have.
	inDoubt bool
}

// sentOptimization is what the server has.
type sentOptimization struct {
	// Tag is saved before the optimization is created, so that it can be found if the answer is lost.
	Tag string `json:"tag"`
	ID  string `json:"id,omitempty"`
	URL string `json:"url,omitempty"`
	// Trials has an id for each candidate.
	Trials []string `json:"trials,omitempty"`
	// Runs lists the runs that go up under these trials.
	Runs []string `json:"runs,omitempty"`
}

// StartOptimization finds the server's copy of the optimization with an id, or creates one where run belongs.
// A copy that failed or was cancelled cannot go on, so it is sent afresh.
func StartOptimization(ctx context.Context, s store.Store, id string, run *result.Run, settings studio.OptimizationSettings, config Config) (*Optimization, error) {
	o := &Optimization{config: config, remote: config.Remote(), store: s, owner: id, key: fmt.Sprintf("upload/%016x", xxh3.HashString(config.URL)), open: true}
	note, err := s.Note(ctx, o.owner, o.key)
	if err == nil && note != nil {
		err = value.Unmarshal(note, &o.sent)
	}
	if err == nil && o.sent.ID != "" {
		err = o.find(ctx)
	}
	if err == nil && o.sent.ID == "" {
		err = o.create(ctx, run, settings)
	}
	if err != nil {
		return nil, fmt.Errorf("start the upload of the optimization: %w", err)
	}
	return o, nil
}

func (o *Optimization) find(ctx context.Context) error {
	return o.remote.Retry.Do(ctx, func() error {
		there, err := o.remote.Optimization(ctx, o.sent.ID)
		switch status, _ := studio.StatusOf(err); {
		case status == http.StatusNotFound || err == nil && ended(there.Status):
			o.sent = sentOptimization{}
		case err != nil:
			return err
		default:
			o.open, o.inDoubt = there.Status != result.Completed, true
		}
		return nil
	})
}

func (o *Optimization) create(ctx context.Context, run *result.Run, settings studio.OptimizationSettings) (err error) {
	request := studio.OptimizationRequest{OptimizationSettings: settings}
	if request.ProjectSlug, request.EvaluationSlug, err = o.remote.Locate(ctx, run); err != nil {
		return err
	}
	// A run can do with its evaluation's slug alone, and an optimization cannot.
	if request.ProjectSlug = cmp.Or(request.ProjectSlug, run.Project.Slug); request.ProjectSlug == "" {
		err := o.remote.Retry.Do(ctx, func() error {
			project, err := o.remote.EnsureProject(ctx, cmp.Or(run.Project.Name, studio.DefaultProject))
			if err == nil {
				request.ProjectSlug = project.Slug
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	unsure := o.sent.Tag != ""
	o.sent.Tag = cmp.Or(o.sent.Tag, studio.NewTag())
	if err := o.save(ctx); err != nil {
		return err
	}
	there, err := o.remote.CreateOptimization(ctx, request, o.sent.Tag, unsure)
	if err != nil {
		return err
	}
	o.sent.ID, o.sent.URL = there.ID, o.remote.OptimizationURL(there)
	return o.save(ctx)
}

func (o *Optimization) save(ctx context.Context) error {
	note, err := value.Marshal(o.sent)
	if err != nil {
		return err
	}
	return o.store.PutNote(ctx, o.owner, o.key, note)
}

// Place returns the server's id for the optimization, and its page, which may be "".
func (o *Optimization) Place() (id, url string) { return o.sent.ID, o.sent.URL }

// SendTrials creates a trial for each candidate that has none, and returns the ids of all.
func (o *Optimization) SendTrials(ctx context.Context, candidates []*result.Candidate) ([]string, error) {
	for len(o.sent.Trials) < len(candidates) {
		trial, err := o.remote.CreateTrial(ctx, o.sent.ID, studio.DescribeTrial(candidates[len(o.sent.Trials)], o.sent.Trials), o.inDoubt)
		if err != nil {
			return nil, fmt.Errorf("create a trial: %w", err)
		}
		o.sent.Trials, o.inDoubt = append(o.sent.Trials, trial.ID), false
		if err := o.save(context.WithoutCancel(ctx)); err != nil {
			return nil, err
		}
	}
	return o.sent.Trials[:len(candidates)], nil
}

// Adopt makes a run's next upload start afresh, unless it has gone up under this optimization:
// the API ties a run to its trial only as it creates the run.
func (o *Optimization) Adopt(ctx context.Context, run *result.Run) error {
	if slices.Contains(o.sent.Runs, run.ID) {
		return nil
	}
	j, err := openJournal(ctx, o.store, run, o.config.URL)
	if err != nil {
		return err
	}
	j.reset()
	if err := j.save(ctx); err != nil {
		return err
	}
	o.sent.Runs = append(o.sent.Runs, run.ID)
	return o.save(ctx)
}

// Beat says that the search goes on. It ignores a failure, which the next write will meet if it lasts.
// It may be called while other methods run.
func (o *Optimization) Beat(ctx context.Context) {
	if o.open {
		_ = o.remote.PatchOptimization(ctx, o.sent.ID, studio.OptimizationPatch{Status: result.Running})
	}
}

// Finish ends each trial, and then the optimization. If ctx has ended, it tries for two seconds.
func (o *Optimization) Finish(ctx context.Context, ending studio.OptimizationPatch, candidates []*result.Candidate) (err error) {
	if !o.open {
		return nil
	}
	if ctx.Err() != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), o.config.pace.withDefaults().farewell)
		defer cancel()
	}
	for i := 0; i < min(len(candidates), len(o.sent.Trials)) && err == nil; i++ {
		patch := studio.TrialPatch{Status: studio.TrialStatus(candidates[i], ending.Status), Resolution: new(string(candidates[i].Resolution))}
		err = o.remote.Retry.Do(ctx, func() error { return o.remote.PatchTrial(ctx, o.sent.Trials[i], patch) })
	}
	if err == nil {
		err = o.remote.Retry.Do(ctx, func() error { return o.remote.PatchOptimization(ctx, o.sent.ID, ending) })
	}
	if err != nil {
		return fmt.Errorf("finish the uploaded optimization: %w", err)
	}
	return nil
}
