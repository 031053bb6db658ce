package engine

import (
	"cmp"
	"context"
	"strings"

	"github.com/evalspec/evalspec/engine/internal/call"
	"github.com/evalspec/evalspec/engine/internal/dataset"
	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/engine/internal/run"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec"
	"github.com/evalspec/evalspec/spec/value"
)

// Flags change a spec for one command, as those of `evalspec run` do.
type Flags struct {
	// Set gives params as text, which is read as the kind of value that the spec gives them. Params gives them as they are.
	Set    map[string]string
	Params map[string]any
	// Limit keeps only the first records.
	Limit int
	// Concurrency overrides that of the task and of each evaluator.
	Concurrency int
	// NoCache asks again for what the cache has.
	NoCache bool
	// Local uploads nothing, whatever the spec says. UploadURL uploads to that server, whatever it says.
	Local     bool
	UploadURL string
}

// Plan is a spec that is ready to run, for one combination of its matrix.
type Plan struct {
	result.Outline
	// Warnings are those of the whole spec.
	Warnings spec.Diagnostics

	compiled *plan.Plan
	// datasetID is that of a stored dataset.
	datasetID string
}

// SpecError lists what is wrong with a spec or its data, warnings included. Nothing has run.
type SpecError struct{ Diagnostics spec.Diagnostics }

func (e *SpecError) Error() string {
	var text strings.Builder
	spec.Render(&text, e.Diagnostics, false)
	return strings.TrimSpace(text.String())
}

// Check finds every mistake in a spec and its data, and outlines its runs. It starts no process, opens no
// connection and needs no key. There are no outlines beside errors, unless all of those are limits.
func (e *Engine) Check(ctx context.Context, path string, flags Flags) ([]result.Outline, spec.Diagnostics) {
	plans, found := plan.Compile(ctx, path, e.compileOptions(flags))
	for _, d := range found {
		if d.Severity == spec.Error && d.Code != "limit" {
			return nil, found
		}
	}
	var outlines []result.Outline
	for _, p := range plans {
		outlines = append(outlines, p.Outline)
	}
	return outlines, found
}

// Compile returns a plan for each combination of a spec's matrix, or a *SpecError.
// It is Check, except that it reads a dataset that is stored on a server.
func (e *Engine) Compile(ctx context.Context, path string, flags Flags) ([]*Plan, error) {
	options := e.compileOptions(flags)
	if err := checkParams(&options.Flags); err != nil {
		return nil, err
	}
	compiled, found := plan.Compile(ctx, path, options)
	var datasetID string
	if !found.HasErrors() && compiled[0].StoredData {
		options.OpenData = e.storedDataOpener(compiled[0], &datasetID)
		compiled, found = plan.Compile(ctx, path, options)
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if found.HasErrors() {
		return nil, &SpecError{found}
	}
	plans := make([]*Plan, len(compiled))
	for i, p := range compiled {
		plans[i] = &Plan{Outline: p.Outline, Warnings: found, compiled: p, datasetID: datasetID}
	}
	return plans, nil
}

// checkParams turns a program's own values into JSON values.
func checkParams(flags *plan.Flags) error {
	given := flags.Params
	flags.Params = make(map[string]any, len(given))
	for name, param := range given {
		v, err := value.From(param)
		switch v.(type) {
		case nil, []any, map[string]any:
			return usagef("the param %s is not a string, a number or a boolean", name)
		}
		if flags.Params[name] = v; err != nil {
			return usagef("the param %s: %w", name, err)
		}
	}
	return nil
}

// storedDataOpener reads a dataset from the server that the plan uploads to, else from that of the store.
func (e *Engine) storedDataOpener(p *plan.Plan, id *string) func(context.Context, *spec.Dataset, *spec.Sources) (*dataset.Set, spec.Diagnostics) {
	return func(ctx context.Context, d *spec.Dataset, sources *spec.Sources) (*dataset.Set, spec.Diagnostics) {
		secrets := new(call.Secrets)
		name := cmp.Or(d.Studio.Slug.Value, d.Studio.ID.Value)
		refuse := func(err error) (*dataset.Set, spec.Diagnostics) {
			return nil, spec.Diagnostics{d.Studio.Node.Span().Errorf("unreadable", "cannot read the dataset `%s`: %s", name, secrets.Message(err.Error())).
				Hintf("it is read from `upload.url`, --upload or --store; `evalspec dataset list` shows what a server has")}
		}
		url, err := run.UploadURL(ctx, p, e.options.Getenv, secrets)
		if err != nil {
			return refuse(err)
		}
		server, err := e.server(url)
		if err != nil {
			return refuse(err)
		}
		stored, err := server.Dataset(ctx, name)
		if err != nil {
			return refuse(err)
		}
		*id = stored.ID
		return dataset.OfRecords(ctx, name, server.DatasetInputs(ctx, stored), d, sources)
	}
}

// Test runs the `tests` of a spec's evaluators, with no task and no model. The error may be a *SpecError.
func (e *Engine) Test(ctx context.Context, path string) ([]result.Test, error) {
	plans, found := plan.Compile(ctx, path, e.compileOptions(Flags{}))
	if found.HasErrors() {
		return nil, &SpecError{found}
	}
	return run.Test(ctx, plans[0], e.machine())
}
