// Package toolcall reads tool calls in their usual shapes, and compares lists of them.
package toolcall

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/evalspec/evalspec/spec/value"
)

// Call is a tool's name and its arguments. Two calls with equal arguments are equal.
type Call struct {
	name string
	// arguments is canonical JSON, anyArguments or brokenArguments.
	arguments string
}

const (
	anyArguments    = ""
	brokenArguments = "broken"
)

const shapes = "write a name, {name, arguments} or {function: {name, arguments}}"

// Actual reads a call that was made. Arguments that are not a JSON object are the
// model's mistake and not the spec's, so they are no error: they just equal no others.
func Actual(v any) (Call, error) {
	object, isObject := v.(map[string]any)
	if !isObject {
		if name, _ := v.(string); name != "" {
			return Call{name, anyArguments}, nil
		}
		return Call{}, fmt.Errorf("is %s with no name, not a tool call; %s", value.Describe(v), shapes)
	}
	if function, ok := object["function"].(map[string]any); ok {
		object = function
	}
	name, _ := object["name"].(string)
	if name == "" {
		return Call{}, errors.New("has no `name`; " + shapes)
	}
	for _, key := range [...]string{"arguments", "kwargs"} {
		if arguments, ok := object[key]; ok {
			return Call{name, canonicalArguments(arguments)}, nil
		}
	}
	if len(object) > 1 { // the arguments may be under a key that we would silently ignore
		return Call{}, errors.New("has no `arguments`; " + shapes)
	}
	return Call{name, anyArguments}, nil
}

// Expected reads a call that should be made.
func Expected(v any) (Call, error) {
	call, err := Actual(v)
	if call.arguments == brokenArguments {
		return Call{}, fmt.Errorf("calls %q with arguments that are not a JSON object", call.name)
	}
	return call, err
}

func canonicalArguments(arguments any) string {
	text, isText := arguments.(string)
	if arguments == nil || isText && strings.TrimSpace(text) == "" {
		return "{}"
	}
	if isText {
		arguments, _ = value.Decode([]byte(text))
	}
	if _, isObject := arguments.(map[string]any); !isObject {
		return brokenArguments
	}
	encoded, err := value.Encode(withIntegers(arguments))
	if err != nil {
		return brokenArguments
	}
	return string(encoded)
}

// withIntegers copies a value with each whole double as an integer, so that 1.0 is spelled as 1 is.
func withIntegers(v any) any {
	switch x := v.(type) {
	case float64:
		if x == math.Trunc(x) && math.Abs(x) < 1<<63 {
			return int64(x)
		}
	case []any:
		list := make([]any, len(x))
		for i, item := range x {
			list[i] = withIntegers(item)
		}
		return list
	case map[string]any:
		object := make(map[string]any, len(x))
		for key, item := range x {
			object[key] = withIntegers(item)
		}
		return object
	}
	return v
}
