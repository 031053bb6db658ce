package temporal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/google/uuid"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	sdk "go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"

	"github.com/evalspec/evalspec/engine"
	"github.com/evalspec/evalspec/engine/internal/run"
	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

// cancelPatience is how long an interrupted client waits for the workflow to end the run.
const cancelPatience = 10 * time.Second

// runner is the client's side of one run.
type runner struct {
	Options
	session *run.Session
	job     *run.Job
	client  client.Client
	at      place
	// own is nil unless this process is the only worker.
	own *activities

	workflowID, attempt string
	started             bool
	// revision is that of the last record that the hooks need not hear of.
	revision int64
	unlock   func()
	// forget ends the watch for an interruption.
	forget func() bool
	// patient ends a while after an interruption.
	patient context.Context
	closing sync.Once
}

func (r *runner) Close() {
	r.closing.Do(func() {
		r.forget()
		r.unlock()
		r.client.Close()
	})
}

// Start hands over a run that has workers elsewhere. All the runs of a command are cancelled at once.
func (r *runner) Start(ctx context.Context, after run.Runner) error {
	if r.own != nil {
		return nil
	}
	var request Request
	if before, ok := after.(*runner); ok && before.own == nil && before.at == r.at {
		request.After = before.workflowID
	}
	defer r.unlock()
	return r.start(ctx, r.at.TaskQueue, request)
}

func (r *runner) start(interruptible context.Context, queue string, request Request) (err error) {
	ctx, s, stored := context.WithoutCancel(interruptible), r.job.Store, r.job.Run
	if r.session.OnRecord != nil {
		if _, r.revision, err = backlog(ctx, s, stored.ID, stored.Records); err != nil {
			return err
		}
	}
	if !r.started {
		if err := r.submit(ctx, queue, request); err != nil {
			return cmp.Or(r.readBack(ctx, err), err)
		}
	}
	var giveUp context.CancelFunc
	r.patient, giveUp = context.WithCancel(ctx)
	r.forget = context.AfterFunc(interruptible, func() {
		time.AfterFunc(cancelPatience, giveUp)
		if err := r.client.CancelWorkflow(r.patient, r.workflowID, ""); err != nil && r.own == nil {
			r.Notify(fmt.Sprintf("cannot cancel the workflow %s: %v", r.workflowID, err))
		}
	})
	return nil
}

func (r *runner) submit(ctx context.Context, queue string, request Request) error {
	s, stored := r.job.Store, r.job.Run
	r.attempt = uuid.NewString()
	note, err := value.Marshal(r.at)
	if err == nil {
		err = s.PutNote(ctx, stored.ID, placeNote, note)
	}
	if err == nil {
		err = run.PutClaim(ctx, s, stored.ID, run.Claim{Attempt: r.attempt, Workflow: r.workflowID, Private: r.own != nil})
	}
	if err == nil {
		err = r.job.Begin(ctx)
	}
	if err != nil {
		return err
	}
	request.RunID, request.Attempt, request.Account, request.Local = stored.ID, r.attempt, r.session.Account(r.job.Plan), !r.job.Plan.Upload.Wanted
	// A workflow that is still there lost its only worker with an earlier client.
	_, err = r.client.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: r.workflowID, TaskQueue: queue, WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_TERMINATE_EXISTING,
	}, WorkflowName, request)
	if err != nil {
		return fmt.Errorf("cannot start its workflow: %w", err)
	}
	return nil
}

