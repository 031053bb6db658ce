package model

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/enginetest"
	"github.com/evalspec/evalspec/engine/internal/call"
)

const key = "MARKER-k3y/0123456789"

var (
	hello  = Chat{Messages: []any{Message("user", "Hello")}}
	cached = call.Terms{Policy: call.Policy{Cache: true}}
)

func environment(variables map[string]string) func(string) string {
	return func(name string) string { return variables[name] }
}

func mustOpen(t testing.TB, options call.Options, provider Provider) *Model {
	t.Helper()
	m, err := Open(call.New(options), provider, "m", environment(map[string]string{"KEY": key}))
	require.NoError(t, err)
	return m
}

func serving(t *testing.T, reply enginetest.Reply) (*Model, *enginetest.Model) {
	server := enginetest.NewModel(t, func(enginetest.Request) enginetest.Reply { return reply })
	provider := Provider{Name: "p", BaseURL: server.URL, KeyEnv: "KEY", Prices: map[string]Price{"m": {Input: 2, Output: 6}}}
	return mustOpen(t, call.Options{}, provider), server
}

func TestWhichKeyGoesWhere(t *testing.T) {
	keys := map[string]string{"MISTRAL_API_KEY": "usual\n", "OWN": "own"}
	for name, test := range map[string]struct {
		provider           Provider
		variables          map[string]string
		url, bearer, fault string
	}{
		"predefined":         {provider: Provider{Name: "mistral"}, variables: keys, url: "https://api.mistral.ai/v1", bearer: "Bearer usual"},
		"missing key":        {provider: Provider{Name: "openai"}, fault: "openai/m: OPENAI_API_KEY is not set"},
		"keyless":            {provider: Provider{Name: "ollama"}, url: "http://localhost:11434/v1"},
		"moved, with no key": {provider: Provider{Name: "mistral"}, variables: map[string]string{"MISTRAL_BASE_URL": "https://own.test/"}, url: "https://own.test/v1"},
		"moved by the spec":  {provider: Provider{Name: "mistral", BaseURL: "https://own.test/v1"}, variables: keys, url: "https://own.test/v1"},
		"with its own key":   {provider: Provider{Name: "mistral", BaseURL: "https://own.test/v1", KeyEnv: "OWN"}, variables: keys, url: "https://own.test/v1", bearer: "Bearer own"},
		"own key missing":    {provider: Provider{Name: "p", BaseURL: "https://own.test", KeyEnv: "OWN"}, fault: "OWN is not set"},
		"loopback":           {provider: Provider{Name: "p", BaseURL: "http://127.0.0.1:1/v1/", KeyEnv: "OWN"}, url: "http://127.0.0.1:1/v1"},
		"no scheme":          {provider: Provider{Name: "p", BaseURL: "localhost:8080"}, fault: "must start with http://"},
		"no base URL":        {provider: Provider{Name: "p"}, fault: "has no base_url"},
		"broken key":         {provider: Provider{Name: "openai"}, variables: map[string]string{"OPENAI_API_KEY": "a\nb"}, fault: "line break"},
	} {
		t.Run(name, func(t *testing.T) {
			m, err := Open(call.New(call.Options{}), test.provider, "m", environment(test.variables))
			if test.fault != "" {
				assert.True(t, call.IsStop(err))
				assert.ErrorContains(t, err, test.fault)
				return
			}
			require.NoError(t, err)
			assert.Equal(t, test.url+"/chat/completions", m.chat.url)
			assert.Equal(t, test.bearer, m.header.Get("Authorization"))
		})
	}
}

func TestFailuresThatDoomTheRunStopIt(t *testing.T) {
	for _, test := range []struct {
		reply enginetest.Reply
		want  string
		stops bool
	}{
		{enginetest.Reply{Status: 401, Text: "bad key " + key}, "p/m: HTTP 401 Unauthorized: bad key [redacted:KEY]; check the key in KEY", true},
		{enginetest.Reply{Status: 403, Raw: `{"detail":"Forbidden"}`}, "403 Forbidden: Forbidden", true},
		{enginetest.Reply{Status: 404, Raw: "<html>"}, "check the model's name", true},
		{enginetest.Reply{Status: 400, Raw: `{"object":"error","message":"Invalid model: m","type":"invalid_model","code":"1500"}`}, "Invalid model: m", true},
		{enginetest.Reply{Status: 429, Raw: `{"error":{"message":"pay","code":"insufficient_quota"}}`}, "no quota", true},
		{enginetest.Reply{Status: 429, Header: map[string]string{"x-ratelimit-limit-req-minute": "0"}}, "no quota", true},
		{enginetest.Reply{Status: 429, Header: map[string]string{"x-ratelimit-remaining-req-minute": "0"}}, "HTTP 429", false},
		{enginetest.Reply{Status: 400, Text: "prompt too long"}, "HTTP 400 Bad Request: prompt too long", false},
		{enginetest.Reply{Status: 422, Raw: `{"message":{"detail":[{"msg":"Extra inputs"}]}}`}, "Extra inputs", false},
		{enginetest.Reply{Raw: `{"error":{"message":"upstream failed"}}`}, "not a chat completion: upstream failed", false},
		{enginetest.Reply{Drop: true}, "no response from 127.0.0.1", false},
	} {
		m, _ := serving(t, test.reply)
		_, err := m.Chat(t.Context(), call.Terms{}, hello)
		require.ErrorContains(t, err, test.want)
		assert.Equal(t, test.stops, call.IsStop(err), test.want)
	}
}

