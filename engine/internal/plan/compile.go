package plan

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/evalspec/evalspec/dsl"
	"github.com/evalspec/evalspec/engine/internal/dataset"
	"github.com/evalspec/evalspec/engine/internal/limits"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec"
	"github.com/evalspec/evalspec/spec/shape"
)

// Options are what a spec is compiled against.
type Options struct {
	// Env has the function library, and no variables.
	Env *dsl.Env
	// Funcs names the Go tasks that the program has registered.
	Funcs []string
	Flags Flags
	// Sources reads the spec's files; nil reads the disk.
	Sources *spec.Sources
	// OpenData reads the spec's dataset; nil reads files, and leaves a stored dataset unread.
	OpenData func(context.Context, *spec.Dataset, *spec.Sources) (*dataset.Set, spec.Diagnostics)
	// Given replaces the spec's dataset and its selection.
	Given *Given
	// Combination keeps one combination of the matrix.
	Combination map[string]string
	// Skim leaves out the checks that need a second pass over the records, for an editor between keystrokes.
	// Its plans cannot be run.
	Skim bool
	// OnCompile is told what is in scope for each expression and template. It may be nil.
	OnCompile func(*spec.Node, *dsl.Env)
}

// Given is data that is already known: records, or only what a frozen plan remembers of them.
type Given struct {
	Data    *dataset.Set
	Input   *shape.Shape
	Records int
	Bounds  map[string]int
	// Generations is set where the outputs exist already, and overrides num_generations.
	Generations int
}

// compiler holds what the combinations of a spec share.
type compiler struct {
	Options
	ctx    context.Context
	path   string
	spec   *spec.Spec
	found  spec.Diagnostics
	limits limits.Set
	// data has all the records, and selected those of an earlier combination, if they are the same for each.
	data     Given
	selected *dataset.Set
	// storedData is set if the dataset was left on its server.
	storedData bool
}

// builder makes the plan of one combination.
type builder struct {
	*compiler
	plan *Plan
	// data has the records that this combination selects.
	data Given
	// static reads params and metadata, and task adds the record; env is for connection settings.
	static, task *dsl.Env
	output       *shape.Shape
	// scans are the checks that need every record; they share one pass.
	scans []scan
	// generationScans are those that also need every generation's index.
	generationScans []scan
	// promptBytes is the size of the task's requests, over all records.
	promptBytes int
}

// Compile returns a plan for each combination of a spec's matrix, and every mistake that it can find.
// The plans of a spec with errors cannot be run, but still tell an editor what is in scope.
func Compile(ctx context.Context, path string, options Options) ([]*Plan, spec.Diagnostics) {
	if options.Sources == nil {
		options.Sources = spec.NewSources(nil)
	}
	c := &compiler{Options: options, ctx: ctx, path: path}
	if c.spec, c.found = spec.Load(c.Sources, path); c.spec == nil {
		return nil, c.found.Sorted()
	}
	c.readLimits()
	c.readData()
	var plans []*Plan
	for _, combination := range c.combinations() {
		plans = append(plans, c.build(combination))
	}
	c.warnIfUngated(plans)
	return plans, c.found.Sorted()
}

// build runs every stage whatever the others found, so that no mistake hides another.
func (c *compiler) build(combination []choice) *Plan {
	b := &builder{compiler: c, data: c.data, plan: &Plan{Limits: c.limits, StoredData: c.storedData}}
	b.countRun()
	b.compileParams(combination) // first, as every expression may read them
	b.describeRun()
	b.selectRecords()
	b.compileProviders()
	b.compileTask() // gives the type of output
	b.compileLets()
	b.compileEvaluators() // gives the types of scores and statistics
	b.compileRunLevel()
	b.compileUpload()
	b.compileOptimize()
	b.scanRecords() // bounds the fan-out
	b.outline()
	b.outlineOptimize()
	b.checkLimits()
	b.compileBudget() // needs the outline's models
	b.freeze()
	return b.plan
}

func (b *builder) freeze() {
	frozen := &b.plan.Frozen
	frozen.Path, frozen.Flags = b.path, b.Flags
	frozen.Dir, _ = os.Getwd() // without it, paths stay relative to wherever the run goes on
	frozen.Sources = b.Sources.Texts()
	frozen.Combination = b.plan.Run.Combination
	frozen.Input, frozen.Records = b.data.Input, b.data.Records
	frozen.Rescored = b.data.Generations
}

// Thaw builds a frozen plan again. The options give the program's functions and tasks.
func Thaw(ctx context.Context, frozen Frozen, options Options) (*Plan, spec.Diagnostics) {
	options.Sources = spec.SourcesOf(frozen.Sources)
	options.Flags, options.Combination = frozen.Flags, frozen.Combination
	options.Given = &Given{Input: frozen.Input, Records: frozen.Records, Bounds: frozen.Bounds, Generations: frozen.Rescored}
	plans, found := Compile(ctx, frozen.Path, options)
	if found.HasErrors() {
		return nil, slices.DeleteFunc(found, func(d spec.Diagnostic) bool { return d.Severity != spec.Error })
	}
	plans[0].Frozen = frozen
	return plans[0], nil
}

func (c *compiler) warnIfUngated(plans []*Plan) {
	if c.found.HasErrors() {
		return // the goal may be in what could not be read
	}
	run := plans[0].Run
	gated := slices.ContainsFunc(slices.Concat(run.Evaluators, run.RunEvaluators), func(e result.Evaluator) bool {
		return e.Goal != nil || slices.ContainsFunc(e.Statistics, func(s result.Statistic) bool { return s.Goal != nil })
	})
	if !gated {
		c.found.Add(c.spec.Node.Get("evaluators").KeySpan().
			Warnf("no-goal", "this spec has no goal, so no score can fail it").
			Hintf("give an evaluator a goal, such as `goal: {gte: 0.9}`"))
	}
}

// refuseReservedKey reports a user's metadata key that evalspec needs for itself.
func (c *compiler) refuseReservedKey(key *spec.Node, reserved ...string) {
	if key != nil && slices.Contains(reserved, key.Text) {
		c.found.Add(reservedKey(key.Span(), key.Text))
	}
}

func reservedKey(at spec.Span, key string) spec.Diagnostic {
	return at.Errorf("reserved-key", "the metadata key `%s` is taken", key).
		Hintf("choose another name: `%s`, `%s` and an evaluator's dimensions are written into the metadata for you",
			result.ReservedKey, result.ExpectedKey)
}

func slashed(path string) string { return filepath.ToSlash(filepath.Clean(path)) }

func texts(fields []spec.Text) []string {
	var values []string
	for _, field := range fields {
		values = append(values, field.Value)
	}
	return values
}

func names[T any](entries []spec.Named[T]) []string {
	var keys []string
	for _, entry := range entries {
		keys = append(keys, entry.Name.Value)
	}
	return keys
}

func pointer[T any](field spec.Field[T]) *T {
	if !field.IsSet() {
		return nil
	}
	return &field.Value
}
