package plan

import (
	"slices"

	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec"
	"github.com/evalspec/evalspec/spec/shape"
)

// scoreKind checks that an expression can give a score.
func (b *builder) scoreKind(at *spec.Node, of *shape.Shape, dimensions []string) result.ScoreKind {
	if of.Kind == shape.Object {
		if of = b.scoreValueShape(at, of, dimensions); of == nil {
			return ""
		}
	}
	switch of.Kind {
	case shape.Bool:
		return result.Booleans
	case shape.Int, shape.Double:
		return result.Numbers
	case shape.String:
		return result.Labels
	case shape.Dyn, shape.Map:
		return ""
	}
	hint := `a score is true or false, a number, a label, or {"value": ..., "rationale": ...}`
	if of.Kind == shape.List {
		hint = "to score each item, move the list to `for_each`; for one score, use all(), exists() or mean()"
	}
	b.found.Add(at.Span().Errorf("wrong-type", "this gives %s, which is not a score", describeKind(of.Kind)).Hintf("%s", hint))
	return ""
}

// ScoreKeys are the keys of a score that is written as a map.
var ScoreKeys = []string{"value", "rationale", "metadata"}

func (b *builder) scoreValueShape(at *spec.Node, score *shape.Shape, dimensions []string) *shape.Shape {
	for key := range score.Fields {
		if !slices.Contains(ScoreKeys, key) {
			b.found.Add(at.Span().Errorf("wrong-type", "a score has no key `%s`", key).Hintf("%s", spec.Suggest(key, ScoreKeys)))
			return nil
		}
	}
	if metadata, ok := score.Fields["metadata"]; ok && metadata.Shape != nil {
		for _, key := range ReservedScoreKeys(dimensions) {
			if _, clash := metadata.Shape.Fields[key]; clash {
				b.found.Add(reservedKey(at.Span(), key))
			}
		}
	}
	field, ok := score.Fields["value"]
	if !ok {
		b.found.Add(at.Span().Errorf("wrong-type", "this map has no `value`, so it is not a score").Hintf(`write {"value": ..., "rationale": ...}`))
	}
	return field.Shape
}
