//go:build integration && unix

package main_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/enginetest"
	"github.com/evalspec/evalspec/spec/value"
)

const (
	pageScript = "<script>alert(1)</script>"
	// pageAttack is short enough to be a name, and pageAttacks goes wherever there is more room.
	pageAttack  = `"'></title>` + pageScript + "<img src=/x onerror=alert(2)>\x1b[2J\u202e"
	pageAttacks = pageAttack + "\n::error::x ]]> =cmd() **b** [l](javascript:alert(3)) `<marquee>` </textarea></svg><style>*{display:none}</style> &lt; {{.}}"
)

// withAttacks puts them in place of NAME and TEXT, in JSON or YAML.
func withAttacks(text string) string {
	return strings.NewReplacer("NAME", string(value.AppendString(nil, pageAttack)), "TEXT", string(value.AppendString(nil, pageAttacks))).Replace(text)
}

const attackedSpec = `
evalspec: 1
name: NAME
description: TEXT
tags: [NAME]
metadata: {NAME: TEXT}
dataset: data.jsonl
num_generations: 2
max_error_rate: 0.5
providers: {fake: {api: openai, base_url: "%s"}}
system: {name: NAME, params: {prompt: TEXT}}
task:
  attempts: 1
  chat:
    model: fake/m
    messages: [{system: "${{ params.prompt }}"}, {user: "${{ input.id }}"}]
evaluators:
  echoed:
    description: TEXT
    scorer: output == input.text
    dimensions: {node: input.id}
    rationale: ${{ input.text }}
    metadata: {note: input.text}
    display: {unit: NAME}
    goal: {gte: 0.9}
    statistics: [{avg: {name: each, per: node}}]
  kind: {scorer: output, expected: input.text, statistics: [accuracy]}
  label: output
  length: size(output)
run_evaluators: {said: params.prompt}
record_metadata: {note: input.text}
`

// attackedProject has a run in which the model echoes the attacks, and a worse one, whose report is report.html.
func attackedProject(t *testing.T) *project {
	model := enginetest.NewModel(t, func(r enginetest.Request) enginetest.Reply {
		prompt, id := r.Texts()[0], r.Texts()[1]
		switch {
		case strings.HasPrefix(id, "n19 "):
			return enginetest.Reply{Status: http.StatusInternalServerError, Text: pageAttacks}
		case strings.HasPrefix(prompt, "worse") && strings.HasPrefix(id, "n1"):
			return enginetest.Reply{Text: "wrong " + pageAttacks}
		}
		return enginetest.Reply{Text: pageAttacks, Reasoning: pageAttacks}
	})
	p := newProject(t, map[string]string{
		"spec.yaml": withAttacks(fmt.Sprintf(attackedSpec, model.URL)),
		"data.jsonl": jsonLines(20, func(i int) map[string]any {
			return map[string]any{"id": fmt.Sprint("n", i, " ", pageAttack), "text": pageAttacks, pageAttack: []any{map[string]any{"role": pageAttack, "content": pageAttacks}}}
		}),
	})
	p.start("run", "spec.yaml").wait()
	p.start("run", "spec.yaml", "--set", "prompt=worse "+pageAttacks, "--baseline", "latest", "--report", "html=report.html").wait()
	require.Contains(t, p.read("report.html"), "regression")
	return p
}

