package temporal

import (
	"cmp"

	"go.temporal.io/sdk/workflow"

	"github.com/evalspec/evalspec/engine/result"
)

// Evaluate is the workflow that brings a stored run to its end. Start it as a child under WorkflowName.
// A missed goal or a stopped run is no error: the Outcome tells.
func Evaluate(ctx workflow.Context, request Request) (Outcome, error) {
	var progress Progress
	if err := workflow.SetQueryHandler(ctx, ProgressQuery, func() (Progress, error) { return progress, nil }); err != nil {
		return Outcome{}, err
	}
	setup, failure := SetUp(ctx, request)
	if failure != nil {
		outcome, _ := Conclude(ctx, setup, failure) // the first error is the one that explains
		return outcome, failure
	}
	uploading, stopUploading := workflow.NewDisconnectedContext(ctx)
	defer stopUploading()
	upload := Upload(uploading, setup)
	failure = scoreAll(ctx, setup, &progress)
	outcome, err := Conclude(ctx, setup, failure)
	if err != nil {
		return outcome, cmp.Or(failure, err)
	}
	// The upload of a cancelled run has only that to say. Any other may take long, and can be cancelled in its turn.
	if outcome.Status != result.Cancelled && workflow.Await(ctx, upload.IsReady) != nil {
		stopUploading()
	}
	err = upload.Get(lasting(ctx), &outcome.UploadFailed)
	return outcome, cmp.Or(ctx.Err(), failure, err)
}

// scoreAll gives each lane the next range when it has finished its last.
func scoreAll(ctx workflow.Context, setup Setup, progress *Progress) (failure error) {
	*progress = Progress{Finished: setup.Records, Records: setup.Records}
	for _, within := range setup.Ranges {
		progress.Finished -= within.To - within.From
	}
	scoring, cancel := workflow.WithCancel(ctx)
	defer cancel()
	waiting, lanes := setup.Ranges, workflow.NewWaitGroup(ctx)
	for lane := range setup.Lanes {
		lanes.Go(scoring, func(ctx workflow.Context) {
			for len(waiting) > 0 && ctx.Err() == nil {
				within := waiting[0]
				waiting = waiting[1:]
				switch stopped, err := Score(ctx, setup, lane, within); {
				case err != nil:
					failure = cmp.Or(failure, err)
					cancel()
				case stopped:
					waiting = nil
				default:
					progress.Finished += within.To - within.From
				}
			}
		})
	}
	lanes.Wait(ctx)
	return failure
}
