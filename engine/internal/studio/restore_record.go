package studio

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

// ErrUnknownEvaluator is matched by the error for a score of an evaluator that its run does not have.
var ErrUnknownEvaluator = errors.New("a score names an evaluator that the run does not have")

// RestoreRecord is the way back from Encoder.Output. positions maps each evaluator's id to its place
// in run.Evaluators. The record has no Input, and it has an ID and an Index only if evalspec sent it.
func RestoreRecord(run *result.Run, request OutputRequest, positions map[string]int) (*result.Record, error) {
	own, metadata, _ := takeOwn[ownRecord](request.Metadata)
	record := &result.Record{Index: own.Index, ID: own.ID, Metadata: metadata}
	for _, sent := range request.Generations {
		own, metadata, _ := takeOwn[ownGeneration](sent.Metadata)
		g := result.Generation{Output: sent.Output, Error: errorText(sent.Status, sent.Error), Metadata: metadata, Call: own.Call}
		for _, s := range sent.Scores {
			position, known := positions[s.EvaluatorID]
			if !known {
				return nil, ErrUnknownEvaluator
			}
			score := RestoreScore(s, run.Evaluators[position].Dimensions)
			score.Evaluator = position
			g.Scores = append(g.Scores, score)
		}
		for _, skip := range own.Skipped {
			if skip.Evaluator < 0 || skip.Evaluator >= len(run.Evaluators) {
				return nil, ErrUnknownEvaluator
			}
			if len(skip.Dimensions) != len(run.Evaluators[skip.Evaluator].Dimensions) {
				skip.Dimensions = nil
			}
			g.Scores = append(g.Scores, result.Score{Evaluator: skip.Evaluator, Item: skip.Item, Dimensions: skip.Dimensions, Skipped: true})
		}
		slices.SortStableFunc(g.Scores, func(a, b result.Score) int {
			return cmp.Or(cmp.Compare(a.Evaluator, b.Evaluator), cmp.Compare(a.Item, b.Item))
		})
		record.Generations = append(record.Generations, g)
	}
	return record, nil
}

// RestoreScore reads a score whose evaluator has the given dimensions. The caller sets its Evaluator.
func RestoreScore(sent ScoreRequest, dimensions []string) result.Score {
	own, metadata := takeOwnScore(sent.Metadata)
	score := result.Score{
		Item: own.Item, Value: sent.Value, Rationale: sent.Rationale, Error: errorText(sent.Status, sent.Error),
		Metadata: metadata, Call: own.Call,
	}
	if len(dimensions) == 0 {
		return score
	}
	labels, rest := make([]string, len(dimensions)), maps.Clone(metadata)
	for i, name := range dimensions {
		var isLabel bool
		if labels[i], isLabel = metadata[name].(string); !isLabel {
			return score
		}
		delete(rest, name)
	}
	score.Dimensions, score.Metadata = labels, orNil(rest)
	return score
}

// takeOwnScore spares the many scores of a for_each, which keep only their item, takeOwn's round trip through JSON.
func takeOwnScore(metadata map[string]any) (ownScore, map[string]any) {
	reserved, _ := metadata[result.ReservedKey].(map[string]any)
	if item, ok := reserved["item"].(int64); ok && len(reserved) == 1 {
		rest := maps.Clone(metadata)
		delete(rest, result.ReservedKey)
		return ownScore{Item: int(item)}, orNil(rest)
	}
	own, rest, _ := takeOwn[ownScore](metadata)
	return own, rest
}

// errorText is never empty for a failure, since an empty Error means success.
func errorText(status, message string) string {
	if status != StatusError {
		return ""
	}
	return cmp.Or(message, "failed with no message")
}

// Restore reads a stored record that has its Output. One that evalspec did not send is
// known by its dataset record, else by the server's id, and takes the given index.
func (r *Record) Restore(run *result.Run, index int) (*result.Record, error) {
	positions := make(map[string]int, len(run.Evaluators))
	for i, e := range run.Evaluators {
		positions[e.Name] = i
	}
	request := OutputRequest{Metadata: r.Output.Map()}
	for _, g := range r.Output.Generations {
		sent := GenerationRequest{Output: g.Output, Metadata: g.Map(), Status: g.Status, Error: g.Error}
		for name, scores := range g.Scores {
			for _, score := range scores {
				sent.Scores = append(sent.Scores, score.request(name))
			}
		}
		request.Generations = append(request.Generations, sent)
	}
	record, err := RestoreRecord(run, request, positions)
	if err == nil {
		record.Input, err = value.Decode(r.Input)
	}
	if err != nil {
		return nil, fmt.Errorf("read record %d: %w", index+1, err)
	}
	if record.ID == "" {
		record.ID, record.Index = cmp.Or(r.DatasetRecordID, r.ID), index
	}
	return record, nil
}

func (s Score) request(evaluator string) ScoreRequest {
	return ScoreRequest{EvaluatorID: evaluator, Value: s.Value, Rationale: s.Rationale, Metadata: s.Map(), Status: s.Status, Error: s.Error}
}
