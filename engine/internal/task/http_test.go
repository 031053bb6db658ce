package task

import (
	"context"
	"errors"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/enginetest"
	"github.com/evalspec/evalspec/engine/internal/call"
)

func endpoint(t *testing.T, reply enginetest.Reply) *enginetest.Model {
	return enginetest.NewModel(t, func(enginetest.Request) enginetest.Reply { return reply })
}

func TestBodyArrivesAsItWasGiven(t *testing.T) {
	const text = "a \"b\" \\ \n&"
	const form = "application/x-www-form-urlencoded"
	for _, test := range []struct {
		body               any
		chosen, sent, want string
	}{
		{map[string]any{"q": text, "list": []any{int64(1)}}, "", "application/json", `{"list":[1],"q":"a \"b\" \\ \n&"}`},
		{text, "", "text/plain; charset=utf-8", text},
		{map[string]any{"q": text}, form, form, "q=a+%22b%22+%5C+%0A%26"},
		{nil, "", "", ""},
	} {
		server := endpoint(t, enginetest.Reply{Raw: "{}"})
		_, err := HTTP(t.Context(), call.New(call.Options{}), call.Terms{}, Request{URL: server.URL, Body: test.body, Headers: map[string]string{"content-type": test.chosen}})
		require.NoError(t, err)
		request := server.Requests()[0]
		assert.Equal(t, test.want, string(request.Raw))
		assert.Equal(t, test.sent, request.Header.Get("Content-Type"))
	}
}

func TestResponseIsJSONOrText(t *testing.T) {
	for _, test := range []struct {
		contentType, body string
		want              any
	}{
		{"application/json", "\uFEFF42", int64(42)},
		{"text/plain", "42", "42"},
		{"text/html", `{"a":1}`, map[string]any{"a": int64(1)}},
		{"text/plain", "[1] is the source", "[1] is the source"},
		{"text/plain; charset=ISO-8859-1", "caf\xe9", "café"},
	} {
		server := endpoint(t, enginetest.Reply{Status: 201, Raw: test.body, Header: map[string]string{"Content-Type": test.contentType}})
		answer, err := HTTP(t.Context(), call.New(call.Options{}), call.Terms{}, Request{URL: server.URL})
		require.NoError(t, err)
		response, _ := answer.Output.(map[string]any)
		assert.Equal(t, test.want, response["body"])
		assert.Equal(t, int64(201), response["status"])
		assert.Subset(t, response["headers"], map[string]any{"content-type": test.contentType})
	}
}

func TestBadResponseIsAnErrorWithoutTheSecret(t *testing.T) {
	for _, test := range []struct {
		reply enginetest.Reply
		want  string
		stops bool
	}{
		{enginetest.Reply{Status: 500, Raw: "boom MARKER%2F12345"}, "HTTP 500 Internal Server Error: boom [redacted:TOKEN]", false},
		{enginetest.Reply{Status: 401, Raw: "MARKER/12345"}, "check the credentials", true},
		{enginetest.Reply{Status: 403, Raw: "blocked"}, "HTTP 403", false},
		{enginetest.Reply{Raw: `{"MARKER/12345":`}, "not the JSON that its Content-Type says", false},
		{enginetest.Reply{Raw: "caf\xe9"}, "not UTF-8", false},
		{enginetest.Reply{Drop: true}, "no response from", false},
	} {
		caller := call.New(call.Options{})
		caller.Secrets().Add("TOKEN", "MARKER/12345")
		_, err := HTTP(t.Context(), caller, call.Terms{}, Request{URL: endpoint(t, test.reply).URL + "?t=MARKER%2F12345"})
		require.ErrorContains(t, err, test.want)
		assert.NotContains(t, err.Error(), "MARKER")
		assert.Equal(t, test.stops, call.IsStop(err))
	}
}

func TestDataCannotAddAHeader(t *testing.T) {
	server := endpoint(t, enginetest.Reply{})
	_, err := HTTP(t.Context(), call.New(call.Options{}), call.Terms{}, Request{URL: server.URL, Headers: map[string]string{"X-User": "a\r\nX-Admin: 1"}})
	require.ErrorContains(t, err, "X-User holds a line break")
	assert.Zero(t, server.Count())
}

func TestFuncGivesJSONOrAnError(t *testing.T) {
	run := func(timeout time.Duration, function func(context.Context) (any, error)) (call.Answer, error) {
		return Func(t.Context(), call.New(call.Options{}), call.Terms{Policy: call.Policy{Timeout: timeout}}, "f", nil, function)
	}
	answer, err := run(0, func(context.Context) (any, error) { return struct{ N int }{1}, nil })
	require.NoError(t, err)
	assert.Equal(t, map[string]any{"N": int64(1)}, answer.Output)

	for want, function := range map[string]func(context.Context) (any, error){
		"f: broken":        func(context.Context) (any, error) { return nil, errors.New("broken") },
		"f: panic: oops":   func(context.Context) (any, error) { panic("oops") },
		"no JSON form":     func(context.Context) (any, error) { return make(chan int), nil },
		"without a result": func(context.Context) (any, error) { runtime.Goexit(); return nil, nil },
	} {
		_, err := run(0, function)
		assert.ErrorContains(t, err, want)
	}
	_, err = run(time.Millisecond, func(context.Context) (any, error) { <-t.Context().Done(); return nil, nil })
	assert.ErrorContains(t, err, "timed out after 1ms")
}
