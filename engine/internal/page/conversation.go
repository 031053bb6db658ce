package page

import (
	"maps"
	"slices"

	"github.com/dustin/go-humanize"
)

const mostMessages = 500

// Message is a turn of a conversation.
type Message struct {
	Role string
	// Parts are its content.
	Parts []*Value
	// Fields are all else that it holds, such as tool calls.
	Fields []Field
}

// Kind is the role, if it is one that has a look of its own.
func (m Message) Kind() string {
	if slices.Contains([]string{"system", "user", "assistant", "tool"}, m.Role) {
		return m.Role
	}
	return "other"
}

// messagesIn returns a chat message or a list of them as a list, and nil for anything else.
func messagesIn(v any) (messages []map[string]any) {
	list, isList := v.([]any)
	if !isList {
		list = []any{v}
	}
	for _, item := range list {
		message, _ := item.(map[string]any)
		_, hasContent := message["content"]
		if role, _ := message["role"].(string); role == "" || !hasContent && message["tool_calls"] == nil {
			return nil
		}
		messages = append(messages, message)
	}
	return messages
}

func (l *Layout) conversation(messages []map[string]any) *Value {
	v := &Value{}
	for i, fields := range messages {
		if i == mostMessages || i > 0 && l.Room < -mostFields*leastRoom {
			v.Cut = humanize.Comma(int64(len(messages)-i)) + " more messages"
			break
		}
		rest := maps.Clone(fields)
		maps.DeleteFunc(rest, func(name string, v any) bool { return v == nil || name == "role" || name == "content" })
		v.Messages = append(v.Messages, Message{Preview(fields["role"], leastRoom), l.content(fields["content"]), l.Fields(rest)})
	}
	return v
}

// content shows text chunks as text. An image stays its address, since the page loads nothing.
func (l *Layout) content(content any) (parts []*Value) {
	chunks, isList := content.([]any)
	if content == nil {
		return nil
	}
	if !isList || len(chunks) > mostFields {
		chunks = []any{content}
	}
	for _, chunk := range chunks {
		if object, _ := chunk.(map[string]any); len(object) == 2 && object["type"] == "text" && object["text"] != nil {
			chunk = object["text"]
		}
		parts = append(parts, l.of(chunk, fieldDepth))
	}
	return parts
}