func (r *runner) Execute(ctx context.Context) error {
	if r.Detach {
		return r.detach(ctx)
	}
	if r.own != nil {
		if ctx.Err() != nil {
			return cmp.Or(r.job.End(ctx, nil), context.Cause(ctx))
		}
		queue, options := DefaultTaskQueue+"-"+uuid.NewString(), WorkerOptions()
		options.DisableEagerActivities = false
		w := worker.New(r.client, queue, options)
		r.own.register(w)
		if err := w.Start(); err != nil {
			return cmp.Or(r.job.End(ctx, err), err)
		}
		defer w.Stop()
		if err := r.start(ctx, queue, Request{}); err != nil {
			return err
		}
	}
	lasting := context.WithoutCancel(ctx)
	stopReporting := atEachPulse(lasting, func(context.Context) { r.report(lasting) })
	outcome, failure := r.wait(r.patient)
	stopReporting()
	r.report(lasting)
	if err := r.readBack(ctx, failure); err != nil {
		return err
	}
	if outcome.Refused {
		return &engine.UsageError{Err: fmt.Errorf("%s: %s; then resume run %s", r.job.Run.Spec, r.job.Run.Stopped, r.job.Run.ID)}
	}
	return context.Cause(ctx)
}

func (r *runner) detach(ctx context.Context) error {
	stored := r.job.Run
	stored.Status, stored.Stopped = result.Running, "it is still going on"
	r.Notify(fmt.Sprintf("run %s goes on in the workflow %s; to attach: evalspec resume %[1]s", stored.ID, r.workflowID))
	return run.Summarize(ctx, r.job.Store, stored)
}

// wait sits out a server that is away.
func (r *runner) wait(ctx context.Context) (outcome Outcome, err error) {
	for told := false; ; told = true {
		err = r.client.GetWorkflow(ctx, r.workflowID, "").Get(ctx, &outcome)
		if _, ended := errors.AsType[*sdk.WorkflowExecutionError](err); ended || err == nil || ctx.Err() != nil {
			return outcome, err
		}
		if running, describing := isRunning(ctx, r.client, r.workflowID); !running && describing == nil && told {
			return outcome, err
		}
		if !told {
			r.Notify(fmt.Sprintf("lost touch with Temporal at %s, and trying again: %v", r.at.Address, err))
		}
		time.Sleep(time.Second)
	}
}

// report tells the hooks what the workers have stored. What one reading misses, the next finds.
func (r *runner) report(ctx context.Context) {
	s, stored := r.job.Store, r.job.Run
	if r.session.OnRecord != nil {
		for record, err := range s.Records(ctx, stored.ID, store.RecordQuery{AfterRevision: new(r.revision)}) {
			if err != nil {
				break
			}
			r.revision = record.Revision
			r.session.OnRecord(stored, record)
		}
	}
	if r.session.OnProgress != nil {
		if finished, err := s.Progress(ctx, stored.ID); err == nil {
			r.session.OnProgress(stored, finished)
		}
	}
}

// readBack takes the run from the store, and ends it if its workflow has not, as when that was terminated.
func (r *runner) readBack(interruptible context.Context, failure error) error {
	ctx, s := context.WithoutCancel(interruptible), r.job.Store
	claim, err := run.ClaimOf(ctx, s, r.job.Run.ID)
	if err != nil {
		return err
	}
	stored, err := s.Run(ctx, r.job.Run.ID)
	if err != nil {
		return err
	}
	*r.job.Run = *stored
	switch {
	case claim.Attempt != "" && claim.Attempt == r.attempt:
		// The claim goes first, which silences the activities that are left.
		if err := run.PutClaim(ctx, s, stored.ID, run.Claim{}); err != nil {
			return err
		}
		// A workflow that no worker came for would keep the next resume waiting. Any other has ended, or is out of reach.
		brief, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		_ = r.client.TerminateWorkflow(brief, r.workflowID, "", "its client has ended the run")
		return r.job.End(interruptible, fmt.Errorf("its workflow did not finish it: %w", innermost(cmp.Or(failure, errSuperseded))))
	case stored.Summary == nil:
		r.job.Run.Stopped = cmp.Or(stored.Stopped, "something else has taken it over")
		return run.Summarize(ctx, s, r.job.Run)
	case failure != nil && interruptible.Err() == nil && r.job.Plan.Upload.Wanted && stored.Status == result.Completed:
		r.job.Run.UploadError = cmp.Or(stored.UploadError, "its workflow ended first: "+innermost(failure).Error())
		return s.PutRun(ctx, r.job.Run)
	}
	return nil
}

// innermost drops the layers of ids that the SDK puts around an error.
func innermost(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
