package promptfoo

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/evalspec/evalspec/spec"
)

// assertion is a check as the config gives it.
type assertion struct {
	at        spec.Span
	kind      string
	negated   bool
	value     any
	hasValue  bool
	threshold *float64
	weight    float64
	metric    string
	grader    *spec.Node
	// unknownKey is one that could change what the check means.
	unknownKey string
}

func (c *converter) assertion(node *spec.Node) assertion {
	a := assertion{
		at: node.Span(), value: c.value(node.Get("value")), hasValue: node.Get("value") != nil, threshold: c.number(node.Get("threshold")),
		weight: *cmp.Or(c.number(node.Get("weight")), new(1.0)), metric: textOf(node.Get("metric")), grader: node.Get("provider"),
	}
	a.kind, a.negated = strings.CutPrefix(textOf(node.Get("type")), "not-")
	for _, entry := range node.Entries {
		if !slices.Contains([]string{"type", "value", "threshold", "weight", "metric", "provider"}, entry.Key.Text) {
			a.unknownKey = entry.Key.Text
		}
	}
	return a
}

func (a assertion) name() string {
	if a.negated {
		return "not-" + a.kind
	}
	return a.kind
}

// takesAnyText reports whether the value is used as it is, so that a record's field can stand for it.
func (a assertion) takesAnyText() bool {
	return slices.Contains([]string{"contains", "icontains", "equals", "starts-with", "llm-rubric", "similar", "similar:cosine"}, a.kind)
}

// valueFor gives the value for one test, with its files read and its templates rendered.
func (c *converter) valueFor(a assertion, vars object) (any, error) {
	list, isList := a.value.([]any)
	if !isList {
		return c.renderValue(a.value, vars)
	}
	rendered := make([]any, len(list))
	for i, item := range list {
		var err error
		if rendered[i], err = c.renderValue(item, vars); err != nil {
			return nil, err
		}
	}
	return rendered, nil
}

func (c *converter) renderValue(v any, vars object) (any, error) {
	text, isText := v.(string)
	switch {
	case !isText:
		return v, nil
	case isFile(text) && isData(text):
		file, err := c.readData(text)
		return c.value(file), err
	case isFile(text) && extension(text) == ".txt":
		file, err := c.readText(text)
		if err != nil {
			return nil, err
		}
		return strings.TrimSpace(file.Text), nil
	case isFile(text) || strings.HasPrefix(text, "package:"):
		return nil, errors.New("its value comes from a program")
	}
	return render(text, vars)
}

// splitList reads the comma-separated form of a list, in which an item may be in double quotes.
func splitList(text string) (items []any, err error) {
	for {
		if text = strings.TrimLeft(text, ", \t\r\n"); text == "" {
			return items, nil
		}
		if text[0] != '"' {
			item, rest, _ := strings.Cut(text, ",")
			items, text = append(items, strings.TrimSpace(item)), rest
			continue
		}
		match := quotedItem().FindStringSubmatch(text)
		if match == nil {
			return nil, fmt.Errorf("the quotes of its item %d do not end before a comma", len(items)+1)
		}
		items, text = append(items, strings.NewReplacer(`\"`, `"`, `\\`, `\`, `""`, `"`).Replace(match[1])), text[len(match[0]):]
	}
}

var quotedItem = pattern(`(?s)^"((?:\\.|""|[^"\\])*)"\s*(?:,|$)`)
