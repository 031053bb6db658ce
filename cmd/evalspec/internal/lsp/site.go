package lsp

import (
	"slices"
	"strings"
	"sync"

	"github.com/evalspec/evalspec/engine"
	"github.com/evalspec/evalspec/schemas"
	"github.com/evalspec/evalspec/scorers/rubric"
	"github.com/evalspec/evalspec/spec"
)

// rule is a part of the language's JSON Schema. It is read as a document, since a validator drops
// the order of the keys and a description that stands beside a $ref.
type rule struct{ node *spec.Node }

var language = sync.OnceValue(func() rule {
	root, _ := spec.ParseYAML("spec.schema.json", schemas.Spec()) // it is embedded
	return rule{root}
})

// get returns a keyword of the rule, else of the definition that it refers to. It is never nil.
func (r rule) get(keyword string) *spec.Node {
	if own := r.node.Get(keyword); own != nil {
		return own
	}
	if ref := r.node.Get("$ref"); ref != nil {
		return rule{language().node.Get("definitions").Get(strings.TrimPrefix(ref.Text, "#/definitions/"))}.get(keyword)
	}
	return &spec.Node{}
}

func (r rule) under(key string) rule {
	if property := r.get("properties").Get(key); property != nil {
		return rule{property}
	}
	return rule{r.get("additionalProperties")}
}

func (r rule) takesExpression() bool { return r.get("contentMediaType").Text == "text/x-cel" }

// site is a value in a document, with its rule.
type site struct {
	node   *spec.Node
	rule   rule
	parent *site
	// key is the one that the value stands under; a list's items have their list's.
	key string
	// isKey is set where the marker is in one of node's keys, which is then scalar.
	isKey  bool
	scalar *spec.Node
}

// find returns the site of the marker, or nil.
func (s *site) find() *site {
	switch {
	case s.node == nil:
		return nil
	case strings.Contains(s.node.Text, marker):
		s.scalar = s.node
		return s
	}
	for _, item := range s.node.Items {
		if found := (&site{node: item, rule: rule{s.rule.get("items")}, parent: s, key: s.key}).find(); found != nil {
			return found
		}
	}
	for _, entry := range s.node.Entries {
		if strings.Contains(entry.Key.Text, marker) {
			s.isKey, s.scalar = true, entry.Key
			return s
		}
		if found := (&site{node: entry.Value, rule: s.rule.under(entry.Key.Text), parent: s, key: entry.Key.Text}).find(); found != nil {
			return found
		}
	}
	return nil
}

// word is a key or a fixed value.
type word struct {
	text, doc string
	kind      itemKind
}

// words returns those that the language has for this site.
func (s *site) words() (words []word) {
	values := func(doc string, texts ...string) {
		for _, text := range texts {
			words = append(words, word{text, doc, kindValue})
		}
	}
	switch doc := s.rule.get("description").Text; {
	case s.rule.get("$ref").Text == "#/definitions/statistic":
		values(s.parent.rule.get("description").Text, engine.StatisticIDs()...)
	case s.isKey:
		for _, entry := range s.rule.get("properties").Entries {
			words = append(words, word{entry.Key.Text, rule{entry.Value}.get("description").Text, kindKey})
		}
		if s.key == "with" && s.isIn("judge") {
			for _, text := range []string{rubric.Question, rubric.Answer, rubric.Context, rubric.Reference} {
				words = append(words, word{text, doc, kindKey})
			}
		}
	case s.key == "rubric" && s.isIn("judge"):
		for _, r := range rubric.All() {
			values(r.Doc, r.Name)
		}
	case s.rule.get("type").Text == "boolean":
		values(doc, "true", "false")
	default:
		for _, option := range slices.Concat(s.rule.get("enum").Items, []*spec.Node{s.rule.get("const")}) {
			if option.Text != "" {
				values(doc, option.Text)
			}
		}
	}
	return words
}

// isIn reports whether the mapping that holds this value follows one of the schema's definitions.
func (s *site) isIn(definition string) bool {
	return s.parent.rule.get("$ref").Text == "#/definitions/"+definition
}
