package studio

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/evalspec/evalspec/spec/value"
)

// maxAnswerBytes is above a full page of the largest records.
const maxAnswerBytes = 1 << 30

// Client calls one server. Each of its methods makes one attempt; Retry repeats them.
type Client struct {
	server, key string
	http        *http.Client
	// ours is set once the server has answered as evalspec.
	ours atomic.Bool
}

// NewClient returns a client of the server whose URL, without BasePath, is given. An empty key is not sent.
func NewClient(server, key string, timeout time.Duration) *Client {
	return &Client{server: strings.TrimRight(server, "/"), key: key, http: &http.Client{
		Timeout: timeout,
		// Following a redirect would hand the key and the records to a place that the user never named.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// send encodes a body, and decodes the answer as a T.
func send[T, B any](ctx context.Context, c *Client, method, path string, body B) (*T, error) {
	encoded, err := value.Marshal(body)
	if err != nil {
		return nil, fmt.Errorf("encode the request: %w", err)
	}
	return call[T](ctx, c, method, path, encoded)
}

func get[T any](ctx context.Context, c *Client, path string) (*T, error) {
	return call[T](ctx, c, http.MethodGet, path, nil)
}

// ignored is the answer of a call whose body says nothing that is needed.
type ignored struct{}

// identified is an answer that is worthless without an id.
type identified interface{ id() string }

func (e *Entity) id() string { return e.ID }

func call[T any](ctx context.Context, c *Client, method, path string, body []byte) (*T, error) {
	data, err := c.exchange(ctx, method, path, body)
	if err != nil {
		return nil, err
	}
	answer := new(T)
	if _, unread := any(answer).(*ignored); unread {
		return answer, nil
	}
	// The decoder's own error can quote the body, which can hold submitted values.
	if value.Unmarshal(data, answer) != nil {
		return nil, strangeAnswer("it is not the expected JSON")
	}
	if entity, ok := any(answer).(identified); ok && entity.id() == "" {
		return nil, strangeAnswer("it has no id")
	}
	return answer, nil
}

// exchange returns the body of a successful answer.
func (c *Client) exchange(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	var connected atomic.Bool
	traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	})
	request, err := http.NewRequestWithContext(traced, method, c.server+BasePath+path, bytes.NewReader(body))
	if err != nil {
		return nil, c.networkError(err, false)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", ServerName)
	if c.key != "" {
		request.Header.Set("Authorization", "Bearer "+c.key)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, c.networkError(err, connected.Load())
	}
	defer response.Body.Close()
	if response.Header.Get("Server") == ServerName {
		c.ours.Store(true)
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes))
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, c.apiError(response, data, path, body)
	}
	if err != nil {
		return nil, c.networkError(err, true)
	}
	return data, nil
}

// RunURL returns the address of a run's page, or "" if the server is not known to have one.
func (c *Client) RunURL(projectSlug, evaluationSlug string, run *Run) string {
	if c.ours.Load() {
		return c.server + route("/runs/%s", run.ID)
	}
	if projectSlug == "" {
		return ""
	}
	return c.consoleURL(route("/projects/%s/evaluations/%s/runs/%s", projectSlug, evaluationSlug, run.ID), run.Sharing)
}

func (c *Client) consoleURL(path string, sharing Sharing) string {
	host, ok := strings.CutPrefix(c.server, "https://api.")
	if !ok {
		return ""
	}
	if host == "eu.mistral.ai" || host == "us.mistral.ai" {
		host = "mistral.ai"
	}
	link := "https://console." + host + "/observability" + path
	if sharing.OrganizationID == "" || sharing.WorkspaceID == "" {
		return link
	}
	context := fmt.Sprintf(`{"organizationId":%s,"workspaceId":%s}`,
		value.AppendString(nil, sharing.OrganizationID), value.AppendString(nil, sharing.WorkspaceID))
	return link + "?shareContext=" + url.QueryEscape(context)
}

// route fills each %s of a path with one escaped segment.
func route(pattern string, segments ...string) string {
	for _, segment := range segments {
		pattern = strings.Replace(pattern, "%s", url.PathEscape(segment), 1)
	}
	return pattern
}
