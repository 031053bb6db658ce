package server

import (
	"bufio"
	"context"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/internal/store/remote"
	"github.com/evalspec/evalspec/engine/internal/studio"
)

var page = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "the page") })

func TestOnlyLoopbackIsOpenWithoutKeys(t *testing.T) {
	for listen, want := range map[string]string{"": DefaultListen, "LOCALHOST:1": "127.0.0.1:1", "127.0.0.2:1": "127.0.0.2:1", "[::1]:1": "[::1]:1"} {
		address, err := listenAddress(Options{Listen: listen})
		require.NoError(t, err)
		require.Equal(t, want, address)
	}
	for _, listen := range []string{":1", "0.0.0.0:1", "[::]:1", "192.0.2.1:1", "localhost.example:1", "127.0.0.1.example:1"} {
		_, err := listenAddress(Options{Listen: listen})
		require.ErrorContains(t, err, "needs a key")
		_, err = listenAddress(Options{Listen: listen, Keys: []string{strings.Repeat("k", 16)}, ReadOnlyKeys: []string{"short"}})
		require.ErrorContains(t, err, "at least 16 characters")
		_, err = listenAddress(Options{Listen: listen, Keys: []string{strings.Repeat("k", 16)}})
		require.NoError(t, err)
	}
	// The port is not one, so that this could not listen even if the rule were broken.
	require.ErrorContains(t, Serve(ctx, Options{Store: t.TempDir(), Listen: ":99999"}, nil), "needs a key")
	for _, wrong := range []Options{{Keys: []string{""}}, {Keys: []string{"k"}, ReadOnlyKeys: []string{"k"}}} {
		_, err := keysOf(wrong)
		require.Error(t, err)
	}
}

func TestEveryRouteNeedsAKeyAndWritingNeedsMore(t *testing.T) {
	s := start(t, Options{Keys: []string{"writer"}, ReadOnlyKeys: []string{"reader"}, Page: page})
	for _, r := range append(routes(), route{method: "GET", path: "/runs/1", access: reads}, route{method: "POST", path: "/", access: writes}) {
		as := func(authorization string) reply {
			s.header.Set("Authorization", authorization)
			answer, err := s.try(r.method, r.path, nil)
			require.NoError(t, err)
			require.Equal(t, studio.ServerName, answer.header.Get("Server"))
			return answer
		}
		for _, wrong := range []string{"", "Bearer", "Bearer write", "writer"} {
			answer := as(wrong)
			s.refused(answer, 401, "AUTH_UNAUTHORIZED")
			require.Contains(t, answer.header.Get("WWW-Authenticate"), "Basic")
		}
		name := r.path[strings.LastIndex(r.path, "/")+1:]
		if r.method == "GET" || strings.Contains(" search retryable compute run runs inputs progress note cached locked ", " "+name+" ") &&
			r.status != http.StatusCreated || r.path == remote.BasePath+"records" {
			require.NotContains(t, []int{401, 403}, as("Bearer reader").status, r.path)
		} else {
			require.Contains(t, s.refused(as("Bearer reader"), 403, "AUTH_FORBIDDEN").Message, "permission to write")
		}
		require.NotContains(t, []int{401, 403}, as("Basic "+base64.StdEncoding.EncodeToString([]byte("anyone:writer"))).status, r.path)
	}
}

func TestAnotherSiteCannotUseTheBrowser(t *testing.T) {
	s := start(t, Options{Page: page})
	for _, host := range []string{"rebound.example", "localhost.example:80", "127.0.0.1.example"} {
		s.header = http.Header{"Host": {host}}
		s.refused(s.send("GET", "/projects", nil), 403, "FORBIDDEN_HOST")
		answer, _ := s.try("GET", "/", nil)
		s.refused(answer, 403, "FORBIDDEN_HOST")
	}
	for _, header := range []http.Header{{"Origin": {"http://other.example"}}, {"Origin": {"null"}}, {"Sec-Fetch-Site": {"same-site"}}} {
		s.header = header
		s.refused(s.send("POST", "/projects", object{"name": "x"}), 403, "FORBIDDEN_ORIGIN")
		answer := s.send("GET", "/projects", nil)
		require.Empty(t, answer.header.Get("Access-Control-Allow-Origin"))
		require.Equal(t, "same-origin", answer.header.Get("Cross-Origin-Resource-Policy"))
	}
	s.header = http.Header{"Host": {"localhost:1"}, "Origin": {"http://localhost:1"}}
	must[studio.Project](s, "POST", "/projects", object{"name": "x"})
	answer, _ := s.try("GET", "/runs/1", nil)
	require.Equal(t, "the page", string(answer.body))
	s.refused(s.send("GET", "/nothing", nil), 404, "ROUTE_NOT_FOUND")
}

