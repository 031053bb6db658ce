package upload

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func environment(pairs ...string) func(string) string {
	variables := map[string]string{}
	for i := 0; i < len(pairs); i += 2 {
		variables[pairs[i]] = pairs[i+1]
	}
	return func(name string) string { return variables[name] }
}

func TestMistralsKeyIsOnlyForMistralsHosts(t *testing.T) {
	for server, want := range map[string]string{
		"": "mistral", "https://API.EU.Mistral.ai/": "mistral", "https://api.mistral.ai:443": "mistral",
		"https://api.mistral.ai.example": "", "https://notmistral.ai": "", "http://127.0.0.1:8080": "", "https://proxy.example/api.mistral.ai": "",
	} {
		config, err := Resolve(server, environment(mistralKeyVariable, "mistral\n"))
		require.NoError(t, err)
		assert.Equal(t, want, config.Key, server)
		config, err = Resolve(server, environment(mistralKeyVariable, "mistral", keyVariable, "own"))
		require.NoError(t, err)
		assert.Equal(t, "own", config.Key, server)
	}
}

func TestTheURLMayEndInTheAPIsPath(t *testing.T) {
	for _, server := range []string{"http://127.0.0.1/a", "http://127.0.0.1/a/", "http://127.0.0.1/a/v1", "http://127.0.0.1/a/v1/observability/"} {
		config, err := Resolve(server, environment())
		require.NoError(t, err)
		assert.Equal(t, "http://127.0.0.1/a", config.URL)
	}
}

func TestBadSettingsAreErrorsThatRepeatNoSecret(t *testing.T) {
	for server, want := range map[string]string{
		"": "needs a key", "http://api.mistral.ai": "needs an https:// URL", "localhost:8080": "must start with",
		"https://me:secret@host.example": "no user", "https://host.example?token=secret": "no user", "https://secret host": "must start with",
	} {
		_, err := Resolve(server, environment())
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "secret")
	}
}

func TestAttemptsComeFromTheEnvironment(t *testing.T) {
	for text, want := range map[string]int{"": 5, "1": 1, " 12 ": 12, "0": 0, "-1": 0, "2.5": 0, "many": 0} {
		config, err := Resolve("http://127.0.0.1", environment(attemptsVariable, text))
		assert.Equal(t, want, config.Retry.Attempts, text)
		assert.Equal(t, want == 0, err != nil, text)
	}
}

func TestAShortTimeoutIsRaisedToAMinute(t *testing.T) {
	f := newFixture(t, 1, at("project", fault{Hook: func() { time.Sleep(20 * time.Millisecond) }}))
	f.config.Timeout, f.config.Retry.Attempts = time.Millisecond, 1
	f.put(good(0))
	require.NoError(t, f.upload())
}
