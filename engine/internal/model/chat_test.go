package model

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/enginetest"
	"github.com/evalspec/evalspec/engine/internal/call"
	"github.com/evalspec/evalspec/spec/value"
)

func decode[T any](t *testing.T, text string) (decoded T) {
	require.NoError(t, value.Unmarshal([]byte(text), &decoded))
	return decoded
}

func TestEachDialectGetsItsOwnFields(t *testing.T) {
	const messages = `[{"role":"developer","content":"Be brief"},{"role":"assistant","content":"Hi","refusal":null,"annotations":[]}]`
	const shared = `"model":"m","temperature":0,"stop":"x"`
	chat := Chat{
		Messages: decode[[]any](t, messages), Temperature: new(0.0), MaxTokens: new(int64(9)), Seed: new(int64(7)),
		Extra: map[string]any{"stop": "x"},
	}
	for name, want := range map[string]string{
		"openai":  `"max_completion_tokens":9,"seed":9,"messages":` + messages,
		"ollama":  `"max_tokens":9,"seed":9,"messages":` + messages,
		"mistral": `"max_tokens":9,"random_seed":9,"top_p":1,"messages":[{"role":"system","content":"Be brief"},{"role":"assistant","content":"Hi"}]`,
	} {
		body, err := mustOpen(t, call.Options{}, Provider{Name: name, KeyEnv: "KEY"}).chatBody(chat, call.Repeat{Generation: 2})
		require.NoError(t, err)
		assert.JSONEq(t, "{"+shared+","+want+"}", string(body), name)
	}
}

func TestEachSpellingOfAFunctionGetsTheShapeThatTheAPIRequires(t *testing.T) {
	const given = `[{"name":"f"},{"function":{"name":"f"}},{"type":"function","name":"f"},{"type":"function","function":{"name":"f"}},{"type":"web_search"}]`
	for name, function := range map[string]string{"openai": `{"name":"f"}`, "mistral": `{"name":"f","parameters":{"type":"object","properties":{}}}`} {
		tools := decode[[]any](t, given)
		want := "[" + strings.Repeat(`{"type":"function","function":`+function+"},", 4) + `{"type":"web_search"}]`
		assert.Equal(t, decode[[]any](t, want), mustOpen(t, call.Options{}, Provider{Name: name, KeyEnv: "KEY"}).tools(tools), name)
		assert.Equal(t, decode[[]any](t, given), tools, "the spec's own are shared between calls")
	}
}

func TestACustomToolCallKeepsItsNameAndText(t *testing.T) {
	answer, err := mustOpen(t, call.Options{}, Provider{Name: "ollama"}).readReply([]byte(
		`{"choices":[{"finish_reason":"tool_calls","message":{"tool_calls":[{"id":"1","type":"custom","custom":{"name":"sql","input":"42"}}]}}]}`))
	require.NoError(t, err)
	assert.Equal(t, []any{map[string]any{"id": "1", "name": "sql", "arguments": "42"}}, answer.Call.ToolCalls)
}

func TestTheAnswerIsTheLastOfSeveralMessagesUnlessAToolWroteIt(t *testing.T) {
	const start = `{"choices":[{"finish_reason":"stop","messages":[{"role":"assistant","content":"Looking"},{"role":"tool","content":"hits"}`
	m := mustOpen(t, call.Options{}, Provider{Name: "mistral", KeyEnv: "KEY"})
	answer, err := m.readReply([]byte(start + `,{"role":"assistant","content":"Paris"}]}]}`))
	require.NoError(t, err)
	assert.Equal(t, "Paris", answer.Output)
	_, err = m.readReply([]byte(start + `]}]}`))
	assert.ErrorContains(t, err, "not a chat completion")
}

func TestBadRequestIsRefusedBeforeAnyCall(t *testing.T) {
	m, server := serving(t, enginetest.Reply{})
	for want, chat := range map[string]Chat{
		"no messages":                        {},
		"message 1 is a string with no role": {Messages: []any{"Hello"}},
		"use num_generations":                {Messages: hello.Messages, Extra: map[string]any{"n": int64(2)}},
	} {
		_, err := m.Chat(t.Context(), call.Terms{}, chat)
		assert.ErrorContains(t, err, want)
	}
	assert.Zero(t, server.Count())
}