func TestServerThatRefusesConnectionsStopsTheRun(t *testing.T) {
	m, server := serving(t, enginetest.Reply{})
	server.Close()
	answer, err := m.Chat(t.Context(), call.Terms{}, hello)
	assert.Empty(t, answer.Call.Model, "there is no reply to count")
	assert.True(t, call.IsStop(err))
	assert.ErrorContains(t, err, "cannot connect to 127.0.0.1")
}

func TestKeyDoesNotFollowARedirect(t *testing.T) {
	elsewhere := enginetest.NewModel(t, enginetest.Echo)
	m, _ := serving(t, enginetest.Reply{Status: 307, Header: map[string]string{"Location": elsewhere.URL}})
	_, err := m.Chat(t.Context(), call.Terms{}, hello)
	require.ErrorContains(t, err, "is not followed")
	assert.Zero(t, elsewhere.Count())
}

func TestEchoedKeyReachesNeitherTheAnswerNorTheCache(t *testing.T) {
	server := enginetest.NewModel(t, func(request enginetest.Request) enginetest.Reply {
		echo := request.Header.Get("Authorization")
		return enginetest.Reply{Text: echo, Reasoning: echo, ToolCalls: []enginetest.ToolCall{{Name: "f", Arguments: `{"a":"` + echo + `"}`}}}
	})
	cache := new(enginetest.Cache)
	answer, err := mustOpen(t, call.Options{Cache: cache}, Provider{Name: "p", BaseURL: server.URL, KeyEnv: "KEY"}).Chat(t.Context(), cached, hello)
	require.NoError(t, err)
	assert.Equal(t, "Bearer [redacted:KEY]", answer.Output)
	require.Len(t, cache.Entries(), 1)
	assert.NotContains(t, fmt.Sprintf("%v %s", answer, cache.Entries()), "MARKER")
}

func TestAnyChangeToTheRequestMissesTheCache(t *testing.T) {
	server, options := enginetest.NewModel(t, enginetest.Echo), call.Options{Cache: new(enginetest.Cache)}
	isHit := func(provider Provider, name string, chat Chat) bool {
		m, err := Open(call.New(options), provider, name, environment(map[string]string{"KEY": key}))
		require.NoError(t, err)
		answer, err := m.Chat(t.Context(), cached, chat)
		require.NoError(t, err)
		return answer.Call.Cached
	}
	provider := Provider{Name: "p", BaseURL: server.URL}
	assert.False(t, isHit(provider, "m", hello))
	assert.True(t, isHit(Provider{Name: "p", BaseURL: server.URL, KeyEnv: "KEY"}, "m", hello), "a new key")
	assert.False(t, isHit(provider, "other", hello))
	assert.False(t, isHit(Provider{Name: "p", BaseURL: server.URL + "/beta"}, "m", hello))
	assert.False(t, isHit(Provider{Name: "p", BaseURL: server.URL, Headers: map[string]string{"X-Route": "b"}}, "m", hello))
	assert.False(t, isHit(provider, "m", Chat{Messages: []any{Message("user", "Hi")}}))
	assert.False(t, isHit(provider, "m", Chat{Messages: hello.Messages, Temperature: new(0.5)}))
	assert.False(t, isHit(provider, "m", Chat{Messages: hello.Messages, Tools: []any{map[string]any{"name": "f"}}}))
	assert.False(t, isHit(provider, "m", Chat{Messages: hello.Messages, Schema: []byte(`{}`)}))
}

// BenchmarkChat makes 10,000 cached calls of 50 ms, 500 at once, to a server in this process.
func BenchmarkChat(b *testing.B) {
	const calls, atOnce, latency = 10_000, 500, 50 * time.Millisecond
	server := enginetest.NewModel(b, func(enginetest.Request) enginetest.Reply {
		return enginetest.Reply{Delay: latency, Raw: `{"id":"1","object":"chat.completion","model":"m","choices":[{"index":0,"message":{"role":"assistant","content":"French"},"finish_reason":"stop"}],"usage":{"prompt_tokens":10,"completion_tokens":5,"total_tokens":15}}`}
	})
	b.ReportAllocs()
	for b.Loop() {
		m := mustOpen(b, call.Options{Cache: new(enginetest.Cache)}, Provider{Name: "p", BaseURL: server.URL, KeyEnv: "KEY"})
		var group sync.WaitGroup
		for worker := range atOnce {
			group.Go(func() {
				for i := range calls / atOnce {
					terms := call.Terms{Policy: call.Policy{Cache: true, Timeout: time.Minute}, Repeat: call.Repeat{Generation: worker, Index: i}}
					if _, err := m.Chat(b.Context(), terms, hello); err != nil {
						b.Error(err)
					}
				}
			})
		}
		group.Wait()
	}
	b.ReportMetric(100*float64(b.N)*float64(calls/atOnce*latency)/float64(b.Elapsed()), "%ideal")
}
