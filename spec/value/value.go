// Package value handles users' JSON: records, outputs, params and metadata.
//
// A value is nil, bool, int64, uint64 (only above math.MaxInt64), float64, string, []any or
// map[string]any. Integers are exact, and a float64 stays one through Encode and Decode.
// Values are shared between goroutines, so nothing changes one after it is built.
package value

import (
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"
)

// Number returns v as a float64 if it is a number of any kind.
func Number(v any) (float64, bool) {
	switch n := v.(type) {
	case int64:
		return float64(n), true
	case float64:
		return n, true
	case uint64:
		return float64(n), true
	}
	return 0, false
}

// Equal reports whether two values are the same JSON. 1 equals 1.0, and large integers are compared exactly.
func Equal(a, b any) bool {
	switch x := a.(type) {
	case []any:
		y, ok := b.([]any)
		return ok && slices.EqualFunc(x, y, Equal)
	case map[string]any:
		y, ok := b.(map[string]any)
		return ok && maps.EqualFunc(x, y, Equal)
	}
	return whole(a) == whole(b)
}

// whole turns a float64 that holds an integer into that integer.
func whole(v any) any {
	f, ok := v.(float64)
	switch {
	case !ok || f != math.Trunc(f) || f < -(1<<63) || f >= 1<<64:
		return v
	case f >= 1<<63:
		return uint64(f)
	}
	return int64(f)
}

// ErrNull is returned by Text for null, which has no right spelling inside text.
var ErrNull = errors.New("the value is null")

// Text spells a value as it appears inside text or as a label: a string as it is, a number with
// no exponent and, if whole, no decimal point, and a list or map as JSON.
func Text(v any) (string, error) {
	switch x := v.(type) {
	case nil:
		return "", ErrNull
	case string:
		return x, nil
	case float64:
		if !isFinite(x) {
			return "", ErrNotFinite
		}
		return strconv.FormatFloat(x, 'f', -1, 64), nil
	}
	encoded, err := Encode(v)
	return string(encoded), err
}

// Describe names the kind of a value for a message, with its article: "a list", "null".
func Describe(v any) string {
	switch v.(type) {
	case nil:
		return "null"
	case bool:
		return "a boolean"
	case string:
		return "a string"
	case []any:
		return "a list"
	case map[string]any:
		return "an object"
	}
	return "a number"
}

// IsFinite reports whether v neither is nor holds a NaN or an infinity.
func IsFinite(v any) bool {
	switch x := v.(type) {
	case float64:
		return isFinite(x)
	case []any:
		return !slices.ContainsFunc(x, func(item any) bool { return !IsFinite(item) })
	case map[string]any:
		for _, field := range x {
			if !IsFinite(field) {
				return false
			}
		}
	}
	return true
}

func isFinite(f float64) bool { return !math.IsNaN(f) && !math.IsInf(f, 0) }
