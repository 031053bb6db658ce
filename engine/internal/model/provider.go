// Package model calls chat and embedding models that speak OpenAI's or Mistral's API.
package model

import (
	"cmp"
	"fmt"
	"net"
	"strings"
)

// API is the dialect that a provider speaks.
type API string

// The dialects.
const (
	OpenAI  API = "openai"
	Mistral API = "mistral"
)

// Provider is an endpoint that serves models, as a spec declares it. For a predefined
// provider the Name is enough, and what else is set overrides its defaults.
type Provider struct {
	Name    string
	API     API
	BaseURL string
	// KeyEnv names the variable that holds the key.
	KeyEnv            string
	Headers           map[string]string
	RequestsPerMinute float64
	TokensPerMinute   float64
	// Prices is keyed by the model's name without the provider's.
	Prices map[string]Price
}

// Price is the cost of a million tokens.
type Price struct{ Input, Output float64 }

// Of returns the cost of a call.
func (p Price) Of(inputTokens, outputTokens int64) float64 {
	return (float64(inputTokens)*p.Input + float64(outputTokens)*p.Output) / 1e6
}

type preset struct {
	name, baseURL, baseURLEnv, keyEnv string
	api                               API
}

var presets = [...]preset{
	{name: "mistral", api: Mistral, baseURL: "https://api.mistral.ai/v1", baseURLEnv: "MISTRAL_BASE_URL", keyEnv: "MISTRAL_API_KEY"},
	{name: "ollama", api: OpenAI, baseURL: "http://localhost:11434/v1"},
	{name: "openai", api: OpenAI, baseURL: "https://api.openai.com/v1", baseURLEnv: "OPENAI_BASE_URL", keyEnv: "OPENAI_API_KEY"},
}

// Predefined returns the names of the providers that a spec need not declare.
func Predefined() []string {
	names := make([]string, len(presets))
	for i, preset := range presets {
		names[i] = preset.name
	}
	return names
}

// Split reads provider/model. The model's own name may hold more slashes.
func Split(reference string) (provider, name string, ok bool) {
	provider, name, _ = strings.Cut(reference, "/")
	return provider, name, provider != "" && name != ""
}

// withDefaults fills in a predefined provider. Its usual key never goes to a base URL that a
// spec chose. moved reports that the environment chose one, which may need no key.
func (p Provider) withDefaults(getenv func(string) string) (_ Provider, moved bool, _ error) {
	for _, preset := range presets {
		if preset.name != p.Name {
			continue
		}
		p.API = cmp.Or(p.API, preset.api)
		if p.BaseURL != "" {
			break
		}
		p.KeyEnv = cmp.Or(p.KeyEnv, preset.keyEnv)
		if preset.baseURLEnv != "" {
			p.BaseURL = strings.TrimRight(strings.TrimSpace(getenv(preset.baseURLEnv)), "/")
		}
		p.BaseURL = cmp.Or(p.BaseURL, preset.baseURL)
		moved = p.BaseURL != preset.baseURL
	}
	if p.BaseURL == "" {
		return p, false, fmt.Errorf("the provider %s has no base_url", p.Name)
	}
	p.API = cmp.Or(p.API, OpenAI)
	return p, moved, nil
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }
