package codec

import "github.com/evalspec/evalspec/engine/result"

// The flags that say which optional fields of a record, a generation or a score follow.
const (
	hasMetadata byte = 1 << iota
	hasError
	hasCall
	hasItem
	hasDimensions
	hasRationale
	isSkipped
	isPartial
)

// The flags of a call.
const (
	hasInputTokens byte = 1 << iota
	hasOutputTokens
	hasCost
	hasToolCalls
	isTruncated
	isCached
)

// Encoder writes records. Its zero value is ready, and it is for one goroutine.
type Encoder struct {
	scores, text []byte
	quotes       quotes
	err          error
}

// Encode writes a record in two parts, so that statistics need not read its bulky text.
// Its index, revision and input are left to the caller. The parts are valid until the next call.
func (e *Encoder) Encode(record *result.Record) (scores, text []byte, err error) {
	e.err, e.text = nil, e.text[:0]
	e.quotes.reset(record.Input)
	flags := flag(hasMetadata, len(record.Metadata) > 0) | flag(isPartial, record.Partial)
	dst := appendString(append(e.scores[:0], flags), record.ID)
	dst = e.shared(dst, flags, record.Metadata, "", nil)
	dst = appendInt(dst, len(record.Generations))
	for i := range record.Generations {
		dst = e.generation(dst, &record.Generations[i])
	}
	e.scores = dst
	return e.scores, e.text, e.err
}

func (e *Encoder) generation(dst []byte, g *result.Generation) []byte {
	e.text = e.value(e.text, g.Output, &e.quotes, 0)
	flags := sharedFlags(g.Metadata, g.Error, g.Call)
	dst = e.shared(append(dst, flags), flags, g.Metadata, g.Error, g.Call)
	dst = appendInt(dst, len(g.Scores))
	for i := range g.Scores {
		dst = e.score(dst, &g.Scores[i])
	}
	return dst
}

func (e *Encoder) score(dst []byte, s *result.Score) []byte {
	flags := sharedFlags(s.Metadata, s.Error, s.Call) | flag(hasItem, s.Item != 0) | flag(isSkipped, s.Skipped) |
		flag(hasDimensions, len(s.Dimensions) > 0) | flag(hasRationale, s.Rationale != "")
	dst = e.value(appendInt(append(dst, flags), s.Evaluator), s.Value, nil, 0)
	if flags == 0 {
		return dst
	}
	if flags&hasItem != 0 {
		dst = appendInt(dst, s.Item)
	}
	if flags&hasDimensions != 0 {
		dst = appendInt(dst, len(s.Dimensions))
		for _, label := range s.Dimensions {
			dst = appendString(dst, label)
		}
	}
	if flags&hasRationale != 0 {
		e.text = appendString(e.text, s.Rationale)
	}
	return e.shared(dst, flags, s.Metadata, s.Error, s.Call)
}

func sharedFlags(metadata map[string]any, failure string, call *result.Call) byte {
	return flag(hasMetadata, len(metadata) > 0) | flag(hasError, failure != "") | flag(hasCall, call != nil)
}

func (e *Encoder) shared(dst []byte, flags byte, metadata map[string]any, failure string, call *result.Call) []byte {
	if flags&hasMetadata != 0 {
		dst = e.value(dst, metadata, nil, 0)
	}
	if flags&hasError != 0 {
		dst = appendString(dst, failure)
	}
	if flags&hasCall != 0 {
		dst = e.call(dst, call)
	}
	return dst
}

func (e *Encoder) call(dst []byte, c *result.Call) []byte {
	dst = append(dst, flag(hasInputTokens, c.InputTokens != nil)|flag(hasOutputTokens, c.OutputTokens != nil)|
		flag(hasCost, c.Cost != nil)|flag(hasToolCalls, c.ToolCalls != nil)|flag(isTruncated, c.Truncated)|flag(isCached, c.Cached))
	dst = appendString(appendString(appendFloat(dst, c.LatencyMS), c.Model), c.FinishReason)
	if c.InputTokens != nil {
		dst = AppendNumber(dst, *c.InputTokens)
	}
	if c.OutputTokens != nil {
		dst = AppendNumber(dst, *c.OutputTokens)
	}
	if c.Cost != nil {
		dst = appendFloat(dst, *c.Cost)
	}
	e.text = appendString(e.text, c.Reasoning)
	if c.ToolCalls != nil {
		e.text = e.value(e.text, c.ToolCalls, nil, 0)
	}
	return dst
}

// AppendInput appends an input, but for its index.
func AppendInput(dst []byte, input result.Input) []byte {
	return AppendFrame(appendString(appendString(dst, input.ID), input.DatasetRecordID), input.JSON)
}
