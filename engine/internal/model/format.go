package model

import (
	"fmt"
	"slices"
	"strings"

	"github.com/evalspec/evalspec/engine/internal/call"
	"github.com/evalspec/evalspec/spec/value"
)

// JSON accepts a reply that is one JSON value, bare or in a code fence, and that passes check.
func JSON(check func(any) error) call.Accept {
	return func(answer call.Answer) (any, error) {
		text, _ := answer.Output.(string)
		output, err := value.Decode([]byte(unfenced(text)))
		if err != nil {
			return nil, fmt.Errorf("the reply is not JSON (%w)", err)
		}
		return output, check(output)
	}
}

func unfenced(text string) string {
	if inner, ok := strings.CutPrefix(strings.TrimSpace(text), "```"); ok {
		if inner, ok = strings.CutSuffix(inner, "```"); ok {
			return strings.TrimPrefix(inner, "json")
		}
	}
	return text
}

func (m *Model) responseFormat(schema []byte) (string, error) {
	if known, ok := m.formats.Load(string(schema)); ok {
		format, _ := known.(string)
		return format, nil
	}
	decoded, err := value.Decode(schema)
	if err != nil {
		return "", fmt.Errorf("the output schema is not JSON: %w", err)
	}
	root, _ := decoded.(map[string]any)
	strict := m.provider.API == Mistral || root["type"] == "object" && allowsStrict(root)
	format := fmt.Sprintf(`{"type":"json_schema","json_schema":{"name":"output","strict":%t,"schema":%s}}`, strict, schema)
	m.formats.Store(string(schema), format)
	return format, nil
}

// allowsStrict reports whether a schema keeps to the subset that OpenAI enforces. It refuses any
// other in strict mode, and follows it as a hint otherwise.
func allowsStrict(schema any) bool {
	keywords, ok := schema.(map[string]any)
	if !ok || keywords["type"] == nil && keywords["anyOf"] == nil && keywords["$ref"] == nil {
		return false
	}
	var parts []any
	for keyword, argument := range keywords {
		switch keyword {
		case "properties", "$defs":
			named, _ := argument.(map[string]any)
			for _, part := range named {
				parts = append(parts, part)
			}
		case "anyOf":
			choices, _ := argument.([]any)
			parts = append(parts, choices...)
		case "items":
			parts = append(parts, argument)
		case "type", "enum", "const", "required", "additionalProperties", "$ref", "$schema", "title", "description",
			"pattern", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minItems", "maxItems":
		default:
			return false
		}
	}
	properties, _ := keywords["properties"].(map[string]any)
	required, _ := keywords["required"].([]any)
	if hasType(keywords, "object") && (keywords["additionalProperties"] != false || len(required) != len(properties)) ||
		hasType(keywords, "array") && keywords["items"] == nil {
		return false
	}
	return !slices.ContainsFunc(parts, func(part any) bool { return !allowsStrict(part) })
}

func hasType(keywords map[string]any, name string) bool {
	names, _ := keywords["type"].([]any)
	return keywords["type"] == name || slices.Contains(names, any(name))
}
