package dsl

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/evalspec/evalspec/spec/shape"
	"github.com/evalspec/evalspec/spec/value"
)

const (
	maxShownLength = 200
	maxParts       = 20
)

// Part is a piece of an expression, with its value spelt for a reader.
type Part struct{ Source, Value string }

// Explain works out the parts that show why the expression has its value: the operands of its
// comparisons and logic, the arguments of its calls, and what its loops read.
func (e *Expr) Explain(ctx context.Context, vars Vars) []Part {
	ctx, cancel := context.WithTimeoutCause(ctx, timeLimit, errTooSlow) // for all parts together
	defer cancel()
	var parts []Part
	var open func(n *node)
	open = func(n *node) {
		for _, part := range n.parts {
			if part.constant || len(parts) == maxParts {
				continue
			}
			v, err := evaluate(ctx, vars, part, e.locals)
			if err != nil && part.guarded {
				continue // the guard is shown, and says why
			}
			shown := Part{part.label, showResult(v, err)}
			if part.label == "" {
				shown.Source = e.source.textOf(part.expr)
			} else if shown.Value == "[]" {
				continue
			}
			if !part.combines && !slices.Contains(parts, shown) {
				parts = append(parts, shown)
			}
			if part.combines || n.combines && part.shape.Kind == shape.Bool && part.path == "" {
				open(part)
			}
		}
	}
	open(e.root)
	return parts
}

func showResult(v any, err error) string {
	if err != nil {
		return "error: " + shorten(err.Error(), maxShownLength)
	}
	return show(v)
}

// show spells a value on one short line, much as JSON does.
func show(v any) string {
	var text strings.Builder
	writeValue(&text, v)
	return shorten(text.String(), maxShownLength)
}

func writeValue(text *strings.Builder, v any) {
	const enough = 4 * maxShownLength // bytes
	switch x := v.(type) {
	case nil:
		text.WriteString("null")
	case string:
		text.WriteString(strconv.Quote(shorten(x, maxShownLength)))
	case float64:
		if encoded, err := value.Encode(x); err == nil {
			text.WriteString(strings.TrimSuffix(string(encoded), ".0"))
		} else {
			fmt.Fprint(text, x)
		}
	case refinedDouble:
		writeValue(text, x.Value())
	case bool, int64, uint64:
		fmt.Fprint(text, x)
	case []any, texts, celTexts:
		list, _ := asList(v)
		text.WriteByte('[')
		for i := 0; i < list.Len() && text.Len() < enough; i++ {
			if i > 0 {
				text.WriteString(", ")
			}
			writeValue(text, list.At(i))
		}
		text.WriteByte(']')
	case map[string]any:
		text.WriteByte('{')
		for i, key := range keysOf(x) {
			if text.Len() >= enough {
				break
			}
			if i > 0 {
				text.WriteString(", ")
			}
			writeValue(text, key)
			text.WriteString(": ")
			writeValue(text, x[key])
		}
		text.WriteByte('}')
	default:
		text.WriteString(describeValue(v))
	}
}
