package plan

import (
	"context"
	"slices"

	"github.com/evalspec/evalspec/dsl"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec"
	"github.com/evalspec/evalspec/spec/shape"
)

// Evaluator is how one metric is scored. Its declaration is in Run.Evaluators, at the same index.
type Evaluator struct {
	Name string
	// One of these five is set.
	Scorer    *Expr
	From      *From
	Judge     *Judge
	Embedding *Embedding
	Command   *Command
	Calling

	// When is asked once, before ForEach, unless it reads the item.
	When        *Expr
	WhenPerItem bool
	ForEach     *Expr
	As          string
	MaxItems    int
	Repeats     int

	Dimensions []Named
	Expected   *Expr
	Rationale  *dsl.Template
	Metadata   []Named
	Tests      []Test
}

// CallsOut reports whether scoring costs a call.
func (e *Evaluator) CallsOut() bool { return e.Judge != nil || e.Embedding != nil || e.Command != nil }

// Expression returns the CEL that scores, which a record may bring. It is nil for an evaluator that calls out.
func (e *Evaluator) Expression(ctx context.Context, vars dsl.Vars) (*Expr, error) {
	if e.From != nil {
		return e.From.Scorer(ctx, vars)
	}
	return e.Scorer, nil
}

// Compute evaluates the Expression.
func (e *Evaluator) Compute(ctx context.Context, vars dsl.Vars) (any, error) {
	scorer, err := e.Expression(ctx, vars)
	if err != nil {
		return nil, err
	}
	return scorer.Eval(ctx, vars)
}

// ItemVars returns vars with the index-th item of the for_each list.
func (e *Evaluator) ItemVars(vars dsl.Vars, index int, item any) dsl.Vars {
	return With(vars, dsl.Values{e.As: item, varIndex: int64(index)})
}

// takenNames are the variables that a `let` or an `as` may not hide.
var takenNames = []string{varInput, varParams, varMetadata, varGeneration, varOutput, varScores, varEnv, varIndex, varGenerations}

func (b *builder) compileLets() {
	env := b.task.With(varOutput, b.output).With(varGeneration, generationShape())
	for _, let := range b.spec.Let {
		env = env.Explaining(let.Name.Value, "a `let` can read only the names above it")
	}
	env = env.Explaining(varScores, "a `let` is shared by all evaluators, so it cannot read their scores")
	for _, let := range b.spec.Let {
		x := b.expr(env, let.Value)
		if b.checkName(let.Name) {
			b.plan.Lets = append(b.plan.Lets, Named{let.Name.Value, x})
			env = env.With(let.Name.Value, shapeOf(x))
		}
	}
	b.plan.Scope = Scope{Env: env}
}

func (b *builder) checkName(name spec.Text) bool {
	if _, isLet := b.plan.letNamed(name.Value); isLet || slices.Contains(takenNames, name.Value) {
		b.found.Add(name.Node.Span().Errorf("bad-name", "`%s` is already a variable", name.Value).Hintf("choose another name"))
		return false
	}
	if err := dsl.CheckName(name.Value); err != nil {
		b.found.Add(name.Node.Span().Errorf("bad-name", "%v", err).Hintf("choose a name of letters, digits and underscores, such as `final_answer`"))
		return false
	}
	return true
}

func (b *builder) compileEvaluators() {
	lets := b.plan.Scope.Env
	withScores := func() Scope {
		return b.plan.scoreScope(lets, func(env *dsl.Env, scores *shape.Shape) *dsl.Env { return env.With(varScores, scores) })
	}
	for _, entry := range b.spec.Evaluators {
		s := entry.Value
		if s == nil {
			s = &spec.Evaluator{}
		}
		e, declared := b.compileEvaluator(entry.Name, s, withScores())
		b.plan.Evaluators = append(b.plan.Evaluators, e)
		b.plan.Run.Evaluators = append(b.plan.Run.Evaluators, declared)
	}
	b.plan.Scope = withScores()
	b.warnOfEvaluatorsPerNode()
}

