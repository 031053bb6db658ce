package temporal

import (
	"cmp"
	"time"

	"github.com/google/uuid"
	sdk "go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

const (
	// heartbeatTimeout is how long the work of a dead worker waits for another.
	heartbeatTimeout = 10 * time.Second
	// longestActivity only satisfies the server: the spec's timeouts are those of single calls.
	longestActivity = 365 * 24 * time.Hour
	// activityAttempts outlasts many deployments, and still ends a range that kills every worker.
	activityAttempts = 50
)

func execute(ctx workflow.Context, name string, input any) workflow.Future {
	return workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue:           workflow.GetActivityOptions(ctx).TaskQueue,
		StartToCloseTimeout: longestActivity, HeartbeatTimeout: heartbeatTimeout, WaitForCancellation: true,
		RetryPolicy: &sdk.RetryPolicy{InitialInterval: 200 * time.Millisecond, MaximumInterval: 10 * time.Second, MaximumAttempts: activityAttempts},
	}), name, input)
}

func ask[T any](ctx workflow.Context, name string, input any) (answer T, err error) {
	err = execute(ctx, name, input).Get(ctx, &answer)
	return answer, err
}

// lasting gives a context that a cancellation of the workflow does not end.
func lasting(ctx workflow.Context) workflow.Context {
	disconnected, _ := workflow.NewDisconnectedContext(ctx)
	return disconnected
}

func newID(ctx workflow.Context) (id string) {
	_ = workflow.SideEffect(ctx, func(workflow.Context) any { return uuid.NewString() }).Get(&id) // a string is always read back
	return id
}

// Spec is a spec on the workers' disks, with the flags of `evalspec run`.
type Spec struct {
	// Path is inside the folder Permits.Specs.
	Path  string            `json:"path"`
	Set   map[string]string `json:"set,omitempty"`
	Limit int               `json:"limit,omitempty"`
}

// Create compiles a spec, and stores a run with its inputs for each combination of its matrix.
func Create(ctx workflow.Context, spec Spec) ([]Request, error) {
	return ask[[]Request](ctx, createActivity, creation{attempt{ID: newID(ctx)}, spec})
}

// SetUp begins a run: it checks the worker's keys and permits, creates the remote run and uploads the inputs.
// Whatever its error, pass its Setup on to Conclude.
func SetUp(ctx workflow.Context, request Request) (Setup, error) {
	order := opening{attempt: attempt{RunID: request.RunID, ID: request.Attempt}, Local: request.Local, Claimed: request.Attempt != ""}
	if !order.Claimed {
		order.ID = newID(ctx)
	}
	order.Account = cmp.Or(request.Account, order.ID)
	setup := Setup{Attempt: order.attempt}
	var err error
	if request.After != "" {
		err = execute(ctx, awaitActivity, queueing{order.attempt, request.After}).Get(ctx, nil)
	}
	started := workflow.Now(ctx)
	if err == nil {
		err = execute(ctx, setUpActivity, order).Get(ctx, &setup)
	}
	setup.Started = started
	return setup, err
}

// Upload sends records as they are stored, and the run's ending after Conclude. Its future gives true if the upload failed.
// Start it after SetUp, with a context that the workflow's cancellation does not end, or call it after Conclude.
func Upload(ctx workflow.Context, setup Setup) workflow.Future {
	return execute(ctx, uploadActivity, sending{setup.Attempt, setup.Uploads})
}

// Score does what is missing in a range. A lane counts from 0 up to setup.Lanes, and takes one range at a time.
// stopped says that no other range should start, as when the budget is spent.
func Score(ctx workflow.Context, setup Setup, lane int, within Range) (stopped bool, err error) {
	order := scoring{attempt: setup.Attempt, Lane: lane, Lanes: setup.Lanes, Range: within}
	if setup.Children {
		return generateInChild(ctx, order)
	}
	return ask[bool](ctx, scoreActivity, order)
}

// Conclude ends a run: statistics, run evaluators and the verdict. failure is the error of an earlier step, or nil.
// If the workflow was cancelled, so is the run.
func Conclude(ctx workflow.Context, setup Setup, failure error) (Outcome, error) {
	order := ending{
		attempt: setup.Attempt, Cancelled: ctx.Err() != nil, Failed: failure != nil,
		Elapsed: setup.Elapsed + workflow.Now(ctx).Sub(setup.Started).Milliseconds(),
	}
	if !order.Cancelled {
		outcome, err := ask[Outcome](ctx, concludeActivity, order)
		if outcome.Refused = setup.Refused; !sdk.IsCanceledError(err) {
			return outcome, err
		}
		order.Cancelled = true
	}
	return ask[Outcome](lasting(ctx), concludeActivity, order)
}