func TestErrorsNeverEchoWhatWasSent(t *testing.T) {
	run := start(t, Options{}).newRun(declare(1, 1)).withInputs(1)
	must[studio.Dataset](run.site, "POST", "/datasets", studio.DatasetRequest{Name: "data"})
	known := strings.NewReplacer("{run}", run.ID, "{evaluation}", "evaluation", "{project}", "project", "{dataset}", "data")
	refusals := 0
	for _, r := range routes() {
		for _, path := range []string{known.Replace(r.path), strings.ReplaceAll(r.path, "{", "SECRET"), known.Replace(r.path) + "?page=SECRET&format=SECRET"} {
			for _, body := range []string{
				`SECRET`, `{"SECRET":1}`, `{"SECRET":1,"SECRET":2}`, `{"metadata":{"SECRET":1e999}}`, `{"status":"SECRET","name":["SECRET"]}`,
				`{"status":"SECRET"}`, `{"num_generations":"SECRET"}`, `{"project_slug":"SECRET","name":"a","algorithm":"a"}`,
				`{"evaluator":"SECRET"}`, `{"dimensions":{"SECRET":1}}`, `{"scores":[{"evaluator_id":"SECRET"}]}`,
				`{"records":[{"id":"SECRET","input_record_id":"SECRET","input":{"SECRET":1e999}}]}`, `{"generations":[{"generation_id":"SECRET"}]}`,
				`{"evaluators":[{"name":"SECRET","num_scores":1,"statistics":[{"kind":"SECRET"}]}]}`, "\x12" + `{"owner":"SECRET"}`,
			} {
				if r.path == remote.BasePath+"lock" {
					continue // it would succeed, and be held
				}
				answer, err := run.try(r.method, path, []byte(body))
				require.NoError(t, err)
				require.Less(t, answer.status, 500, "%s %s", path, body)
				if answer.status >= 400 {
					require.NotContains(t, string(answer.body), "SECRET")
					refusals++
				}
			}
		}
	}
	require.Greater(t, refusals, 1000)
}

func TestSlowAndEndlessRequestsAreCutOff(t *testing.T) {
	s := start(t, Options{Limits: map[string]int{"request_bytes": 100}})
	web := s.server.httpServer()
	require.Positive(t, min(web.ReadHeaderTimeout, web.ReadTimeout, web.IdleTimeout))
	web.ReadTimeout = 200 * time.Millisecond
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	go web.Serve(listener) //nolint:errcheck // it ends with Close
	defer web.Close()
	for rest, status := range map[string]int{
		"Content-Length: 50\r\n\r\n{":                                          http.StatusRequestTimeout,
		"Transfer-Encoding: chunked\r\n\r\nff\r\n" + strings.Repeat(" ", 0xff): http.StatusRequestEntityTooLarge,
	} {
		connection, err := net.Dial("tcp", listener.Addr().String())
		require.NoError(t, err)
		fmt.Fprintf(connection, "POST %s/projects HTTP/1.1\r\nHost: localhost\r\n%s", studio.BasePath, rest)
		response, err := http.ReadResponse(bufio.NewReader(connection), nil)
		require.NoError(t, err)
		require.Equal(t, status, response.StatusCode)
		response.Body.Close()
		connection.Close()
	}
}

func TestShutdownFinishesRequestsAndEndsStreams(t *testing.T) {
	running, stop := context.WithCancel(ctx)
	urls, ended := make(chan string, 1), make(chan error, 1)
	stream := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		stop()
		<-r.Context().Done()
		fmt.Fprint(w, "goodbye")
	})
	go func() {
		ended <- Serve(running, Options{Store: t.TempDir(), Listen: "localhost:0", Page: stream}, func(url string) { urls <- url })
	}()
	s := &site{TB: t, url: <-urls, header: http.Header{}}
	answer, err := s.try("GET", "/", nil)
	require.NoError(t, err)
	require.Equal(t, "goodbye", string(answer.body))
	require.NoError(t, <-ended)
}
