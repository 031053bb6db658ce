package model

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/evalspec/evalspec/engine/internal/call"
	"github.com/evalspec/evalspec/spec/value"
)

// failure tells a response that dooms the whole run from one that fails this call.
func (m *Model) failure(response *call.Response) error {
	message, codes := readError(response.Body)
	err := response.Failure(m.caller.Secrets().Excerpt(message))
	status := response.Status
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return call.Stopf("%v; %s", err, m.keyAdvice())
	case status == http.StatusNotFound || status == http.StatusMethodNotAllowed || slices.Contains(codes, "invalid_model") || slices.Contains(codes, "model_not_found"):
		return call.Stopf("%v; check the model's name and the provider's base URL", err)
	case status == http.StatusPaymentRequired || slices.Contains(codes, "insufficient_quota") || status == http.StatusTooManyRequests && allowsNoRequests(response.Header):
		return call.Stopf("%v; the account has no quota for this model", err)
	}
	return err
}

func (m *Model) keyAdvice() string {
	switch {
	case m.hasKey:
		return "check the key in " + m.provider.KeyEnv
	case m.provider.KeyEnv != "":
		return "no key was sent from " + m.provider.KeyEnv
	}
	return "name the variable that holds the key in the provider's api_key_env, or check its headers"
}

func allowsNoRequests(header http.Header) bool {
	for name, values := range header {
		if strings.HasPrefix(name, "X-Ratelimit-Limit-Req") && values[0] == "0" {
			return true
		}
	}
	return false
}

// readError reads OpenAI's {error: {message, code, type}}, Mistral's flat form of it, whose
// message may be any JSON, or FastAPI's {detail}. Any other body is its own message.
func readError(body []byte) (message string, codes []string) {
	decoded, _ := value.Decode(body)
	fields, _ := decoded.(map[string]any)
	if inner, ok := fields["error"].(map[string]any); ok {
		fields = inner
	}
	for _, key := range []string{"code", "type"} {
		if code, ok := fields[key].(string); ok {
			codes = append(codes, code)
		}
	}
	for _, key := range []string{"message", "detail", "error"} {
		if text, err := value.Text(fields[key]); err == nil && text != "" {
			return text, codes
		}
	}
	return string(body), codes
}

// unreadable is the error for a 2xx response that is not what the API promises, such as a gateway's own page.
func (m *Model) unreadable(want string, body []byte) error {
	message, _ := readError(body)
	return fmt.Errorf("the response is not %s: %s", want, m.caller.Secrets().Excerpt(message))
}
