package web_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/enginetest"
)

func TestAnEmptyStoreSaysWhatToDo(t *testing.T) {
	s := newSite(t)
	assert.Contains(t, s.open("/").text(), "evalspec run SPEC")
	assert.Contains(t, s.open("/runs").text(), "No runs yet")
	assert.Contains(t, s.open("/optimizations").text(), "evalspec optimize SPEC")
}

func TestAWrongAddressGetsAPageThatSaysSo(t *testing.T) {
	s := newSite(t)
	run := s.sums("10")
	id := strings.TrimPrefix(run, "/runs/")
	for status, paths := range map[int][]string{
		http.StatusNotFound: {
			"/nowhere", "/runs/nothing", "/evaluations/nothing", "/optimizations/nothing", run + "/records/121", run + "/records/0", run + "/records/x",
			run + "/records?page=4", run + "/records?page=99999999999999999999", run + "/records/1?baseline=nothing", "/compare?baseline=nothing&candidate=" + id,
		},
		http.StatusBadRequest: {
			run + "/records?evaluator=typo", run + "/records?by.typo=x", run + "/records?outcome=typo", run + "/records?min=NaN",
			"/compare", "/compare?baseline=" + id + "&candidate=" + id[:8],
		},
	} {
		for _, path := range paths {
			w := s.request(http.MethodGet, path, "")
			assert.Equal(t, status, w.Code, path)
			assert.Contains(t, mainOf(w).text(), "All evaluations", path)
			assert.NotContains(t, w.Body.String(), "typo")
			assert.Contains(t, w.Header().Get("Content-Security-Policy"), "default-src 'none'")
		}
	}
}

func TestFiltersSelectTheirRecords(t *testing.T) {
	s := newSite(t)
	run := s.sums("50")
	for query, want := range map[string][]string{
		"outcome=missed":                     {"r3", "r53", "r103"},
		"outcome=errors":                     {"r7"},
		"q=R11&by.parity=even":               {"r110", "r112", "r114", "r116", "r118"},
		"q=r10&by.parity=%22%22":             {"r101", "r103", "r105", "r107", "r109"},
		"evaluator=inverse&min=0.5&max=1":    {"r8", "r9"},
		"label=large&q=9&outcome=&min=&max=": {"r109", "r119"},
		"q=absent":                           nil,
	} {
		_, ids := s.open(run + "/records?" + query).links(`^r\d+$`)
		assert.Equal(t, want, ids, query)
	}
}

func TestPagesCoverEveryRecordOnce(t *testing.T) {
	s := newSite(t)
	var seen, want []string
	for list := s.open(s.sums("10") + "/records"); ; list = s.follow(list, "Next") {
		_, ids := list.links(`^r\d+$`)
		seen = append(seen, ids...)
		if next, _ := list.links("Next"); next == nil {
			break
		}
	}
	for i := range 120 {
		want = append(want, fmt.Sprint("r", i))
	}
	assert.Equal(t, want, seen)
}

func TestAHistogramsBarLeadsToTheRecordsThatItCounts(t *testing.T) {
	s := newSite(t)
	addresses, texts := s.open(s.sums("10")).links(`: \d+ scores?$`)
	require.Greater(t, len(addresses), 3)
	for i, address := range addresses {
		assert.Contains(t, s.open(address).text(), " "+regexp.MustCompile(`(\d+) scores?$`).FindStringSubmatch(texts[i])[1]+" of 120 match")
	}
}

func TestAMissIsExplainedAndLeadsToTheNextMiss(t *testing.T) {
	s := newSite(t)
	first := s.follow(s.follow(s.open(s.sums("50")), "Show missed"), "^r3$")
	assert.Contains(t, first.text(), "Record r3 1 of 3")
	assert.Contains(t, first.text(), "false output == input.n output 0 input.n 3")
	second := s.follow(first, "Next")
	assert.Contains(t, second.text(), "Record r53 2 of 3")
	assert.Contains(t, s.follow(second, "Previous").text(), "Record r3 ")
}

func TestTwoRunsAreSetSideBySide(t *testing.T) {
	s := newSite(t)
	s.sums("200")
	run := s.open(s.sums("4"))
	assert.Contains(t, s.follow(run, "^Sums$").text(), "changed wrong_every")
	comparison := s.follow(run, "Compare with previous")
	assert.Regexp(t, `Baseline .* wrong_every 200 Candidate .* wrong_every 4 .* right 29 worse, 0 better`, comparison.text())
	assert.Contains(t, comparison.text(), "r11 id: r11 · n: 11 ↓ worse 1 11 0 0")
	assert.Regexp(t, `Baseline Sums Output 11 Scores .* Candidate Sums Output 0 Scores`, s.follow(comparison, "^r11$").text())
}

func TestAChatIsShownAsTheModelGotIt(t *testing.T) {
	model := enginetest.NewModel(t, func(r enginetest.Request) enginetest.Reply {
		return enginetest.Reply{Text: "Reply to " + r.Texts()[1], Reasoning: "Thinking"}
	})
	s := newSite(t)
	run := s.run(`
evalspec: 1
dataset: data.jsonl
num_generations: 2
providers: {fake: {api: openai, base_url: "`+model.URL+`"}}
task:
  chat:
    model: fake/m
    messages:
      - system: Be brief.
      - user: ${{ input.q }} (try ${{ generation.index }})
evaluators: {ok: "true"}
`, 1, func(int) string { return `{"q": "Why?"}` }, nil)
	text := s.follow(s.open(run+"/records/1"), "^2$").text()
	assert.Contains(t, text, "Conversation system Be brief. user Why? (try 1) output Reply to Why? (try 1) reasoning Thinking model fake/m")
	assert.Contains(t, text, "cost unknown")
}

