package promptfoo

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// task is what promptfoo's prompts and providers come to.
type task struct {
	params, matrix object
	// kind is chat or http, and keys is what stands under it.
	kind string
	keys object
	// priced is set if the cost of every output is known.
	priced bool
}

// maxAxis keeps the prompts times the providers within the combinations that a matrix may have.
const maxAxis = 16

func (c *converter) task(prompts []prompt, providers []provider) *task {
	for _, p := range prompts[min(len(prompts), maxAxis):] {
		c.gap(p.at, "this prompt is not converted: there are more than %d", maxAxis)
	}
	prompts = prompts[:min(len(prompts), maxAxis)]
	var models []model
	var endpoints []provider
	for _, p := range providers {
		m, err := identify(p)
		switch {
		case !p.isHTTP() && err != nil:
			c.gap(p.at, "this provider is not converted: %v", err)
		case m.kind == "embedding":
			c.gap(p.at, "this provider is not converted: it gives embeddings, not text")
		case (p.isHTTP() && models != nil) || (!p.isHTTP() && endpoints != nil):
			c.gap(p.at, "this provider is not converted: a spec calls either models or endpoints, so import it on its own")
		case len(models)+len(endpoints) == maxAxis:
			c.gap(p.at, "this provider is not converted: there are more than %d", maxAxis)
		case p.isHTTP():
			endpoints = append(endpoints, p)
		default:
			models = append(models, m)
		}
	}
	t := new(task)
	if endpoints != nil {
		c.callEndpoints(t, prompts, endpoints)
	} else {
		c.callModels(t, prompts, models)
	}
	return t
}

func (c *converter) callModels(t *task, prompts []prompt, models []model) {
	t.kind, t.priced = "chat", models != nil
	var labels []string
	for i := range models {
		m := &models[i]
		c.readModel(m)
		m.addDefaults()
		labels, t.priced = append(labels, cmp.Or(m.label, m.reference)), t.priced && m.priced
		if m.kind == "completion" && slices.ContainsFunc(prompts, func(p prompt) bool { return p.messages != nil }) {
			c.gap(m.at, "Ollama's completion API is not converted: promptfoo sends it a list of messages as text, and the spec as a chat")
		}
	}
	if models == nil {
		models = []model{{reference: "mistral/mistral-small-latest"}}
	}
	labels = distinct(labels)
	calls := make([]any, len(models))
	for i, m := range models {
		calls[i] = callKeys(m, models)
	}
	settings, _ := merge("provider", labels, calls).(object)
	reference := any("${{ params.model }}")
	switch first := calls[0]; {
	case len(models) == 1:
		t.params = object{{"model", models[0].reference, either(labels == nil, notConverted+": this model is a placeholder.", "")}}
	case !slices.ContainsFunc(calls, func(call any) bool { return cel(call) != cel(first) }):
		t.matrix.set("model", axis(labels, each(models, func(m model) any { return m.reference })))
	default:
		t.matrix.set("provider", axis(labels, nil))
		reference = merge("provider", labels, each(models, func(m model) any { return literal(m.reference) }))
	}
	if extra, isMapping := settings.get("extra").(object); isMapping && len(extra) == 0 {
		settings.remove("extra")
	}
	t.keys = slices.Concat(object{{key: "model", value: reference}}, settings)
	t.keys.set("messages", t.forPrompts(prompts, func(p prompt) any { return p.conversation() }))
}

// callKeys puts a field under its own key if all the models have it, since that key cannot be left out for one of them.
func callKeys(m model, all []model) (keys object) {
	extra := slices.Clone(m.request)
	for _, key := range []string{"temperature", "max_tokens"} {
		if !slices.ContainsFunc(all, func(other model) bool { return other.request.get(key) == nil }) {
			keys.set(key, extra.get(key))
			extra.remove(key)
		}
	}
	return append(keys, field{key: "extra", value: extra})
}

