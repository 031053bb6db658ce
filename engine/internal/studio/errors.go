package studio

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/evalspec/evalspec/spec/value"
)

// What an error says of its request, for errors.Is.
var (
	// ErrRejected is a 400, 413 or 422: sending the same again cannot help.
	ErrRejected = errors.New("the server rejected the request")
	// ErrUnknownOutcome means that the server may have stored the request: a 5xx, or no usable answer.
	ErrUnknownOutcome = errors.New("the server may or may not have stored the request")
	// ErrNoAnswer is a timeout, a 504 or a dropped connection. It is always an unknown outcome too.
	ErrNoAnswer = errors.New("the server did not answer")
	// ErrPartlyStored is a success whose count is not that of the records sent.
	ErrPartlyStored = errors.New("the server did not store the whole batch")
)

const maxDetails = 5

// APIError is an answer other than a success. Its text holds neither the key nor a submitted value.
type APIError struct {
	Status  int
	Code    string
	Message string
	// Details has a line for each of the first refused fields: its path, and why.
	Details []string
	// Advice says what the user can do.
	Advice string
	// RetryAfter is the wait that the server asked for, or 0.
	RetryAfter time.Duration
}

func (e *APIError) Error() string {
	text := fmt.Sprintf("API request failed with status %d", e.Status)
	if e.Code != "" {
		text += " (" + e.Code + ")"
	}
	if len(e.Details) > 0 {
		text += ": " + strings.Join(e.Details, "; ")
	} else if e.Message != "" {
		text += ": " + e.Message
	}
	if e.Advice != "" {
		text = strings.TrimSuffix(text, ".") + ". " + e.Advice
	}
	return text
}

// Is matches ErrRejected, ErrUnknownOutcome and ErrNoAnswer by the status.
func (e *APIError) Is(target error) bool {
	switch e.Status {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		return target == ErrRejected
	case http.StatusGatewayTimeout:
		return target == ErrNoAnswer || target == ErrUnknownOutcome
	}
	return e.Status >= http.StatusInternalServerError && target == ErrUnknownOutcome
}

// StatusOf returns the HTTP status and the error code behind an error, or zeros if it has none.
func StatusOf(err error) (status int, code string) {
	if answer, ok := errors.AsType[*APIError](err); ok {
		return answer.Status, answer.Code
	}
	return 0, ""
}

// NetworkError is a call that got no answer.
type NetworkError struct {
	// Sent is false if there never was a connection, so that the server cannot have the request.
	Sent  bool
	Cause string
}

func (e *NetworkError) Error() string {
	if e.Sent {
		return "API request got no answer: " + e.Cause
	}
	return "API request could not reach the server: " + e.Cause
}

// Is matches ErrNoAnswer and ErrUnknownOutcome if the request may have arrived.
func (e *NetworkError) Is(target error) bool {
	return e.Sent && (target == ErrNoAnswer || target == ErrUnknownOutcome)
}

// networkError keeps the cause and drops the address, which may have come from a secret variable.
func (c *Client) networkError(err error, sent bool) error {
	if inner, ok := errors.AsType[*url.Error](err); ok {
		err = inner.Err
	}
	if inner, ok := errors.AsType[*net.OpError](err); ok {
		err = inner.Err
	}
	cause := err.Error()
	if inner, ok := errors.AsType[*net.DNSError](err); ok {
		cause = inner.Err
	}
	return &NetworkError{Sent: sent, Cause: newRedactor(c.key, nil).clean(cause)}
}

func strangeAnswer(why string) error {
	return fmt.Errorf("the answer is not that of an evaluations API (%s), so %w; check the URL", why, ErrUnknownOutcome)
}

func (c *Client) apiError(response *http.Response, answer []byte, path string, request []byte) error {
	failure := &APIError{Status: response.StatusCode}
	if seconds, err := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 31); err == nil {
		failure.RetryAfter = time.Duration(seconds) * time.Second
	}
	detail, redactor := readDetail(answer), newRedactor(c.key, request)
	failure.Code, failure.Message = newRedactor(c.key, nil).clean(detail.ErrorCode), redactor.clean(detail.Message)
	for _, field := range detail.Errors[:min(len(detail.Errors), maxDetails)] {
		failure.Details = append(failure.Details, newRedactor(c.key, nil).clean(field.path())+redactor.clean(field.Msg))
	}
	if more := len(detail.Errors) - maxDetails; more > 0 {
		failure.Details = append(failure.Details, fmt.Sprintf("and %d more", more))
	}
	switch {
	case failure.Status < http.StatusBadRequest:
		failure.Advice = "Redirects are not followed; give the server's final URL"
	case failure.Status == http.StatusUnauthorized:
		failure.Advice = "Check the key in EVALSPEC_UPLOAD_KEY, or in MISTRAL_API_KEY for Mistral's hosts"
	case failure.Status == http.StatusForbidden:
		failure.Advice = c.forbiddenAdvice(path, failure.Message)
	}
	return failure
}

func (c *Client) forbiddenAdvice(path, message string) string {
	caller, permission := "user", "offline evaluations"
	// A service account holds a signed token, where a user holds a plain key.
	if strings.Count(c.key, ".") == 2 || strings.Contains(strings.ToLower(message), "service account") {
		caller = "service account"
	}
	if strings.HasPrefix(path, "/datasets") {
		permission = "datasets"
	}
	return fmt.Sprintf("The %s behind this key lacks the permission for %s. On a managed deployment, "+
		"run on behalf of a user, or grant the service account the role offline_evaluations_manager", caller, permission)
}

func (f FieldError) path() string {
	var parts []string
	for i, part := range f.Loc {
		if text, _ := value.Text(part); i > 0 || text != "body" {
			parts = append(parts, text)
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return strings.Join(parts, ".") + ": "
}

// readDetail reads an error's body. Where the refused fields sit is not documented, so any list of
// them counts, in the body or in its detail. A body that is not JSON, such as a proxy's page, gives nothing.
func readDetail(answer []byte) (detail ErrorDetail) {
	body, _ := value.Decode(answer)
	outer, _ := body.(map[string]any)
	inner, _ := outer["detail"].(map[string]any)
	detail.Message, _ = outer["detail"].(string)
	for _, object := range []map[string]any{outer, inner} {
		message, _ := object["message"].(string)
		code, _ := object["error_code"].(string)
		detail.Message, detail.ErrorCode = cmp.Or(message, detail.Message), cmp.Or(code, detail.ErrorCode)
		for _, member := range object {
			list, _ := member.([]any)
			if fields := fieldErrors(list); len(fields) > 0 {
				detail.Errors = fields
			}
		}
	}
	return detail
}

func fieldErrors(list []any) (fields []FieldError) {
	for _, item := range list {
		entry, _ := item.(map[string]any)
		if msg, ok := entry["msg"].(string); ok {
			loc, _ := entry["loc"].([]any)
			fields = append(fields, FieldError{loc, msg})
		}
	}
	return fields
}
