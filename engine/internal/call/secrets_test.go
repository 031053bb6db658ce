package call

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	_ "github.com/evalspec/evalspec/engine/enginetest/seeded"
	"github.com/evalspec/evalspec/spec/value"
)

func TestSecretIsScrubbedInEverySpelling(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		key := "Zq9" + rapid.StringMatching(`[a-zA-Z0-9/+=&"\\ %<é-]{5,30}`).Draw(t, "key") + "7"
		var secrets Secrets
		secrets.AddKey("K", key+"\n")
		quoted := string(value.AppendString(nil, key))
		inJSON := quoted[1 : len(quoted)-1]
		for _, form := range []string{key, url.QueryEscape(key), url.PathEscape(key), inJSON, strings.ReplaceAll(inJSON, "/", `\/`)} {
			assert.Equal(t, "a [redacted:K] b", secrets.Message("a "+form+" b"))
			given := map[string]any{form: []any{form, int64(1)}}
			assert.Equal(t, map[string]any{"[redacted:K]": []any{"[redacted:K]", int64(1)}}, secrets.Value(given))
			assert.Equal(t, []any{form, int64(1)}, given[form], "values are shared, so it is not changed")
		}
	})
}

func TestOrdinaryValuesLeaveOutputsAlone(t *testing.T) {
	for name, text := range map[string]string{
		"DEBUG": "1", "PORT": "8080", "STAGE": "production", "HOST": "agent.example.com", "ADDRESS": "127.0.0.1:8080", "EMPTY": "",
		"URL": "http://localhost:8080/api/v1", "OPENAI_API_KEY": "ollama", "DB_PASSWORD": "postgres", "DATE": "20240101",
	} {
		var secrets Secrets
		secrets.Add(name, text)
		assert.Equal(t, "see "+text, secrets.Value("see "+text))
		if len(text) >= shortestInMessages {
			assert.Equal(t, "see [redacted:"+name+"]", secrets.Message("see "+text))
		}
	}
}

func TestCredentialsAreFoundWhateverTheirName(t *testing.T) {
	for text, echoed := range map[string]string{
		"sk-live-4eC39HqLyjWD":                          "sk-live-4eC39HqLyjWD",
		"Bearer abc123def456":                           "abc123def456",
		"https://me:hunter2222@example.com":             "hunter2222",
		"https://example.com/?api_key=abc123def456":     "abc123def456",
		"https://example.com/hooks/abcdefgh12345678xyz": "https://example.com/hooks/abcdefgh12345678xyz",
	} {
		var secrets Secrets
		secrets.Add("X", text)
		assert.Equal(t, "[redacted:X]", secrets.Value(echoed), text)
	}
}

func TestScrubbingTwiceChangesNothing(t *testing.T) {
	var secrets Secrets
	secrets.Add("HOST", "HOST")
	once := secrets.Message("no HOST")
	assert.Equal(t, "no [redacted:HOST]", once)
	assert.Equal(t, once, secrets.Message(once))
}

func TestExcerptLeavesNoHalfOfASecret(t *testing.T) {
	var secrets Secrets
	secrets.AddKey("K", "MARKER-0123456789")
	assert.NotContains(t, secrets.Excerpt(strings.Repeat("x", excerptBytes-8)+"MARKER-0123456789"), "MARKER")
}
