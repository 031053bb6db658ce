package call

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/evalspec/evalspec/spec/value"
)

// Secrets scrubs the values of environment variables from text. Its zero value is ready.
//
// Messages lose every value. Outputs are scored, so they lose only those that look like a
// credential: a port, a word or a host name there is the system's own answer.
type Secrets struct {
	mu        sync.RWMutex
	known     map[string]bool // by value: whether it was added as a credential
	messages  []spelling
	inOutputs []spelling
}

type spelling struct{ text, mask string }

// Shorter values turn up in any text by chance.
const (
	shortestInMessages = 4
	shortestInOutputs  = 8
)

var (
	credentialName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(KEY|TOKEN|SECRET|PASSWORD|PASSWD|_PASS|AUTH|AUTHORIZATION|CREDENTIALS?)(_?\d+)?$`)
	})
	placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-z]{1,10}$`) })
	// A number, a word, or a host with perhaps a scheme, a port and a path of short parts.
	ordinary = sync.OnceValue(func() *regexp.Regexp {
		const host = `(localhost|[a-z0-9-]+(\.[a-z0-9-]+)+)`
		return regexp.MustCompile(`^(\d{1,10}|[A-Za-z][a-z]{0,14}|(https?://[a-z0-9.-]+|` + host + `)(:\d+)?(/[\w.-]{0,15})*)$`)
	})
)

// Add notes that a variable's value was used.
func (s *Secrets) Add(name, text string) { s.add(name, text, credentialName().MatchString(name)) }

// AddKey notes a value that is a credential whatever its name.
func (s *Secrets) AddKey(name, text string) { s.add(name, text, true) }

// AddCredentials notes those NAME=value entries whose name says that they are a credential.
func (s *Secrets) AddCredentials(environment []string) {
	for _, entry := range environment {
		if name, text, _ := strings.Cut(entry, "="); credentialName().MatchString(name) && len(text) >= shortestInOutputs {
			s.AddKey(name, text)
		}
	}
}

func (s *Secrets) add(name, text string, isCredential bool) {
	text = strings.TrimSpace(text)
	s.mu.Lock()
	defer s.mu.Unlock()
	if asCredential, ok := s.known[text]; ok && (asCredential || !isCredential) {
		return
	}
	if s.known == nil {
		s.known = map[string]bool{}
	}
	s.known[text] = isCredential
	mask := "[redacted:" + name + "]"
	s.note(text, mask, isCredential)
	for _, part := range credentialsWithin(text) {
		s.note(part, mask, true)
	}
}

func (s *Secrets) note(text, mask string, isCredential bool) {
	if len(text) >= shortestInMessages {
		s.messages = withSpellings(s.messages, text, mask)
	}
	harmless := ordinary()
	if isCredential {
		harmless = placeholder()
	}
	if len(text) >= shortestInOutputs && !harmless.MatchString(text) {
		s.inOutputs = withSpellings(s.inOutputs, text, mask)
	}
}

// credentialsWithin finds what a server may echo by itself: the token of "Bearer token", and a URL's password and keys.
func credentialsWithin(text string) (parts []string) {
	if words := strings.Fields(text); len(words) == 2 && slices.Contains([]string{"bearer", "basic", "token"}, strings.ToLower(words[0])) {
		return words[1:]
	}
	address, err := url.Parse(text)
	if err != nil || address.Host == "" {
		return nil
	}
	if password, ok := address.User.Password(); ok {
		parts = append(parts, password, base64.StdEncoding.EncodeToString([]byte(address.User.Username()+":"+password)))
	}
	for name, values := range address.Query() {
		if credentialName().MatchString(name) {
			parts = append(parts, values...)
		}
	}
	return parts
}

// withSpellings returns a new list, longest first, with the ways in which URLs and JSON write text.
func withSpellings(list []spelling, text, mask string) []spelling {
	quoted := value.AppendString(nil, text)
	inJSON := string(quoted[1 : len(quoted)-1])
	inQuery := url.QueryEscape(text)
	list = slices.Clone(list)
	for _, form := range []string{
		text, inQuery, strings.ReplaceAll(inQuery, "+", "%20"), url.PathEscape(text), (&url.URL{Path: text}).EscapedPath(),
		strings.NewReplacer("~", "~0", "/", "~1").Replace(inJSON), // a JSON pointer, in a decoder's error
		inJSON, strings.ReplaceAll(inJSON, "/", `\/`), strings.NewReplacer("<", `\u003c`, ">", `\u003e`, "&", `\u0026`).Replace(inJSON),
	} {
		if !slices.ContainsFunc(list, func(s spelling) bool { return s.text == form }) {
			list = append(list, spelling{text: form, mask: mask})
		}
	}
	slices.SortStableFunc(list, func(a, b spelling) int { return cmp.Compare(len(b.text), len(a.text)) })
	return list
}
