package spec

import (
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// wrongValue words the breach of one keyword of the schema.
func wrongValue(s *site, keyword string) Diagnostic {
	n, r := s.node, s.rule
	but := func(code, want string) Diagnostic {
		return n.Span().Errorf(code, "%s must be %s, but it is %s", s.name, want, describe(n))
	}
	switch {
	case n.isNull() && n.Text == "":
		return n.Span().Errorf("missing-value", "%s has no value", s.name).Hintf("%s", emptyHint(s))
	case keyword == "const":
		return n.Span().Errorf("unknown-version", "this evalspec reads version 1 of the language, not %s", n.Text).
			Hintf("write `evalspec: 1`, or upgrade evalspec")
	case keyword == "enum":
		return but("invalid-value", r.want()).Hintf("%s", Suggest(n.Text, r.options()))
	case keyword == "type":
		return but("wrong-type", r.want()).Hintf("%s", typeHint(s))
	case strings.HasSuffix(keyword, "imum"):
		return but("out-of-range", r.bounds()).Hintf("%s", r.formHint("a number that is "+r.bounds()))
	case n.Text == "" && len(n.Items)+len(n.Entries) == 0:
		return n.Span().Errorf("missing-value", "%s is empty", s.name).Hintf("%s", r.formHint(r.want()))
	}
	return but("invalid-value", r.want()).Hintf("%s", r.formHint(r.want()))
}

func emptyHint(s *site) string {
	if s.parent != nil && s.parent.parent == nil && s.node.key.Text == "evaluators" {
		return "add an evaluator, or write `evaluators: {}` to run only the task"
	}
	if s.rule.isClosed() && s.rule.Title == "" {
		return "indent its keys under it"
	}
	return s.rule.formHint(s.rule.want())
}

func typeHint(s *site) string {
	n, r := s.node, s.rule
	isNumeric := r.allows("number") || r.allows("integer")
	typed := &Node{Text: n.Text}
	switch number, err := strconv.ParseFloat(strings.ReplaceAll(n.Text, "_", ""), 64); {
	case n.Kind == Scalar && !n.IsPlain() && n.Text != "" && r.broken(typed) == "":
		return "remove the quotes"
	case n.isNull() && r.allows("string"):
		return quoteHint(n.Text)
	case isNumeric && err == nil && r.broken(&Node{Text: plainNumber(number)}) == "":
		return "write `" + plainNumber(number) + "`"
	case r.allows("boolean") && !r.allows("string"):
		return "write `true` or `false`"
	case isNumeric && !r.allows("string") && strings.Contains(n.Text, "${{"):
		return "this key takes no template; write the number itself"
	case n.Kind == List && r.named().exists() && !r.allows("array"):
		return "remove the dashes, and write each entry as `name: value`"
	case n.Kind != Scalar && r.Title == "text":
		return quoteHint(n.file.text[n.offset:n.collectionEnd()])
	}
	return r.formHint(r.want())
}

func plainNumber(number float64) string { return strconv.FormatFloat(number, 'f', -1, 64) }

// expressionTrap finds a CEL expression that YAML has read as a list or a mapping.
func expressionTrap(s *site) (Diagnostic, bool) {
	n := s.node
	if !s.rule.takesExpression() || n.Kind == Scalar {
		return Diagnostic{}, false
	}
	source := n.file.text[n.offset:n.collectionEnd()]
	isFlow := strings.HasPrefix(source, "[") || strings.HasPrefix(source, "{")
	isOurs := func(entry Entry) bool { return entry.Key.IsPlain() || s.rule.property(entry.Key.Text).exists() }
	mistake := func(code, cause string) (Diagnostic, bool) {
		return n.Span().Errorf(code, "%s", cause).Hintf("%s", quoteHint(source)), true
	}
	switch {
	case !isFlow && len(n.Entries) > 0 && strings.ContainsAny(n.Entries[0].Key.Text, "?("):
		return mistake("yaml-mapping", colonCause)
	case isFlow && n.Kind == List:
		return mistake("yaml-flow", "YAML reads this as its own list, not as a CEL expression")
	case isFlow && (!s.rule.allows("object") || len(n.Entries) > 0 && !slices.ContainsFunc(n.Entries, isOurs) || n.Get("value") != nil):
		return mistake("yaml-flow", "YAML reads this as its own mapping, not as a CEL expression")
	}
	return Diagnostic{}, false
}

// describe names a value for a message.
func describe(n *Node) string {
	switch {
	case n.Kind == List:
		return fmt.Sprintf("a list of %d", len(n.Items))
	case n.Kind == Map && len(n.Entries) > 1:
		return fmt.Sprintf("a mapping with %d keys", len(n.Entries))
	case n.Kind == Map:
		return "a mapping"
	case n.isNull():
		return "null"
	}
	if text, ok := n.Value().(string); ok {
		return "the text " + strconv.Quote(brief(text))
	}
	return brief(n.Text)
}

// want names the values that a rule allows.
func (r rule) want() string {
	if r.Title != "" {
		return r.Title
	}
	if r.Enum != nil {
		return listNames(r.options(), "or")
	}
	words := map[string]string{"object": "a mapping", "array": "a list", "string": "text", "number": "a number", "integer": "a whole number", "boolean": "true or false"}
	var kinds []string
	for _, jsonType := range r.Types {
		kinds = append(kinds, words[jsonType])
	}
	return listWords(kinds, "or")
}

func (r rule) options() (options []string) {
	for _, option := range r.Enum {
		options = append(options, fmt.Sprint(option))
	}
	return options
}

func (r rule) bounds() string {
	var parts []string
	for i, bound := range []*big.Rat{r.Minimum, r.ExclusiveMinimum, r.Maximum, r.ExclusiveMaximum} {
		if bound != nil {
			parts = append(parts, []string{"at least ", "above ", "at most ", "below "}[i]+bound.RatString())
		}
	}
	return listWords(parts, "and")
}

func (r rule) formHint(want string) string {
	if example := r.example(); example != "" {
		return "write it like `" + example + "`"
	}
	if r.isClosed() && r.Title == "" {
		return "its keys are " + listNames(r.keys(), "and")
	}
	return "write " + want
}

// example returns the rule's first example as one line of YAML, or "".
func (r rule) example() string {
	if len(r.Examples) == 0 {
		return ""
	}
	return flowYAML(r.Examples[0])
}

func flowYAML(v any) string {
	var parts []string
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			parts = append(parts, flowYAML(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case map[string]any:
		for key, item := range v {
			parts = append(parts, key+": "+flowYAML(item))
		}
		slices.Sort(parts)
		return "{" + strings.Join(parts, ", ") + "}"
	}
	text := fmt.Sprint(v)
	if strings.Contains(text, "{") {
		return "'" + text + "'"
	}
	return text
}
