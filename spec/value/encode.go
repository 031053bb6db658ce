package value

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// ErrNotFinite is returned for NaN and infinity, which JSON cannot spell.
var ErrNotFinite = errors.New("the value is not a finite number")

// Encode writes a value as compact JSON with sorted keys and no HTML escaping.
// Size limits are counted on this form.
func Encode(v any) ([]byte, error) { return Append(nil, v) }

// Append is Encode onto the end of dst.
func Append(dst []byte, v any) ([]byte, error) {
	var err error
	switch x := v.(type) {
	case nil:
		return append(dst, "null"...), nil
	case bool:
		return strconv.AppendBool(dst, x), nil
	case int64:
		return strconv.AppendInt(dst, x, 10), nil
	case uint64:
		return strconv.AppendUint(dst, x, 10), nil
	case float64:
		return appendFloat(dst, x)
	case string:
		return AppendString(dst, x), nil
	case []any:
		dst = append(dst, '[')
		for i, item := range x {
			if dst, err = Append(separate(dst, i), item); err != nil {
				return nil, err
			}
		}
		return append(dst, ']'), nil
	case map[string]any:
		dst = append(dst, '{')
		for i, key := range slices.Sorted(maps.Keys(x)) {
			if dst, err = Append(append(AppendString(separate(dst, i), key), ':'), x[key]); err != nil {
				return nil, err
			}
		}
		return append(dst, '}'), nil
	}
	return nil, fmt.Errorf("a Go %T is not a JSON value", v)
}

// AppendString writes text as a JSON string. Invalid UTF-8 becomes U+FFFD.
func AppendString(dst []byte, text string) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // the error only reports the replacement
	return dst
}

func separate(dst []byte, index int) []byte {
	if index > 0 {
		return append(dst, ',')
	}
	return dst
}

func appendFloat(dst []byte, f float64) ([]byte, error) {
	if !isFinite(f) {
		return nil, ErrNotFinite
	}
	format := byte('f')
	if size := math.Abs(f); size != 0 && (size < 1e-6 || size >= 1e21) {
		format = 'e'
	}
	start := len(dst)
	dst = strconv.AppendFloat(dst, f, format, -1, 64)
	if !bytes.ContainsAny(dst[start:], ".e") {
		dst = append(dst, ".0"...)
	}
	return dst, nil
}

// SizeBound is at least the length of Encode's result, and costs no pass over the text.
// It lets a caller skip the exact count for a value that is far below a limit.
func SizeBound(v any) int {
	const longestEscape, longestNumber = len(`\u0000`), 32
	size := longestNumber
	switch x := v.(type) {
	case string:
		size += longestEscape * len(x)
	case []any:
		for _, item := range x {
			size += SizeBound(item)
		}
	case map[string]any:
		for key, item := range x {
			size += longestEscape*(len(key)+1) + SizeBound(item)
		}
	}
	return size
}

var marshalOptions = json.JoinOptions(
	json.Deterministic(true),
	jsontext.AllowInvalidUTF8(true),
	json.WithMarshalers(json.MarshalToFunc(func(encoder *jsontext.Encoder, v *any) error {
		encoded, err := Append(encoder.AvailableBuffer(), *v)
		if err != nil {
			return errors.ErrUnsupported // a Go program's own type takes the usual way
		}
		return encoder.WriteValue(encoded)
	})),
)

// Marshal writes a Go type as compact JSON, and the values inside it as Encode does.
func Marshal[T any](v T, options ...json.Options) ([]byte, error) {
	return json.Marshal(&v, append(options, marshalOptions)...)
}

// From turns any Go value that has a JSON form into a value.
func From[T any](v T) (any, error) {
	encoded, err := Marshal(v)
	if err != nil {
		return nil, err
	}
	return Decode(encoded)
}
