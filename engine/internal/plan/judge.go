package plan

import (
	"context"
	"fmt"
	"slices"

	"github.com/evalspec/evalspec/dsl"
	"github.com/evalspec/evalspec/engine/internal/judge"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/scorers/rubric"
	"github.com/evalspec/evalspec/spec"
	"github.com/evalspec/evalspec/spec/shape"
)

// Judge asks a model for a verdict.
type Judge struct {
	judge.Judge
	Model Model
	// GivesLabels makes the chosen label the score, to be compared with an expected one.
	GivesLabels bool

	prompt *dsl.Template
	with   Texts
}

// Render gives what is judged.
func (j *Judge) Render(ctx context.Context, vars dsl.Vars) (subject judge.Case, err error) {
	if j.prompt == nil {
		subject.With, err = j.with.Render(ctx, vars)
	} else if subject.Prompt, err = j.prompt.Text(ctx, vars); err != nil {
		err = fmt.Errorf("prompt: %w", err)
	}
	return subject, err
}

// SaysYesOrNo reports whether the judge has the default form of answer.
func (j *Judge) SaysYesOrNo() bool {
	return len(j.Form.Labels) == 0 && j.Form.Range == nil && (j.Rubric == nil || !j.Rubric.Pairwise)
}

// Embedding scores the cosine of two texts.
type Embedding struct {
	Model Model
	// Texts has "text" and "reference".
	Texts Texts
}

// compileCalledScoring compiles the kinds of evaluator that call out.
func (b *builder) compileCalledScoring(e *Evaluator, s *spec.Evaluator, scope Scope, declared result.Evaluator) result.ScoreKind {
	e.Calling = b.calling(s.Calling, evaluatorTimeout, s.Command == nil)
	switch {
	case s.Command != nil:
		e.Command = b.compileCommand(s.Command)
		return ""
	case s.Embedding != nil:
		e.Embedding = &Embedding{b.model(s.Embedding.Model), Texts{
			"text":      b.templateOrOutput(scope, s.Embedding.Text.Node),
			"reference": b.template(scope.Env, s.Embedding.Reference.Node),
		}}
		return result.Numbers
	}
	e.Judge = b.compileJudge(e, s.Judge, scope)
	e.Judge.GivesLabels = len(e.Judge.Form.Labels) > 0 && classifies(declared.Statistics) && fits(shapeOf(e.Expected), shape.String)
	switch {
	case e.Judge.GivesLabels:
		return result.Labels
	case e.Judge.SaysYesOrNo():
		return result.Booleans
	}
	return result.Numbers
}

// templateOrOutput compiles a template that defaults to the output.
func (b *builder) templateOrOutput(scope Scope, node *spec.Node) *dsl.Template {
	if node == nil {
		node = spec.TextNode(b.path, "${{ output }}")
	}
	return b.template(scope.Env, node)
}

func (b *builder) compileJudge(e *Evaluator, s *spec.Judge, scope Scope) *Judge {
	j := &Judge{Model: b.model(s.Model), prompt: b.template(scope.Env, s.Prompt.Node), with: Texts{}}
	j.Temperature = pointer(s.Temperature)
	if s.MaxTokens.IsSet() {
		j.MaxTokens = new(int64(s.MaxTokens.Value))
	}
	for _, label := range s.Labels {
		j.Form.Labels = append(j.Form.Labels, judge.Label{Name: label.Name.Value, Score: label.Value.Value})
	}
	if len(s.Range) == 2 {
		j.Form.Range = &judge.Range{Low: s.Range[0].Value, High: s.Range[1].Value}
	}
	for _, entry := range s.With {
		j.with[entry.Name.Value] = b.template(scope.Env, entry.Value.Node)
	}
	if j.prompt != nil && !b.plan.showsOutput(e, s.Prompt.Value, j.prompt.Reads()) {
		// A verdict on an output that the judge never saw would be no verdict at all.
		j.prompt, _ = scope.Template(s.Prompt.Value + "\n\nThe answer to judge:\n${{ output }}")
	}
	if s.Rubric.IsSet() {
		b.compileRubric(j, s, scope)
	} else if s.Prompt.IsSet() && len(s.With) > 0 {
		b.found.Add(s.Node.Get("with").KeySpan().Errorf("unused-key", "`with` feeds a `rubric`").Hintf("write these texts into the prompt as templates"))
	}
	return j
}

func (b *builder) compileRubric(j *Judge, s *spec.Judge, scope Scope) {
	found, ok := rubric.Find(s.Rubric.Value)
	if !ok {
		var known []string
		for _, r := range rubric.All() {
			known = append(known, r.Name)
		}
		b.found.Add(s.Rubric.Node.Span().Errorf("unknown-rubric", "there is no rubric `%s`", s.Rubric.Value).
			Hintf("%s\na question of your own goes under `prompt`", suggestOrList(s.Rubric.Value, known)))
		return
	}
	j.Rubric = &found
	if _, given := j.with[rubric.Answer]; !given {
		j.with[rubric.Answer] = b.templateOrOutput(scope, nil)
	}
	legal, misspelt := slices.Concat(found.Needs, found.Allows), false
	for _, entry := range s.With {
		if !slices.Contains(legal, entry.Name.Value) {
			misspelt = true
			b.found.Add(entry.Name.Node.Span().Errorf("unknown-key", "the %s rubric takes no `%s`", found.Name, entry.Name.Value).
				Hintf("%s", suggestOrList(entry.Name.Value, legal)))
		}
	}
	for _, text := range found.Needs {
		if _, given := j.with[text]; !given && !misspelt {
			b.found.Add(s.Rubric.Node.Span().Errorf("missing-key", "the %s rubric needs a `%s`", found.Name, text).
				Hintf("add it under `with`, such as `%s: ${{ input.%s }}`", text, text))
		}
	}
	if found.Pairwise && (len(s.Labels) > 0 || len(s.Range) > 0) {
		b.found.Add(s.Rubric.Node.Span().Errorf("unused-key", "a pairwise judge scores 1, 0.5 or 0").Hintf("remove `labels` and `range`"))
	}
}
