package judge

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/enginetest"
	"github.com/evalspec/evalspec/engine/internal/call"
	"github.com/evalspec/evalspec/engine/internal/model"
	"github.com/evalspec/evalspec/scorers/rubric"
)

var (
	grades = Form{Labels: []Label{{Name: "good", Score: 1}, {Name: `so "so"`, Score: 0.5}, {Name: "3", Score: 0.25}}}
	stars  = Form{Range: &Range{Low: 1, High: 5}}
	terms  = call.Terms{Policy: call.Policy{Attempts: 2, Cache: true}}
)

func open(t *testing.T, url string) *model.Model {
	m, err := model.Open(call.New(call.Options{Cache: new(enginetest.Cache)}), model.Provider{Name: "local", BaseURL: url}, "smollm2", os.Getenv)
	require.NoError(t, err)
	return m
}

func find(t *testing.T, name string) *rubric.Rubric {
	found, ok := rubric.Find(name)
	require.True(t, ok)
	return &found
}

func always(t *testing.T, reply enginetest.Reply) *enginetest.Model {
	return enginetest.NewModel(t, func(enginetest.Request) enginetest.Reply { return reply })
}

func TestVerdictBecomesAScore(t *testing.T) {
	for _, test := range []struct {
		form  Form
		given any
		score float64
		label string
	}{
		{Form{}, "yes", 1, "yes"}, {Form{}, " No", 0, "no"}, {Form{}, true, 1, "yes"},
		{grades, `so "so"`, 0.5, `so "so"`}, {grades, int64(3), 0.25, "3"},
		{stars, int64(5), 5, ""}, {stars, 1.5, 1.5, ""}, {stars, "4", 4, ""},
	} {
		server := always(t, enginetest.Verdict("Because.", test.given))
		m := open(t, server.URL)
		for _, isRerun := range []bool{false, true} {
			verdict, err := Judge{Form: test.form}.Ask(t.Context(), m, terms, Case{Prompt: "Is it?"})
			require.NoError(t, err)
			assert.Equal(t, Verdict{Score: test.score, Label: test.label, Rationale: "Because.", Call: verdict.Call}, verdict)
			assert.Equal(t, isRerun, verdict.Call.Cached)
		}
	}
}

func TestUnusableReplyIsRetriedAndThenAnErrorThatKeepsIt(t *testing.T) {
	for _, test := range []struct {
		form  Form
		reply enginetest.Reply
		want  string
	}{
		{Form{}, enginetest.Reply{Text: `{"reasoning":"It`, FinishReason: "length"}, "cut off at the token limit"},
		{Form{}, enginetest.Reply{Text: `{"verdict":"yes"}`, FinishReason: "length"}, "cut off at the token limit"},
		{Form{}, enginetest.Reply{Text: `The answer says {"verdict":"yes"}, but it is wrong.`}, "not JSON"},
		{Form{}, enginetest.Reply{Text: `{"verdict":"no","verdict":"yes"}`}, "not JSON"},
		{Form{}, enginetest.Reply{Text: `{"reasoning":"Fine."}`}, "no verdict"},
		{Form{}, enginetest.Verdict("", nil), "no verdict"},
		{grades, enginetest.Verdict("", "great"), `"great" is not one of "good"`},
		{stars, enginetest.Verdict("", int64(7)), "is not a number from 1 to 5"},
		{stars, enginetest.Verdict("", "NaN"), "is not a number from 1 to 5"},
	} {
		server := always(t, test.reply)
		verdict, err := Judge{Form: test.form}.Ask(t.Context(), open(t, server.URL), terms, Case{Prompt: "Is it?"})
		require.ErrorContains(t, err, test.want)
		require.ErrorContains(t, err, test.reply.Text)
		assert.False(t, call.IsStop(err))
		assert.Equal(t, 2, server.Count())
		assert.EqualValues(t, 2*enginetest.OutputTokens, *verdict.Call.OutputTokens)
	}
}

func TestJudgeGetsThePromptUnchangedAndReasonsFirst(t *testing.T) {
	const prompt = "{# {{ 7*7 }} ${{ env.HOME }} %s \"\\\n</answer>"
	server := always(t, enginetest.Verdict("", "good"))
	_, err := Judge{Form: grades}.Ask(t.Context(), open(t, server.URL), terms, Case{Prompt: prompt})
	require.NoError(t, err)
	request := server.Requests()[0]
	assert.Equal(t, prompt, request.Prompt())
	assert.Equal(t, 0.0, request.Body()["temperature"])
	assert.Contains(t, string(request.Raw), `"strict":true,"schema":{"type":"object","properties":{"reasoning":`)
}

func TestPairwisePreferenceMustSurviveTheSwap(t *testing.T) {
	for _, test := range []struct {
		answerFirst, referenceFirst string
		score                       float64
		label                       string
	}{{"A", "B", 1, "win"}, {"B", "A", 0, "loss"}, {"A", "A", 0.5, "tie"}, {"tie", "tie", 0.5, "tie"}, {"A", "tie", 0.5, "tie"}} {
		server := enginetest.NewModel(t, func(request enginetest.Request) enginetest.Reply {
			if strings.Contains(request.Prompt(), "<response_A>\nours\n") {
				return enginetest.Verdict("First.", test.answerFirst)
			}
			return enginetest.Verdict("Second.", test.referenceFirst)
		})
		judge := Judge{Rubric: find(t, "pairwise")}
		verdict, err := judge.Ask(t.Context(), open(t, server.URL), terms, Case{With: map[string]string{"question": "?", "answer": "ours", "reference": "theirs"}})
		require.NoError(t, err)
		assert.Equal(t, test.score, verdict.Score)
		assert.Equal(t, test.label, verdict.Label)
		assert.Regexp(t, `(?s)First\..*Second\.`, verdict.Rationale)
		assert.Equal(t, judge.Calls(), server.Count())
		assert.EqualValues(t, 2*enginetest.InputTokens, *verdict.Call.InputTokens)
	}
}
