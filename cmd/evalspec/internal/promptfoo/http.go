package promptfoo

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/evalspec/evalspec/cmd/evalspec/internal/spell"
	"github.com/evalspec/evalspec/spec"
)

// request converts an HTTP provider, for one prompt.
func (c *converter) request(p provider, asked prompt) (request object) {
	c.only(p.config, "url", "method", "headers", "body", "queryParams", "transformResponse", "responseParser")
	bind := func(at spec.Span, source string) template { return c.bindRequest(at, source, asked, true) }
	address := cmp.Or(textOf(p.config.Get("url")), p.id)
	for _, entry := range entriesOf(p.config.Get("queryParams")) {
		address += either(strings.Contains(address, "?"), "&", "?") + url.QueryEscape(entry.Key.Text) + "=" + escapeQuery(textOf(entry.Value))
	}
	request.set("url", c.url(p.at, address, bind))
	method := strings.ToUpper(cmp.Or(textOf(p.config.Get("method")), "GET"))
	if !slices.Contains([]string{"GET", "POST", "PUT", "PATCH", "DELETE"}, method) {
		c.gap(p.config.Get("method").Span(), "this method is not converted, and the spec uses POST")
		method = "POST"
	}
	request.set("method", method)
	headers := c.headers(p.config.Get("headers"), bind)
	var body any
	if method != "GET" { // promptfoo sends none
		body = c.body(c.follow(p.config.Get("body")), &headers, asked)
	}
	request.setFilled("headers", headers)
	request.set("body", body)
	request.set("output", c.output(cmp.Or(p.config.Get("transformResponse"), p.config.Get("responseParser"))))
	return request
}

// escapeQuery escapes the literal parts of a query's value; a spec escapes the others itself.
func escapeQuery(source string) (escaped string) {
	t, err := parse(source)
	if err != nil {
		return source // which is listed when it is bound
	}
	for _, p := range t {
		escaped += either(p.path == nil, url.QueryEscape(p.literal), "{{"+p.name()+"}}")
	}
	return escaped
}

// bindRequest reads a part of a request, where {{prompt}} is the rendered prompt.
func (c *converter) bindRequest(at spec.Span, source string, asked prompt, readsEnvironment bool) (bound template) {
	t, err := parse(source)
	if err != nil {
		c.gap(at, "this text is kept as written: %v", err)
	}
	for _, p := range t {
		switch {
		case p.name() == "prompt" && asked.messages == nil:
			bound = bound.plus(asked.text...)
		case p.name() == "prompt":
			c.gap(at, "{{prompt}} is kept as written: a list of messages is converted only as a whole value of a JSON body")
			bound = bound.plus(part{literal: "{{prompt}}"})
		case p.isEnv() && readsEnvironment:
			bound = bound.plus(p)
		default:
			bound = bound.plus(c.bindParts(at, template{p})...)
		}
	}
	return bound
}

func (c *converter) body(node *spec.Node, headers *object, asked prompt) any {
	if isNull(node) {
		return nil
	}
	at := node.Span()
	if node.Kind == spec.Scalar {
		i := slices.IndexFunc(*headers, func(f field) bool { return strings.EqualFold(f.key, "Content-Type") })
		isJSON := i >= 0 && strings.Contains(cel((*headers)[i].value), "application/json")
		if data, err := checked(spec.ParseYAML(at.File, []byte(node.Text))); isJSON && spellsData(node.Text) && err == nil {
			node = data
		} else if isJSON || textHasSecret().MatchString(node.Text) || looksLikeKey().MatchString(node.Text) {
			c.gap(at, "this body is not converted: it is text that may hold a credential, or that is JSON only once it is rendered")
			return nil
		} else {
			if i < 0 {
				headers.set("Content-Type", "application/x-www-form-urlencoded")
			}
			return c.bindRequest(at, node.Text, asked, false)
		}
	}
	return c.valueWith(node, func(_ *spec.Node, key, text string) any {
		if t, _ := parse(text); len(t) == 1 && t[0].name() == "prompt" && asked.messages != nil {
			return asked.messages
		}
		if isSecret(key, text) {
			c.gap(at, "the body's `%s` looks like a credential and is left empty: a spec sends those only in a URL or a header", key)
			return literal("")
		}
		t := c.bindRequest(at, text, asked, false)
		if isFile(text) || c.rendersData(t) {
			c.gap(at, "the body's `%s` is kept as text, though promptfoo would send what it spells or names", key)
		}
		return t
	})
}

var (
	textHasSecret = pattern(`(?i)(key|token|secret|passw(or)?d)["']?\s*[=:>]`)
	responsePath  = pattern(`^json((?:\??\.[A-Za-z_]\w*|(?:\?\.)?\[(?:\d+|"[\w -]+"|'[\w -]+')\])*);?$`)
	pathStep      = pattern(`\.([A-Za-z_]\w*)|\[(\d+)\]|\[.([\w -]+).\]`)
)

// output converts a transformResponse that is a path. promptfoo checks any value that is not text as its JSON.
func (c *converter) output(transform *spec.Node) string {
	path, source := "response.body", strings.TrimSpace(textOf(transform))
	switch match := responsePath().FindStringSubmatch(source); {
	case isNull(transform) || source == "text":
	case match == nil || strings.Contains(source, ".length"):
		c.gap(transform.KeySpan(), "this transform is not converted, so the output is the whole body: only a path such as json.choices[0].text is")
	case match[1] == "":
		path = "response.body.?output.orValue(response.body)"
	default:
		for _, step := range pathStep().FindAllStringSubmatch(match[1], -1) {
			path = either(step[2] != "", path+"["+step[2]+"]", spell.Field(path, step[1]+step[3]))
		}
	}
	return "cel.bind(reply, " + path + ", type(reply) == string ? reply : toJSON(reply))"
}
