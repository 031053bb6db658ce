//go:build integration

package promptfoo_test

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/enginetest"
	"github.com/evalspec/evalspec/spec/value"
)

func TestTheRealPromptfooAsksAndDecidesTheSame(t *testing.T) {
	eachConfig(t, func(t *testing.T, config string) {
		theirs, ours := enginetest.NewModel(t, script), enginetest.NewModel(t, script)
		want := runPromptfoo(t, config, theirs)
		got := convert(t, config, environment(ours)).run(t)
		assert.ElementsMatch(t, want, got)
		assert.ElementsMatch(t, taskRequests(t, theirs), taskRequests(t, ours))
		t.Logf("%d verdicts", len(want))
	})
}

// taskRequests returns the distinct calls of the system under test, since either program may answer a repeat by itself.
func taskRequests(t *testing.T, model *enginetest.Model) (requests []string) {
	seen := map[string]bool{}
	for _, request := range model.Requests() {
		if request.IsEmbedding() || !strings.HasPrefix(request.Prompt(), "say: ") {
			continue
		}
		body := request.Body()
		// These spell what a server takes for granted.
		maps.DeleteFunc(body, func(key string, v any) bool { return v == nil || (key == "top_p" && value.Equal(v, int64(1))) })
		if n, isNumber := value.Number(body["temperature"]); isNumber {
			body["temperature"] = n
		}
		encoded, err := value.Encode(body)
		require.NoError(t, err)
		if text := request.Path + " " + request.Header.Get("X-Topic") + " " + string(encoded); !seen[text] {
			seen[text], requests = true, append(requests, text)
		}
	}
	require.NotEmpty(t, requests)
	return requests
}

func runPromptfoo(t *testing.T, config string, model *enginetest.Model) (verdicts []verdict) {
	// promptfoo reports to its maker even with telemetry off, so all but loopback goes to a proxy that refuses it.
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
	defer proxy.Close()
	home := t.TempDir()
	results := filepath.Join(home, "results.json")
	command := exec.CommandContext(t.Context(), "node", enginetest.Need(t, enginetest.Promptfoo), "eval", "-c", config, "-o", results,
		"--no-cache", "--no-share", "--no-table", "--no-progress-bar", "--no-write")
	command.Dir = home
	command.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "LANG=C.UTF-8", "HTTP_PROXY=" + proxy.URL, "HTTPS_PROXY=" + proxy.URL, "NO_PROXY=127.0.0.1",
		"PROMPTFOO_CACHE_ENABLED=false", "PROMPTFOO_FAILED_TEST_EXIT_CODE=0",
	}
	for _, feature := range []string{"TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION", "REDTEAM_REMOTE_GENERATION", "DEBUG_LOG"} {
		command.Env = append(command.Env, "PROMPTFOO_DISABLE_"+feature+"=1")
	}
	for name, text := range environment(model) {
		command.Env = append(command.Env, name+"="+text)
	}
	log, err := command.CombinedOutput()
	require.NoError(t, err, "%s", log)

	var output struct {
		Results struct {
			Results []struct {
				Success       bool   `json:"success"`
				FailureReason int    `json:"failureReason"`
				Error         string `json:"error"`
				TestCase      struct {
					Description string `json:"description"`
				} `json:"testCase"`
			} `json:"results"`
		} `json:"results"`
	}
	data, err := os.ReadFile(results)
	require.NoError(t, err, "%s", log)
	require.NoError(t, value.Unmarshal(data, &output))
	for _, r := range output.Results.Results {
		const errored = 2 // where a failed assertion is 1
		assert.NotEqual(t, errored, r.FailureReason, "%s: %s", r.TestCase.Description, r.Error)
		verdicts = append(verdicts, verdict{r.TestCase.Description, r.Success})
	}
	return verdicts
}
