package plan

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/evalspec/evalspec/dsl"
	"github.com/evalspec/evalspec/engine/internal/model"
	"github.com/evalspec/evalspec/spec"
)

// Provider is an endpoint whose connection settings are still templates.
type Provider struct {
	settings model.Provider
	baseURL  *dsl.Template
	headers  Texts
}

// Render fills in the connection settings.
func (p *Provider) Render(ctx context.Context, vars dsl.Vars) (model.Provider, error) {
	settings := p.settings
	var err error
	if p.baseURL != nil {
		settings.BaseURL, err = p.baseURL.URL(ctx, vars)
	}
	if err == nil {
		settings.Headers, err = p.headers.Render(ctx, vars)
	}
	if err != nil {
		return settings, fmt.Errorf("provider %s: %w", settings.Name, err)
	}
	return settings, nil
}

// Headers are those of each request, as templates.
func (p *Provider) Headers() Texts { return p.headers }

// KeyEnv is the variable that the spec names for the provider's key, if any.
func (p *Provider) KeyEnv() string { return p.settings.KeyEnv }

// Model names a model of one of the plan's providers.
type Model struct{ Provider, Name string }

func (m Model) String() string { return m.Provider + "/" + m.Name }

func (b *builder) compileProviders() {
	b.plan.Providers = map[string]*Provider{}
	for _, name := range model.Predefined() {
		b.plan.Providers[name] = &Provider{settings: model.Provider{Name: name}}
	}
	for _, entry := range b.spec.Providers {
		name, s := entry.Name.Value, entry.Value
		if s == nil {
			s = &spec.Provider{}
		} else if b.plan.Providers[name] == nil && s.Node.Get("base_url") == nil && !b.found.HasErrors() {
			b.found.Add(entry.Name.Node.Span().Errorf("missing-key", "the provider `%s` has no `base_url`", name).
				Hintf("add it, such as `base_url: http://127.0.0.1:8000/v1`"))
		}
		prices := map[string]model.Price{}
		for _, price := range s.Prices {
			prices[price.Name.Value] = model.Price{Input: price.Value.Input.Value, Output: price.Value.Output.Value}
		}
		b.plan.Providers[name] = &Provider{
			settings: model.Provider{
				Name: name, API: model.API(s.API.Value), KeyEnv: s.APIKeyEnv.Value, Prices: prices,
				RequestsPerMinute: s.RequestsPerMinute.Value, TokensPerMinute: s.TokensPerMinute.Value,
			},
			baseURL: b.connectionURL(b.static, s.BaseURL.Node),
			headers: b.connectionHeaders(b.static, s.Headers),
		}
	}
}

// model resolves provider/model. It is the same for every record, so that calls can be counted and priced.
func (b *builder) model(reference spec.Text) Model {
	text, ok := b.staticText(b.static, reference.Node)
	if !ok {
		return Model{}
	}
	known := slices.Sorted(maps.Keys(b.plan.Providers))
	provider, name, ok := model.Split(text)
	switch at := reference.Node.Span(); {
	case !ok:
		b.found.Add(at.Errorf("bad-model", "`%s` does not say who serves the model", text).
			Hintf("write provider/model, where the provider is %s", orList(known)))
	case b.plan.Providers[provider] == nil:
		b.found.Add(at.Errorf("unknown-provider", "there is no provider `%s`", provider).
			Hintf("%s\nothers are declared under `providers`", suggestOrList(provider, known)))
	default:
		return Model{provider, name}
	}
	return Model{}
}

// staticText renders a template that reads only params and metadata.
func (b *builder) staticText(env *dsl.Env, node *spec.Node) (string, bool) {
	template := b.template(env, node)
	if template == nil {
		return "", false
	}
	text, err := template.Text(b.ctx, b.plan.NewFrame(b.ctx, nil, 0))
	if err != nil && !b.found.HasErrors() { // otherwise it is a param that was refused
		b.found.Add(node.Span().Errorf("bad-value", "%v", err).Hintf("make this template give text"))
	}
	return text, err == nil
}

func (p *Plan) priceOf(m Model) (model.Price, bool) {
	provider := p.Providers[m.Provider]
	if provider == nil {
		return model.Price{}, false
	}
	price, ok := provider.settings.Prices[m.Name]
	return price, ok
}
