package model

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/evalspec/evalspec/engine/internal/call"
	"github.com/evalspec/evalspec/engine/result"
)

// Model is one model of one provider, ready to be called from many goroutines.
type Model struct {
	caller    *call.Caller
	gate      *call.Gate
	provider  Provider
	name      string
	reference string // provider/model
	price     *Price
	// atOpenAI marks OpenAI's own servers, which differ from the many that copy their API.
	atOpenAI   bool
	hasKey     bool
	header     http.Header
	chat       route
	embeddings route
	formats    sync.Map // a schema's text to its response_format
}

type route struct {
	url string
	// identity is the URL and the provider's own headers. It leaves out the key, so a new key keeps the cache.
	identity []byte
}

// Open checks all that can be known without a connection, such as that a needed key is set.
// Its error is a *call.Stop.
func Open(caller *call.Caller, provider Provider, name string, getenv func(string) string) (*Model, error) {
	m, err := open(caller, provider, name, getenv)
	if err != nil {
		return nil, call.Stopf("%s/%s: %s", provider.Name, name, caller.Secrets().Message(err.Error()))
	}
	return m, nil
}

func open(caller *call.Caller, provider Provider, name string, getenv func(string) string) (*Model, error) {
	provider, moved, err := provider.withDefaults(getenv)
	if err != nil {
		return nil, err
	}
	base, err := call.ParseURL(provider.BaseURL)
	if err != nil {
		return nil, fmt.Errorf("base_url: %w", err)
	}
	if provider.API == Mistral && strings.Trim(base.Path, "/") == "" {
		base = base.JoinPath("v1") // Mistral's own clients take the address without it
	}
	host := base.Hostname()
	m := &Model{
		caller: caller, provider: provider, name: name, reference: provider.Name + "/" + name,
		gate:     caller.Gate(provider.Name+" "+base.Host, call.Rate{RequestsPerMinute: provider.RequestsPerMinute, TokensPerMinute: provider.TokensPerMinute}),
		atOpenAI: strings.HasSuffix(host, ".openai.com") || strings.HasSuffix(host, ".openai.azure.com"),
	}
	if price, ok := provider.Prices[name]; ok {
		m.price = &price
	}

	defaults := map[string]string{"Content-Type": "application/json", "Accept": "application/json"}
	if m.header, err = call.Header(defaults, provider.Headers); err != nil {
		return nil, err
	}
	m.chat, m.embeddings = newRoute(base, "chat/completions", m.header), newRoute(base, "embeddings", m.header)
	if provider.KeyEnv == "" || m.header.Get("Authorization") != "" {
		return m, nil
	}
	key := strings.TrimSpace(getenv(provider.KeyEnv))
	if m.hasKey = key != ""; !m.hasKey {
		if moved || isLoopback(host) {
			return m, nil
		}
		return nil, fmt.Errorf("%s is not set; set it to your key for %s", provider.KeyEnv, provider.Name)
	}
	caller.Secrets().AddKey(provider.KeyEnv, key)
	defaults["Authorization"] = "Bearer " + key
	m.header, err = call.Header(defaults, provider.Headers)
	return m, err
}

func newRoute(base *url.URL, path string, header http.Header) route {
	address := base.JoinPath(path).String()
	return route{url: address, identity: append([]byte(address+"\n"), call.HeaderIdentity(header)...)}
}

// TakesAnyTemperature is false at OpenAI, whose reasoning models refuse all but their default.
func (m *Model) TakesAnyTemperature() bool { return !m.atOpenAI }

// bytesPerToken is a rough figure for estimates, which replies then correct.
const bytesPerToken = 4

// post sends a request that may give up to maxTokens, and has read make an answer of the response's body.
func (m *Model) post(ctx context.Context, terms call.Terms, to route, body []byte, maxTokens int64, read func([]byte) (call.Answer, error)) (call.Answer, error) {
	inputTokens := int64(len(body) / bytesPerToken)
	estimate := call.Usage{Tokens: inputTokens + maxTokens}
	if m.price != nil {
		estimate.Cost = m.price.Of(inputTokens, maxTokens)
	}
	answer, err := m.caller.Do(ctx, call.Request{
		Terms: terms, Identity: [][]byte{to.identity, body}, Gate: m.gate, Estimate: &estimate,
		Attempt: func(ctx context.Context) (call.Answer, error) {
			response, err := m.send(ctx, to.url, body)
			if err != nil {
				return call.Answer{}, fmt.Errorf("%s: %w", m.reference, err)
			}
			answer, err := read(response)
			m.sign(&answer.Call)
			if err != nil {
				err = fmt.Errorf("%s: %w", m.reference, err)
			}
			return answer, err
		},
	})
	if answer.Call.Cached { // perhaps before the provider had this name, or the model a price
		m.sign(&answer.Call)
	}
	return answer, err
}

func (m *Model) send(ctx context.Context, address string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return nil, call.Final(err)
	}
	request.Header, request.Host = m.header, m.header.Get("Host") // shared, since net/http copies before it changes one
	response, err := call.Send(request)
	if err != nil {
		return nil, err
	}
	if !response.OK() {
		return nil, m.failure(response)
	}
	return response.Body, nil
}

// sign names and prices a reply. A call that got none has no model, so it does not make a run's cost unknown.
func (m *Model) sign(used *result.Call) {
	used.Model = m.reference
	if used.Cost == nil && m.price != nil && used.InputTokens != nil && used.OutputTokens != nil {
		used.Cost = new(m.price.Of(*used.InputTokens, *used.OutputTokens))
	}
}