// sendAttacks stores an optimization as Mistral's SDK would, in whose runs even the evaluators' names are hostile.
func sendAttacks(t *testing.T, s serving) {
	call := func(method, path, body string, args ...any) func(field string) any {
		status, answer := s.ask("", method, "/v1/observability"+path, withAttacks(fmt.Sprintf(body, args...)))
		require.Less(t, status, 300, answer)
		return outcome{t: t, stdout: answer}.field
	}
	project := call("POST", "/projects", `{"name": NAME}`)("slug")
	evaluation := call("POST", "/evaluations_v2", `{"project_slug": %q, "name": NAME, "description": TEXT, "tags": [NAME]}`, project)("slug")
	search := fmt.Sprint("/optimizations/", call("POST", "/optimizations", `{"project_slug": %q, "evaluation_slug": %q, "name": NAME, "description": TEXT,
		"steer": TEXT, "algorithm": NAME, "tags": [NAME], "objective_spec": {NAME: TEXT}}`, project, evaluation)("id"))
	trials := []any{""}
	for _, key := range []string{"NAME", "TEXT"} {
		trial := call("POST", search+"/trials", `{"algorithm_trial_key": %s, "parent_trial_id": %q, "hypothesis": TEXT, "resolution": NAME}`, key, trials[len(trials)-1])("id")
		created := call("POST", fmt.Sprint("/evaluations_v2/", evaluation, "/runs"), `{"status": "running", "name": NAME, "num_generations": 1, "run_info": {NAME: TEXT},
			"evaluators": [{"name": NAME, "num_scores": 2}], "system": {"name": NAME, "params": {NAME: %s}}, "optimization_trial_id": %q, "optimization_observation_type": NAME}`, key, trial)
		run := fmt.Sprint("/evaluation-runs_v2/", created("id"))
		call("POST", run+"/input-records", `{"records": [{"id": %q, "input": {NAME: TEXT}}]}`, trial)
		call("POST", run+"/output-records", `{"records": [{"input_record_id": %q, "generations": [{"output": [TEXT], "metadata": {NAME: TEXT}, "status": "success", "scores": [
			{"evaluator_id": %q, "status": "success", "value": {NAME: TEXT}}, {"evaluator_id": %[2]q, "status": "error", "error": TEXT}]}]}]}`, trial, created("evaluators.0.id"))
		call("PATCH", fmt.Sprint("/optimization-trial-runs/", created("id")), `{"score": 0.5}`)
		call("PATCH", run, `{"status": "completed"}`)
		trials = append(trials, trial)
	}
	call("PATCH", search, `{"status": "completed", "outcome": {"verdict": NAME, "summary": TEXT, "baseline_trial_id": %q, "winner_trial_id": %q}}`, trials[1:]...)
}

// viewOf gives an address's route, and a kind that it shares with those that show much the same:
// other records of its run, or other values for its parameters in any run.
func viewOf(t *testing.T, address string) (route, kind string) {
	u, err := url.Parse(address)
	require.NoError(t, err)
	kind = regexp.MustCompile(`/records/\d+`).ReplaceAllString(u.Path, "/records/N")
	route = regexp.MustCompile(`^/(\w+)/[^/]+`).ReplaceAllString(kind, "/$1/ID")
	if u.RawQuery != "" {
		kind = fmt.Sprint(route, slices.Sorted(maps.Keys(u.Query())))
	}
	return route, kind
}

