package temporal

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	sdk "go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/evalspec/evalspec/engine"
	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/engine/internal/run"
	"github.com/evalspec/evalspec/engine/internal/store"
)

// WorkerOptions are those that suit these workflows: a cancellation arrives within a second, ranges spread over
// the workers, and a worker that is stopped stores the calls that it has in flight.
func WorkerOptions() worker.Options {
	return worker.Options{
		MaxHeartbeatThrottleInterval: time.Second, DisableEagerActivities: true, WorkerStopTimeout: 30 * time.Second,
		DeadlockDetectionTimeout: heartbeatTimeout / 2, // scoring keeps every core busy
	}
}

// Register adds the workflows and their activities to a worker. They use the engine's store, tasks, functions and environment.
func Register(registry worker.Registry, e *engine.Engine, permits Permits) error {
	session, err := e.Session()
	if err == nil {
		(&activities{engine: e, session: session, permits: &permits}).register(registry)
	}
	return err
}

// Work runs a worker on a task queue until ctx ends. It calls ready once the store has answered and the worker has started.
func Work(ctx context.Context, c client.Client, queue string, e *engine.Engine, permits Permits, ready func()) error {
	options := WorkerOptions()
	fatal := make(chan error, 1)
	options.OnFatalError = func(err error) { fatal <- err }
	w := worker.New(c, queue, options)
	if err := Register(w, e, permits); err != nil {
		return err
	}
	if _, err := e.Runs(ctx, 1); err != nil {
		return err
	}
	if err := w.Start(); err != nil {
		return err
	}
	ready()
	select {
	case err := <-fatal:
		return err
	case <-ctx.Done():
		w.Stop()
		return nil
	}
}

// activities is a worker's side of every run.
type activities struct {
	engine  *engine.Engine
	session *run.Session
	// permits is nil in the worker of a Backend, which runs its own user's specs.
	permits *Permits

	mutex sync.Mutex
	plans map[string]*plan.Plan
}

func (a *activities) register(registry worker.Registry) {
	registerWorkflows(registry)
	for name, function := range map[string]any{
		createActivity: guarded(a, a.create), awaitActivity: guarded(a, a.await), setUpActivity: guarded(a, a.setUp),
		scoreActivity: guarded(a, a.score), loadActivity: guarded(a, a.load), keepActivity: guarded(a, a.keep),
		concludeActivity: guarded(a, a.conclude), uploadActivity: guarded(a, a.upload),
	} {
		registry.RegisterActivityWithOptions(function, activity.RegisterOptions{Name: name})
	}
}

type workflowRegistry interface {
	RegisterWorkflowWithOptions(function any, options workflow.RegisterOptions)
}

func registerWorkflows(registry workflowRegistry) {
	registry.RegisterWorkflowWithOptions(Evaluate, workflow.RegisterOptions{Name: WorkflowName})
	registry.RegisterWorkflowWithOptions(generate, workflow.RegisterOptions{Name: generateWorkflow})
}

// pulse is how often an activity shows that it is alive, and looks for word from the others.
const pulse = 250 * time.Millisecond

// guarded makes an activity heartbeat, and keeps its error, which may quote a record, out of the history.
func guarded[In interface{ which() attempt }, Out any](a *activities, work func(context.Context, In) (Out, error)) func(context.Context, In) (Out, error) {
	return func(ctx context.Context, in In) (out Out, err error) {
		defer atEachPulse(ctx, func(context.Context) { activity.RecordHeartbeat(ctx) })()
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
			if err != nil {
				err = a.forHistory(ctx, in.which(), err)
			}
		}()
		return work(ctx, in)
	}
}

var (
	errHandedOver = errors.New("the worker gave up its part, for another to go on with")
	errRefused    = errors.New("the worker refused")
)

func (a *activities) forHistory(ctx context.Context, at attempt, err error) error {
	switch {
	case wasCancelled(ctx):
		return context.Cause(ctx)
	case ctx.Err() != nil || errors.Is(err, errHandedOver):
		return errHandedOver
	}
	activity.GetLogger(ctx).Error("the activity failed", "run", at.RunID, "error", err)
	if errors.Is(err, store.ErrNotFound) {
		return sdk.NewNonRetryableApplicationError("the worker's store does not have the run; start every worker with the --store of the run", "NotInStore", nil)
	}
	_ = a.session.Store.PutNote(ctx, at.ID, failureNote, []byte(err.Error())) // the store may be what failed
	return sdk.NewApplicationErrorWithOptions("the worker's log says why", "Failed", sdk.ApplicationErrorOptions{
		NonRetryable: errors.Is(err, store.ErrInvalid) || errors.Is(err, store.ErrFull) || errors.Is(err, errRefused) || errors.Is(err, errSuperseded),
	})
}

// wasCancelled tells the workflow's wish from the other ends of an activity's context, such as a server that is away.
func wasCancelled(ctx context.Context) bool { return sdk.IsCanceledError(context.Cause(ctx)) }

// atEachPulse calls tick until ctx ends, or the function that it returns is called.
func atEachPulse(ctx context.Context, tick func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var ticking sync.WaitGroup
	ticking.Go(func() {
		for ticks := time.Tick(pulse); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
				tick(ctx)
			}
		}
	})
	return func() {
		cancel()
		ticking.Wait()
	}
}

// keptPlans bounds the plans that a worker keeps compiled.
const keptPlans = 32

// plan returns a run's plan. An error that matches errRefused is one that every attempt would meet.
func (a *activities) plan(ctx context.Context, runID string) (*plan.Plan, error) {
	a.mutex.Lock()
	p := a.plans[runID]
	a.mutex.Unlock()
	if p != nil {
		return p, nil
	}
	frozen, err := run.Frozen(ctx, a.session.Store, runID)
	if errors.Is(err, run.ErrNoPlan) {
		return nil, refusal(err)
	} else if err != nil {
		return nil, err
	}
	p, found := plan.Thaw(ctx, frozen, a.session.Compile)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if p == nil {
		return nil, refusal(fmt.Errorf("the spec does not compile there: %s", found[0]))
	}
	if err := a.permits.admit(p); err != nil {
		return nil, refusal(err)
	}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.plans == nil || len(a.plans) >= keptPlans {
		a.plans = map[string]*plan.Plan{}
	}
	a.plans[runID] = p
	return p, nil
}

func refusal(cause error) error { return fmt.Errorf("%w: %w", errRefused, cause) }
