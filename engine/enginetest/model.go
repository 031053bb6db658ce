package enginetest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/evalspec/evalspec/spec/value"
)

// Model is a scripted chat and embeddings server on loopback.
type Model struct {
	// URL is the base URL, ending in /v1.
	URL string

	script func(Request) Reply
	server *httptest.Server

	mu             sync.Mutex
	requests       []Request
	inFlight, peak int
}

// Request is one call that a Model received.
type Request struct {
	// Number counts the calls from 1.
	Number int
	Time   time.Time
	Path   string
	Header http.Header
	Raw    []byte
}

// Body returns the request's JSON.
func (r Request) Body() map[string]any {
	decoded, _ := value.Decode(r.Raw)
	body, _ := decoded.(map[string]any)
	return body
}

// Texts returns the content of each message, or the inputs to embed.
func (r Request) Texts() (texts []string) {
	body := r.Body()
	items, isChat := body["messages"].([]any)
	if !isChat {
		items, _ = body["input"].([]any)
	}
	for _, item := range items {
		if message, ok := item.(map[string]any); ok {
			item = message["content"]
		}
		text, _ := value.Text(item)
		texts = append(texts, text)
	}
	return texts
}

// Prompt returns the last of Texts.
func (r Request) Prompt() string {
	texts := r.Texts()
	if len(texts) == 0 {
		return ""
	}
	return texts[len(texts)-1]
}

// IsEmbedding reports whether the request asks for embeddings.
func (r Request) IsEmbedding() bool { return strings.HasSuffix(r.Path, "/embeddings") }

// NewModel starts a server that lasts as long as the test. The script runs on many goroutines at once.
func NewModel(t testing.TB, script func(Request) Reply) *Model {
	m := StartModel(script)
	t.Cleanup(m.Close)
	return m
}

// StartModel starts a server that its caller closes.
func StartModel(script func(Request) Reply) *Model {
	m := &Model{script: script}
	m.server = httptest.NewServer(http.HandlerFunc(m.serve))
	m.URL = m.server.URL + "/v1"
	return m
}

// Close drops all connections, and refuses new ones.
func (m *Model) Close() {
	m.server.CloseClientConnections()
	m.server.Close()
}

// Requests returns the calls so far, in the order of their arrival.
func (m *Model) Requests() []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Count returns the number of calls so far.
func (m *Model) Count() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.requests)
}

// Peak returns the most calls that were in flight at once.
func (m *Model) Peak() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.peak
}

func (m *Model) serve(w http.ResponseWriter, r *http.Request) {
	raw, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	m.mu.Lock()
	request := Request{Number: len(m.requests) + 1, Time: time.Now(), Path: r.URL.Path, Header: r.Header, Raw: raw}
	m.requests = append(m.requests, request)
	m.inFlight++
	m.peak = max(m.peak, m.inFlight)
	m.mu.Unlock()

	reply := m.script(request)
	select {
	case <-time.After(reply.Delay):
	case <-r.Context().Done():
	}
	m.mu.Lock()
	m.inFlight--
	m.mu.Unlock()
	reply.write(w, request)
}
