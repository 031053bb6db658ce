package enginetest

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/evalspec/evalspec/spec/value"
)

// The usage that a Reply reports.
const (
	InputTokens  = 10
	OutputTokens = 5
)

// Reply is how a Model answers one call.
type Reply struct {
	// Text is the assistant's content, or the error's message if Status is one.
	Text      string
	Reasoning string
	ToolCalls []ToolCall
	// FinishReason defaults to stop.
	FinishReason string
	// Vectors answer a request for embeddings.
	Vectors [][]float64
	NoUsage bool

	// Status defaults to 200.
	Status int
	Header map[string]string
	// Raw replaces the whole body.
	Raw   string
	Delay time.Duration
	// Drop closes the connection with no response.
	Drop bool
}

// ToolCall is a call of a tool, whose Arguments are JSON.
type ToolCall struct{ Name, Arguments string }

// Echo is a script that repeats the last message.
func Echo(request Request) Reply { return Reply{Text: request.Prompt()} }

// Verdict is a judge's reply. The verdict is a label, an int64 or a float64.
func Verdict(reasoning string, verdict any) Reply {
	return Reply{Text: encode(map[string]any{"reasoning": reasoning, "verdict": verdict})}
}

func (r Reply) write(w http.ResponseWriter, request Request) {
	if r.Drop {
		panic(http.ErrAbortHandler)
	}
	w.Header().Set("Content-Type", "application/json")
	for name, text := range r.Header {
		w.Header().Set(name, text)
	}
	w.WriteHeader(cmp.Or(r.Status, http.StatusOK))
	_, _ = io.WriteString(w, r.body(request)) // the client may have left
}

func (r Reply) body(request Request) string {
	if r.Raw != "" {
		return r.Raw
	}
	if r.Status >= http.StatusMultipleChoices {
		return encode(map[string]any{"error": map[string]any{"message": r.Text}})
	}
	body := map[string]any{}
	usage := map[string]any{"prompt_tokens": int64(InputTokens)}
	if request.IsEmbedding() {
		body["data"] = r.embeddings()
	} else {
		body["choices"] = []any{map[string]any{"index": int64(0), "message": r.message(), "finish_reason": cmp.Or(r.FinishReason, "stop")}}
		usage["completion_tokens"] = int64(OutputTokens)
	}
	if !r.NoUsage {
		body["usage"] = usage
	}
	return encode(body)
}

func (r Reply) message() map[string]any {
	message := map[string]any{"role": "assistant", "content": r.Text}
	if r.Reasoning != "" {
		message["reasoning_content"] = r.Reasoning
	}
	var calls []any
	for i, tool := range r.ToolCalls {
		function := map[string]any{"name": tool.Name, "arguments": tool.Arguments}
		calls = append(calls, map[string]any{"id": fmt.Sprintf("call_%d", i+1), "type": "function", "function": function})
	}
	if calls != nil {
		message["tool_calls"] = calls
	}
	return message
}

func (r Reply) embeddings() (data []any) {
	for i, vector := range r.Vectors {
		numbers := make([]any, len(vector))
		for j, number := range vector {
			numbers[j] = number
		}
		data = append(data, map[string]any{"index": int64(i), "embedding": numbers})
	}
	return data
}

func encode(v any) string {
	encoded, err := value.Encode(v)
	if err != nil {
		panic(err)
	}
	return string(encoded)
}
