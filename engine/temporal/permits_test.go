package temporal

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine"
	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/engine/internal/upload"
)

// compile writes a spec of one record into the working folder, and compiles it.
func compile(t *testing.T, path, more string) *plan.Plan {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o777))
	require.NoError(t, os.WriteFile(path, []byte("evalspec: 1\ndataset: {records: [{q: a}]}\n"+more), 0o666))
	e, err := engine.New(engine.Options{})
	require.NoError(t, err)
	plans, err := e.Compile(t.Context(), path, engine.Flags{})
	require.NoError(t, err)
	return plans[0].Compiled()
}

func TestACommandMustStartWithAllowedWordsInsideTheWorkersFolder(t *testing.T) {
	root := t.TempDir()
	checkout := filepath.Join(root, "checkout")
	require.NoError(t, os.Mkdir(checkout, 0o777))
	t.Chdir(checkout)
	for _, c := range []struct{ path, argv, refusal string }{
		{"eval.yaml", "[python3, score.py, --fast]", ""},
		{filepath.Join(checkout, "evals", "eval.yaml"), "[python3, score.py]", ""},
		{"eval.yaml", "[python3]", "--allow-command"},
		{"eval.yaml", "[python3, score.py.evil]", "--allow-command"},
		{"eval.yaml", "[python3 score.py]", "--allow-command"},
		{"../eval.yaml", "[python3, score.py]", "outside the worker's folder"},
		{filepath.Join(root, "eval.yaml"), "[python3, score.py]", "outside the worker's folder"},
	} {
		for _, use := range []string{"evaluators: {}\ntask: {command: ARGV}", "task: {recorded: input.q}\nevaluators: {e: {command: ARGV}}"} {
			spec := strings.Replace(use, "ARGV", c.argv, 1)
			p := compile(t, c.path, spec)
			if err := (&Permits{Commands: []string{"", "python3 score.py"}, Dir: "home"}).admit(p); c.refusal != "" {
				assert.ErrorContains(t, err, c.refusal, c)
			} else if assert.NoError(t, err, c) {
				assert.Equal(t, "home", p.Frozen.Dir)
			}
			assert.NoError(t, (&Permits{Commands: []string{Anything}}).admit(compile(t, c.path, spec)))
		}
	}
}

func TestEveryWayToReadAVariableNeedsAPermit(t *testing.T) {
	t.Chdir(t.TempDir())
	const recorded = "task: {recorded: input.q}\n"
	for _, more := range []string{
		"task: {http: {url: 'http://127.0.0.1/${{ env.SECRET }}'}}",
		"task: {http: {url: 'http://127.0.0.1', headers: {a: '${{ env[\"SECRET\"] }}'}}}",
		recorded + "providers: {openai: {api_key_env: SECRET}}",
		recorded + "providers: {p: {base_url: 'http://127.0.0.1', headers: {a: '${{ env.SECRET }}'}}}",
		recorded + "providers: {p: {base_url: '${{ env.SECRET }}'}}",
		recorded + "upload: {project: p, url: 'http://127.0.0.1/${{ env.SECRET }}'}",
	} {
		p := compile(t, "eval.yaml", "evaluators: {}\n"+more)
		assert.ErrorContains(t, (&Permits{Env: []string{"OTHER"}}).admit(p), "--allow-env SECRET", more)
		assert.NoError(t, (&Permits{Env: []string{"SECRET"}}).admit(p), more)
	}
}

func TestTheUploadKeyGoesOnlyWhereItIsAllowed(t *testing.T) {
	permits, noEnv := &Permits{Uploads: []string{"http://Store:8750/"}}, func(string) string { return "" }
	for url, allowed := range map[string]bool{upload.DefaultURL: true, "http://store:8750": true, "http://store:8750.example": false, "http://store": false} {
		assert.Equal(t, allowed, permits.admitUpload(&upload.Config{URL: url, Key: "key"}, noEnv) == nil, url)
		assert.NoError(t, permits.admitUpload(&upload.Config{URL: url}, noEnv), "there is no key to lose")
	}
}

func TestAWorkflowTaskThatCannotFitIsRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	const task = "evaluators: {e: {command: [score], concurrency: 1}}\nlimits: none\ntask: {workflow: {name: w, task_queue: q}, concurrency: 100}\nnum_generations: 100\n"
	withParam := func(bytes int) *plan.Plan {
		return compile(t, "eval.yaml", task+"system: {params: {p: "+strings.Repeat("x", bytes)+"}}")
	}
	require.NoError(t, checkLimits(withParam(100_000)))
	require.ErrorContains(t, checkLimits(withParam(200_000)), "100 child workflows at once")
	require.ErrorContains(t, checkLimits(withParam(payloadBytes)), "more than the 1,400,000 that fit")
}
