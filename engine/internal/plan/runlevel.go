package plan

import (
	"fmt"
	"maps"
	"slices"

	"github.com/evalspec/evalspec/dsl"
	"github.com/evalspec/evalspec/engine/internal/stats"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec"
	"github.com/evalspec/evalspec/spec/shape"
)

// compileRunLevel compiles what comes after the scores: record metadata, run evaluators and run metadata.
func (b *builder) compileRunLevel() {
	b.plan.RecordMetadata = b.compileMetadata(b.afterRecord(), b.spec.RecordMetadata)
	afterRun := b.afterRun()
	runScores := map[string]*shape.Shape{}
	for _, entry := range b.spec.RunEvaluators {
		b.compileRunEvaluator(afterRun, entry)
		runScores[entry.Name.Value] = shape.Of(shape.Dyn)
	}
	b.plan.RunMetadata = b.compileMetadata(afterRun.with(varRunScores, shape.ObjectOf(runScores)), b.spec.RunMetadata)
}

func (b *builder) generationsShape(scores *shape.Shape) *shape.Shape {
	return shape.ListOf(shape.ObjectOf(map[string]*shape.Shape{varOutput: b.output, varScores: scores}))
}

// afterRecord is what record_metadata may read. With several generations, that is only what they all share.
func (b *builder) afterRecord() Scope {
	env, single := b.plan.Scope.Env, b.plan.Run.NumGenerations == 1
	if !single {
		const several = "a record has several generations here: read `generations[0].%s`, or map over `generations`"
		env = b.task.Explaining(varOutput, fmt.Sprintf(several, varOutput)).Explaining(varScores, fmt.Sprintf(several, varScores))
		for _, let := range b.plan.Lets {
			if b.plan.readsOnly(let.Expr, isOfRecord) {
				env = env.With(let.Name, shapeOf(let.Expr))
			} else {
				env = env.Explaining(let.Name, "this `let` differs between a record's generations: map over `generations`")
			}
		}
	}
	return b.plan.scoreScope(env, func(env *dsl.Env, scores *shape.Shape) *dsl.Env {
		if single {
			env = env.With(varScores, scores)
		}
		return env.With(varGenerations, b.generationsShape(scores))
	})
}

// afterRun is what run evaluators may read.
func (b *builder) afterRun() Scope {
	const perRecord = "this is computed once for the run: read `statistics`, or map over `records`"
	env := b.static.With(varParams, shape.Infer(b.plan.Params)).With(varStatistics, b.statisticsShape()).
		Explaining(varInput, perRecord).Explaining(varOutput, perRecord).Explaining(varScores, perRecord)
	return b.plan.scoreScope(env, func(env *dsl.Env, scores *shape.Shape) *dsl.Env {
		return env.With(varRecords, shape.ListOf(shape.ObjectOf(map[string]*shape.Shape{
			"id": shape.Of(shape.String), varInput: b.data.Input, varMetadata: shape.MapOf(shape.Of(shape.Dyn)), varGenerations: b.generationsShape(scores),
		})))
	})
}

func (b *builder) compileMetadata(scope Scope, entries []spec.Named[spec.Text]) []Named {
	for _, entry := range entries {
		b.refuseReservedKey(entry.Name.Node, result.ReservedKey)
	}
	return b.exprs(scope, entries)
}

func (b *builder) compileRunEvaluator(scope Scope, entry spec.Named[*spec.RunEvaluator]) {
	s := entry.Value
	if s == nil {
		s = &spec.RunEvaluator{}
	}
	if slices.Contains(names(b.spec.Evaluators), entry.Name.Value) {
		b.found.Add(entry.Name.Node.Span().Errorf("duplicate-name", "there is already an evaluator called `%s`", entry.Name.Value).
			Hintf("evaluators and run evaluators share their names: call this one `%s_overall`, say", entry.Name.Value))
	}
	x := b.exprIn(scope, s.Scorer)
	declared := b.declare(entry.Name, s.Metric)
	declared.Kind = b.scoreKind(s.Scorer.Node, shapeOf(x), nil)
	if declared.Kind == result.Labels && s.Goal != nil {
		b.found.Add(s.Goal.Node.KeySpan().Errorf("wrong-type", "a goal needs a number, and this scorer gives a label").Hintf("make the scorer a number or a comparison"))
	}
	declared.Fingerprint = b.fingerprint(&spec.Evaluator{Scorer: s.Scorer})
	b.plan.RunEvaluators = append(b.plan.RunEvaluators, Named{entry.Name.Value, x})
	b.plan.Run.RunEvaluators = append(b.plan.Run.RunEvaluators, declared)
}

func (b *builder) statisticsShape() *shape.Shape {
	evaluators := map[string]*shape.Shape{}
	for i, e := range b.plan.Run.Evaluators {
		figures := map[string]*shape.Shape{}
		for _, statistic := range stats.Effective(&e) {
			figures[statistic.Name] = shape.Of(shape.Double)
		}
		if evaluators[e.Name] = shape.ObjectOf(figures); !b.isWhole(i) {
			evaluators[e.Name] = shape.Of(shape.Dyn)
		}
	}
	return shape.ObjectOf(evaluators)
}

// isWhole reports whether all of an evaluator's statistics were understood.
func (b *builder) isWhole(index int) bool {
	s := b.spec.Evaluators[index].Value
	return s != nil && len(s.Statistics) == len(b.plan.Run.Evaluators[index].Statistics)
}

// RecordVars gives the variables of record_metadata. frame is that of the record's first generation.
func (p *Plan) RecordVars(frame *Frame, record *result.Record) dsl.Vars {
	return With(frame, dsl.Values{varGenerations: generationList{p, record}})
}

// RunVars gives the variables of run evaluators and run metadata. Each of the records comes from RecordValue.
func (p *Plan) RunVars(run *result.Run, records dsl.List) dsl.Vars {
	statistics, runScores := fields{}, fields{}
	for name, e := range run.Summary.Evaluators {
		figures := fields{}
		for id, figure := range e.Statistics {
			figures[id] = known(figure, fmt.Sprintf("statistics.%s.%s is undefined, as there is nothing to compute it from; has() tells", name, id))
		}
		statistics[name] = figures
	}
	for name, score := range run.RunScores {
		if runScores[name] = score.Value; score.Error != "" {
			runScores[name] = fmt.Errorf("run_scores.%s failed: %s", name, score.Error)
		}
	}
	return dsl.Values{varParams: p.Params, varMetadata: p.Run.Metadata, varStatistics: statistics, varRecords: records, varRunScores: runScores}
}

// RecordValue is an item of `records`.
func (p *Plan) RecordValue(record *result.Record) dsl.Object {
	metadata := record.Metadata
	if metadata == nil {
		metadata = map[string]any{}
	}
	return fields{"id": record.ID, varInput: record.Input, varMetadata: metadata, varGenerations: generationList{p, record}}
}

// fields is an object whose values may be lazy, or errors.
type fields map[string]any

func (f fields) Keys() []string { return slices.Sorted(maps.Keys(f)) }

func (f fields) Field(name string) (any, bool) {
	v, ok := f[name]
	return v, ok
}

type generationList struct {
	plan   *Plan
	record *result.Record
}

func (l generationList) Len() int { return len(l.record.Generations) }

func (l generationList) At(i int) any {
	g := &l.record.Generations[i]
	return fields{varOutput: outputOf(g), varScores: scoresObject{plan: l.plan, generation: g}}
}