func TestThePageInABrowser(t *testing.T) {
	p := attackedProject(t)
	s := p.serve()
	home := s.announced + "/"

	t.Run("works by keyboard", func(t *testing.T) {
		b := newBrowser(t, home, wideWindow)
		b.visit(home)
		for _, step := range []struct{ link, then string }{
			{pageScript, "Over time"}, {"Compare", "Regression"}, {"n1 ", "Candidate"}, {"Run ", "Goals"},
		} {
			b.tabTo(step.link)
			b.leaveBy(kb.Enter)
			require.Contains(t, b.text(), step.then)
		}
		require.NotContains(t, b.text(), "n9 ")
		b.tabTo("Show all 19")
		b.do(chromedp.KeyEvent(kb.Enter))
		require.Contains(t, b.text(), "n9 ")
		b.tabTo("Show missed")
		b.leaveBy(kb.Enter)
		require.Contains(t, b.text(), "10 of 20 match")
		b.shortcut("/")
		b.leaveBy("n1" + kb.Enter)
		require.Contains(t, b.text(), "10 of 20 match")
		require.Equal(t, "n1", inPage[string](b, `new URLSearchParams(location.search).get("q")`))
		b.tabTo("n10 ")
		b.leaveBy(kb.Enter)
		b.leaveBy("]")
		assert.Regexp(t, `(?s)Record n11 .*3 of 10.*output == input.text`, b.text())
		b.leaveBy("[")
		assert.Contains(t, b.text(), "Record n10 ")
	})

	t.Run("shows hostile text as text in every view", func(t *testing.T) {
		sendAttacks(t, s)
		b := newBrowser(t, home, narrowWindow)
		seen, routes := map[string]bool{"/": true}, map[string]bool{}
		for queue := []string{home}; len(queue) > 0; queue = queue[1:] {
			b.visit(queue[0])
			b.requireSound()
			route, _ := viewOf(t, queue[0])
			routes[route] = true
			for _, link := range inPage[[]string](b, `[...document.querySelectorAll("a[href]")].map(a => new URL(a.getAttribute("href"), location).href)`) {
				require.True(t, strings.HasPrefix(link, home), link)
				if _, kind := viewOf(t, link); !seen[kind] && !strings.HasPrefix(kind, "/v1/") {
					seen[kind], queue = true, append(queue, strings.Split(link, "#")[0])
				}
			}
		}
		assert.ElementsMatch(t, []string{
			"/", "/evaluations/ID", "/runs", "/runs/ID", "/runs/ID/records", "/runs/ID/records/N", "/compare", "/optimizations", "/optimizations/ID",
		}, slices.Collect(maps.Keys(routes)))
		b.visit(home + "runs?q=" + url.QueryEscape(pageAttack))
		b.requireSound()

		b.visit(home + url.PathEscape(pageAttack))
		assert.Contains(t, b.text(), "Not found")
		assert.Contains(t, strings.Join(b.takeIncidents(), ""), "404")
	})

	t.Run("is one file as a report, in light and dark", func(t *testing.T) {
		report := "file://" + p.path("report.html")
		b := newBrowser(t, report, narrowWindow)
		b.visit(report)
		b.requireSound()
		assert.Regexp(t, `(?s)Failures.*output == input.text.*Regression`, b.text())

		var backgrounds []string
		for _, scheme := range []string{"light", "dark"} {
			b.prefer(scheme)
			backgrounds = append(backgrounds, inPage[string](b, "getComputedStyle(document.body).backgroundColor"))
		}
		assert.NotEqual(t, backgrounds[0], backgrounds[1])

		b.shortcut("/")
		b.do(chromedp.KeyEvent("record n17 "))
		assert.Equal(t, 2, inPage[int](b, `document.querySelectorAll("details.score:not([hidden])").length`))
		b.tabTo("n17 ")
		b.do(chromedp.KeyEvent(kb.Enter))
		assert.Contains(t, b.text(), "output == input.text")

		// Were anything to slip through, the policy would stop it, and these tests would notice.
		assert.False(t, inPage[bool](b, `document.body.append(Object.assign(document.createElement("script"), {text: "window.ran = true"})), "ran" in window`))
		b.text()
		assert.Contains(t, strings.Join(b.takeIncidents(), ""), "Content Security Policy")

		p.write("wrong.yaml", withAttacks("evalspec: 1\nNAME: TEXT\n"))
		p.run(2, "validate", "wrong.yaml", "--report", "html=report.html")
		b.visit(report)
		b.requireSound()
		assert.Contains(t, b.text(), "wrong.yaml:2:1")
	})
}

func TestThePageFollowsARunAndKeepsTheFocus(t *testing.T) {
	release := make(chan struct{})
	model := enginetest.NewModel(t, func(r enginetest.Request) enginetest.Reply {
		if r.Number > 3 {
			select {
			case <-release:
			case <-t.Context().Done():
			}
		}
		return steadyReply(r)
	})
	p := echoProject(t, model, 5, "")
	home := p.serve().announced + "/"
	b := newBrowser(t, home, wideWindow)
	b.visit(home)
	require.Contains(t, b.text(), "No runs yet")

	running := p.start("run", "eval.yaml")
	b.awaitText("Running")
	b.tabTo("Running")
	b.leaveBy(kb.Enter)
	b.awaitText("3 of 5 records finished")
	b.tabTo("Export CSV")
	close(release)
	running.wait()
	b.awaitText("Took")
	assert.NotContains(t, b.text(), "Running")
	assert.Equal(t, "Export CSV", inPage[string](b, "document.activeElement.innerText"))
	assert.False(t, inPage[bool](b, `document.querySelector("main").hasAttribute("data-live")`))
}
