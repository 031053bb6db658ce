package promptfoo

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/evalspec/evalspec/spec"
)

// provider is an entry of `providers`, or a grader.
type provider struct {
	at        spec.Span
	id, label string
	config    *spec.Node
}

func (p provider) isHTTP() bool {
	scheme, _, _ := strings.Cut(p.id, ":")
	return scheme == "http" || scheme == "https"
}

func (c *converter) systems(node *spec.Node) (providers []provider) {
	for _, item := range itemsOf(node) {
		for _, one := range itemsOf(c.follow(item)) {
			providers = append(providers, c.provider(one))
		}
	}
	if len(providers) == 0 {
		c.gap(node.KeySpan(), "there is no provider to convert")
	}
	return providers
}

// provider reads the three forms: an id, a mapping with `id`, and a mapping from the id to the rest.
func (c *converter) provider(node *spec.Node) provider {
	p := provider{at: node.Span(), id: textOf(node)}
	if node.Kind != spec.Map {
		return p
	}
	if p.id = textOf(node.Get("id")); p.id == "" && len(node.Entries) == 1 {
		p.id, node = node.Entries[0].Key.Text, node.Entries[0].Value
	}
	c.only(node, "id", "label", "config")
	p.label, p.config = textOf(node.Get("label")), c.follow(node.Get("config"))
	return p
}

// model is a provider that speaks a chat or embeddings API.
type model struct {
	provider
	vendor, kind, name string
	// reference is provider/model.
	reference string
	// request has the fields of a call besides the model and the messages.
	request object
	priced  bool
}

// otherOpenAIKinds are the services besides chat that an id can name.
var otherOpenAIKinds = pattern(`^(completion|moderation|realtime|assistant|image|video|transcription|tts|speech|live|decisions|agents.*|codex.*|chatkit)$`)

// identify splits an id such as openai:chat:gpt-4o.
func identify(p provider) (model, error) {
	m := model{provider: p, kind: "chat"}
	m.vendor, m.name, _ = strings.Cut(p.id, ":")
	if !slices.Contains([]string{"openai", "mistral", "ollama"}, m.vendor) {
		return m, errors.New("only OpenAI, Mistral, Ollama and HTTP providers are")
	}
	switch kind, name, _ := strings.Cut(m.name, ":"); {
	case kind == "embedding" || kind == "embeddings":
		m.kind, m.name = "embedding", name
	case kind == "chat" || (m.vendor == "openai" && kind == "responses") || (m.vendor == "ollama" && kind == "completion"):
		m.kind, m.name = kind, name
	case m.vendor == "openai" && otherOpenAIKinds().MatchString(kind):
		return m, fmt.Errorf("it uses OpenAI's %s API", kind)
	case m.vendor == "ollama":
		m.kind = "completion"
	}
	if m.name = cmp.Or(m.name, textOf(p.config.Get("model"))); m.name == "" || strings.ContainsAny(m.name, "{ \t\r\n") {
		return m, errors.New("its id names no model")
	}
	return m, nil
}

// requestFields are the keys of each vendor's config that promptfoo passes on, and that mean the same from a spec.
var requestFields = map[string][]string{
	"openai":  {"temperature", "max_tokens", "max_completion_tokens", "top_p", "frequency_penalty", "presence_penalty", "stop", "seed", "response_format", "reasoning_effort", "user"},
	"mistral": {"temperature", "max_tokens", "top_p", "frequency_penalty", "presence_penalty", "stop", "random_seed", "response_format", "reasoning_effort", "safe_prompt"},
	"ollama":  {"temperature", "num_predict", "top_p", "frequency_penalty", "presence_penalty", "stop", "seed"},
}

var reasoningModel = pattern(`(^|/)(ft:)?(o[134]|gpt-[56])`)

