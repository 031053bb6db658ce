package studio

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/evalspec/evalspec/engine/internal/limits"
	"github.com/evalspec/evalspec/spec/value"
)

const (
	redacted     = "[redacted]"
	messageChars = 500
	// shortestEcho spares the common words that a message shares with the data by chance.
	shortestEcho = 8
)

var quoted = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("'[^']+'?|\"[^\"]+\"?|`[^`]+`?")
})

// redactor makes a server's words safe to print and store, even if they echo the request.
type redactor struct {
	key string
	// submitted has the users' strings in the request.
	submitted []string
}

func newRedactor(key string, request []byte) *redactor {
	r := &redactor{key: key}
	body, _ := value.Decode(request)
	r.collect(body, false)
	return r
}

func (r *redactor) collect(v any, users bool) {
	switch v := v.(type) {
	case string:
		if users && v != "" {
			r.submitted = append(r.submitted, v)
		}
	case []any:
		for _, item := range v {
			r.collect(item, users)
		}
	case map[string]any:
		for key, item := range v {
			r.collect(item, users || holdsUsersData(key))
		}
	}
}

func holdsUsersData(key string) bool {
	switch key {
	case "input", "output", "value", "rationale", "error", "metadata", "params", "payload", "steer", "hypothesis":
		return true
	}
	return false
}

func (r *redactor) clean(text string) string {
	if r.key != "" {
		text = strings.ReplaceAll(text, r.key, redacted)
	}
	for _, submitted := range r.submitted {
		if len(submitted) >= shortestEcho {
			text = strings.ReplaceAll(text, submitted, redacted)
		}
	}
	// A validator quotes what it refuses, often with the middle or the end left out.
	text = quoted().ReplaceAllStringFunc(limits.Cut(text, messageChars), func(quote string) string {
		start, _, _ := strings.Cut(strings.Trim(quote, "'\"`"), "...")
		start, _, _ = strings.Cut(start, `\`)
		if start != "" && slices.ContainsFunc(r.submitted, func(s string) bool { return strings.HasPrefix(s, start) }) {
			return redacted
		}
		return quote
	})
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
