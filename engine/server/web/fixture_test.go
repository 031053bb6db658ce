package web_test

import (
	"fmt"
	"html"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine"
	"github.com/evalspec/evalspec/engine/server"
	"github.com/evalspec/evalspec/engine/server/web"
	"github.com/evalspec/evalspec/spec/value"
)

// site is a server with the page, and an engine on the same store.
type site struct {
	t       testing.TB
	dir     string
	engine  *engine.Engine
	handler http.Handler
}

func newSite(t testing.TB) *site {
	s := &site{t: t, dir: t.TempDir()}
	store := filepath.Join(s.dir, "store")
	var err error
	s.engine, err = engine.New(engine.Options{Store: store, Getenv: func(string) string { return "" }})
	require.NoError(t, err)
	served, err := server.New(server.Options{Store: store, Page: web.New(s.engine, slog.New(slog.NewTextHandler(t.Output(), nil)))})
	require.NoError(t, err)
	t.Cleanup(func() { served.Close(); s.engine.Close() })
	s.handler = served
	return s
}

// run runs a spec on n records in data.jsonl, and returns the run's address.
func (s *site) run(spec string, n int, record func(i int) string, set map[string]string) string {
	var data strings.Builder
	for i := range n {
		data.WriteString(record(i) + "\n")
	}
	path := filepath.Join(s.dir, "spec.yaml")
	require.NoError(s.t, os.WriteFile(filepath.Join(s.dir, "data.jsonl"), []byte(data.String()), 0o666))
	require.NoError(s.t, os.WriteFile(path, []byte(spec), 0o666))
	plans, err := s.engine.Compile(s.t.Context(), path, engine.Flags{Set: set})
	require.NoError(s.t, err)
	runs, err := s.engine.Run(s.t.Context(), plans...)
	require.NoError(s.t, err)
	return "/runs/" + runs[0].ID
}

const sumsSpec = `
evalspec: 1
name: Sums
dataset: data.jsonl
system: {name: adder, params: {wrong_every: 10}}
task:
  recorded: 'input.n % params.wrong_every == 3 ? 0 : input.n'
evaluators:
  right:
    scorer: output == input.n
    dimensions: {parity: 'input.n % 2 == 0 ? "even" : ""'}
    goal: {gte: 0.8}
  inverse: 1 / (input.n - 7)
  size: 'input.n < 100 ? "small" : "large"'
`

// sums has 120 records. r7 has an error, and those whose number leaves 3 are wrong.
func (s *site) sums(wrongEvery string) string {
	return s.run(sumsSpec, 120, func(i int) string { return fmt.Sprintf(`{"id": "r%d", "n": %d}`, i, i) }, map[string]string{"wrong_every": wrongEvery})
}

func (s *site) request(method, path, body string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(method, "http://127.0.0.1"+path, strings.NewReader(body))
	r.Header.Set("Content-Type", "application/json")
	w := httptest.NewRecorder()
	s.handler.ServeHTTP(w, r)
	return w
}

// api makes a call as Mistral's SDK would.
func (s *site) api(method, path, body string, args ...any) map[string]any {
	w := s.request(method, "/v1/observability"+path, fmt.Sprintf(body, args...))
	require.Less(s.t, w.Code, 300, w.Body.String())
	answer, err := value.Decode(w.Body.Bytes())
	require.NoError(s.t, err)
	return answer.(map[string]any)
}

// view is the main part of a page.
type view string

func (s *site) open(path string) view {
	s.t.Helper()
	w := s.request(http.MethodGet, path, "")
	require.Equal(s.t, http.StatusOK, w.Code, path)
	return mainOf(w)
}

func mainOf(w *httptest.ResponseRecorder) view {
	_, main, _ := strings.Cut(w.Body.String(), "<main")
	main, _, _ = strings.Cut(main, "</main>")
	return view("<main" + main)
}

var (
	tags    = regexp.MustCompile(`<[^>]*>`)
	anchors = regexp.MustCompile(`(?s)<a [^>]*?href="([^"#]*)[^>]*>(.*?)</a>`)
)

func (v view) text() string {
	return strings.Join(strings.Fields(html.UnescapeString(tags.ReplaceAllString(string(v), " "))), " ")
}

// links lists the addresses of the links whose text matches a pattern, and those texts.
func (v view) links(pattern string) (addresses, texts []string) {
	wanted := regexp.MustCompile(pattern)
	for _, anchor := range anchors.FindAllStringSubmatch(string(v), -1) {
		if text := view(anchor[2]).text(); wanted.MatchString(text) {
			addresses, texts = append(addresses, html.UnescapeString(anchor[1])), append(texts, text)
		}
	}
	return addresses, texts
}

func (s *site) follow(from view, pattern string) view {
	s.t.Helper()
	addresses, _ := from.links(pattern)
	require.NotEmpty(s.t, addresses, "no link like %s in %s", pattern, from.text())
	return s.open(addresses[0])
}
