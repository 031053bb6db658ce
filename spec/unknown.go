package spec

import (
	"cmp"
	"slices"
)

// foreignWord is another tool's word, or a likely guess, for one of our keys.
type foreignWord struct {
	words []string
	key   string
	// hint is set where the value has another form too, so that it cannot be checked as ours.
	hint string
}

var foreignWords = []foreignWord{
	{words: []string{"scorers", "metrics", "graders", "evals", "checks"}, key: "evaluators"},
	{words: []string{"data", "datasets"}, key: "dataset"},
	{words: []string{"epochs", "repeat", "repeats", "repetitions", "trials"}, key: "num_generations"},
	{words: []string{"file", "files"}, key: "path"},
	{words: []string{"rows", "samples", "cases", "examples"}, key: "records"},
	{words: []string{"filter"}, key: "where"},
	{words: []string{"if", "condition"}, key: "when"},
	{words: []string{"expr", "expression", "cel"}, key: "scorer"},
	{words: []string{"parameters", "config"}, key: "params"},
	{words: []string{"imports", "import", "extends"}, key: "include"},
	{words: []string{"args"}, key: "argv"},
	{words: []string{"min", "ge"}, key: "gte"},
	{words: []string{"max", "le"}, key: "lte"},
	{words: []string{"expected", "expect"}, key: "want"},
	{words: []string{"url", "api_base", "apiBaseUrl"}, key: "base_url"},
	{words: []string{"max_concurrency", "maxConcurrency", "max_connections"}, key: "concurrency"},
	{[]string{"version"}, "evalspec", "a spec starts with `evalspec: 1`; a version of your own can go under `metadata`"},
	{[]string{"assert", "assertions", "defaultTest", "scorer"}, "evaluators", "checks go under `evaluators`, as in `exact: output == input.answer`"},
	{[]string{"assert", "assertions"}, "scorer", "write the check as CEL, as in `scorer: output.contains(input.answer)`"},
	{[]string{"tests", "cases", "samples", "examples"}, "dataset", "test cases go under `dataset`, as `records` or in a data file"},
	{[]string{"prompts", "prompt", "solver", "target"}, "task", "a prompt goes in the `messages` of `task.chat`; to compare several, use `matrix`"},
	{[]string{"prompt", "prompts"}, "messages", "write `messages: [{user: ...}]`"},
	{[]string{"threshold", "pass_threshold", "min_score"}, "goal", "write `goal: {gte: 0.8}`, with your number"},
	{[]string{"gt"}, "gte", "a goal includes its bound: write `gte`"},
	{[]string{"lt"}, "lte", "a goal includes its bound: write `lte`"},
	{[]string{"retries", "max_retries", "retry"}, "attempts", "write `attempts`, which counts the first try too"},
	{[]string{"api_key", "apiKey"}, "api_key_env", "keep the key in an environment variable, and give the variable's name as `api_key_env`"},
	{[]string{"anchors", "defaults", "definitions"}, "metadata", "put an anchor on the first use of its value"},
}

func unknownKey(s *site, entry Entry) Diagnostic {
	return entry.Key.Span().Errorf("unknown-key", "unknown key `%s` in %s", brief(entry.Key.Text), s.name)
}

// recognize reports an unknown key if it can tell what was meant, and adds that to the mapping if it is absent.
func (c *checker) recognize(s *site, entry Entry, mapping *Node) bool {
	word := entry.Key.Text
	adopt := func(key string, value *Node) {
		if value.isNull() { // a key with no value is more likely a stray word
			value = refuse(value)
		}
		if s.node.Get(key) == nil && mapping.Get(key) == nil {
			name := *entry.Key
			name.Text = key
			mapping.Entries = append(mapping.Entries, Entry{&name, value})
		}
	}
	if entry.Key.mended {
		return false
	}
	if s.parent == nil && language().property(word).exists() {
		c.add(entry.Key.Span().Errorf("unknown-key", "an included file cannot hold `%s`", word).
			Hintf("move it to the spec; an included file holds %s", listNames(includable, "and")))
		return true
	}
	for _, foreign := range foreignWords {
		if slices.Contains(foreign.words, word) && s.rule.property(foreign.key).exists() {
			mistake := unknownKey(s, entry).Hintf("%s", cmp.Or(foreign.hint, "did you mean `"+foreign.key+"`?"))
			if foreign.key == "api_key_env" {
				mistake.Excerpt = "" // it holds a secret
			}
			c.add(mistake)
			value := *entry.Value // its form may be the other tool's too, which is not a second mistake
			value.mended, value.refused = true, value.refused || foreign.hint != ""
			adopt(foreign.key, &value)
			return true
		}
	}
	if home, hint := s.homeOf(word); home != nil {
		c.strays[stray{home, word}] = true
		c.add(unknownKey(s, entry).Hintf("%s", hint))
		return true
	}
	near := nearest(word, s.rule.keys())
	if len(near) == 0 {
		return false
	}
	c.add(unknownKey(s, entry).Hintf("%s", Suggest(word, near)))
	if len(near) == 1 {
		adopt(near[0], entry.Value)
	} else {
		c.strays[stray{s.node, near[0]}] = true
	}
	return true
}

// homeOf looks one level down and then up for the mapping to which a key belongs.
func (s *site) homeOf(key string) (home *Node, hint string) {
	for _, entry := range s.node.Entries[:min(len(s.node.Entries), mostFindings)] {
		if r := s.rule.property(entry.Key.Text); r.exists() && r.property(key).exists() && entry.Value.Get(key) == nil {
			return entry.Value, "it belongs under `" + entry.Key.Text + "`"
		}
	}
	if up := s.parent; up != nil && up.rule.property(key).exists() && up.node.Get(key) == nil {
		return up.node, "it belongs one level up, in " + up.name
	}
	return nil, ""
}
