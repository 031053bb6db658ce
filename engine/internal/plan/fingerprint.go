package plan

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/evalspec/evalspec/spec"
	"github.com/evalspec/evalspec/spec/value"
)

// scoringKeys are the keys of an evaluator that decide its scores, as opposed to how they are judged or shown.
var scoringKeys = []string{"scorer", "judge", "embedding", "command", "when", "for_each", "as", "expected"}

var identifier = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\w+`) })

func wordsOf(source string) map[string]bool {
	words := map[string]bool{}
	for _, word := range identifier().FindAllString(source, -1) {
		words[word] = true
	}
	return words
}

// fingerprint hashes an evaluator's way of scoring, with the lets, params and other scores that it names.
func (b *builder) fingerprint(s *spec.Evaluator) string {
	var text strings.Builder
	for _, key := range scoringKeys {
		if key == "scorer" && s.Scorer.IsSet() {
			text.WriteString(strings.Join(strings.Fields(s.Scorer.Value), " "))
		} else if node := s.Node.Get(key); node != nil {
			fmt.Fprintf(&text, "\n%s %s", key, node.JSON())
		}
	}
	named := wordsOf(text.String())
	for _, let := range slices.Backward(b.spec.Let) {
		if named[let.Name.Value] {
			maps.Copy(named, wordsOf(let.Value.Value))
			fmt.Fprintf(&text, "\nlet %s %s", let.Name.Value, let.Value.Value)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(b.plan.Params)) {
		if named[varParams] && named[name] {
			param, _ := value.Text(b.plan.Params[name]) // null only in a spec with errors
			fmt.Fprintf(&text, "\nparam %s %s", name, param)
		}
	}
	for _, above := range b.plan.Run.Evaluators {
		if named[varScores] && strings.Contains(text.String(), above.Name) {
			text.WriteString(above.Fingerprint)
		}
	}
	return fmt.Sprintf("%016x", xxh3.HashString(text.String()))
}
