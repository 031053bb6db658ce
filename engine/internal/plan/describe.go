package plan

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/evalspec/evalspec/dsl"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec"
	"github.com/evalspec/evalspec/spec/value"
)

// countRun starts the run's description with what needs no param.
func (b *builder) countRun() {
	b.plan.Run = result.Run{
		Metadata:       map[string]any{},
		Spec:           slashed(b.path),
		NumGenerations: cmp.Or(b.data.Generations, b.spec.NumGenerations.Or(1)),
		Evaluators:     []result.Evaluator{},
		MaxErrorRate:   b.spec.MaxErrorRate.Value,
	}
}

// describeMetadata fills in `metadata`, whose templates may read what env has.
func (b *builder) describeMetadata(env *dsl.Env) {
	node := b.spec.Metadata
	if node == nil {
		return
	}
	for _, entry := range node.Entries {
		b.refuseReservedKey(entry.Key, result.ReservedKey)
		v, err := b.tree(env, entry.Value).Render(b.ctx, b.plan.NewFrame(b.ctx, nil, 0))
		if err == nil {
			_, err = value.Encode(v)
		}
		if b.plan.Run.Metadata[entry.Key.Text] = v; err != nil && !b.found.HasErrors() {
			b.found.Add(entry.Value.Span().Errorf("bad-value", "%v", err).Hintf("make this give a value that JSON can hold"))
		}
	}
}

// describeRun names the run and its system.
func (b *builder) describeRun() {
	s, run := b.spec, &b.plan.Run
	run.Name = cmp.Or(b.label(s.Name), strings.TrimSuffix(filepath.Base(b.path), filepath.Ext(b.path)))
	run.Evaluation, run.Description = result.Ref{Name: run.Name}, b.label(s.Description)
	for _, tag := range s.Tags {
		run.Tags = append(run.Tags, b.label(tag))
	}
	if s.System != nil || len(b.plan.Params) > 0 {
		run.System = &result.System{Name: run.Name, Params: b.plan.Params}
	}
	if s.System != nil {
		run.System.Name = cmp.Or(b.label(s.System.Name), run.Name)
	}
}

// label renders text that describes the run, and is empty if that is absent or wrong.
func (b *builder) label(text spec.Text) string {
	if !strings.Contains(text.Value, "${{") {
		return text.Value
	}
	rendered, _ := b.staticText(b.static, text.Node)
	return rendered
}
