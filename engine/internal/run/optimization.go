package run

import (
	"context"
	"iter"

	"github.com/evalspec/evalspec/engine/internal/model"
	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/internal/task"
	"github.com/evalspec/evalspec/engine/result"
)

// OpenModel opens a model of a plan's providers in this process, under the cache, budget and rates of its runs.
func (s *Session) OpenModel(ctx context.Context, p *plan.Plan, name plan.Model) (*model.Model, error) {
	return newExecutor(p, s.Machine, s.Caller(p)).openModel(ctx, name)
}

// OpenProgram opens a plan's command in this process. It answers with text. Close it when done.
func (s *Session) OpenProgram(p *plan.Plan, command *plan.Command) *task.Program {
	return newExecutor(p, s.Machine, s.Caller(p)).openProgram(command, false)
}

// StoreInputs keeps records that are not those of one run.
func StoreInputs(ctx context.Context, s store.Store, owner string, inputs iter.Seq2[result.Input, error]) error {
	size := func(in result.Input) int { return len(in.JSON) }
	return inBatches(inputs, size, func(batch []result.Input) error { return s.PutInputs(ctx, owner, batch) })
}
