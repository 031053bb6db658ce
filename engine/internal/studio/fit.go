package studio

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/google/uuid"

	"github.com/evalspec/evalspec/engine/internal/limits"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

// Fit turns each part of a record that the API would refuse for its size into an error of its
// generation or score. A failed generation keeps its output, which is not sent, and loses its scores.
func Fit(run *result.Run, record *result.Record, l limits.Set) {
	fieldMax, recordMax := l[limits.FieldBytes], min(l[limits.RecordBytes], l[limits.RequestBytes]-len(packOpen+packClose))
	if recordBound(run, record) <= min(fieldMax, recordMax) {
		return
	}
	e := &Encoder{evaluators: run.Evaluators, limits: l, ids: map[string]string{}}
	for _, evaluator := range run.Evaluators {
		e.ids[evaluator.Name] = uuid.Nil.String()
	}
	shared := oversize("the record's metadata", withOwn(record.Metadata, ownRecord{record.ID, record.Index}), fieldMax)
	sizes := make([]int, len(record.Generations))
	for i := range record.Generations {
		g := &record.Generations[i]
		fail(g, shared)
		e.fitGeneration(g, fieldMax)
		sizes[i] = sizeOf(e.generation(g))
	}
	// The largest go first, so that the fewest are lost.
	for size := sizeOf(e.output(record)); size > recordMax && slices.Max(append(sizes, 0)) > 0; {
		largest := slices.Index(sizes, slices.Max(sizes))
		fail(&record.Generations[largest], tooLargeMessage("the record with all its generations and scores", size, limits.RecordBytes, recordMax))
		size += sizeOf(e.generation(&record.Generations[largest])) - sizes[largest]
		sizes[largest] = 0
	}
}

func (e *Encoder) fitGeneration(g *result.Generation, fieldMax int) {
	request := e.generation(g)
	fail(g, oversize("the output", request.Output, fieldMax))
	fail(g, oversize("the generation's metadata, with its reasoning and tool calls,", request.Metadata, fieldMax))
	for i := range g.Scores {
		s := &g.Scores[i]
		if s.Skipped || s.Error != "" {
			continue
		}
		if s.Error = oversize("the score's value", s.Value, fieldMax); s.Error == "" {
			s.Error = oversize("the score's metadata", e.scoreMetadata(&e.evaluators[s.Evaluator], s), fieldMax)
		}
	}
}

// fail gives a generation its first error, if there is one to give.
func fail(g *result.Generation, message string) {
	if message != "" && g.Error == "" {
		g.Error, g.Scores = message, nil
	}
}

// oversize returns the error for a field that is too large, or "".
func oversize[T any](what string, field T, fieldMax int) string {
	if size := sizeOf(field); size > fieldMax {
		return tooLargeMessage(what, size, limits.FieldBytes, fieldMax)
	}
	return ""
}

func tooLargeMessage(what string, size int, name limits.Name, most int) string {
	return fmt.Sprintf("%s is too large: %s bytes > %s (%s); refer to large data by URL or id, or raise the limit",
		what, humanize.Comma(int64(size)), humanize.Comma(int64(most)), name)
}

// recordBound is at least the size of a record as it is sent, and reads none of its text.
func recordBound(run *result.Run, record *result.Record) int {
	// frame is above the keys, ids and numbers of one record, generation, score or call.
	const frame, longestEscape = 400, len(`\u0000`)
	size, text := frame+value.SizeBound(record.Metadata), len(record.ID)
	addCall := func(call *result.Call) {
		size += frame
		text += len(call.Model) + len(call.FinishReason) + len(call.Reasoning)
		for _, toolCall := range call.ToolCalls {
			size += value.SizeBound(toolCall)
		}
	}
	for i := range record.Generations {
		g := &record.Generations[i]
		size += frame + value.SizeBound(g.Output) + value.SizeBound(g.Metadata)
		text += len(g.Error)
		if g.Call != nil {
			addCall(g.Call)
		}
		for j := range g.Scores {
			s := &g.Scores[j]
			size += frame + value.SizeBound(s.Value)
			text += len(s.Rationale) + len(s.Error)
			if s.Metadata != nil {
				size += value.SizeBound(s.Metadata)
			}
			for k, label := range s.Dimensions {
				text += len(run.Evaluators[s.Evaluator].Dimensions[k]) + len(label) + 1
			}
			if s.Call != nil {
				addCall(s.Call)
			}
		}
	}
	return size + longestEscape*text
}