func TestARunFromTheSDKIsLiveUntilItEndsAndMayScoreAnyJSON(t *testing.T) {
	s := newSite(t)
	s.api("POST", "/projects", `{"name": "p"}`)
	s.api("POST", "/evaluations_v2", `{"project_slug": "p", "name": "e"}`)
	assert.Contains(t, s.open("/evaluations/e").text(), "No runs yet")
	created := s.api("POST", "/evaluations_v2/e/runs", `{"status": "running", "num_generations": 1, "evaluators": [{"name": "any", "num_scores": 5}]}`)
	run, evaluator := fmt.Sprint(created["id"]), created["evaluators"].([]any)[0].(map[string]any)["id"]
	assert.Contains(t, s.open("/runs/"+run+"/records").text(), "no records yet")

	const first, second = "00000000-0000-4000-8000-000000000001", "00000000-0000-4000-8000-000000000002"
	s.api("POST", "/evaluation-runs_v2/"+run+"/input-records", `{"records": [{"id": %q, "input": {"messages": [{"role": "user", "content": "Hi"}]}}, {"id": %q, "input": {"q": 2}}]}`, first, second)
	s.api("POST", "/evaluation-runs_v2/"+run+"/output-records", `{"records": [{"input_record_id": %q, "generations": [{"output": {"role": "assistant", "content": "Hello"}, "status": "success", "scores": [
		{"evaluator_id": %[2]q, "status": "success", "value": {"findings": ["a first finding", "a second finding"]}},
		{"evaluator_id": %[2]q, "status": "success", "value": true}, {"evaluator_id": %[2]q, "status": "success", "value": 1e308},
		{"evaluator_id": %[2]q, "status": "success", "value": null}]}]}]}`, first, evaluator)
	for _, path := range []string{"/", "/runs", "/evaluations/e", "/runs/" + run} {
		assert.Contains(t, s.open(path), "data-live", path)
	}
	assert.Contains(t, s.open("/runs/"+run).text(), "running 1 of 2 records finished")
	assert.Regexp(t, `messages user Hi Output assistant Hello .* findings \["a first finding", "a second finding"\]`, s.open("/runs/"+run+"/records/1").text())
	assert.Contains(t, s.open("/runs/"+run+"/records/2").text(), "no output for this record")
	assert.Contains(t, s.open("/runs/"+run+"/records").text(), "messages: Hi Hello")

	s.api("PATCH", "/evaluation-runs_v2/"+run, `{"status": "cancelled"}`)
	ended := s.open("/runs/" + run)
	assert.NotContains(t, ended, "data-live")
	assert.Contains(t, ended.text(), "incomplete")
	export, _ := ended.links("Export CSV")
	assert.Contains(t, s.request(http.MethodGet, export[0], "").Body.String(), "a second finding")
}

func TestAnOptimizationShowsItsLineageAndWhatTheWinnerChanged(t *testing.T) {
	s := newSite(t)
	s.api("POST", "/projects", `{"name": "p"}`)
	s.api("POST", "/evaluations_v2", `{"project_slug": "p", "name": "e"}`)
	path := fmt.Sprint("/optimizations/", s.api("POST", "/optimizations", `{"project_slug": "p", "evaluation_slug": "e", "name": "Shorter", "algorithm": "gepa"}`)["id"])
	assert.Contains(t, s.open(path).text(), "no trial yet")
	trial := func(key string, parent any, resolution string, score float64) any {
		id := s.api("POST", path+"/trials", `{"algorithm_trial_key": %q, "parent_trial_id": %q, "hypothesis": "Try %[1]s.", "resolution": %[3]q}`, key, parent, resolution)["id"]
		run := s.api("POST", "/evaluations_v2/e/runs", `{"status": "running", "num_generations": 1, "evaluators": [{"name": "ok", "num_scores": 1}],
			"system": {"name": "s", "params": {"prompt": "text %s", "same": 1}}, "optimization_trial_id": %q, "optimization_observation_type": "all"}`, key, id)
		s.api("PATCH", fmt.Sprint("/optimization-trial-runs/", run["id"]), `{"score": %v}`, score)
		return id
	}
	seed := trial("0", "", "baseline", 0.5)
	child := trial("1", seed, "accepted", 0.6)
	trial("2", seed, "rejected", 0.4)
	winner := trial("3", child, "accepted", 0.9)
	s.api("PATCH", path, `{"status": "completed", "outcome": {"verdict": "success", "summary": "0.5 to 0.9", "baseline_trial_id": %q, "winner_trial_id": %q}}`, seed, winner)

	shown := s.follow(s.open("/optimizations"), "Shorter")
	assert.Contains(t, shown.text(), "success 0.5 to 0.9 What the winner changed Before prompt text 0 After prompt text 3 Trajectory")
	assert.Regexp(t, `Lineage Trial 0 baseline all 0.5 .* Trial 1 accepted .* Trial 3 accepted Winner all 0.9 .* Trial 2 rejected`, shown.text())
	assert.Equal(t, 3, strings.Count(string(shown), `class="join"`))
	assert.Contains(t, s.follow(s.follow(shown, "^all 0.9$"), "^Optimization$").text(), "Shorter")
}
