package spec

import (
	"slices"
	"strings"
)

// checker holds a document to the language's schema.
type checker struct {
	findings
	// strays are keys that were reported one level away from their place, which need not also be missing there.
	strays map[stray]bool
}

type stray struct {
	home *Node
	key  string
}

// site is a value in its setting.
type site struct {
	node   *Node
	rule   rule
	name   string // as a message calls it
	parent *site
}

func refuse(n *Node) *Node {
	refused := *n
	refused.refused = true
	return &refused
}

// check returns a copy of the value in which misspelt keys are put right and all that is invalid is refused or gone.
func (c *checker) check(s *site) *Node {
	n := s.node
	if n.refused || c.isFull() {
		return refuse(n)
	}
	mistake, found := expressionTrap(s)
	if keyword := s.rule.broken(n); keyword != "" && !found {
		mistake, found = wrongValue(s, keyword), true
	}
	switch {
	case found:
		if !n.mended {
			c.add(mistake)
		}
		return refuse(n)
	case n.Kind == List && ruleOf(s.rule.Items).exists():
		return c.checkItems(s)
	case n.Kind == Map && s.rule.isClosed():
		return c.checkKeys(s)
	case n.Kind == Map && s.rule.named().exists():
		return c.checkNamed(s)
	}
	return n
}

func (c *checker) checkItems(s *site) *Node {
	list, items := *s.node, ruleOf(s.rule.Items)
	list.Items = make([]*Node, 0, len(s.node.Items))
	takesAnyMap := items.allows("object") && items.AdditionalProperties == nil
	for _, item := range s.node.Items {
		if item.Kind != Map || !takesAnyMap {
			item = c.check(&site{item, items, "an item of " + s.name, s})
		}
		if !item.refused {
			list.Items = append(list.Items, item)
		}
	}
	list.refused = len(list.Items) < len(s.node.Items) && len(list.Items) < max(s.rule.MinItems, 1)
	return &list
}

func (c *checker) checkNamed(s *site) *Node {
	mapping := *s.node
	mapping.Entries = nil
	for _, entry := range s.node.Entries {
		if strings.TrimSpace(entry.Key.Text) == "" && !c.isFull() {
			c.add(entry.Key.Span().Errorf("invalid-value", "a name in %s is empty", s.name).Hintf("give it a name"))
			continue
		}
		mapping.Entries = append(mapping.Entries, Entry{entry.Key, c.check(s.child(entry, s.rule.named()))})
	}
	return &mapping
}

func (s *site) child(entry Entry, r rule) *site {
	return &site{entry.Value, r, "`" + brief(entry.Key.Text) + "`", s}
}

func (c *checker) checkKeys(s *site) *Node {
	mapping := *s.node
	mapping.Entries = nil
	var unknown []Entry
	for _, entry := range s.node.Entries {
		if s.rule.property(entry.Key.Text).exists() {
			mapping.Entries = append(mapping.Entries, entry)
		} else if !c.isFull() && !c.recognize(s, entry, &mapping) {
			unknown = append(unknown, entry)
		}
	}
	for i, entry := range mapping.Entries {
		mapping.Entries[i].Value = c.check(s.child(entry, s.rule.property(entry.Key.Text)))
	}
	if !c.isFull() {
		c.checkPresence(s, &mapping, unknown)
	}
	return &mapping
}

// checkPresence reports the keys that nothing explains, those that are missing, and those that exclude each other.
func (c *checker) checkPresence(s *site, mapping *Node, unknown []Entry) {
	isGiven := func(key string) bool { return mapping.Get(key) != nil || c.strays[stray{s.node, key}] }
	var missing [][]string // each is a choice of keys
	for _, key := range s.rule.Required {
		if !isGiven(key) {
			missing = append(missing, []string{key})
		}
	}
	choices := s.rule.choices()
	if len(choices) > 0 && !slices.ContainsFunc(choices, isGiven) {
		missing = append(missing, choices)
	}
	for _, entry := range unknown {
		if c.isFull() {
			return
		}
		hint := "the keys here are " + listNames(s.rule.keys(), "and")
		// An unknown key whose value would suit a missing one is taken to be one mistake.
		if i := slices.IndexFunc(missing, func(keys []string) bool {
			return len(keys) > 1 || entry.Key.mended || s.rule.property(keys[0]).broken(entry.Value) == ""
		}); i >= 0 {
			hint = s.name + " needs " + listNames(missing[i], "or")
			missing = slices.Delete(missing, i, i+1)
		}
		if !entry.Key.mended {
			c.add(unknownKey(s, entry).Hintf("%s", hint))
		}
	}
	for _, keys := range missing {
		c.addMissing(s, keys)
	}
	var chosen string
	for i, entry := range mapping.Entries {
		if !slices.Contains(choices, entry.Key.Text) {
			continue
		}
		if chosen == "" {
			chosen = entry.Key.Text
			continue
		}
		if !entry.Value.mended {
			c.add(entry.Key.Span().Errorf("conflicting-keys", "%s has both `%s` and `%s`", s.name, chosen, entry.Key.Text).
				Hintf("%s", conflictHint(choices)))
		}
		mapping.Entries[i].Value = refuse(entry.Value)
	}
}

func conflictHint(choices []string) string {
	if slices.Contains(choices, "between") {
		return "for a lower and an upper bound, write `between: [low, high]`"
	}
	return "keep one of " + listNames(choices, "and")
}

func (c *checker) addMissing(s *site, keys []string) {
	hint := "add one of them"
	if len(keys) == 1 {
		hint = "add it"
		if example := s.rule.property(keys[0]).example(); example != "" {
			hint = "add it, as in `" + keys[0] + ": " + example + "`"
		}
	}
	c.add(s.node.KeySpan().Errorf("missing-key", "%s needs %s", s.name, listNames(keys, "or")).Hintf("%s", hint))
}
