package plan

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/evalspec/evalspec/dsl"
	"github.com/evalspec/evalspec/engine/internal/call"
	"github.com/evalspec/evalspec/spec"
	"github.com/evalspec/evalspec/spec/shape"
)

// Texts are templates by name, such as HTTP headers.
type Texts map[string]*dsl.Template

// Render gives each template's text.
func (t Texts) Render(ctx context.Context, vars dsl.Vars) (map[string]string, error) {
	texts := make(map[string]string, len(t))
	for _, name := range slices.Sorted(maps.Keys(t)) {
		var err error
		if texts[name], err = t[name].Text(ctx, vars); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return texts, nil
}

// Encoding returns the templates that encode a value of `env`, as a Basic credential does, and are the same for every record.
func (t Texts) Encoding() Texts {
	derived := maps.Clone(t)
	maps.DeleteFunc(derived, func(_ string, template *dsl.Template) bool {
		reads := func(variable string) bool {
			return slices.ContainsFunc(template.Reads(), func(read dsl.Read) bool { return read.Variable == variable })
		}
		return !reads(varEnv) || reads(varInput) || reads(varGeneration) || !strings.Contains(template.Source(), "encode(")
	})
	return derived
}

func (b *builder) connectionHeaders(env *dsl.Env, entries []spec.Named[spec.Text]) Texts {
	headers := Texts{}
	for _, entry := range entries {
		if _, err := call.Header(nil, map[string]string{entry.Name.Value: ""}); err != nil {
			b.found.Add(entry.Name.Node.Span().Errorf("bad-header", "`%s` is not the name of a header", entry.Name.Value).
				Hintf("use letters, digits and hyphens"))
		}
		headers[entry.Name.Value] = b.connection(env, entry.Value.Node)
	}
	return headers
}

func (b *builder) connectionURL(env *dsl.Env, node *spec.Node) *dsl.Template {
	template := b.connection(env, node)
	if template == nil || strings.HasPrefix(node.Text, "${{") {
		return template
	}
	if _, err := call.ParseURL(node.Text); err != nil && (template.IsLiteral() || !strings.HasPrefix(node.Text, "http")) {
		b.found.Add(node.Span().Errorf("bad-url", "this is not an http or https URL").Hintf("write it in full, such as http://127.0.0.1:8000/v1"))
	}
	return template
}

// connection compiles a setting that may read `env`, by names that are known before the run.
func (b *builder) connection(env *dsl.Env, node *spec.Node) *dsl.Template {
	template := b.template(env.With(varEnv, shape.MapOf(shape.Of(shape.String))), node)
	if template == nil {
		return nil
	}
	for _, read := range template.Reads() {
		switch {
		case read.Variable != varEnv:
		case read.Field == "":
			b.found.Add(node.Within(read.Start, read.End).Errorf("computed-env", "`env` can only be read by name").Hintf("write it as env.NAME"))
		case !slices.Contains(b.plan.EnvNames, read.Field):
			b.plan.EnvNames = append(b.plan.EnvNames, read.Field)
		}
	}
	return template
}
