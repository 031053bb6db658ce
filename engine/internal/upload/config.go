package upload

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/evalspec/evalspec/engine/internal/limits"
	"github.com/evalspec/evalspec/engine/internal/studio"
)

// DefaultURL is where a run goes whose spec names no server.
const DefaultURL = "https://api.mistral.ai"

const (
	keyVariable        = "EVALSPEC_UPLOAD_KEY"
	mistralKeyVariable = "MISTRAL_API_KEY"
	attemptsVariable   = "MISTRAL_EVAL_UPLOAD_MAX_FAILED_ATTEMPTS"
)

// Config says where and how to upload. Resolve makes one.
type Config struct {
	// URL is the server, without the API's path. Key is empty for a server that needs none.
	URL, Key string
	Limits   limits.Set
	// BatchSize is the most records in a request; 0 is as many as the limits allow.
	BatchSize int
	// Timeout is that of one call. Less than a minute counts as a minute.
	Timeout time.Duration
	Retry   studio.Retry

	pace pace
}

// pace holds the waits, which only tests change. A zero one takes its default.
type pace struct {
	shortestTimeout time.Duration
	heartbeat       time.Duration
	// poll is how often the store is read without a Wake, and linger the least time between two readings.
	poll, linger time.Duration
	// farewell bounds the call that marks an interrupted run.
	farewell time.Duration
}

func (p pace) withDefaults() pace {
	return pace{
		shortestTimeout: cmp.Or(p.shortestTimeout, time.Minute),
		heartbeat:       cmp.Or(p.heartbeat, 30*time.Second),
		poll:            cmp.Or(p.poll, 2*time.Second),
		linger:          cmp.Or(p.linger, 250*time.Millisecond),
		farewell:        cmp.Or(p.farewell, 2*time.Second),
	}
}

// Resolve returns the default Config for a server, with the key and the attempts from the environment.
// An empty server is DefaultURL. It opens no connection, and its errors never repeat the URL or the key.
func Resolve(server string, getenv func(string) string) (Config, error) {
	address, err := url.Parse(cmp.Or(server, DefaultURL))
	if err != nil || address.Hostname() == "" || address.Scheme != "https" && address.Scheme != "http" {
		return Config{}, errors.New("the upload URL must start with https:// or http:// and name a host")
	}
	if address.User != nil || address.RawQuery != "" || address.Fragment != "" {
		return Config{}, errors.New("the upload URL must have no user, query or fragment; put the key in " + keyVariable)
	}
	address.Host = strings.ToLower(address.Host)
	config := Config{URL: strings.TrimRight(address.String(), "/"), Key: strings.TrimSpace(getenv(keyVariable)), Limits: limits.Defaults(), Retry: studio.DefaultRetry()}
	config.URL = strings.TrimSuffix(strings.TrimSuffix(config.URL, studio.BasePath), "/v1")

	if strings.HasSuffix("."+address.Hostname(), ".mistral.ai") {
		if address.Scheme != "https" {
			return Config{}, errors.New("an upload to Mistral needs an https:// URL")
		}
		if config.Key = cmp.Or(config.Key, strings.TrimSpace(getenv(mistralKeyVariable))); config.Key == "" {
			return Config{}, fmt.Errorf("an upload to Mistral needs a key; set %s or %s, or run with --local", mistralKeyVariable, keyVariable)
		}
	}
	if text := strings.TrimSpace(getenv(attemptsVariable)); text != "" {
		if config.Retry.Attempts, err = strconv.Atoi(text); err != nil || config.Retry.Attempts < 1 {
			return Config{}, fmt.Errorf("%s is %q; it must be an integer of at least 1", attemptsVariable, text)
		}
	}
	return config, nil
}

// Remote returns a client of the server, with the retry policy.
func (c Config) Remote() *studio.Remote {
	timeout := max(c.Timeout, c.pace.withDefaults().shortestTimeout)
	return &studio.Remote{Client: studio.NewClient(c.URL, c.Key, timeout), Retry: c.Retry}
}
