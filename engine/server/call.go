package server

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"reflect"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/evalspec/evalspec/engine/internal/limits"
	"github.com/evalspec/evalspec/engine/internal/store/catalog"
	"github.com/evalspec/evalspec/engine/internal/store/remote"
	"github.com/evalspec/evalspec/engine/internal/studio"
	"github.com/evalspec/evalspec/spec/value"
)

// call is one request that has passed the guards.
type call struct {
	*Server
	ctx  context.Context
	w    http.ResponseWriter
	r    *http.Request
	body []byte
	// status is that of a success, which a handler may change.
	status int
}

func (s *Server) bodyLimit(r *http.Request) int {
	if strings.HasPrefix(r.URL.Path, remote.BasePath) {
		return max(s.limits[limits.RequestBytes], remote.MaxRequestBytes)
	}
	return s.limits[limits.RequestBytes]
}

func (c *call) readBody() error {
	const trustedLength = 8 << 20 // a length that is only claimed reserves no more
	limit := c.bodyLimit(c.r)
	var body bytes.Buffer
	var err error
	if c.r.ContentLength <= int64(limit) {
		body.Grow(int(min(c.r.ContentLength, trustedLength)) + bytes.MinRead)
		_, err = body.ReadFrom(c.r.Body)
		c.body = body.Bytes()
	}
	_, tooLong := errors.AsType[*http.MaxBytesError](err)
	switch {
	case tooLong || c.r.ContentLength > int64(limit):
		return &refusal{http.StatusRequestEntityTooLarge, "REQUEST_TOO_LARGE", fmt.Sprintf("The request body exceeds the maximum allowed size of %d bytes", limit), nil}
	case errors.Is(err, os.ErrDeadlineExceeded):
		return &refusal{http.StatusRequestTimeout, "REQUEST_TIMEOUT", "The request body arrived too slowly", nil}
	case err != nil:
		return &refusal{http.StatusBadRequest, "BAD_REQUEST", "The request body was cut short", nil}
	}
	return nil
}

// decode reads a JSON body. No body is an empty object.
func decode[T any](body []byte) (*T, error) {
	request := new(T)
	if len(body) == 0 {
		return request, nil
	}
	// A misspelt filter would select everything; elsewhere an unknown field is a newer client's.
	kind := reflect.TypeFor[T]()
	strict := kind == reflect.TypeFor[studio.RecordFilter]() || kind == reflect.TypeFor[studio.RunFilter]()
	err := value.Unmarshal(body, request, json.RejectUnknownMembers(strict))
	if err == nil {
		return request, nil
	}
	var pointer jsontext.Pointer
	problem := invalid("", "The body is not valid JSON in UTF-8 with unique keys")
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		pointer = syntax.JSONPointer
	} else if meaning, ok := errors.AsType[*json.SemanticError](err); ok {
		pointer, problem = meaning.JSONPointer, unreadable("", err)
	}
	return nil, at(problem, knownPath(kind, pointer)...)
}

// unreadable refuses well-formed JSON that cannot be held, in words of our own, since a decoder's quote it.
func unreadable(field string, err error) error {
	switch {
	case errors.Is(err, value.ErrTooDeep):
		return invalid(field, "Lists and objects are nested more than %d deep", value.MaxDepth)
	case errors.Is(err, value.ErrTooLarge):
		return invalid(field, "A number does not fit in 64 bits; write it as a string")
	case errors.Is(err, json.ErrUnknownName):
		return invalid(field, "A field is unknown; "+openAPIPath+" lists them")
	}
	return invalid(field, "The value has the wrong type; "+openAPIPath+" gives the right one")
}

// knownPath follows a pointer as far as it names the API's own fields; the keys beyond are a user's.
func knownPath(t reflect.Type, pointer jsontext.Pointer) (path []any) {
	for token := range pointer.Tokens() {
		if t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		if index, err := strconv.Atoi(token); err == nil && t.Kind() == reflect.Slice && t != reflect.TypeFor[jsontext.Value]() {
			path, t = append(path, index), t.Elem()
		} else if t = fieldsOf(t)[token]; t != nil {
			path = append(path, token)
		} else {
			break
		}
	}
	return path
}

const (
	defaultPageSize = 50
	// runPageSize is the largest page of the two searches for runs.
	runPageSize = 1000
)

// window reads the page and page_size of a query.
func (c *call) window(maxSize int) (catalog.Window, error) {
	const most = 1<<31 - 1
	page, err := c.number("page", 1, most)
	if err != nil {
		return catalog.Window{}, err
	}
	size, err := c.number("page_size", min(defaultPageSize, maxSize), min(maxSize, most))
	return catalog.Window{Offset: (page - 1) * size, Limit: size}, err
}

func (c *call) number(name string, absent, most int) (int, error) {
	text := c.r.URL.Query().Get(name)
	if text == "" {
		return absent, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > most {
		return 0, invalid(name, "Must be a whole number from 1 to %d", most)
	}
	return n, nil
}

// paged answers with the page that the query asks for. fetch returns a window of a list, and counts the list.
func paged[T any](c *call, maxSize int, fetch func(catalog.Window) ([]T, int, error)) (page studio.Page[T], _ error) {
	window, err := c.window(maxSize)
	if err != nil {
		return page, err
	}
	page.Results, page.Count, err = fetch(window)
	link := func(number int) *string {
		return new(fmt.Sprintf("%s?page=%d&page_size=%d", c.r.URL.EscapedPath(), number, window.Limit))
	}
	if window.Offset > 0 {
		page.Previous = link(window.Offset / window.Limit)
	}
	if window.Offset+window.Limit < page.Count {
		page.Next = link(window.Offset/window.Limit + 2)
	}
	return page, err
}
