package dsl

import (
	"cmp"
	"math"
	"slices"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"

	"github.com/evalspec/evalspec/spec/shape"
)

type order int

const (
	below order = iota
	level
	above
	unordered // NaN and anything
)

func sameFamily(a, b any) bool { return family(kindOf(a)) == family(kindOf(b)) }

// stepsFor is the work of one pass over a value that may be a text.
func stepsFor(v any) int {
	text, _ := v.(string)
	return 1 + len(text)/bytesPerStep
}

// compare reports false for values that have no order between them.
func compare(a, b any) (order, bool) {
	if x, ok := numberOf(a); ok {
		y, ok := numberOf(b)
		switch {
		case math.IsNaN(x) || math.IsNaN(y):
			return unordered, ok
		case ok && x == y && math.Abs(x) >= maxExactDouble:
			return level + order(exactly(a).Cmp(exactly(b))), true
		}
		return level + order(cmp.Compare(x, y)), ok
	}
	if x, ok := a.(string); ok {
		y, ok := b.(string)
		return level + order(cmp.Compare(x, y)), ok
	}
	if _, isBool := a.(bool); isBool && sameFamily(a, b) {
		a, b = types.Bool(a == true), types.Bool(b == true)
	}
	x, okA := a.(traits.Comparer)
	y, okB := b.(ref.Val)
	if !okA || !okB {
		return unordered, false
	}
	result, ok := x.Compare(y).(types.Int)
	return level + order(result), ok
}

// equal is value.Equal for all that an expression can hold, under its deadline.
func (f *frame) equal(a, b any) (bool, error) {
	if err := f.spend(stepsFor(a)); err != nil {
		return false, err
	}
	switch x := a.(type) {
	case string:
		y, ok := b.(string)
		return ok && x == y, nil
	case nil, bool:
		return a == b, nil
	case int64, uint64, float64:
		result, ok := compare(a, b)
		return ok && result == level, nil
	case refinedDouble:
		if y, ok := b.(refinedDouble); ok {
			return x.Equal(y) == types.True, nil
		}
		return f.equal(x.Value(), b)
	case optional:
		y, ok := b.(optional)
		if !ok || x.present != y.present {
			return false, nil
		}
		return f.equal(x.value, y.value)
	case ref.Val:
		y, ok := b.(ref.Val)
		return ok && x.Equal(y) == types.True, nil
	}
	if !sameFamily(a, b) {
		return false, nil
	}
	if kindOf(a) == shape.List {
		x, _ := asList(a)
		y, _ := asList(b)
		if x.Len() != y.Len() {
			return false, nil
		}
		return f.allEqual(x.Len(), func(i int) (any, any) { return x.At(i), y.At(i) })
	}
	keys := keysOf(a)
	if err := f.spend(len(keys)); err != nil || !slices.Equal(keys, keysOf(b)) {
		return false, err
	}
	return f.allEqual(len(keys), func(i int) (any, any) {
		x, _ := fieldOf(a, keys[i])
		y, _ := fieldOf(b, keys[i])
		return x, y
	})
}

func (f *frame) allEqual(count int, pair func(int) (any, any)) (bool, error) {
	for i := range count {
		a, b := pair(i)
		_, errA := read(a)
		_, errB := read(b)
		if err := cmp.Or(errA, errB); err != nil {
			return false, err
		}
		if same, err := f.equal(a, b); !same || err != nil {
			return false, err
		}
	}
	return true, nil
}

// search looks for a value in a list. alike is false if the list has only items of other kinds.
func (f *frame) search(list, wanted any) (found, alike bool, err error) {
	if words, ok := asTexts(list); ok {
		word, isText := wanted.(string)
		return isText && slices.Contains(words, word), isText || len(words) == 0, f.spend(len(words))
	}
	items, err := f.items(list)
	alike = len(items) == 0
	for _, item := range items {
		if _, err = read(item); err == nil {
			found, err = f.equal(wanted, item)
		}
		if found || err != nil {
			return found, true, err
		}
		alike = alike || sameFamily(wanted, item)
	}
	return false, alike, err
}
