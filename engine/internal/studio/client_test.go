package studio

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/internal/limits"
)

const marker = "key-marker-0123456789"

func answering(t *testing.T, status int, body string, headers ...string) *Client {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}))
	t.Cleanup(server.Close)
	return NewClient(server.URL, marker, time.Minute)
}

func addInput(t *testing.T, c *Client) error {
	pack := NewPack(limits.Defaults(), 0)
	pack.Add([]byte(`{"id":"1","input":{"patient":"Private words of a patient","pin":"4711"}}`))
	return c.AddInputs(t.Context(), "run", pack)
}

func TestAnErrorHasItsDetailsAndNoSubmittedValue(t *testing.T) {
	const field = `{"loc":["body","records",0,"input"],"msg":"Too large","input":{"patient":"Private words of a patient"}}`
	for body, want := range map[string]string{
		`{"detail":{"message":"Bad","error_code":"VALIDATION_ERROR","errors":[` + field + `]}}`: " (VALIDATION_ERROR): records.0.input: Too large",
		`{"detail":[` + field + `]}`:                                        ": records.0.input: Too large",
		`{"detail":[` + strings.Repeat(field+",", 6) + field + `]}`:         ": " + strings.Repeat("records.0.input: Too large; ", 5) + "and 2 more",
		`{"detail":"Cannot take Private words of a patient"}`:               ": Cannot take [redacted]",
		`{"message":"Bad value 'Private wo...tient' or '4711' in 'input'"}`: ": Bad value [redacted] or [redacted] in 'input'",
		`{"message":"\u001b[2J\n::error::` + marker + `"}`:                  ":  [2J ::error::[redacted]",
		`<html>Private words of a patient</html>`:                           "",
	} {
		assert.EqualError(t, addInput(t, answering(t, 422, body)), "API request failed with status 422"+want)
	}
}

func TestErrorsSayWhatIsKnownOfTheRequest(t *testing.T) {
	for status, want := range map[int][3]bool{
		400: {true}, 413: {true}, 422: {true}, 401: {}, 408: {}, 409: {}, 429: {}, 500: {false, true}, 503: {false, true}, 504: {false, true, true},
	} {
		err := addInput(t, answering(t, status, ""))
		assert.Equal(t, want, [3]bool{errors.Is(err, ErrRejected), errors.Is(err, ErrUnknownOutcome), errors.Is(err, ErrNoAnswer)}, status)
		got, _ := StatusOf(err)
		assert.Equal(t, status, got)
	}
}

func TestASuccessThatProvesNothingIsAnError(t *testing.T) {
	require.ErrorIs(t, addInput(t, answering(t, 200, `{"created_count":0}`)), ErrPartlyStored)
	require.ErrorContains(t, addInput(t, answering(t, 200, `<html>Sign in</html>`)), "check the URL")
	_, err := answering(t, 200, `{}`).EnsureProject(t.Context(), "p")
	require.ErrorContains(t, err, "it has no id")
}

func TestARefusalNamesTheCallerAndThePermission(t *testing.T) {
	c := answering(t, 403, `{"detail":{"message":"Denied"}}`)
	c.key = "header.claims.signature"
	_, err := c.CreateDataset(t.Context(), DatasetRequest{Name: "d"})
	require.ErrorContains(t, err, "Denied. The service account behind this key lacks the permission for datasets")
}

func TestARedirectIsNotFollowed(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer elsewhere.Close()
	require.ErrorContains(t, addInput(t, answering(t, 307, "", "Location", elsewhere.URL)), "Redirects are not followed")
}

func TestARunsPageDependsOnTheServer(t *testing.T) {
	const page = "/observability/projects/p/evaluations/e%2F1/runs/r"
	run := &Run{Entity: Entity{ID: "r"}}
	for server, want := range map[string]string{
		"https://api.mistral.ai/": "https://console.mistral.ai" + page, "https://api.eu.mistral.ai": "https://console.mistral.ai" + page,
		"https://api.corp.example": "https://console.corp.example" + page, "https://evals.example": "",
	} {
		assert.Equal(t, want, NewClient(server, "", 0).RunURL("p", "e/1", run))
	}
	run.Sharing = Sharing{"o", "w"}
	assert.Equal(t, "https://console.mistral.ai"+page+"?shareContext=%7B%22organizationId%22%3A%22o%22%2C%22workspaceId%22%3A%22w%22%7D",
		NewClient("https://api.mistral.ai", "", 0).RunURL("p", "e/1", run))

	ours := answering(t, 200, `{"id":"r"}`, "Server", "evalspec")
	run, err := ours.CreateRun(t.Context(), "e", RunRequest{})
	require.NoError(t, err)
	assert.Equal(t, ours.server+"/runs/r", ours.RunURL("", "e", run))
}

func TestRetryAfterIsHonouredWithinThePatience(t *testing.T) {
	short, long := addInput(t, answering(t, 429, "", "Retry-After", "20")), addInput(t, answering(t, 429, "", "Retry-After", "86400"))
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		require.Error(t, DefaultRetry().Do(t.Context(), func() error { return short }))
		assert.Equal(t, 4*20*time.Second, time.Since(start))
		require.ErrorContains(t, DefaultRetry().Do(t.Context(), func() error { return long }), "a wait of 24h")
	})
}

func FuzzErrorBody(f *testing.F) {
	f.Add(`{"detail":{"message":"` + marker + `","error_code":"\u001b","errors":[{"loc":[null,{},"` + marker + `"],"msg":"'x"}]}}`)
	f.Add(`{"detail":[1,{"msg":2}]}`)
	f.Fuzz(func(t *testing.T, body string) {
		text := NewClient("", marker, 0).apiError(&http.Response{StatusCode: http.StatusUnprocessableEntity}, []byte(body), "/", []byte(`{"input":"x"}`)).Error()
		require.NotContains(t, text, marker)
		require.False(t, strings.ContainsFunc(text, unicode.IsControl))
	})
}
