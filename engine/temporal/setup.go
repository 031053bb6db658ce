package temporal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"strconv"

	"github.com/google/uuid"
	"go.temporal.io/sdk/activity"

	"github.com/evalspec/evalspec/engine"
	"github.com/evalspec/evalspec/engine/internal/call"
	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/engine/internal/run"
	"github.com/evalspec/evalspec/engine/internal/studio"
	"github.com/evalspec/evalspec/engine/internal/upload"
	"github.com/evalspec/evalspec/engine/result"
)

type creation struct {
	attempt
	Spec Spec `json:"spec"`
}

func (a *activities) create(ctx context.Context, order creation) (requests []Request, err error) {
	if a.permits == nil || a.permits.Specs == "" || !filepath.IsLocal(order.Spec.Path) {
		return nil, refusal(fmt.Errorf("%s is not inside Permits.Specs", order.Spec.Path))
	}
	plans, err := a.engine.Compile(ctx, filepath.Join(a.permits.Specs, order.Spec.Path), engine.Flags{Set: order.Spec.Set, Limit: order.Spec.Limit})
	if err != nil {
		return nil, refusal(err)
	}
	for i, p := range plans {
		compiled, stored := p.Compiled(), p.NewRun(order.ID)
		if err := checkLimits(compiled); err != nil {
			return nil, refusal(err)
		}
		// A retry stores the same runs again.
		stored.ID = uuid.NewSHA1(uuid.Nil, []byte(order.ID+"/"+strconv.Itoa(i))).String()
		if err := run.Create(ctx, a.session.Store, stored, run.Contents{Inputs: compiled.Data.Inputs(ctx)}, compiled.Frozen); err != nil {
			return nil, err
		}
		requests = append(requests, Request{RunID: stored.ID, Account: order.ID})
	}
	return requests, nil
}

type queueing struct {
	attempt
	After string `json:"after"`
}

func (a *activities) await(ctx context.Context, order queueing) (struct{}, error) {
	ctx, stop := untilWorkerStops(ctx)
	defer stop()
	c := activity.GetClient(ctx)
	_ = c.GetWorkflow(ctx, order.After, "").Get(ctx, nil) // how it ended is its own affair
	if running, err := isRunning(ctx, c, order.After); running || err != nil {
		return struct{}{}, errHandedOver
	}
	return struct{}{}, nil
}

// untilWorkerStops is for an activity that has nothing to finish first.
func untilWorkerStops(parent context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(parent)
	go func() {
		select {
		case <-activity.GetWorkerStopChannel(parent):
			cancel(errHandedOver)
		case <-ctx.Done():
		}
	}()
	return ctx, func() { cancel(nil) }
}

type opening struct {
	attempt
	Local bool `json:"local,omitempty"`
	// Claimed is set if the client has made the claim.
	Claimed bool `json:"claimed,omitempty"`
}

func (a *activities) setUp(ctx context.Context, order opening) (setup Setup, err error) {
	stored, err := a.session.Store.Run(ctx, order.RunID)
	if err != nil {
		return setup, err
	}
	order.RunID = stored.ID
	if !order.Claimed {
		if err := a.claim(ctx, order.attempt); err != nil {
			return setup, err
		}
	}
	held, err := a.take(ctx, order.attempt, "run")
	if err != nil {
		return setup, err
	}
	linkToWorkflow(stored, activity.GetInfo(ctx))
	job := &run.Job{Store: held, Run: stored, Secrets: new(call.Secrets)}
	if err := job.Begin(ctx); err != nil {
		return setup, err
	}
	setup = Setup{Attempt: order.attempt, Records: stored.Records, Elapsed: stored.Elapsed}
	if job.Plan, err = a.plan(ctx, stored.ID); err == nil {
		err = a.checkKeys(ctx, job, !order.Local)
	}
	if setup.Refused = errors.Is(err, errRefused); setup.Refused {
		return setup, a.stop(ctx, order.attempt, job.Secrets.Message(err.Error()))
	} else if err != nil {
		return setup, err
	}
	if job.Upload != nil {
		stopped := sendInputs(ctx, job)
		if err := cmp.Or(context.Cause(ctx), held.PutRun(ctx, stored)); err != nil {
			return setup, err
		}
		if stopped != nil {
			return setup, a.stop(ctx, order.attempt, stopped.Error())
		}
	}
	pending, revision, err := backlog(ctx, held, stored.ID, stored.Records)
	setup.Ranges, setup.Lanes = layOut(job.Plan, pending)
	setup.Attempt.Revision, setup.Children, setup.Uploads = revision, hasChildren(job.Plan), job.Upload != nil
	return setup, err
}

func (a *activities) claim(ctx context.Context, at attempt) error {
	unlock, err := run.TakeOver(ctx, a.session.Store, at.RunID)
	if err != nil {
		return err
	}
	defer unlock()
	return run.PutClaim(ctx, a.session.Store, at.RunID, run.Claim{Attempt: at.ID, Workflow: activity.GetInfo(ctx).WorkflowExecution.ID})
}

// linkToWorkflow uses the keys by which Mistral's console links a run to its execution.
func linkToWorkflow(stored *result.Run, info activity.Info) {
	linked := map[string]any{}
	maps.Copy(linked, stored.Info)
	linked["workflow"] = map[string]any{
		"name": info.WorkflowType.Name, "execution_id": info.WorkflowExecution.ID, "run_id": info.WorkflowExecution.RunID,
		"namespace": info.Namespace,
	}
	stored.Info = linked
}

// checkKeys makes the checks of a local run on this worker, and sets job.Upload.
func (a *activities) checkKeys(ctx context.Context, job *run.Job, uploads bool) error {
	executor, err := a.executor(ctx, lanePlan(job.Plan, 0, 1), call.New(call.Options{Secrets: job.Secrets}))
	if err != nil {
		return err
	}
	executor.Close()
	if !uploads {
		return nil
	}
	return a.resolveUpload(ctx, job)
}

func (a *activities) executor(ctx context.Context, p *plan.Plan, caller *call.Caller) (*run.Executor, error) {
	executor, err := run.NewExecutor(ctx, p, a.permits.lend(a.session.Machine), caller)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), refusal(err))
	}
	return executor, nil
}

func (a *activities) resolveUpload(ctx context.Context, job *run.Job) error {
	if err := job.ResolveUpload(ctx, a.session.Machine.Getenv); err != nil {
		return cmp.Or(context.Cause(ctx), refusal(err))
	}
	if err := a.permits.admitUpload(job.Upload, a.session.Machine.Getenv); err != nil {
		return refusal(err)
	}
	return nil
}

// sendInputs comes before the first task, so that a bad key costs nothing. It returns why no task may start, if so.
func sendInputs(ctx context.Context, job *run.Job) (stopped error) {
	sending, err := upload.Start(ctx, job.Store, job.Run, *job.Upload)
	if err != nil {
		job.NoteUpload(ctx, nil, err)
		return run.ErrUploadNotStarted
	}
	if err := sending.Finish(ctx, job.Run); errors.Is(err, studio.ErrRejected) {
		job.NoteUpload(ctx, sending, err)
		return run.ErrUploadRejected
	}
	job.NoteUpload(ctx, sending, nil) // after any other failure, the upload has another go
	return nil
}
