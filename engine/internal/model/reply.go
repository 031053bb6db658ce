package model

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/evalspec/evalspec/engine/internal/call"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

type completion struct {
	Choices []struct {
		Message *message `json:"message"`
		// Messages stands in for Message when Mistral has run tools of its own. The answer is the last.
		Messages     []*message `json:"messages"`
		FinishReason string     `json:"finish_reason"`
	} `json:"choices"`
	Usage usage `json:"usage"`
}

type message struct {
	Role             string `json:"role"`
	Content          any    `json:"content"` // null, text, or a list of chunks
	Refusal          string `json:"refusal"`
	Reasoning        any    `json:"reasoning"`
	ReasoningContent string `json:"reasoning_content"`
	ToolCalls        []struct {
		ID       string `json:"id"`
		Function struct {
			Name      string `json:"name"`
			Arguments any    `json:"arguments"` // JSON in a string; from Mistral also an object
		} `json:"function"`
		// Custom is set instead for a tool of OpenAI's that takes free text.
		Custom *struct {
			Name  string `json:"name"`
			Input string `json:"input"`
		} `json:"custom"`
	} `json:"tool_calls"`
}

type usage struct {
	Prompt     *int64 `json:"prompt_tokens"`
	Completion *int64 `json:"completion_tokens"`
	Total      int64  `json:"total_tokens"`
}

// counts takes a prompt of no tokens for what it is: a server that does not count.
func (u usage) counts() (input, output *int64) {
	if u.Prompt == nil || *u.Prompt <= 0 {
		return nil, nil
	}
	if u.Completion == nil || *u.Completion < 0 {
		return u.Prompt, nil
	}
	// Some servers count reasoning only in the total.
	return u.Prompt, new(max(*u.Completion, u.Total-*u.Prompt))
}

func (m *Model) readReply(body []byte) (call.Answer, error) {
	var reply completion
	// A reply that is cut off may end inside a character.
	if err := value.Unmarshal(body, &reply, jsontext.AllowInvalidUTF8(true)); err != nil || len(reply.Choices) == 0 {
		return call.Answer{}, m.unreadable("a chat completion", body)
	}
	message, finish := reply.Choices[0].Message, reply.Choices[0].FinishReason
	if steps := reply.Choices[0].Messages; message == nil && len(steps) > 0 {
		message = steps[len(steps)-1]
	}
	if message == nil || message.Role == "tool" {
		return call.Answer{}, m.unreadable("a chat completion", body)
	}
	text, reasoning := message.texts()
	if text == "" && message.Refusal != "" {
		text, finish = message.Refusal, "refusal"
	}
	details := result.Call{
		FinishReason: finish, Truncated: finish == "length" || finish == "model_length",
		Reasoning: reasoning, ToolCalls: message.toolCalls(),
	}
	details.InputTokens, details.OutputTokens = reply.Usage.counts()
	return call.Answer{Output: text, Call: details}, checkFinish(text, details)
}

func checkFinish(text string, details result.Call) error {
	switch {
	case details.FinishReason == "error":
		return errors.New("the model failed while it was replying (finish_reason error)")
	case strings.TrimSpace(text) != "" || len(details.ToolCalls) > 0:
		return nil
	case details.Truncated && details.Reasoning != "":
		return call.Final(errors.New("the reply has no text: its reasoning used up the token limit; raise max_tokens"))
	case details.Truncated:
		return call.Final(errors.New("the reply has no text: it reached the token limit first; raise max_tokens"))
	case details.FinishReason == "content_filter":
		return call.Final(errors.New("the reply has no text: the provider's content filter withheld it"))
	}
	return fmt.Errorf("the reply has no text (finish_reason %q)", details.FinishReason)
}

// texts separates the answer from the reasoning, wherever the server put it.
func (m *message) texts() (text, reasoning string) {
	text, inChunks := readChunks(m.Content)
	var inline string
	if rest, ok := strings.CutPrefix(strings.TrimSpace(text), "<think>"); ok {
		inline, text, _ = strings.Cut(rest, "</think>")
		inline, text = strings.TrimSpace(inline), strings.TrimSpace(text)
	}
	inField, _ := m.Reasoning.(string)
	return text, cmp.Or(m.ReasoningContent, inField, inChunks, inline)
}

func readChunks(content any) (text, thinking string) {
	chunks, ok := content.([]any)
	if !ok {
		text, _ = content.(string)
		return text, ""
	}
	var texts, thoughts strings.Builder
	for _, chunk := range chunks {
		switch fields, _ := chunk.(map[string]any); fields["type"] {
		case "text":
			part, _ := fields["text"].(string)
			texts.WriteString(part)
		case "thinking":
			part, _ := readChunks(fields["thinking"])
			thoughts.WriteString(part)
		}
	}
	return texts.String(), thoughts.String()
}

// toolCalls leaves arguments that are not JSON as the model's text, for a scorer to find wrong.
func (m *message) toolCalls() (calls []any) {
	for _, tool := range m.ToolCalls {
		name, arguments := tool.Function.Name, tool.Function.Arguments
		if tool.Custom != nil {
			name, arguments = tool.Custom.Name, tool.Custom.Input
		} else if text, isText := arguments.(string); arguments == nil || isText && strings.TrimSpace(text) == "" {
			arguments = map[string]any{}
		} else if parsed, err := value.Decode([]byte(text)); isText && err == nil {
			arguments = parsed
		}
		calls = append(calls, map[string]any{"id": tool.ID, "name": name, "arguments": arguments})
	}
	return calls
}