func TestTextGoesAndComesBackUnchanged(t *testing.T) {
	const text = " {# {{ 7*7 }} ${{ env.HOME }} \"\\\n<b>&\x00é😀 "
	server := enginetest.NewModel(t, enginetest.Echo)
	answer, err := mustOpen(t, call.Options{}, Provider{Name: "p", BaseURL: server.URL}).Chat(t.Context(), call.Terms{}, Chat{Messages: []any{Message("user", text)}})
	require.NoError(t, err)
	assert.Equal(t, text, answer.Output)
	assert.Nil(t, answer.Call.Cost, "the model has no price")
}

func TestSchemaKeepsItsOrderAndIsStrictOnlyWhereThatIsAllowed(t *testing.T) {
	m := mustOpen(t, call.Options{}, Provider{Name: "ollama"})
	for schema, strict := range map[string]string{
		`{"type":"object","properties":{"z":{"type":"string"},"a":{"type":"number"}},"required":["z","a"],"additionalProperties":false}`: "true",
		`{"type":"object","properties":{"z":{"type":"string"}},"additionalProperties":false}`:                                            "false",
		`{"type":"object","properties":{"z":{"type":"object"}},"required":["z"],"additionalProperties":false}`:                           "false",
		`{"type":"array","items":{"type":"string"}}`:                                                                                     "false",
	} {
		body, err := m.chatBody(Chat{Messages: hello.Messages, Schema: []byte(schema)}, call.Repeat{})
		require.NoError(t, err)
		assert.Contains(t, string(body), `"strict":`+strict+`,"schema":`+schema)
		assert.Contains(t, decode[map[string]any](t, string(body)), "response_format")
	}
}

func completionOf(message, finish string) enginetest.Reply {
	return enginetest.Reply{Raw: `{"choices":[{"message":` + message + `,"finish_reason":"` + finish + `"}]}`}
}

func TestReasoningIsKeptFromTheAnswer(t *testing.T) {
	for _, message := range []string{
		`{"content":"Paris","reasoning_content":"Hmm."}`,
		`{"content":"Paris","reasoning":"Hmm.","tool_calls":null,"refusal":null}`,
		`{"content":[{"type":"thinking","thinking":[{"type":"text","text":"Hmm."}]},{"type":"text","text":"Par"},{"type":"reference"},{"type":"text","text":"is"}]}`,
		`{"content":"\n<think>\nHmm.\n</think>\n\nParis"}`,
	} {
		m, _ := serving(t, completionOf(message, "stop"))
		answer, err := m.Chat(t.Context(), call.Terms{}, hello)
		require.NoError(t, err)
		assert.Equal(t, "Paris", answer.Output)
		assert.Equal(t, "Hmm.", answer.Call.Reasoning)
	}
}

func TestCutOffReplyIsScoredAndRefusalIsText(t *testing.T) {
	for _, test := range []struct {
		message, finish, text string
		truncated             bool
	}{
		{`{"content":"Par"}`, "length", "Par", true},
		{`{"content":"Par"}`, "model_length", "Par", true},
		{`{"content":"Par\ud83d"}`, "length", "Par\uFFFD", true},
		{`{"content":null,"refusal":"I cannot help."}`, "stop", "I cannot help.", false},
	} {
		m, _ := serving(t, completionOf(test.message, test.finish))
		answer, err := m.Chat(t.Context(), call.Terms{}, hello)
		require.NoError(t, err)
		assert.Equal(t, test.text, answer.Output)
		assert.Equal(t, test.truncated, answer.Call.Truncated)
	}
}

func TestReplyWithNoTextIsAnErrorThatNamesTheCause(t *testing.T) {
	for want, reply := range map[string]enginetest.Reply{
		"reached the token limit":     completionOf(`{"content":""}`, "length"),
		"reasoning used up":           completionOf(`{"content":"<think>Hmm"}`, "length"),
		"content filter":              completionOf(`{"content":null}`, "content_filter"),
		`finish_reason "stop"`:        completionOf(`{"content":null}`, "stop"),
		"failed while it was":         completionOf(`{"content":"Par"}`, "error"),
		"is not a chat completion: {": {Raw: `{"choices":[]}`},
		"larger than 32 MiB":          {Raw: strings.Repeat(" ", call.MaxAnswerBytes+1)},
	} {
		m, _ := serving(t, reply)
		_, err := m.Chat(t.Context(), call.Terms{}, hello)
		assert.ErrorContains(t, err, want)
	}
}

