package scorers

import (
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/evalspec/evalspec/scorers/internal/number"
	"github.com/evalspec/evalspec/spec/value"
)

// literalValue is a double, but for a whole number that a double would confuse with another.
func literalValue(literal number.Literal) ref.Val {
	nearest, digits := literal.Value()
	if digits == "" {
		return types.Double(nearest)
	}
	if integer, err := value.ParseNumber(digits); err == nil {
		return fromJSON(integer)
	}
	return hugeInteger{types.Double(nearest), digits}
}

// asDouble gives a number the type that literalValue would.
func asDouble(v ref.Val) ref.Val {
	if i, ok := v.(types.Int); ok && -1<<53 < i && i < 1<<53 {
		return types.Double(i)
	}
	return v
}

// hugeInteger is a whole number beyond 64 bits. It is a double that equals another of its kind
// only if all digits agree, so a wrong answer is a plain miss: neither a pass nor an error.
type hugeInteger struct {
	types.Double
	digits string
}

func (h hugeInteger) Equal(other ref.Val) ref.Val {
	if huge, ok := other.(hugeInteger); ok {
		return types.Bool(h.digits == huge.digits)
	}
	return h.Double.Equal(other)
}