func (b *builder) compileEvaluator(name spec.Text, s *spec.Evaluator, scope Scope) (*Evaluator, result.Evaluator) {
	e := &Evaluator{Name: name.Value, Repeats: s.NumScores.Or(1), MaxItems: 1}
	declared := b.declare(name, s.Metric)
	declared.Weight, declared.Dimensions = s.Weight.Or(1), names(s.Dimensions)

	scope = b.compileSelection(e, s, scope)
	e.Dimensions = b.exprs(scope, s.Dimensions, labelKinds...)
	e.Expected = b.exprIn(scope, s.Expected, labelKinds...)
	e.Rationale = b.template(scope.Env, s.Rationale.Node)
	e.Metadata = b.exprs(scope, s.Metadata)
	b.checkMetadataKeys(s, declared.Dimensions)

	declared.Statistics = b.compileStatistics(s, declared.Dimensions)
	declared.Kind = b.compileScoring(e, s, scope, declared)
	b.checkStatisticsFit(s, e, &declared)
	b.compileTests(e, s)
	declared.Fingerprint = b.fingerprint(s)
	return e, declared
}

// declare describes what evaluators and run evaluators have in common.
func (b *builder) declare(name spec.Text, m spec.Metric) result.Evaluator {
	place := name.Node.Span()
	declared := result.Evaluator{
		Name: name.Value, Description: m.Description.Value, Tags: texts(m.Tags),
		Goal: goalOf(m.Goal), Direction: result.Direction(m.Direction.Value),
		MinValue: pointer(m.MinValue), MaxValue: pointer(m.MaxValue),
		File: slashed(place.File), Line: place.Line,
	}
	if m.Display != nil {
		declared.Display = result.Display{Format: m.Display.Format.Value, Unit: m.Display.Unit.Value, Decimals: pointer(m.Display.Decimals)}
	}
	return declared
}

func goalOf(goal *spec.Goal) *result.Goal {
	switch {
	case goal == nil:
		return nil
	case len(goal.Between) == 2:
		return &result.Goal{Min: &goal.Between[0].Value, Max: &goal.Between[1].Value}
	case goal.GTE.IsSet() || goal.LTE.IsSet():
		return &result.Goal{Min: pointer(goal.GTE), Max: pointer(goal.LTE)}
	}
	return nil
}

func (b *builder) checkMetadataKeys(s *spec.Evaluator, dimensions []string) {
	for _, dimension := range s.Dimensions {
		b.refuseReservedKey(dimension.Name.Node, result.ReservedKey, result.ExpectedKey)
		if dimension.Name.Value == result.PerRecord {
			b.found.Add(dimension.Name.Node.Span().Errorf("reserved-key", "`per: record` already groups by record").Hintf("choose another name for this dimension"))
		}
	}
	for _, entry := range s.Metadata {
		b.refuseReservedKey(entry.Name.Node, ReservedScoreKeys(dimensions)...)
	}
}

// ReservedScoreKeys lists the keys of a score's metadata that are not the user's.
func ReservedScoreKeys(dimensions []string) []string {
	return append([]string{result.ReservedKey, result.ExpectedKey}, dimensions...)
}

// compileScoring compiles whichever kind the evaluator is, and says what its scores will be.
func (b *builder) compileScoring(e *Evaluator, s *spec.Evaluator, scope Scope, declared result.Evaluator) result.ScoreKind {
	if s.Judge != nil || s.Embedding != nil || s.Command != nil {
		return b.compileCalledScoring(e, s, scope, declared)
	}
	b.refuseCalling(s.Calling, "a CEL scorer makes no call")
	if s.ScorerFrom.IsSet() {
		b.compileFrom(e, s, scope)
		return ""
	}
	e.Scorer = b.exprIn(scope, s.Scorer)
	return b.scoreKind(s.Scorer.Node, shapeOf(e.Scorer), declared.Dimensions)
}

func (b *builder) refuseCalling(c spec.Calling, why string) {
	for _, node := range []*spec.Node{c.Timeout.Node, c.Attempts.Node, c.Concurrency.Node, c.Cache.Node} {
		if node != nil {
			b.found.Add(node.KeySpan().Warnf("unused-key", "this has no effect, as %s", why).Hintf("remove it"))
		}
	}
}
