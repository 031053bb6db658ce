package codec

import (
	"slices"

	"github.com/evalspec/evalspec/engine/result"
)

// Decoder reads records. Its zero value is ready, and it is for one goroutine.
type Decoder struct {
	scores, text reader
	withText     bool
	quotes       quotes
}

// Decode fills in a record, whose Input must be set, from the parts that Encode wrote.
// With an empty text it leaves the bulky fields out. The record's strings point into the parts.
// It overwrites the generations and scores that the record has.
func (d *Decoder) Decode(record *result.Record, scores, text string) error {
	d.scores, d.text, d.withText = reader{data: scores}, reader{data: text}, text != ""
	d.quotes.reset(record.Input)
	flags := d.scores.byte()
	record.Partial, record.ID = flags&isPartial != 0, d.scores.string()
	record.Metadata, _, _ = d.shared(flags)
	record.Generations = decodeList(&d.scores, record.Generations, d.generation)
	if !d.scores.done() || !d.text.done() {
		return ErrCorrupt
	}
	return nil
}

// decodeList reads a count, and then as many items into the room that list has.
func decodeList[T any](r *reader, list []T, read func(*T)) []T {
	count := r.count()
	list = slices.Grow(list[:0], room(count))
	for i := 0; i < count && !r.failed; i++ {
		list = slices.Grow(list, 1)[:i+1]
		read(&list[i])
	}
	return list
}

func (d *Decoder) generation(g *result.Generation) {
	if g.Output = nil; d.withText {
		g.Output = d.text.value(&d.quotes, 0)
	}
	g.Metadata, g.Error, g.Call = d.shared(d.scores.byte())
	g.Scores = decodeList(&d.scores, g.Scores, d.score)
}

func (d *Decoder) score(s *result.Score) {
	r := &d.scores
	flags := r.byte()
	*s = result.Score{}
	s.Evaluator = r.int()
	s.Value = r.value(nil, 0)
	if flags == 0 {
		return
	}
	s.Skipped = flags&isSkipped != 0
	if flags&hasItem != 0 {
		s.Item = r.int()
	}
	if flags&hasDimensions != 0 {
		s.Dimensions = make([]string, r.count())
		for i := range s.Dimensions {
			s.Dimensions[i] = r.string()
		}
	}
	if flags&hasRationale != 0 && d.withText {
		s.Rationale = d.text.string()
	}
	s.Metadata, s.Error, s.Call = d.shared(flags)
}

func (d *Decoder) shared(flags byte) (metadata map[string]any, failure string, call *result.Call) {
	if flags&hasMetadata != 0 {
		metadata = d.scores.object()
	}
	if flags&hasError != 0 {
		failure = d.scores.string()
	}
	if flags&hasCall != 0 {
		call = d.call()
	}
	return metadata, failure, call
}

func (d *Decoder) call() *result.Call {
	r := &d.scores
	flags := r.byte()
	c := &result.Call{Truncated: flags&isTruncated != 0, Cached: flags&isCached != 0}
	c.LatencyMS, c.Model, c.FinishReason = r.float(), r.string(), r.string()
	if flags&hasInputTokens != 0 {
		c.InputTokens = new(r.signed())
	}
	if flags&hasOutputTokens != 0 {
		c.OutputTokens = new(r.signed())
	}
	if flags&hasCost != 0 {
		c.Cost = new(r.float())
	}
	if d.withText {
		c.Reasoning = d.text.string()
		if flags&hasToolCalls != 0 {
			c.ToolCalls, _ = d.text.value(nil, 0).([]any)
		}
	}
	return c
}

// CutInput reads what AppendInput wrote, and returns what follows it. The JSON points into data.
func CutInput(data []byte, index int) (input result.Input, rest []byte, err error) {
	var fields [3][]byte
	for i := range fields {
		if fields[i], data, err = CutFrame(data); err != nil {
			return input, nil, err
		}
	}
	return result.Input{Index: index, ID: string(fields[0]), DatasetRecordID: string(fields[1]), JSON: slices.Clip(fields[2])}, data, nil
}
