package plan

import (
	"github.com/evalspec/evalspec/engine/internal/call"
	"github.com/evalspec/evalspec/engine/result"
)

// What the estimate of cost assumes, since no reply is known before the run.
const (
	bytesPerToken      = 4
	assumedReplyTokens = 256
)

// outline counts the fan-out and the calls.
func (b *builder) outline() {
	p := b.plan
	o := result.Outline{
		Name: p.Run.Name, Spec: p.Run.Spec, Combination: p.Run.Combination, Uploads: p.Upload.Wanted,
		Records: p.Run.Records, Generations: p.Run.Records * p.Run.NumGenerations, Cost: new(0.0),
	}
	callModel := func(evaluator string, m Model, calls, inputTokens, outputTokens int) {
		use := result.ModelOutline{Evaluator: evaluator, Model: m.String(), Calls: calls, InputTokens: inputTokens, OutputTokens: outputTokens}
		if price, priced := p.priceOf(m); priced {
			use.Cost = new(price.Of(int64(inputTokens), int64(outputTokens)))
		}
		if use.Cost == nil {
			o.Cost = nil
		} else if o.Cost != nil {
			*o.Cost += *use.Cost
		}
		o.Calls, o.Models = o.Calls+calls, append(o.Models, use)
	}

	outputTokens := assumedReplyTokens
	switch chat := p.Task.Chat; {
	case chat != nil:
		if most, err := chat.maxTokens.Render(b.ctx, p.NewFrame(b.ctx, nil, 0)); err == nil {
			if n, err := integerOf(most); err == nil {
				outputTokens = int(*n)
			}
		}
		callModel("", chat.Model, o.Generations, b.promptBytes*p.Run.NumGenerations/bytesPerToken, o.Generations*outputTokens)
	case p.Task.Recorded == nil:
		o.OtherCalls += o.Generations
	}

	shownTokens := b.meanRecordBytes()/bytesPerToken + outputTokens
	for i, e := range p.Evaluators {
		p.Run.Evaluators[i].NumScores = e.MaxItems * e.Repeats
		scores := o.Generations * e.MaxItems * e.Repeats
		o.Scores += scores
		o.Evaluators = append(o.Evaluators, result.EvaluatorOutline{Name: e.Name, Items: e.MaxItems, Repeats: e.Repeats})
		switch {
		case e.Judge != nil:
			calls := scores * e.Judge.Calls()
			callModel(e.Name, e.Judge.Model, calls, calls*(shownTokens+e.Judge.ownBytes()/bytesPerToken), calls*e.Judge.replyTokens())
		case e.Embedding != nil:
			callModel(e.Name, e.Embedding.Model, scores, scores*shownTokens, 0)
		case e.Command != nil:
			o.OtherCalls += scores
		}
	}
	p.Outline = o
}

func (b *builder) meanRecordBytes() int {
	if b.data.Data == nil {
		return 0
	}
	total := 0
	for _, entry := range b.data.Data.Entries() {
		total += entry.Size
	}
	return total / max(1, b.data.Records)
}

// ownBytes is the size of what a judge is told besides the record and the output.
func (j *Judge) ownBytes() int {
	switch {
	case j.Rubric != nil:
		return len(j.Rubric.Instructions)
	case j.prompt != nil:
		return len(j.prompt.Source())
	}
	return 0
}

func (j *Judge) replyTokens() int {
	if j.MaxTokens != nil {
		return int(*j.MaxTokens)
	}
	return assumedReplyTokens
}

func (b *builder) compileBudget() {
	s := b.spec.Budget
	if s == nil {
		return
	}
	if len(b.plan.Outline.Models) == 0 && b.spec.Optimize == nil && !b.found.HasErrors() {
		b.found.Add(s.Node.KeySpan().Warnf("unused-key", "a budget counts calls to models, and this spec makes none").
			Hintf("remove it; `dataset.limit` bounds the calls to an endpoint or a command"))
	}
	b.plan.Budget = call.Caps{Cost: pointer(s.Cost)}
	if s.Calls.IsSet() {
		b.plan.Budget.Calls = new(int64(s.Calls.Value))
	}
	if s.Tokens.IsSet() {
		b.plan.Budget.Tokens = new(int64(s.Tokens.Value))
	}
	for _, use := range b.plan.Outline.Models {
		if s.Cost.IsSet() && use.Cost == nil && use.Model != (Model{}).String() {
			b.found.Add(s.Cost.Node.KeySpan().Errorf("unpriced-model", "%s has no price, so its cost cannot be held to a budget", use.Model).
				Hintf("give it one under its provider's `prices`, or budget `calls` or `tokens`"))
		}
	}
}
