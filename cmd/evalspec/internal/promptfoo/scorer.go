package promptfoo

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/evalspec/evalspec/cmd/evalspec/internal/spell"
	"github.com/evalspec/evalspec/spec"
	"github.com/evalspec/evalspec/spec/shape"
	"github.com/evalspec/evalspec/spec/value"
)

// scorer spells an assertion that needs no model as CEL.
func (c *converter) scorer(a assertion, v any) (string, error) {
	switch a.kind {
	case "latency", "cost":
		if a.threshold == nil {
			return "", errors.New("it has no threshold")
		}
		measure := map[string]string{"latency": "generation.latency_ms", "cost": "generation.cost"}[a.kind]
		return measure + either(a.negated, " > ", " <= ") + cel(*a.threshold), nil
	case "equals":
		return equals(a, v)
	}
	condition, err := c.condition(a.kind, v)
	if a.negated && a.kind == "is-json" && strings.HasPrefix(condition, "isJSON(output) &&") {
		condition = "(" + condition + ")"
	}
	return either(a.negated, "!", "") + condition, err
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

func (c *converter) condition(kind string, v any) (string, error) {
	if kind == "is-json" {
		return c.isJSON(v)
	}
	subject, folded := "output", strings.HasPrefix(kind, "icontains")
	if folded {
		subject = "lower(output)"
	}
	if _, quantity, isList := strings.Cut(kind, "contains-"); isList {
		parts, err := listOfText(v, folded)
		return either(quantity == "any", "containsAny(", "containsAll(") + subject + ", " + parts + ")", err
	}
	text, err := someText(v, strings.HasSuffix(kind, "contains"))
	switch {
	case err != nil:
		return "", err
	case kind == "starts-with":
		return "output.startsWith(" + text.cel() + ")", nil
	case kind == "regex":
		re2, err := toRE2(text[0].literal)
		return "output.matches(" + spell.String(re2) + ")", err
	}
	return subject + ".contains(" + needle(text, folded) + ")", nil
}

// someText refuses what promptfoo refuses: no text, and for most checks a number.
func someText(v any, numbersToo bool) (template, error) {
	if t, isTemplate := v.(template); isTemplate {
		return t, nil
	}
	_, isText := v.(string)
	_, isNumber := value.Number(v)
	text, _ := jsText(v)
	switch {
	case v == nil || v == "":
		return nil, errors.New("its value is empty")
	case !isText && (!isNumber || !numbersToo):
		return nil, errors.New("its value is not a string")
	}
	return literal(text), nil
}

func needle(t template, folded bool) string {
	switch {
	case !folded:
		return t.cel()
	case t.isConstant() && !strings.ContainsFunc(t[0].literal, func(r rune) bool { return r > unicode.MaxASCII }):
		return spell.String(strings.ToLower(t[0].literal))
	}
	return "lower(" + t.cel() + ")"
}

func listOfText(v any, folded bool) (string, error) {
	items, _ := v.([]any)
	if text, isText := v.(string); isText {
		var err error
		if items, err = splitList(text); err != nil {
			return "", err
		}
	}
	if len(items) == 0 {
		return "", errors.New("its value is not a list of strings")
	}
	spelled := make([]string, len(items))
	for i, item := range items {
		text, _ := jsText(item)
		if text == "" {
			return "", fmt.Errorf("its item %d is empty or not a string", i+1)
		}
		spelled[i] = needle(literal(text), folded)
	}
	return "[" + strings.Join(spelled, ", ") + "]", nil
}

// equals compares text with a scalar, and JSON with a list, a mapping or null.
func equals(a assertion, v any) (string, error) {
	if text, isScalar := jsText(v); isScalar {
		v = literal(text)
	}
	switch text, isText := v.(template); {
	case !a.hasValue:
		return "", errors.New("it has no value")
	case isText:
		return "output" + either(a.negated, " != ", " == ") + text.cel(), nil
	case a.negated:
		// In lists, so that JSON of another kind is unequal and not an error.
		return "!isJSON(output) || [parseJSON(output)] != [" + cel(v) + "]", nil
	}
	return "isJSON(output) && parseJSON(output) == " + cel(v), nil
}

var draft7Keywords = pattern(`"(format|dependencies|additionalItems)":|"items":\[`)

func (c *converter) isJSON(v any) (string, error) {
	if text, _ := v.(string); strings.TrimSpace(text) != "" {
		node, err := checked(spec.ParseYAML("", []byte(text)))
		if err != nil {
			return "", errors.New("its schema is neither JSON nor YAML")
		}
		v = c.value(node)
	}
	schema, isMapping := v.(object)
	if v == nil || v == "" || (isMapping && len(schema) == 0) {
		return "isJSON(output)", nil
	}
	if !isMapping {
		return "", errors.New("its value is not a JSON Schema")
	}
	// promptfoo reads a schema as draft 7, and evalspec as 2020-12 unless told otherwise.
	if schema.get("$schema") == nil && draft7Keywords().Match(encode(schema)) {
		schema = append(object{{key: "$schema", value: "http://json-schema.org/draft-07/schema#"}}, schema...)
	}
	if _, err := shape.CompileSchema(encode(schema)); err != nil {
		return "", fmt.Errorf("its schema is invalid: %w", err)
	}
	if schema.get("type") == "string" {
		return "isJSON(output) && matchesSchema(parseJSON(output), " + cel(schema) + ")", nil
	}
	return "matchesSchema(output, " + cel(schema) + ")", nil
}
