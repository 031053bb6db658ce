package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/internal/store/catalog"
	"github.com/evalspec/evalspec/engine/internal/store/remote"
	"github.com/evalspec/evalspec/engine/internal/studio"
)

// refusal is an answer other than success. Its text never holds anything that a client sent.
type refusal struct {
	status        int
	code, message string
	fields        []studio.FieldError
}

func (r *refusal) Error() string { return r.message }

// invalid refuses a field. The callers that it returns through put the path to it in front, with at.
func invalid(field, format string, numbers ...int) error {
	args := make([]any, len(numbers))
	for i, n := range numbers {
		args[i] = n
	}
	problem := studio.FieldError{Msg: fmt.Sprintf(format, args...)}
	if field != "" {
		problem.Loc = []any{field}
	}
	return &refusal{http.StatusUnprocessableEntity, studio.CodeValidation, problem.Msg, []studio.FieldError{problem}}
}

// at puts keys and indexes in front of the path of a refused field.
func at(err error, path ...any) error {
	if r, ok := errors.AsType[*refusal](err); ok && len(r.fields) > 0 {
		r.fields[0].Loc = append(append([]any{}, path...), r.fields[0].Loc...)
	}
	return err
}

// each checks the items of a list in a field, and stops at the first that is refused.
func each[T any](field string, items []T, check func(*T) error) error {
	for i := range items {
		if err := check(&items[i]); err != nil {
			return at(err, field, i)
		}
	}
	return nil
}

func conflict(code, message string) error { return &refusal{http.StatusConflict, code, message, nil} }

func notFound(thing string) error {
	code := strings.ToUpper(strings.ReplaceAll(thing, " ", "_")) + "_NOT_FOUND"
	return &refusal{http.StatusNotFound, code, "There is no such " + thing, nil}
}

// find gets a document by its id or slug.
func find[T any](v store.View, kind store.Kind[T], key string) (*T, error) {
	document, err := kind.Get(v, key)
	if errors.Is(err, store.ErrNotFound) {
		return nil, notFound(string(kind))
	}
	return document, err
}

func (s *Server) refusalOf(r *http.Request, err error) *refusal {
	if known, ok := errors.AsType[*refusal](err); ok {
		return known
	}
	switch {
	case errors.Is(err, catalog.ErrTooManyScores), errors.Is(err, store.ErrInvalid):
		return &refusal{http.StatusUnprocessableEntity, studio.CodeValidation, err.Error(), nil}
	case errors.Is(err, store.ErrFull):
		s.log.Error("the disk is full", "error", err)
		err = fmt.Errorf("on the server, %w", store.ErrFull) // without the folder's path
	}
	for known, status := range remote.Statuses() {
		if errors.Is(err, known) {
			return &refusal{status, strings.ToUpper(strings.ReplaceAll(http.StatusText(status), " ", "_")), err.Error(), nil}
		}
	}
	s.logFailure(r, err)
	return &refusal{http.StatusInternalServerError, "UNKNOWN_ERROR", "The server failed; its log says why", nil}
}

// logFailure passes over what a client's leaving, or a shutdown, has caused.
func (s *Server) logFailure(r *http.Request, err error) {
	if r.Context().Err() == nil && !errors.Is(err, context.Canceled) {
		s.log.Error("a request failed", "route", r.Pattern, "error", err)
	}
}

func (s *Server) refuse(w http.ResponseWriter, r *http.Request, err error) {
	answer := s.refusalOf(r, err)
	detail := studio.ErrorDetail{Message: answer.message, ErrorCode: answer.code, Errors: answer.fields}
	if len(answer.fields) > 0 && len(answer.fields[0].Loc) > 0 {
		var path []string
		for _, step := range answer.fields[0].Loc {
			path = append(path, fmt.Sprint(step))
		}
		detail.Message = strings.Join(path, ".") + ": " + answer.message
	}
	_ = writeJSON(w, answer.status, studio.ErrorResponse{Detail: detail}) // strings and numbers always encode
}
