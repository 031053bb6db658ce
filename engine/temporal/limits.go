package temporal

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/evalspec/evalspec/engine/internal/dataset"
	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/spec/value"
)

const (
	// payloadBytes is what fits in Temporal's payload of 2 MB, once base64 has added a third.
	payloadBytes = 1_400_000
	historyBytes = 50 << 20
	// mostChildren is half of the children that Temporal lets a workflow have, and a tenth of its 51,200 events.
	mostChildren = 1000
)

// checkLimits refuses a `workflow` task whose arguments cannot fit. No other plan puts anything of its own into a history.
func checkLimits(p *plan.Plan) error {
	if !hasChildren(p) || p.Data == nil {
		return nil
	}
	largest := slices.MaxFunc(p.Data.Entries(), func(a, b dataset.Entry) int { return a.Size - b.Size })
	rest, err := value.Marshal(map[string]any{"input_record": nil, "system": p.Run.System, "metadata": p.Run.Metadata})
	if err != nil {
		return err
	}
	size := largest.Size + len(rest)
	if size > payloadBytes {
		return tooLarge(fmt.Sprintf("the workflow's argument for record %s, with the params and metadata,", largest.ID), size)
	}
	// An argument is in the history twice, once in base64, and a page waits while a lane's children run.
	atOnce := min(portion(p.Task.Concurrency, 0, trafficOf(p).lanes(p.Run.Records)), p.Run.Records*p.Run.NumGenerations)
	most := min(mostChildren, (historyBytes-laneBytes)/(size*7/3)/2)
	if atOnce > most {
		return fmt.Errorf("%s child workflows at once, with arguments of up to %s bytes, do not fit in one Temporal history, which has room for %s; "+
			"lower the task's `concurrency`, or raise that of the evaluators that call out", count(atOnce), count(size), count(most))
	}
	return nil
}

func tooLarge(what string, size int) error {
	return fmt.Errorf("%s has %s bytes, more than the %s that fit in a Temporal payload; refer to blobs by URL or id", what, count(size), count(payloadBytes))
}

func count(n int) string { return humanize.Comma(int64(n)) }