func TestToolCallsAreNormalised(t *testing.T) {
	m, _ := serving(t, completionOf(`{"content":null,"tool_calls":[
		{"id":"1","function":{"name":"a","arguments":"{\"n\":9007199254740993}"}}, {"id":"2","function":{"name":"b","arguments":{"n":1}}},
		{"id":"3","function":{"name":"c","arguments":""}}, {"id":"4","function":{"name":"d","arguments":"{\"n\":"}}]}`, "tool_calls"))
	answer, err := m.Chat(t.Context(), call.Terms{}, hello)
	require.NoError(t, err)
	assert.Equal(t, "", answer.Output)
	assert.Equal(t, decode[[]any](t, `[{"id":"1","name":"a","arguments":{"n":9007199254740993}}, {"id":"2","name":"b","arguments":{"n":1}},
		{"id":"3","name":"c","arguments":{}}, {"id":"4","name":"d","arguments":"{\"n\":"}]`), answer.Call.ToolCalls)
}

func TestUnknownUsageIsNeverZero(t *testing.T) {
	for usage, cost := range map[string]*float64{
		`null`: nil, `{}`: nil, `{"prompt_tokens":0,"completion_tokens":0}`: nil, `{"prompt_tokens":5}`: nil,
		`{"prompt_tokens":1000000,"completion_tokens":500000}`:                        new(5.0),
		`{"prompt_tokens":1000000,"completion_tokens":500000,"total_tokens":2000000}`: new(8.0),
	} {
		m, _ := serving(t, enginetest.Reply{Raw: `{"choices":[{"message":{"content":"x"}}],"usage":` + usage + `}`})
		answer, err := m.Chat(t.Context(), call.Terms{}, hello)
		require.NoError(t, err)
		assert.Equal(t, cost, answer.Call.Cost, usage)
	}
}

func TestStructuredReplyIsAskedForUntilItFits(t *testing.T) {
	texts := []string{`{"n":`, `{"n":"one"}`, "```json\n{\"n\":1}\n```"}
	server := enginetest.NewModel(t, func(request enginetest.Request) enginetest.Reply {
		return enginetest.Reply{Text: texts[request.Number-1]}
	})
	want := map[string]any{"n": int64(1)}
	terms := call.Terms{Policy: call.Policy{Attempts: 3, Cache: true}, Accept: JSON(func(output any) error {
		if !value.Equal(output, want) {
			return errors.New("n is not 1")
		}
		return nil
	})}
	m := mustOpen(t, call.Options{Cache: new(enginetest.Cache)}, Provider{Name: "p", BaseURL: server.URL})
	for range 2 {
		answer, err := m.Chat(t.Context(), terms, hello)
		require.NoError(t, err)
		assert.Equal(t, want, answer.Output)
		assert.EqualValues(t, 3*enginetest.InputTokens, *answer.Call.InputTokens)
	}
}

func TestCosine(t *testing.T) {
	m, server := serving(t, enginetest.Reply{Vectors: [][]float64{{3, 4}, {4, 3}}})
	answer, err := m.Cosine(t.Context(), call.Terms{}, "a", "b")
	require.NoError(t, err)
	assert.InDelta(t, 0.96, answer.Output, 1e-12)
	assert.InDelta(t, 20e-6, *answer.Call.Cost, 1e-12)
	assert.Equal(t, []string{"a", "b"}, server.Requests()[0].Texts())

	_, err = m.Cosine(t.Context(), call.Terms{}, " ", "b")
	require.ErrorContains(t, err, "the text is empty")
	for want, vectors := range map[string][][]float64{
		"zero vector": {{0, 0}, {1, 1}}, "2 and 1 dimensions": {{1, 1}, {1}}, "not two embeddings": {{1}},
	} {
		m, _ := serving(t, enginetest.Reply{Vectors: vectors})
		_, err := m.Cosine(t.Context(), call.Terms{}, "a", "b")
		assert.ErrorContains(t, err, want)
	}
}

func FuzzReply(f *testing.F) {
	f.Add(`{"choices":[{"message":{"content":[{"type":"thinking","thinking":[1]},{"type":[]}],"tool_calls":[{}]}}],"usage":{"prompt_tokens":1}}`)
	f.Add(`{"choices":[{"message":{"content":"<think>a</think>b"},"finish_reason":null}]}`)
	m := mustOpen(f, call.Options{}, Provider{Name: "ollama"})
	f.Fuzz(func(t *testing.T, body string) {
		if answer, err := m.readReply([]byte(body)); err == nil {
			assert.True(t, answer.Output != "" || answer.Call.ToolCalls != nil)
			_, err := value.Marshal(answer)
			assert.NoError(t, err)
		}
	})
}