func (c *converter) callEndpoints(t *task, prompts []prompt, endpoints []provider) {
	t.kind = "http"
	first := c.request(endpoints[0], prompts[0])
	prompts = slices.DeleteFunc(slices.Clone(prompts), func(p prompt) bool {
		differs := cel(without(c.request(endpoints[0], p), "body")) != cel(without(first, "body"))
		if differs {
			c.gap(p.at, "this prompt is not converted: several prompts are converted only where they go into a request's body")
		}
		return differs
	})
	var labels []string
	var addresses []any
	for i, p := range endpoints {
		request := c.request(p, prompts[0])
		address, _ := request.get("url").(template)
		base, _ := first.get("url").(template)
		if i > 0 && (!address.isConstant() || !base.isConstant() || cel(without(request, "url")) != cel(without(first, "url"))) {
			c.gap(p.at, "this provider is not converted: endpoints share a spec only if they differ in a fixed URL alone, so import it on its own")
			continue
		}
		labels, addresses = append(labels, cmp.Or(p.label, address[0].literal)), append(addresses, address[0].literal)
	}
	if t.keys = first; len(addresses) > 1 {
		t.matrix.set("url", axis(distinct(labels), addresses))
		t.keys.set("url", "${{ params.url }}")
	}
	t.keys.set("body", t.forPrompts(prompts, func(p prompt) any { return c.request(endpoints[0], p).get("body") }))
}

func without(o object, key string) object {
	o = slices.Clone(o)
	o.remove(key)
	return o
}

// forPrompts gives one value that stands for that of each prompt.
func (t *task) forPrompts(prompts []prompt, valueOf func(prompt) any) any {
	labels := make([]string, len(prompts))
	for i, p := range prompts {
		labels[i] = cmp.Or(p.label, "prompt "+strconv.Itoa(i+1))
	}
	if labels = distinct(labels); len(prompts) > 1 {
		t.matrix.set("prompt", axis(labels, nil))
	}
	return merge("prompt", labels, each(prompts, valueOf))
}

func each[T any](items []T, valueOf func(T) any) []any {
	values := make([]any, len(items))
	for i, item := range items {
		values[i] = valueOf(item)
	}
	return values
}

// distinct makes labels short and unique.
func distinct(labels []string) []string {
	taken := names{}
	for i, label := range labels {
		labels[i] = taken.unique(fmt.Sprintf("%.60s", strings.ReplaceAll(label, "${{", "")), " ")
	}
	return labels
}

// axis is a list of labels, or a mapping from them to other values.
func axis(labels []string, values []any) any {
	list := each(labels, func(label string) any { return label })
	if values == nil || slices.Equal(list, values) {
		return list
	}
	var mapping object
	for i, label := range labels {
		mapping.set(label, values[i])
	}
	return mapping
}

// choice is a value that depends on a param of the matrix.
type choice struct {
	param  string
	labels []string
	values []any
}

// merge keeps what the values have in common, and puts a choice wherever they differ.
func merge(param string, labels []string, values []any) any {
	if !slices.ContainsFunc(values, func(v any) bool { return cel(v) != cel(values[0]) }) {
		return values[0]
	}
	if slices.ContainsFunc(values, func(v any) bool { return outline(v) == "" || outline(v) != outline(values[0]) }) {
		return choice{param, labels, values}
	}
	if first, isMapping := values[0].(object); isMapping {
		merged := slices.Clone(first)
		for i := range merged {
			merged[i].value = merge(param, labels, each(values, func(v any) any { return v.(object)[i].value }))
		}
		return merged
	}
	merged := slices.Clone(values[0].([]any))
	for i := range merged {
		merged[i] = merge(param, labels, each(values, func(v any) any { return v.([]any)[i] }))
	}
	return merged
}

// outline is the same for two lists or two mappings that can be merged part by part, and empty for other values.
func outline(v any) string {
	switch v := v.(type) {
	case object:
		return "keys " + cel(each(v, func(f field) any { return f.key }))
	case []any:
		return "items " + strconv.Itoa(len(v))
	}
	return ""
}
