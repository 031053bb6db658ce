package dsl

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"

	"github.com/evalspec/evalspec/spec/shape"
)

var (
	errDivisionByZero = errors.New("division by zero")
	errOverflow       = errors.New("the result is too large for an integer")
)

func (c *compiler) arithmetic(e ast.Expr, in scope) *node {
	left, right := c.operands(e, in)
	sign := signOf(e.AsCall().FunctionName())[0]
	result := arithmeticShape(sign, left.shape, right.shape)
	if result == nil {
		hint := c.pairHint(left, right)
		if sign == '+' && left.constant && left.shape.Kind == shape.String {
			hint = c.conversionHint(right, stringShape)
		} else if sign == '+' && right.constant && right.shape.Kind == shape.String {
			hint = c.conversionHint(left, stringShape)
		} else if hint == "" {
			hint = c.conversionHint(left, doubleShape)
		}
		return c.fail(c.spanOf(e), codeType, hint, "%v", cannotApply(sign, describe(left.shape), describe(right.shape)))
	}
	return &node{shape: result, parts: []*node{left, right}, eval: func(f *frame) (any, error) {
		a, b, err := both(f, left, right)
		if err != nil {
			return nil, err
		}
		v, err := f.calculate(sign, a, b)
		if err != nil {
			return nil, c.errorAt(e, err)
		}
		return v, nil
	}}
}

func cannotApply(sign byte, a, b string) error {
	return fmt.Errorf("cannot apply `%c` to %s and %s", sign, a, b)
}

// arithmeticShape returns nil for operands that the operator does not take.
func arithmeticShape(sign byte, a, b *shape.Shape) *shape.Shape {
	rules := [][3]shape.Kind{{shape.Double, shape.Double, shape.Double}}
	switch sign {
	case '+':
		rules = append(rules, [][3]shape.Kind{
			{shape.String, shape.String, shape.String}, {shape.List, shape.List, shape.List}, {bytesKind, bytesKind, bytesKind},
			{timestampKind, durationKind, timestampKind}, {durationKind, timestampKind, timestampKind}, {durationKind, durationKind, durationKind},
		}...)
	case '-':
		rules = append(rules, [][3]shape.Kind{
			{timestampKind, timestampKind, durationKind}, {timestampKind, durationKind, timestampKind}, {durationKind, durationKind, durationKind},
		}...)
	}
	var result *shape.Shape
	for _, rule := range rules {
		if mayBe(a, rule[0]) && mayBe(b, rule[1]) {
			result = join(result, shape.Of(rule[2]))
		}
	}
	switch {
	case a.Kind == shape.Int && b.Kind == shape.Int && sign != '/':
		return intShape
	case result != nil && a.Kind == shape.List && b.Kind == shape.List:
		result.Elem = join(a.Elem, b.Elem)
		if a.MaxItems > 0 && b.MaxItems > 0 {
			result.MaxItems = a.MaxItems + b.MaxItems
		}
	}
	return result
}

func (c *compiler) negation(e ast.Expr, in scope) *node {
	operand := c.compile(e.AsCall().Args()[0], in)
	c.expect(operand, shape.Double)
	result := doubleShape
	if operand.shape.Kind == shape.Int {
		result = intShape
	}
	return &node{shape: result, parts: []*node{operand}, eval: func(f *frame) (any, error) {
		v, err := operand.eval(f)
		if err != nil {
			return nil, err
		}
		if _, isNumber := numberOf(v); !isNumber {
			return nil, c.wrongValue(operand, v, "a number")
		}
		return f.calculate('*', int64(-1), v)
	}}
}

func (f *frame) calculate(sign byte, a, b any) (any, error) {
	x, isNumberA := numberOf(a)
	y, isNumberB := numberOf(b)
	switch {
	case !isNumberA || !isNumberB:
		return f.combine(sign, a, b)
	case y == 0 && (sign == '/' || sign == '%'):
		return nil, errDivisionByZero
	}
	var result float64
	switch sign {
	case '+':
		result = x + y
	case '-':
		result = x - y
	case '*':
		result = x * y
	case '/':
		return x / y, nil
	case '%':
		result = math.Mod(x, y)
	}
	switch {
	case !isInteger(a) || !isInteger(b):
		return result, nil
	case max(math.Abs(x), math.Abs(y), math.Abs(result)) < maxExactDouble:
		return int64(result), nil
	}
	return calculateLarge(sign, a, b)
}

func calculateLarge(sign byte, a, b any) (any, error) {
	x, _ := exactly(a).Int(nil)
	y, _ := exactly(b).Int(nil)
	map[byte]func(x, y *big.Int) *big.Int{'+': x.Add, '-': x.Sub, '*': x.Mul, '%': x.Rem}[sign](x, y)
	switch {
	case x.IsInt64():
		return x.Int64(), nil
	case x.IsUint64():
		return x.Uint64(), nil
	}
	return nil, errOverflow
}

// combine is arithmetic on what is not a number.
func (f *frame) combine(sign byte, a, b any) (any, error) {
	switch kindA, kindB := kindOf(a), kindOf(b); {
	case sign == '+' && kindA == shape.String && kindB == shape.String:
		if err := f.holdText(footprint(a) + footprint(b)); err != nil {
			return nil, err
		}
		return a.(string) + b.(string), nil
	case sign == '+' && kindA == shape.List && kindB == shape.List:
		x, errA := f.items(a)
		y, errB := f.items(b)
		if err := errors.Join(errA, errB, f.hold((len(x)+len(y))*itemBytes)); err != nil {
			return nil, err
		}
		return slices.Concat(x, y), nil
	case arithmeticShape(sign, shape.Of(kindA), shape.Of(kindB)) == nil:
		return nil, cannotApply(sign, describeValue(a), describeValue(b))
	case sign == '-':
		return fromCEL(a.(traits.Subtractor).Subtract(b.(ref.Val)))
	}
	if err := f.holdText(footprint(a) + footprint(b)); err != nil {
		return nil, err
	}
	if x, isBytes := a.(types.Bytes); isBytes { // cel-go would append in place, to a value that may be shared
		return slices.Concat(x, b.(types.Bytes)), nil
	}
	return fromCEL(a.(traits.Adder).Add(b.(ref.Val)))
}
