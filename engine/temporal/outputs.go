package temporal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"

	"github.com/evalspec/evalspec/engine/internal/call"
	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

// pageCalls is the least that a page holds, if there are so many and they fit in a payload.
const pageCalls = 8

// load makes the arguments of the next children of a range.
func (a *activities) load(ctx context.Context, order generation) (next page, err error) {
	p, err := a.plan(ctx, order.RunID)
	if err != nil {
		return next, err
	}
	task, generations := p.Task, p.Run.NumGenerations
	next = page{
		Next: order.To * generations, Complete: order.To, Workflow: task.Workflow.Name, TaskQueue: task.Workflow.TaskQueue,
		Timeout: task.Timeout, Attempts: task.Attempts, AtOnce: portion(task.Concurrency, order.Lane, order.Lanes),
	}
	bytes := 0
	for position, err := range a.missingOutputs(ctx, order, generations) {
		if err != nil {
			return next, err
		}
		c := taskCall{Index: position / generations, Generation: position % generations}
		_, input, err := a.input(ctx, order.RunID, c.Index)
		if err != nil {
			return next, err
		}
		if c.Data, err = argumentOf(ctx, p, input, c.Generation); err != nil {
			c.Error = err.Error()
		} else if _, err := a.settle(ctx, p, input, c.Generation, taskCall{}); task.Cache && err == nil {
			c.Data = nil
		}
		if bytes += c.size(); len(next.Calls) > 0 && (bytes > payloadBytes || len(next.Calls) >= max(pageCalls, next.AtOnce)) {
			next.Next, next.Complete = position, c.Index
			break
		}
		next.Calls = append(next.Calls, c)
	}
	return next, nil
}

// missingOutputs yields the positions of the generations that have not run, or failed.
func (a *activities) missingOutputs(ctx context.Context, order generation, generations int) iter.Seq2[int, error] {
	return func(yield func(int, error) bool) {
		position := max(order.Position, order.From*generations)
		for record, err := range a.session.Store.Records(ctx, order.RunID, store.RecordQuery{Range: order.Range, WithPartial: true, ScoresOnly: true}) {
			if err != nil {
				yield(0, err)
				return
			}
			for ; position < (record.Index+1)*generations; position++ {
				g := position - record.Index*generations
				if (g < 0 || g >= len(record.Generations) || record.Generations[g].Error != "") && !yield(position, nil) {
					return
				}
			}
		}
		for ; position < order.To*generations && yield(position, nil); position++ {
		}
	}
}

func (a *activities) input(ctx context.Context, runID string, index int) (id string, input any, err error) {
	for stored, err := range a.session.Store.Inputs(ctx, runID, Range{From: index, To: index + 1}) {
		if err == nil {
			input, err = value.Decode(stored.JSON)
		}
		return stored.ID, input, err
	}
	return "", nil, fmt.Errorf("%w run: it has no input %d", store.ErrInvalid, index)
}

// argumentOf has the fields that Mistral's workflow plugin gives a task.
func argumentOf(ctx context.Context, p *plan.Plan, input any, generation int) ([]byte, error) {
	request, err := p.NewFrame(ctx, input, generation).Request()
	if err != nil {
		return nil, err
	}
	var system any
	if p.Run.System != nil {
		system = map[string]any{"name": p.Run.System.Name, "params": request["params"]}
	}
	argument, err := value.Encode(map[string]any{"input_record": input, "system": system, "metadata": p.Run.Metadata})
	if len(argument) > payloadBytes {
		return nil, tooLarge("the workflow's argument", len(argument))
	}
	return argument, err
}

var errNotRun = errors.New("it has not run")

// settle passes what a child gave through the cache and the output schema, as the answer of any other task.
// Where it gave nothing, only the cache can answer.
func (a *activities) settle(ctx context.Context, p *plan.Plan, input any, generation int, output taskCall) (call.Answer, error) {
	request := call.Request{Terms: call.Terms{Policy: call.Policy{Cache: p.Task.Cache}, Repeat: call.Repeat{Generation: generation}}}
	if p.Task.Cache {
		argument, _ := argumentOf(ctx, p, input, generation) // output has the error
		request.Identity = [][]byte{[]byte("workflow"), []byte(p.Task.Workflow.Name), []byte(p.Task.Workflow.TaskQueue), argument}
	}
	if schema := p.Task.Schema; schema != nil {
		request.Accept = func(answer call.Answer) (any, error) {
			if err := schema.Check(answer.Output); err != nil {
				return nil, fmt.Errorf("the output does not match output_schema: %w", err)
			}
			return answer.Output, nil
		}
	}
	request.Attempt = func(context.Context) (answer call.Answer, err error) {
		if output.Data == nil {
			return answer, fmt.Errorf("%s: %s", p.Task.Workflow.Name, cmp.Or(output.Error, errNotRun.Error()))
		}
		if answer.Output, err = value.Decode(output.Data); err != nil {
			err = fmt.Errorf("%s: its result is not JSON: %w", p.Task.Workflow.Name, err)
		}
		answer.Call.LatencyMS = float64(output.LatencyMS)
		return answer, err
	}
	refresh := p.Frozen.Flags.NoCache || output.Data != nil || output.Error != ""
	return call.New(call.Options{Cache: a.session.Store, Refresh: refresh}).Do(ctx, request)
}

type keeping struct {
	attempt
	Lane    int        `json:"lane"`
	Outputs []taskCall `json:"outputs"`
}

// keep stores outputs as records that are half way, for score to finish.
func (a *activities) keep(ctx context.Context, order keeping) (none struct{}, err error) {
	p, err := a.plan(ctx, order.RunID)
	if err != nil {
		return none, err
	}
	held, err := a.take(ctx, order.attempt, "outputs/"+strconv.Itoa(order.Lane))
	if err != nil {
		return none, err
	}
	records := map[int]*result.Record{}
	for _, output := range order.Outputs {
		if records[output.Index] == nil {
			if records[output.Index], err = a.unfinished(ctx, order.RunID, output.Index, p.Run.NumGenerations); err != nil {
				return none, err
			}
		}
		record := records[output.Index]
		answer, err := a.settle(ctx, p, record.Input, output.Generation, output)
		if ctx.Err() != nil || call.IsStop(err) {
			return none, cmp.Or(context.Cause(ctx), err)
		}
		generation := result.Generation{Output: answer.Output, Call: &answer.Call}
		if err != nil {
			generation.Error = err.Error()
		}
		record.Generations[output.Generation] = generation
	}
	return none, held.PutRecords(ctx, order.RunID, slices.Collect(maps.Values(records)))
}

// unfinished returns a record as it stands, or a new one, marked as half way.
func (a *activities) unfinished(ctx context.Context, runID string, index, generations int) (*result.Record, error) {
	only := Range{From: index, To: index + 1}
	for record, err := range a.session.Store.Records(ctx, runID, store.RecordQuery{Range: only, WithPartial: true}) {
		if err == nil {
			record.Partial = true
		}
		return record, err
	}
	id, input, err := a.input(ctx, runID, index)
	notRun := slices.Repeat([]result.Generation{{Error: errNotRun.Error()}}, generations)
	return &result.Record{Index: index, ID: id, Input: input, Generations: notRun, Partial: true}, err
}
