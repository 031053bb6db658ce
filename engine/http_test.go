package engine_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine"
)

// echoingServer answers with the request's credential, as a careless error page does.
func echoingServer(t *testing.T, status int) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Trace-Id", "abc")
		w.WriteHeader(status)
		fmt.Fprint(w, "you sent ", strings.TrimPrefix(r.Header.Get("Authorization"), "Basic "))
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestAResponseHeaderIsFoundInAnyCase(t *testing.T) {
	run := runSpec(t, newEngine(t, engine.Options{}), `
dataset: {records: [{n: 1}]}
task: {http: {url: "`+echoingServer(t, http.StatusOK)+`", output: 'response.headers["X-Trace-ID"] + response.headers["x-trace-id"]'}}
evaluators: {traced: {scorer: output == "abcabc", goal: {gte: 1}}}`, engine.Flags{})
	assert.NoError(t, run.Err())
}

func TestACredentialThatAHeaderEncodesIsNotStored(t *testing.T) {
	const headers = `headers: {Authorization: "Basic ${{ base64.encode(bytes('me:' + env.WORD)) }}"}`
	for name, task := range map[string]string{
		"output": `task: {http: {url: "` + echoingServer(t, http.StatusOK) + `", ` + headers + `}}`,
		"error":  `task: {http: {url: "` + echoingServer(t, http.StatusBadRequest) + `", ` + headers + `}}`,
		"provider": `task: {chat: {model: own/m, messages: [user: hello]}}
providers: {own: {base_url: "` + echoingServer(t, http.StatusBadRequest) + `", ` + headers + `}}`,
	} {
		e := newEngine(t, engine.Options{Getenv: func(name string) string { return map[string]string{"WORD": "open-sesame"}[name] }})
		run := runSpec(t, e, "dataset: {records: [{n: 1}]}\nevaluators: {}\n"+task, engine.Flags{})
		var exported strings.Builder
		require.NoError(t, engine.Export(t.Context(), &exported, "jsonl", run))
		assert.Contains(t, exported.String(), "you sent [redacted:Authorization]", name)
		assert.NotContains(t, exported.String(), base64.StdEncoding.EncodeToString([]byte("me:open-sesame")), name)
	}
}
