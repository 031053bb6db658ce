//go:build unix

package main_test

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// serving is an `evalspec serve` on a free port.
type serving struct {
	*process
	// announced is its first line on stdout, which in the text format is its URL.
	announced string
}

func (p *project) serve(args ...string) serving {
	p.t.Helper()
	running := p.command(append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...)
	running.Stdout = nil
	stdout, err := running.StdoutPipe()
	require.NoError(p.t, err)
	require.NoError(p.t, running.Start())
	p.t.Cleanup(func() {
		_ = running.Process.Kill() // the test may have ended it
		running.wait()
	})
	line, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(p.t, err)
	return serving{running, strings.TrimSpace(line)}
}

func (s serving) ask(key, method, path, body string) (status int, answer string) {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.announced+path, strings.NewReader(body))
	require.NoError(s.t, err)
	request.Header.Set("Content-Type", "application/json")
	request.SetBasicAuth("reader", key)
	response, err := http.DefaultClient.Do(request)
	require.NoError(s.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(s.t, err)
	return response.StatusCode, string(text)
}

func TestServeTakesKeysFromTheEnvironmentAndLimitsFromFlags(t *testing.T) {
	p := newProject(t, nil)
	p.env = []string{"EVALSPEC_SERVE_KEYS=first, second", "EVALSPEC_SERVE_READ_ONLY_KEYS=looker"}
	s := p.serve("--max-name-chars", "3")
	for _, call := range []struct {
		key, method, path, body string
		status                  int
	}{
		{"", "GET", "/", "", http.StatusUnauthorized},
		{"looker", "GET", "/", "", http.StatusOK},
		{"looker", "POST", "/v1/observability/projects", `{"name": "abc"}`, http.StatusForbidden},
		{"second", "POST", "/v1/observability/projects", `{"name": "abc"}`, http.StatusCreated},
		{"first", "POST", "/v1/observability/projects", `{"name": "abcd"}`, http.StatusUnprocessableEntity},
	} {
		status, answer := s.ask(call.key, call.method, call.path, call.body)
		assert.Equal(t, call.status, status, "%v: %.200s", call, answer)
	}
}

func TestServeAnnouncesItselfAndEndsCleanlyAtCtrlC(t *testing.T) {
	s := newProject(t, nil).serve("--format", "json")
	announcement := outcome{t: t, stdout: s.announced}
	requireOutputSchema(t, "serve", announcement)
	assert.Regexp(t, `^http://127\.0\.0\.1:\d+$`, announcement.field("url"))
	require.NoError(t, s.Process.Signal(os.Interrupt))
	assert.Equal(t, "Serving .evalspec; Ctrl-C stops.\n", s.wait().exits(0).stderr)
}

func TestServeRefusesWhatItCannotDoAndLeavesNothingBehind(t *testing.T) {
	taken := strings.TrimPrefix(newProject(t, nil).serve().announced, "http://")
	p := newProject(t, nil)
	for want, args := range map[string][]string{
		"needs a key":            {"--listen", "0.0.0.0:0"},
		"choose another address": {"--listen", taken},
		"not a URL":              {"--store", "http://" + taken},
		"more than 0":            {"--heartbeat-timeout", "0s"},
		"from 1 up":              {"--max-page-size", "0"},
	} {
		assert.Contains(t, p.run(2, append([]string{"serve"}, args...)...).stderr, want)
	}
	assert.NoDirExists(t, p.path(".evalspec"))
}
