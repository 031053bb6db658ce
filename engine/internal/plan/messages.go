package plan

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/evalspec/evalspec/engine/internal/model"
	"github.com/evalspec/evalspec/spec/value"
)

var roles = []string{"system", "developer", "user", "assistant", "tool"}

// messagesOf puts messages into OpenAI's shape. An item that is itself a list is a stretch of a conversation.
func messagesOf(v any) ([]any, error) {
	items, err := as[[]any]("a list")(v)
	if err != nil {
		return nil, err
	}
	var messages []any
	for _, item := range items {
		stretch, isList := item.([]any)
		if !isList {
			stretch = []any{item}
		}
		for _, one := range stretch {
			message, err := messageOf(one)
			if err != nil {
				return nil, fmt.Errorf("message %d: %w", len(messages)+1, err)
			}
			messages = append(messages, message)
		}
	}
	if len(messages) == 0 {
		return nil, errors.New("there are none")
	}
	return messages, nil
}

func messageOf(v any) (any, error) {
	message, _ := v.(map[string]any)
	if _, hasRole := message["role"].(string); hasRole {
		return withTextContent(message)
	}
	for role, content := range message {
		if len(message) > 1 || !slices.Contains(roles, role) {
			break
		}
		if isParts(content) {
			return map[string]any{"role": role, "content": content}, nil
		}
		text, err := value.Text(content)
		return model.Message(role, text), err
	}
	return nil, fmt.Errorf("it is %s with no role; write {role, content}, or one of %s with its text", value.Describe(v), strings.Join(roles, ", "))
}

// withTextContent spells out content that a template has made a number or a map, as no model takes those.
func withTextContent(message map[string]any) (any, error) {
	content := message["content"]
	switch content.(type) {
	case nil, string, []any:
		return message, nil
	}
	text, err := value.Text(content)
	message = maps.Clone(message)
	message["content"] = text
	return message, err
}

// isParts tells content such as text with images from a list that is meant as text.
func isParts(content any) bool {
	parts, _ := content.([]any)
	return len(parts) > 0 && !slices.ContainsFunc(parts, func(item any) bool {
		part, _ := item.(map[string]any)
		kind, _ := part["type"].(string)
		return part[kind] == nil
	})
}
