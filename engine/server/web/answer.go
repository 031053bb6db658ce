package web

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/evalspec/evalspec/engine/internal/page"
	"github.com/evalspec/evalspec/engine/internal/plan"
	"github.com/evalspec/evalspec/engine/internal/run"
	"github.com/evalspec/evalspec/engine/report"
	"github.com/evalspec/evalspec/engine/result"
)

const (
	// explainingTime bounds the work on a generation's explanations. Those that it leaves out are the passes'.
	explainingTime = 3 * time.Second
	// openScores is how many scores start unfolded, where there are more.
	openScores = 4
)

// answer is one generation of one run.
type answer struct {
	Role string
	Run  page.Link
	// Absent says why there is nothing to show.
	Absent string
	// Conversation is the request of a chat task.
	Conversation, Output *page.Value
	Error                string
	Details              []page.Field
	Call                 []page.Fact
	Scores               []scoreView
}

type scoreView struct {
	page.Score
	Open bool
}

func (v *visit) answer(stored *result.Run, record *result.Record, generation int) answer {
	a := answer{Run: page.Link{Text: report.Title(stored), URL: page.RunURL(stored.ID)}}
	if record == nil || generation >= len(record.Generations) {
		a.Absent = "The run has no output for this record, or none yet."
		return a
	}
	ctx, cancel := context.WithTimeout(v.ctx, explainingTime)
	defer cancel()
	compiled, err := run.Thaw(ctx, v.catalog, stored, v.compile)
	g, details := &record.Generations[generation], map[string]any{}
	if err != nil && !errors.Is(err, run.ErrNoPlan) {
		details["not explained"] = err.Error()
	}
	a.Error, a.Call = g.Error, v.pages.Call(g.Call)
	if request := requestOf(ctx, compiled, record, generation); request != nil {
		a.Conversation = layOut(request)
	}
	if g.Error == "" || g.Output != nil {
		a.Output = layOut(g.Output)
	}
	if g.Call != nil && g.Call.Reasoning != "" {
		details["reasoning"] = g.Call.Reasoning
	}
	if g.Call != nil && len(g.Call.ToolCalls) > 0 {
		details["tool calls"] = g.Call.ToolCalls
	}
	if len(g.Metadata) > 0 {
		details["metadata"] = g.Metadata
	}
	a.Details = (&page.Layout{Room: valueBytes}).Fields(details)
	a.Scores = v.scores(ctx, compiled, stored, record, generation)
	return a
}

// requestOf renders a chat task's messages again, since a store keeps only the reply. A rescored run's spec did not make its outputs.
func requestOf(ctx context.Context, compiled *plan.Plan, record *result.Record, generation int) []any {
	if compiled == nil || compiled.Task.Chat == nil || compiled.Rescores() {
		return nil
	}
	chat, err := compiled.Task.Chat.Render(ctx, compiled.NewFrame(ctx, record.Input, generation))
	if err != nil {
		return nil // the generation has this error
	}
	return chat.Messages
}

// scores lists a generation's errors and misses first.
func (v *visit) scores(ctx context.Context, compiled *plan.Plan, stored *result.Run, record *result.Record, generation int) (views []scoreView) {
	need := func(s *result.Score) int {
		return max(page.ScoreMark(&stored.Evaluators[s.Evaluator], s).Rank(), page.Good.Rank())
	}
	scores := slices.Clone(record.Generations[generation].Scores)
	slices.SortStableFunc(scores, func(a, b result.Score) int { return need(&b) - need(&a) })
	for i, score := range scores {
		var explanation *result.Explanation
		if ctx.Err() == nil {
			explanation = run.Explain(ctx, compiled, record, generation, score)
		}
		if ctx.Err() != nil {
			explanation = nil // its parts would show the deadline as their error
		}
		shown := v.pages.Score(&stored.Evaluators[score.Evaluator], &score, explanation)
		views = append(views, scoreView{shown, len(scores) <= openScores || i < openScores && need(&score) > page.Good.Rank()})
	}
	return views
}
