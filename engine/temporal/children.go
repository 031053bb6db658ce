package temporal

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/sdk/converter"
	sdk "go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/evalspec/evalspec/engine/internal/limits"
)

// A lane goes on as a new execution once its history has passed either of these, and its children have ended.
const (
	laneEvents = 2000
	laneBytes  = 2 << 20
)

// generation is the order for a range of a `workflow` task. Position counts generations from the first of the run.
type generation struct {
	scoring
	Position int `json:"position"`
}

// page is the next few calls of a range.
type page struct {
	Calls []taskCall `json:"calls"`
	// Next is the position after the page. The records before Complete have no call left.
	Next     int `json:"next"`
	Complete int `json:"complete"`

	Workflow  string        `json:"workflow"`
	TaskQueue string        `json:"task_queue"`
	Timeout   time.Duration `json:"timeout"`
	Attempts  int           `json:"attempts"`
	AtOnce    int           `json:"at_once"`
}

// taskCall is one child workflow: on the way there Data is its argument, and on the way back its result.
type taskCall struct {
	Index      int    `json:"index"`
	Generation int    `json:"generation"`
	Data       []byte `json:"data,omitempty"`
	Error      string `json:"error,omitempty"`
	LatencyMS  int64  `json:"latency_ms,omitempty"`
}

func generateInChild(ctx workflow.Context, order scoring) (stopped bool, err error) {
	err = workflow.ExecuteChildWorkflow(workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
		WorkflowID: fmt.Sprintf("evalspec-%s/%d", order.ID, order.From), TaskQueue: workflow.GetActivityOptions(ctx).TaskQueue, WaitForCancellation: true,
	}), generateWorkflow, generation{scoring: order}).Get(ctx, &stopped)
	return stopped, err
}

// generate is the workflow that runs the children of a range. Each page's outputs are stored and scored
// while the children of the next pages run.
func generate(ctx workflow.Context, order generation) (stopped bool, err error) {
	l := &lane{generation: order, pages: workflow.NewWaitGroup(ctx)}
	for number, info := 0, workflow.GetInfo(ctx); l.From < l.To && l.goesOn(ctx); number++ {
		if number > 0 && (info.GetCurrentHistoryLength() > laneEvents || info.GetCurrentHistorySize() > laneBytes) {
			break
		}
		next, err := ask[page](ctx, loadActivity, l.generation)
		if l.failure = cmp.Or(l.failure, err); err == nil {
			l.start(ctx, number, next)
		}
	}
	l.pages.Wait(ctx)
	if l.From < l.To && l.goesOn(ctx) {
		return false, workflow.NewContinueAsNewError(ctx, generateWorkflow, l.generation)
	}
	return l.stopped, cmp.Or(ctx.Err(), l.failure)
}

type lane struct {
	generation
	pages workflow.WaitGroup
	// running counts children, and kept the pages that are in the store.
	running, kept int
	stopped       bool
	failure       error
}

func (l *lane) goesOn(ctx workflow.Context) bool {
	return !l.stopped && l.failure == nil && ctx.Err() == nil
}

// start returns when all the children of a page have started.
func (l *lane) start(ctx workflow.Context, number int, p page) {
	var outputs []taskCall
	children := workflow.NewWaitGroup(ctx)
	for _, call := range p.Calls {
		if workflow.Await(ctx, func() bool { return l.running < p.AtOnce }) != nil || !l.goesOn(ctx) {
			break
		}
		l.running++
		children.Go(ctx, func(ctx workflow.Context) {
			if output := l.callChild(ctx, &p, call); output.Error == "" || ctx.Err() == nil {
				outputs = append(outputs, output)
			}
			l.running--
		})
	}
	scored := l.scoring
	scored.To, l.From, l.Position = p.Complete, p.Complete, p.Next
	l.pages.Go(ctx, func(ctx workflow.Context) {
		children.Wait(ctx)
		// Pages take turns, since the generations of one record may be on several.
		_ = workflow.Await(lasting(ctx), func() bool { return l.kept == number })
		l.keep(lasting(ctx), outputs)
		if scored.From < scored.To && l.goesOn(ctx) {
			stopped, err := ask[bool](ctx, scoreActivity, scored)
			l.stopped, l.failure = stopped, cmp.Or(l.failure, err)
		}
		l.kept++
	})
}

// keep stores outputs, in as many payloads as they need.
func (l *lane) keep(ctx workflow.Context, outputs []taskCall) {
	for len(outputs) > 0 {
		count, bytes := 1, outputs[0].size()
		for ; count < len(outputs) && bytes+outputs[count].size() <= payloadBytes; count++ {
			bytes += outputs[count].size()
		}
		err := execute(ctx, keepActivity, keeping{l.attempt, l.Lane, outputs[:count]}).Get(ctx, nil)
		l.failure, outputs = cmp.Or(l.failure, err), outputs[count:]
	}
}

// size allows for the fields around the data, and for an error in which JSON escapes every byte.
func (c taskCall) size() int { return 100 + len(c.Data) + 6*len(c.Error) }

// childErrorChars is how much of a child's error is kept.
const childErrorChars = 2000

// callChild starts no child for a call without data, whose answer the cache or its Error has already.
func (l *lane) callChild(ctx workflow.Context, p *page, call taskCall) taskCall {
	if call.Data == nil {
		return call
	}
	// Raw payloads keep the JSON as it is: Go's own types would round large integers.
	argument := converter.NewRawValue(&common.Payload{Metadata: map[string][]byte{converter.MetadataEncoding: []byte(converter.MetadataEncodingJSON)}, Data: call.Data})
	var answer converter.RawValue
	started := workflow.Now(ctx)
	err := workflow.ExecuteChildWorkflow(workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
		WorkflowID: fmt.Sprintf("evalspec-%s/%d/%d", l.ID, call.Index, call.Generation), TaskQueue: p.TaskQueue, WorkflowRunTimeout: p.Timeout,
		RetryPolicy: &sdk.RetryPolicy{MaximumAttempts: int32(p.Attempts)},
	}), p.Workflow, argument).Get(ctx, &answer)
	call.LatencyMS, call.Data = workflow.Now(ctx).Sub(started).Milliseconds(), nil
	switch payload := answer.Payload(); {
	case sdk.IsTimeoutError(err) && !sdk.IsApplicationError(err):
		call.Error = fmt.Sprintf("timed out after %v", p.Timeout)
	case err != nil:
		call.Error = limits.Cut(cmp.Or(errors.Unwrap(err), err).Error(), childErrorChars)
	case len(payload.GetData()) == 0:
		call.Data = []byte("null")
	case len(payload.GetData()) > payloadBytes:
		call.Error = fmt.Sprintf("its result has %d bytes, more than the %d that can be passed on; refer to blobs by URL or id", len(payload.GetData()), payloadBytes)
	default:
		call.Data = payload.GetData()
	}
	return call
}
