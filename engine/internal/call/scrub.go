package call

import (
	"slices"
	"strings"
)

// Message scrubs an error or a log line.
func (s *Secrets) Message(text string) string {
	s.mu.RLock()
	spellings := s.messages
	s.mu.RUnlock()
	return scrubText(text, spellings)
}

// Value scrubs users' JSON, keys included. It does not change v.
func (s *Secrets) Value(v any) any {
	s.mu.RLock()
	spellings := s.inOutputs
	s.mu.RUnlock()
	if len(spellings) == 0 || !holds(v, spellings) {
		return v
	}
	return scrubValue(v, spellings)
}

func (s *Secrets) answer(answer Answer) Answer {
	answer.Output = s.Value(answer.Output)
	answer.Call.Reasoning, _ = s.Value(answer.Call.Reasoning).(string)
	answer.Call.ToolCalls, _ = s.Value(answer.Call.ToolCalls).([]any)
	return answer
}

// scrubText makes one pass, and leaves the masks of an earlier pass as they are.
func scrubText(text string, spellings []spelling) string {
	var pairs []string
	for _, s := range spellings {
		if strings.Contains(text, s.text) {
			pairs = append(pairs, s.text, s.mask, s.mask, s.mask)
		}
	}
	if pairs == nil {
		return text
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

func holds(v any, spellings []spelling) bool {
	switch x := v.(type) {
	case string:
		return slices.ContainsFunc(spellings, func(s spelling) bool { return strings.Contains(x, s.text) })
	case []any:
		return slices.ContainsFunc(x, func(item any) bool { return holds(item, spellings) })
	case map[string]any:
		for key, item := range x {
			if holds(key, spellings) || holds(item, spellings) {
				return true
			}
		}
	}
	return false
}

func scrubValue(v any, spellings []spelling) any {
	switch x := v.(type) {
	case string:
		return scrubText(x, spellings)
	case []any:
		list := make([]any, len(x))
		for i, item := range x {
			list[i] = scrubValue(item, spellings)
		}
		return list
	case map[string]any:
		object := make(map[string]any, len(x))
		for key, item := range x {
			object[scrubText(key, spellings)] = scrubValue(item, spellings)
		}
		return object
	}
	return v
}
