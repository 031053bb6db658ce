package plan

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/evalspec/evalspec/dsl"
	"github.com/evalspec/evalspec/engine/internal/call"
	"github.com/evalspec/evalspec/engine/internal/task"
	"github.com/evalspec/evalspec/spec"
	"github.com/evalspec/evalspec/spec/shape"
	"github.com/evalspec/evalspec/spec/value"
)

// HTTP is a request to an endpoint.
type HTTP struct {
	method  string
	url     *dsl.Template
	headers Texts
	body    *Tree
	output  *Expr
}

func (b *builder) compileHTTP(s *spec.HTTP) *HTTP {
	response := shape.ObjectOf(map[string]*shape.Shape{
		"status": shape.Of(shape.Int), "headers": shape.MapOf(shape.Of(shape.String)), "body": shape.Of(shape.Dyn),
	})
	return &HTTP{
		method:  s.Method.Value,
		url:     b.connectionURL(b.task, s.URL.Node),
		headers: b.connectionHeaders(b.task, s.Headers),
		body:    b.tree(b.task, s.Body),
		output:  b.expr(b.task.With(varResponse, response), s.Output),
	}
}

// Render gives the request for one generation.
func (h *HTTP) Render(ctx context.Context, vars dsl.Vars) (request task.Request, err error) {
	request.Method = h.method
	if request.URL, err = h.url.URL(ctx, vars); err != nil {
		return request, fmt.Errorf("url: %w", err)
	}
	if request.Headers, err = h.headers.Render(ctx, vars); err != nil {
		return request, fmt.Errorf("header %w", err)
	}
	if request.Body, err = h.body.Render(ctx, vars); err != nil {
		return request, fmt.Errorf("body: %w", err)
	}
	return request, nil
}

// Headers are the request's, as templates.
func (h *HTTP) Headers() Texts { return h.headers }

// FindError renders the connection settings with no record, and returns the first error that matches target.
func (h *HTTP) FindError(ctx context.Context, vars dsl.Vars, target error) error {
	for _, template := range append([]*dsl.Template{h.url}, slices.Collect(maps.Values(h.headers))...) {
		if _, err := template.Text(ctx, vars); errors.Is(err, target) {
			return err
		}
	}
	return nil
}

// Output picks the output from a response.
func (h *HTTP) Output(ctx context.Context, vars dsl.Vars, response any) (any, error) {
	parts, _ := response.(map[string]any)
	if h.output == nil {
		return parts["body"], nil
	}
	headers, _ := parts["headers"].(map[string]any)
	read := fields{"status": parts["status"], "headers": responseHeaders{headers}, "body": parts["body"]}
	output, err := h.output.Eval(ctx, With(vars, dsl.Values{varResponse: read}))
	if err != nil {
		return nil, fmt.Errorf("output: %w", err)
	}
	return output, nil
}

// responseHeaders has its names in lower case, and finds them in any.
type responseHeaders struct{ fields }

func (h responseHeaders) Field(name string) (any, bool) { return h.fields.Field(strings.ToLower(name)) }

func (h *HTTP) size(ctx context.Context, vars dsl.Vars) (int, error) {
	if h.url == nil {
		return 0, nil // already reported
	}
	request, err := h.Render(ctx, vars)
	if err == nil {
		_, err = call.Header(nil, request.Headers)
	}
	if err != nil {
		return 0, err
	}
	body, err := value.Encode(request.Body)
	return len(body), err
}
