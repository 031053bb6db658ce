package optimize

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/evalspec/evalspec/dsl"
	"github.com/evalspec/evalspec/engine"
	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/engine/internal/run"
	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/internal/task"
	"github.com/evalspec/evalspec/engine/result"
)

// lab is the laboratory of real runs and a real mutator. It looks in the store before it asks either.
type lab struct {
	*state
	session *run.Session
	id      string
	options Options

	baseline  *plan.Plan
	objective objective
	ask       asker
	// program is nil unless the mutator is a command.
	program *task.Program
	listing *listing
	report  *result.Optimization
}

// prepare makes every check that costs nothing. Its error is the user's to mend.
func (l *lab) prepare(ctx context.Context, e *engine.Engine) (err error) {
	if l.baseline, err = l.compile(ctx, nil, l.Frozen.Records); err != nil {
		return fmt.Errorf("the spec of optimization %s does not compile in this program: %w", l.id, err)
	}
	l.objective = objectiveOf(l.baseline.Run.Evaluators, l.baseline.Optimize.Objective)
	if l.Write = l.Write || l.options.Write; l.Write && len(l.Answers) == 0 {
		if err := checkWritable(l.baseline); err != nil {
			return fmt.Errorf("a winner could not be written: %w", err)
		}
	}
	rehearsal, err := l.session.Prepare(ctx, l.baseline, run.NewRun(l.baseline, l.id), nil)
	if err != nil {
		return err
	}
	rehearsal.Close()
	if err := l.openMutator(ctx); err != nil {
		return err
	}
	storeAPI, err := e.StoreAPI()
	if err != nil {
		return err
	}
	l.listing, err = newListing(ctx, l.session, storeAPI, l.baseline, l.objective)
	return err
}

func (l *lab) openMutator(ctx context.Context) error {
	switch options := l.baseline.Optimize; {
	case l.options.Mutator != nil:
		l.ask = askFunc(l.options.Mutator)
	case options.Command != nil:
		l.program = l.session.OpenProgram(l.baseline, options.Command)
		l.ask = askCommand(l.program)
	case options.Model != nil:
		m, err := l.session.OpenModel(ctx, l.baseline, *options.Model)
		if err != nil {
			return fmt.Errorf("%s: optimize.model: %s", l.baseline.Run.Spec, l.session.Caller(l.baseline).Secrets().Message(err.Error()))
		}
		l.ask = askModel(m, options)
	default:
		return fmt.Errorf("%s has nothing to propose new params: give `optimize` a `model` or a `mutator`", l.baseline.Run.Spec)
	}
	return nil
}

func (l *lab) close() {
	if l.program != nil {
		l.program.Close()
	}
}

// compile builds the plan of a candidate's run on so many records.
func (l *lab) compile(ctx context.Context, params map[string]any, records int) (*plan.Plan, error) {
	frozen := l.Frozen
	frozen.Records, frozen.Flags.Params = records, map[string]any{}
	maps.Copy(frozen.Flags.Params, l.Frozen.Flags.Params)
	maps.Copy(frozen.Flags.Params, params)
	p, found := plan.Thaw(ctx, frozen, l.session.Compile)
	if p == nil {
		return nil, errors.New(found[0].String())
	}
	p.Upload.Wanted = p.Upload.Wanted && !l.options.Local
	return p, nil
}

func (l *lab) check(ctx context.Context, params map[string]any) error {
	p, err := l.compile(ctx, params, l.Frozen.Records)
	if err != nil {
		return err
	}
	// A prompt that quotes the expected answer would win on any holdout.
	for _, name := range slices.Sorted(maps.Keys(p.Templates)) {
		for _, read := range p.Templates[name].Reads() {
			isNew := !slices.ContainsFunc(l.baseline.Templates[name].Reads(), func(old dsl.Read) bool {
				return old.Variable == read.Variable && (old.Field == read.Field || old.Field == "")
			})
			answers := l.baseline.Optimize.AnswerFields
			if read.Variable == "input" && isNew && (slices.Contains(answers, read.Field) || read.Field == "" && len(answers) > 0) {
				return fmt.Errorf("`%s` would show the task what only the evaluators may read: %q", name, answers)
			}
		}
	}
	return nil
}

func (l *lab) propose(ctx context.Context, turn int, request Request) (answer, error) {
	if turn < len(l.Answers) {
		return l.Answers[turn], nil
	}
	if err := l.listing.halted(ctx); err != nil {
		return answer{}, err
	}
	given, err := l.ask(ctx, turn, request)
	if err != nil {
		return given, fmt.Errorf("the mutator failed: %w", err)
	}
	l.Answers = append(l.Answers, given)
	return given, l.save(ctx)
}

func (l *lab) examples(ctx context.Context, o *observation, positions []int) ([]Example, error) {
	p, err := run.Thaw(ctx, l.session.Store, o.run, l.session.Compile)
	if err != nil {
		return nil, err
	}
	var examples []Example
	for _, position := range positions {
		for record, err := range l.session.Store.Records(ctx, o.run.ID, store.RecordQuery{Range: store.Range{From: position, To: position + 1}}) {
			if err != nil {
				return nil, err
			}
			examples = append(examples, exampleOf(ctx, p, record))
		}
	}
	return examples, nil
}

func (l *lab) resolved(c *result.Candidate) {
	if l.options.OnCandidate != nil {
		l.options.OnCandidate(c)
	}
}