func (c *converter) readModel(m *model) {
	known := append([]string{"model"}, requestFields[m.vendor]...)
	if m.vendor != "ollama" {
		known = append(known, connectionKeys...)
	}
	if m.vendor == "openai" {
		known = append(known, "passthrough", "headers", "organization")
	}
	c.only(m.config, known...)
	if m.kind == "responses" {
		c.gap(m.at, "OpenAI's Responses API is not converted: the spec calls this model through chat completions")
	}
	c.connect(m)
	for _, entry := range entriesOf(m.config) {
		if key := entry.Key.Text; slices.Contains(requestFields[m.vendor], key) {
			m.request.set(either(key == "num_predict", "max_tokens", key), c.requestValue(key, entry.Value))
		}
	}
	if m.vendor != "openai" {
		return
	}
	// promptfoo sends only the fields that this sort of model accepts.
	if reasoningModel().MatchString(m.name) {
		m.request.remove("temperature")
		m.request.remove("max_tokens")
	} else if m.request.remove("max_completion_tokens"); !strings.Contains(m.name, "gpt-oss") {
		m.request.remove("reasoning_effort")
	}
	for _, entry := range entriesOf(m.config.Get("passthrough")) {
		if key := entry.Key.Text; slices.Contains([]string{"model", "messages", "n", "stream", "tools"}, key) {
			c.gap(entry.Key.Span(), "`%s` is not converted", key)
		} else {
			m.request.set(key, c.requestValue(key, entry.Value))
		}
	}
}

func (c *converter) requestValue(key string, node *spec.Node) any {
	switch key {
	case "max_tokens", "num_predict":
		return c.count(node)
	case "temperature":
		if n := c.number(node); n != nil {
			return *n
		}
		return nil
	}
	return c.valueWith(c.follow(node), func(at *spec.Node, inner, text string) any {
		switch {
		case c.withholds(at, cmp.Or(inner, key), text):
			return literal("")
		case isFile(text):
			c.gap(at.Span(), "the file that this value names is not converted")
		case key == "response_format" || key == "reasoning_effort":
			return c.bind(at.Span(), text)
		case tagStart().MatchString(text):
			c.gap(at.Span(), "this template is kept as written")
		}
		return literal(text)
	})
}

// addDefaults adds what promptfoo sends unless it is told otherwise.
func (m *model) addDefaults() {
	if m.vendor == "ollama" || (m.vendor == "openai" && reasoningModel().MatchString(m.name)) {
		return
	}
	if m.vendor == "openai" {
		m.request.set("temperature", cmp.Or(m.request.get("temperature"), any(0.0)))
	}
	m.request.set("max_tokens", cmp.Or(m.request.get("max_tokens"), any(int64(1024))))
}

// grader is the model behind a judge or an embedding, with its optional settings.
type grader struct {
	model                  string
	temperature, maxTokens any
}

// The models that promptfoo grades with if it has an OpenAI key and no other instruction.
const (
	defaultJudge    = "openai:chat:gpt-6-sol"
	defaultEmbedder = "openai:embedding:text-embedding-3-large"
)

func (c *converter) grader(at spec.Span, node *spec.Node, embeds bool) (grader, error) {
	if node = c.follow(node); node.Get("text") != nil || node.Get("embedding") != nil {
		node = node.Get(either(embeds, "embedding", "text"))
	}
	var m model
	if !isNull(node) {
		var err error
		if m, err = identify(c.provider(node)); err != nil {
			return grader{}, fmt.Errorf("its grader is not: %w", err)
		}
	}
	if m.name != "" && (m.kind == "embedding") != embeds {
		return grader{}, fmt.Errorf("its grader is not %s", either(embeds, "an embedding model", "a chat model"))
	}
	if m.name == "" {
		m, _ = identify(provider{at: at, id: either(embeds, defaultEmbedder, defaultJudge)}) // both ids are valid
		c.note(spec.Span{File: c.file}, "no %s is named, so the spec uses %s, which promptfoo picks if OPENAI_API_KEY is set",
			either(embeds, "embedding model", "grader"), m.name)
	}
	c.readModel(&m)
	for _, f := range m.request {
		if embeds || (f.key != "temperature" && f.key != "max_tokens") {
			c.gap(m.at, "the grader's `%s` is not converted", f.key)
		}
	}
	return grader{m.reference, m.request.get("temperature"), m.request.get("max_tokens")}, nil
}
