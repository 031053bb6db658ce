package server

import (
	"bytes"
	"cmp"
	"fmt"
	"runtime"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"

	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/internal/store/catalog"
	"github.com/evalspec/evalspec/engine/internal/studio"
	"github.com/evalspec/evalspec/engine/result"
)

func presentRun(run store.FiledRun, sent *studio.Sent) studio.JudgedRun {
	ids := partsOf(run.ID)
	answer := studio.JudgedRun{Run: studio.Run{
		Entity: studio.Entity{ID: run.ID, CreatedAt: catalog.Stamp(run.CreatedAt), UpdatedAt: catalog.Stamp(run.UpdatedAt)},
		Meta:   studio.MetaOf(sent.Metadata), Figures: newFigurer(run.Run, sent).figures(run.Summary),
		EvaluationID: run.EvaluationID, Name: sent.Name, Description: sent.Description, Tags: sent.Tags, NumGenerations: sent.NumGenerations,
		RunInfo: sent.RunInfo, DatasetID: sent.DatasetID, Status: run.Status, System: sent.System, RunScores: map[string]studio.Score{},
	}}
	for _, e := range sent.Evaluators {
		answer.Evaluators = append(answer.Evaluators, studio.Evaluator{Entity: studio.Entity{ID: ids.evaluator(e.Name)}, EvaluatorRequest: e})
	}
	for _, e := range sent.RunEvaluators {
		answer.RunEvaluators = append(answer.RunEvaluators, studio.Evaluator{
			Entity: studio.Entity{ID: ids.evaluator(e.Name)}, EvaluatorRequest: studio.EvaluatorRequest{RunEvaluatorRequest: e, NumScores: 1},
		})
	}
	for name, score := range sent.RunScores {
		answer.RunScores[name] = presentScore(ids.named("score", name), score)
	}
	// A run that is under way has no verdict: all that has arrived so far may pass.
	if run.Summary != nil && run.Status != result.Running && run.Status != result.Pending {
		answer.Verdict, answer.Reasons = run.Summary.Verdict, run.Summary.Reasons
		if answer.Verdict != result.VerdictUngated {
			answer.Passed = new(answer.Verdict == result.VerdictPassed)
		}
	}
	return answer
}

func presentScore(id string, s studio.ScoreRequest) studio.Score {
	return studio.Score{
		Entity: studio.Entity{ID: id}, Meta: studio.MetaOf(s.Metadata),
		Value: s.Value, Rationale: s.Rationale, Status: cmp.Or(s.Status, studio.StatusSuccess), Error: s.Error,
	}
}

// presentRecords spells entries as studio.Record, on all cores: with figures for each record and
// each generation, a page can be megabytes.
func (c *call) presentRecords(run *result.Run, sent *studio.Sent, entries []catalog.Entry) ([]encoded, error) {
	ids, figurer, asSent := partsOf(run.ID), newFigurer(run, sent), sent.Outputs(run)
	records := make([]encoded, len(entries))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, entry := range entries {
		group.Go(func() (err error) {
			defer func() {
				if failure := recover(); failure != nil { // net/http guards only the request's own goroutine
					err = fmt.Errorf("cannot present record %d: %v", entry.Index, failure)
				}
			}()
			record := studio.Record{Input: entry.JSON, DatasetRecordID: entry.DatasetRecordID}
			if record.ID, err = c.inputID(run.ID, entry.Index); err != nil {
				return err
			}
			var computed []ownFigures
			if entry.Record != nil {
				record.Output = presentOutput(ids, entry.Record, asSent(entry.Record))
				if computed, err = figurer.ofOutput(record.Output, entry.Record.Generations); err != nil {
					return err
				}
			}
			bare, err := encodeAnswer(record)
			records[i] = withFigures(bare, computed)
			return err
		})
	}
	return records, group.Wait()
}

// ownFigures are the encoded figures of an output or a generation.
type ownFigures struct {
	id      string
	encoded []byte
}

// ofOutput encodes the figures apart from their record: they are most of a page, and a lone generation's are its record's.
func (f *figurer) ofOutput(output *studio.Output, generations []result.Generation) ([]ownFigures, error) {
	encoded, err := encodeFigures(f.over(generations))
	all := []ownFigures{{output.ID, encoded}}
	for i := 0; i < len(generations) && err == nil; i++ {
		if len(generations) > 1 {
			encoded, err = encodeFigures(f.over(generations[i : i+1]))
		}
		all = append(all, ownFigures{output.Generations[i].ID, encoded})
	}
	return all, err
}

// encodeFigures needs none of encodeAnswer's care for users' JSON, which costs a look-up for each field.
func encodeFigures(figures studio.Figures) ([]byte, error) {
	return json.Marshal(&figures, json.Deterministic(true), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// withFigures fills in the empty figures that follow each id.
func withFigures(record []byte, all []ownFigures) (pieces encoded) {
	for _, own := range all {
		head := []byte(`{"id":"` + own.id + `","deleted_at":null,`)
		before, after, _ := bytes.Cut(record, append(head, `"statistics":{},"goal_results":{}`...))
		pieces, record = append(pieces, before, head, own.encoded[1:len(own.encoded)-1]), after
	}
	return append(pieces, record)
}

func presentOutput(ids partIDs, record *result.Record, sent studio.OutputRequest) *studio.Output {
	output := &studio.Output{
		Entity: studio.Entity{ID: ids.of(place{part: outputPart, index: record.Index})},
		Meta:   studio.MetaOf(sent.Metadata),
	}
	for i, g := range sent.Generations {
		generation := studio.Generation{
			Entity: studio.Entity{ID: ids.of(place{generationPart, record.Index, i, 0})}, Meta: studio.MetaOf(g.Metadata),
			Output: g.Output, Status: g.Status, Error: g.Error, Scores: make(map[string][]studio.Score, len(g.Scores)),
		}
		for j, score := range g.Scores {
			name := score.EvaluatorID
			generation.Scores[name] = append(generation.Scores[name], presentScore(ids.of(place{scorePart, record.Index, i, j}), score))
		}
		output.Generations = append(output.Generations, generation)
	}
	return output
}
