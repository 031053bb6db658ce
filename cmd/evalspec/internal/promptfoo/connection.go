package promptfoo

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/evalspec/evalspec/spec"
)

// connection is an entry of a spec's `providers`, or a predefined one if it has neither settings nor prices.
type connection struct {
	name             string
	settings, prices object
	// identity tells it from the others.
	identity string
}

var connectionKeys = []string{"apiBaseUrl", "apiHost", "apiKey", "apiKeyEnvar", "cost", "inputCost", "outputCost"}

// connect gives a model its connection, which it shares with all that have the same settings.
func (c *converter) connect(m *model) {
	var settings object
	if m.vendor != "ollama" {
		settings = c.connectionSettings(m)
	}
	identity := m.vendor + cel(settings)
	i := slices.IndexFunc(c.connections, func(other *connection) bool { return other.identity == identity })
	if i < 0 {
		i = len(c.connections)
		c.connections = append(c.connections, c.newConnection(m.vendor, identity, settings))
	}
	m.reference = c.connections[i].name + "/" + m.name
	if m.vendor == "ollama" {
		return
	}
	both := c.number(m.config.Get("cost"))
	input, output := cmp.Or(c.number(m.config.Get("inputCost")), both), cmp.Or(c.number(m.config.Get("outputCost")), both)
	if m.priced = input != nil && output != nil && *input >= 0 && *output >= 0 && *input+*output < 1; m.priced {
		c.connections[i].prices.set(m.name, flow{object{{key: "input", value: perMillion(*input)}, {key: "output", value: perMillion(*output)}}})
	} else if input != nil || output != nil {
		c.gap(m.at, "the price is not converted: it needs the cost of an input token and of an output token")
	}
}

func perMillion(perToken float64) float64 { return math.Round(perToken*1e15) / 1e9 }

func (c *converter) newConnection(vendor, identity string, settings object) *connection {
	if len(settings) == 0 {
		return &connection{name: vendor, identity: identity}
	}
	taken := names{}
	for _, other := range c.connections {
		taken[other.name] = true
	}
	usual := object{
		{key: "api", value: vendor},
		{key: "base_url", value: either(vendor == "openai", "https://api.openai.com/v1", "https://api.mistral.ai/v1")},
		{key: "api_key_env", value: keyVariable(vendor)},
	}
	return &connection{name: taken.unique("my_"+vendor, "_"), identity: identity, settings: overlay(usual, settings)}
}

func keyVariable(vendor string) string { return strings.ToUpper(vendor) + "_API_KEY" }

var variableName = pattern(`^[A-Za-z_]\w*$`)

func (c *converter) connectionSettings(m *model) (settings object) {
	if host := m.config.Get("apiHost"); textOf(host) != "" {
		settings.set("base_url", c.url(host.Span(), "https://"+host.Text+"/v1", c.bindEnvironment))
	} else if base := m.config.Get("apiBaseUrl"); textOf(base) != "" {
		settings.set("base_url", c.url(base.Span(), base.Text, c.bindEnvironment))
	}
	variable := keyVariable(m.vendor)
	if named := m.config.Get("apiKeyEnvar"); variableName().MatchString(textOf(named)) && !looksLikeKey().MatchString(named.Text) {
		variable = named.Text
	} else if named != nil {
		c.gap(named.KeySpan(), "`apiKeyEnvar` is not converted: it is not the name of a variable")
	}
	if key := m.config.Get("apiKey"); !isNull(key) {
		if t, _ := parse(key.Text); len(t) == 1 && t[0].isEnv() && variableName().MatchString(t[0].path[1]) {
			variable = t[0].path[1]
		} else {
			c.note(key.KeySpan(), "the key is not copied into the spec: set %s to it", variable)
		}
	}
	if variable != keyVariable(m.vendor) {
		settings.set("api_key_env", variable)
	}
	if m.vendor == "openai" {
		headers := c.headers(m.config.Get("headers"), c.bindEnvironment)
		if organization := m.config.Get("organization"); !isNull(organization) {
			headers.set("OpenAI-Organization", c.bindEnvironment(organization.Span(), organization.Text))
		}
		settings.setFilled("headers", headers)
	}
	return settings
}

// bindEnvironment reads a setting that is the same for every record.
func (c *converter) bindEnvironment(at spec.Span, source string) template {
	t, err := parse(source)
	if err != nil || slices.ContainsFunc(t, func(p part) bool { return p.path != nil && !p.isEnv() }) {
		c.gap(at, "this setting is not converted, and is read from UNCONVERTED_SETTING instead: it has Nunjucks other than {{env.NAME}}")
		return template{{path: []string{"env", "UNCONVERTED_SETTING"}}}
	}
	return t
}

func (c *converter) providersSection() (section object) {
	for _, one := range c.connections {
		keys := slices.Clone(one.settings)
		keys.setFilled("prices", one.prices)
		section.setFilled(one.name, keys)
	}
	return section
}
