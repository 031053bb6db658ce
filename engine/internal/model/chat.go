package model

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/evalspec/evalspec/engine/internal/call"
	"github.com/evalspec/evalspec/spec/value"
)

// Chat is a request for one reply. A nil or empty field is left to the provider.
type Chat struct {
	// Messages are in OpenAI's shape.
	Messages    []any
	Temperature *float64
	MaxTokens   *int64
	// Seed is that of generation 0. Each further generation adds 1, so that they differ.
	Seed *int64
	// Tools are in OpenAI's shape, or bare functions: {name, description, parameters}.
	Tools []any
	// Schema is the JSON Schema that the reply should follow. It is sent in its own key order,
	// which is the order in which a model writes. Terms.Accept checks the reply: see JSON.
	Schema []byte
	// Extra adds fields to the request, or replaces ours.
	Extra map[string]any
}

// Message returns a message of plain text.
func Message(role, text string) any { return map[string]any{"role": role, "content": text} }

// Chat asks for a reply. Unless terms.Accept makes more of it, the output is the reply's text
// without its reasoning, which is "" if it only calls tools.
func (m *Model) Chat(ctx context.Context, terms call.Terms, chat Chat) (call.Answer, error) {
	body, err := m.chatBody(chat, terms.Repeat)
	if err != nil {
		return call.Answer{}, err
	}
	maxTokens := int64(usualReplyTokens)
	if chat.MaxTokens != nil {
		maxTokens = *chat.MaxTokens
	}
	return m.post(ctx, terms, m.chat, body, maxTokens, m.readReply)
}

// usualReplyTokens is the estimate for a reply whose length is not capped.
const usualReplyTokens = 256

// CheckExtra refuses the fields of a request that Extra may not set.
func CheckExtra(key string) error {
	switch key {
	case "model", "messages":
		return fmt.Errorf("extra cannot set %s; use the key of that name", key)
	case "n":
		return errors.New("extra cannot set n; use num_generations")
	case "stream":
		return errors.New("extra cannot set stream; replies are read whole")
	}
	return nil
}

func (m *Model) chatBody(chat Chat, repeat call.Repeat) ([]byte, error) {
	messages, err := m.messages(chat.Messages)
	if err != nil {
		return nil, err
	}
	fields := m.settings(chat, repeat)
	fields["model"], fields["messages"] = m.name, messages
	for key, extra := range chat.Extra {
		if err := CheckExtra(key); err != nil {
			return nil, err
		}
		fields[key] = extra
	}
	body, err := value.Append(make([]byte, 0, 1024), fields)
	if err != nil {
		return nil, fmt.Errorf("the request cannot be written as JSON: %w", err)
	}
	if _, isChosen := fields["response_format"]; chat.Schema == nil || isChosen {
		return body, nil
	}
	format, err := m.responseFormat(chat.Schema)
	if err != nil {
		return nil, err
	}
	return fmt.Appendf(body[:len(body)-1], `,"response_format":%s}`, format), nil
}

func (m *Model) settings(chat Chat, repeat call.Repeat) map[string]any {
	seedKey, maxTokensKey := "seed", "max_tokens"
	switch {
	case m.provider.API == Mistral:
		seedKey = "random_seed"
	case m.atOpenAI:
		maxTokensKey = "max_completion_tokens" // its reasoning models refuse the older name, which is all that some other servers know
	}
	fields := map[string]any{}
	if chat.Temperature != nil {
		fields["temperature"] = *chat.Temperature
		if m.provider.API == Mistral && *chat.Temperature == 0 {
			fields["top_p"] = int64(1) // it refuses any other at this temperature, even a model's own default
		}
	}
	if chat.MaxTokens != nil {
		fields[maxTokensKey] = *chat.MaxTokens
	}
	if chat.Seed != nil {
		fields[seedKey] = *chat.Seed + int64(repeat.Generation)
	}
	if len(chat.Tools) > 0 {
		fields["tools"] = m.tools(chat.Tools)
	}
	return fields
}

func (m *Model) tools(given []any) []any {
	tools := slices.Clone(given)
	for i, tool := range given {
		fields, _ := tool.(map[string]any)
		if fields == nil || fields["type"] != nil && fields["type"] != "function" {
			continue
		}
		function, wrapped := fields["function"].(map[string]any)
		if function = maps.Clone(function); wrapped {
			fields = maps.Clone(fields)
		} else {
			function, fields = maps.Clone(fields), map[string]any{}
			delete(function, "type")
		}
		if m.provider.API == Mistral && function["parameters"] == nil { // it requires what OpenAI lets a function omit
			function["parameters"] = map[string]any{"type": "object", "properties": map[string]any{}}
		}
		fields["type"], fields["function"] = "function", function
		tools[i] = fields
	}
	return tools
}

func (m *Model) messages(given []any) ([]any, error) {
	if len(given) == 0 {
		return nil, errors.New("there are no messages to send")
	}
	messages := slices.Clone(given)
	for i, message := range given {
		fields, _ := message.(map[string]any)
		if _, ok := fields["role"].(string); !ok {
			return nil, fmt.Errorf("message %d is %s with no role; write it as {role, content}", i+1, value.Describe(message))
		}
		if m.provider.API == Mistral {
			messages[i] = forMistral(fields)
		}
	}
	return messages, nil
}

// forMistral fits a message from an OpenAI log to Mistral's closed schema, dropping only fields that say nothing.
func forMistral(message map[string]any) map[string]any {
	if len(message) == 2 && message["content"] != nil && message["role"] != "developer" {
		return message
	}
	message = maps.Clone(message)
	maps.DeleteFunc(message, func(key string, field any) bool {
		list, isList := field.([]any)
		return key != "content" && (field == nil || isList && len(list) == 0)
	})
	if message["role"] == "developer" {
		message["role"] = "system"
	}
	return message
}
