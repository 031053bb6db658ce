package engine

import (
	"context"

	"github.com/google/uuid"

	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/engine/internal/run"
	"github.com/evalspec/evalspec/engine/result"
)

// Run carries out plans as one group, one after another, and stores and uploads their results.
//
// A missed goal, a failed call or a failed upload is no error: each run says how it ended, and Run.Err sums that up.
// The error is a *UsageError if nothing has run. If ctx ends, it is the cause of that, beside runs that can be resumed.
func (e *Engine) Run(ctx context.Context, plans ...*Plan) ([]*Run, error) {
	g, err := e.newGroup()
	if err != nil {
		return nil, err
	}
	defer g.close()
	for _, p := range plans {
		if err := g.add(ctx, p.compiled, p.NewRun(g.id), &run.Contents{Inputs: p.compiled.Data.Inputs(ctx)}); err != nil {
			return nil, err
		}
	}
	return g.execute(ctx)
}

// NewRun describes a new run of the plan, in a group of runs. It stores nothing.
func (p *Plan) NewRun(group string) *result.Run {
	stored := run.NewRun(p.compiled, group)
	stored.DatasetID = p.datasetID
	return stored
}

// Resume does what runs are missing, with their own stored spec, data and flags: the records that are
// not finished, those with errors, and the upload. With local, nothing is uploaded this time.
func (e *Engine) Resume(ctx context.Context, runs []*Run, local bool) ([]*Run, error) {
	g, err := e.newGroup()
	if err != nil {
		return nil, err
	}
	defer g.close()
	for _, r := range runs {
		if r.store != g.session.Store {
			return nil, usagef("run %s is not in this store, and can be resumed only where it was started", r.ID)
		}
		if r.Trial != nil {
			return nil, usagef("run %s is a step of an optimization, which has acted on its results; resume that instead", r.ID)
		}
		p, err := run.Thaw(ctx, r.store, r.Run, e.compileOptions(Flags{}))
		if err != nil {
			return nil, &UsageError{err}
		}
		p.Upload.Wanted = p.Upload.Wanted && !local
		if err := g.add(ctx, p, r.Run, nil); err != nil {
			return nil, err
		}
	}
	return g.execute(ctx)
}

// group is the runs of one command. All are checked before any is stored, and all are stored before any starts.
type group struct {
	engine  *Engine
	session *run.Session
	id      string
	members []*run.Prepared
}

func (e *Engine) newGroup() (*group, error) {
	session, err := e.Session()
	return &group{engine: e, session: session, id: uuid.NewString()}, err
}

func (g *group) add(ctx context.Context, p *plan.Plan, stored *result.Run, contents *run.Contents) error {
	member, err := g.session.Prepare(ctx, p, stored, contents)
	if err != nil {
		return &UsageError{err}
	}
	g.members = append(g.members, member)
	return nil
}

func (g *group) close() {
	for _, member := range g.members {
		member.Close()
	}
}

func (g *group) execute(ctx context.Context) ([]*Run, error) {
	err := g.session.Execute(ctx, g.members...)
	var runs []*Run
	for _, member := range g.members {
		if member.Run.Summary != nil {
			runs = append(runs, &Run{Run: member.Run, engine: g.engine, store: member.Store, compiled: member.Plan})
		}
	}
	return runs, err
}
