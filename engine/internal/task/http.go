// Package task calls the systems that are not models: HTTP endpoints, commands and Go functions.
package task

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/evalspec/evalspec/engine/internal/call"
	"github.com/evalspec/evalspec/spec/value"
)

// Request is a call to an HTTP endpoint.
type Request struct {
	// Method defaults to POST if there is a body, and else to GET.
	Method  string
	URL     string
	Headers map[string]string
	// Body is users' JSON; nil sends none. A string is sent as it is, an object as a form if the
	// Content-Type says so, and all else as JSON.
	Body any
}

// HTTP calls an endpoint. Unless terms.Accept makes more of it, the output is an object with status,
// headers (lower-cased) and body, which is JSON or text. A status other than 2xx is an error.
func HTTP(ctx context.Context, caller *call.Caller, terms call.Terms, request Request) (call.Answer, error) {
	address, err := call.ParseURL(request.URL)
	if err != nil {
		return call.Answer{}, err
	}
	header, err := call.Header(nil, request.Headers)
	if err != nil {
		return call.Answer{}, err
	}
	body, err := encodeBody(request.Body, header)
	if err != nil {
		return call.Answer{}, fmt.Errorf("the body cannot be sent: %w", err)
	}
	method := strings.ToUpper(request.Method)
	if request.Body != nil {
		method = cmp.Or(method, http.MethodPost)
	}
	return caller.Do(ctx, call.Request{
		Terms:    terms,
		Identity: [][]byte{[]byte("http"), []byte(method), []byte(request.URL), call.HeaderIdentity(header), body},
		Gate:     caller.Gate(address.Host, call.Rate{}),
		Attempt: func(ctx context.Context) (call.Answer, error) {
			outgoing, err := http.NewRequestWithContext(ctx, method, request.URL, bytes.NewReader(body))
			if err != nil {
				return call.Answer{}, call.Final(err)
			}
			outgoing.Header, outgoing.Host = header, header.Get("Host")
			response, err := call.Send(outgoing)
			if err != nil {
				return call.Answer{}, err
			}
			return readResponse(response, caller.Secrets())
		},
	})
}

// encodeBody also sets the Content-Type, unless the user has.
func encodeBody(body any, header http.Header) ([]byte, error) {
	if body == nil {
		return nil, nil
	}
	chosen := header.Get("Content-Type")
	if text, ok := body.(string); ok {
		header.Set("Content-Type", cmp.Or(chosen, "text/plain; charset=utf-8"))
		return []byte(text), nil
	}
	if fields, ok := body.(map[string]any); ok && strings.HasPrefix(chosen, "application/x-www-form-urlencoded") {
		form := url.Values{}
		for name, field := range fields {
			text, err := value.Text(field)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			form.Set(name, text)
		}
		return []byte(form.Encode()), nil
	}
	header.Set("Content-Type", cmp.Or(chosen, "application/json"))
	return value.Encode(body)
}

func readResponse(response *call.Response, secrets *call.Secrets) (call.Answer, error) {
	if !response.OK() {
		err := response.Failure(secrets.Excerpt(string(response.Body)))
		// A 403 does not stop the run: a system under test may forbid one record and answer the next.
		if response.Status == http.StatusUnauthorized {
			err = call.Stopf("%v; check the credentials in the task's headers", err)
		}
		return call.Answer{}, err
	}
	body, err := decodeBody(response.Body, response.Header.Get("Content-Type"))
	if err != nil {
		return call.Answer{}, fmt.Errorf("%w; the body was: %s", err, secrets.Excerpt(string(response.Body)))
	}
	headers := make(map[string]any, len(response.Header))
	for name, values := range response.Header {
		headers[strings.ToLower(name)] = strings.ToValidUTF8(strings.Join(values, ", "), "\uFFFD")
	}
	return call.Answer{Output: map[string]any{"status": int64(response.Status), "headers": headers, "body": body}}, nil
}

// decodeBody gives JSON if the server says so, or if the body is an object or a list under
// whatever type a hasty server sent. A bare 42 as text/plain stays text.
func decodeBody(body []byte, contentType string) (any, error) {
	mediaType, parameters, _ := mime.ParseMediaType(contentType)
	if charset := parameters["charset"]; charset != "" && !strings.EqualFold(charset, "utf-8") {
		encoding, err := htmlindex.Get(charset)
		if err != nil {
			return nil, call.Final(fmt.Errorf("the response's charset %q is unknown", charset))
		}
		if body, err = encoding.NewDecoder().Bytes(body); err != nil {
			return nil, err
		}
	}
	text, err := utf8Text(body)
	if err != nil {
		return nil, call.Final(errors.New("the response is not UTF-8 text, and names no other charset"))
	}
	trimmed := bytes.TrimSpace(text)
	isDeclared := mediaType == "application/json" || strings.HasSuffix(mediaType, "+json")
	if len(trimmed) > 0 && (isDeclared || trimmed[0] == '{' || trimmed[0] == '[') {
		decoded, err := value.Decode(trimmed)
		if err == nil {
			return decoded, nil
		}
		if isDeclared {
			return nil, fmt.Errorf("the response is not the JSON that its Content-Type says (%w)", err)
		}
	}
	return string(text), nil
}
