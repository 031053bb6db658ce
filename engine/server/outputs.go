package server

import (
	"cmp"
	"maps"
	"slices"

	"github.com/evalspec/evalspec/engine/internal/limits"
	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/internal/studio"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

// scoring checks the scores that a client sends for a run.
type scoring struct {
	*call
	run *result.Run
	// positions has each evaluator's place by its id, and counts its scores in the generation at hand.
	positions map[string]int
	counts    []int
}

func (c *call) newScoring(run *result.Run) *scoring {
	s, ids := &scoring{c, run, map[string]int{}, make([]int, len(run.Evaluators))}, partsOf(run.ID)
	for i, e := range run.Evaluators {
		s.positions[ids.evaluator(e.Name)] = i
	}
	return s
}

func (s *scoring) checkScores(scores []studio.ScoreRequest) error {
	clear(s.counts)
	return cmp.Or(s.checkCount("scores", len(scores), limits.ScoresPerGeneration), each("scores", scores, func(score *studio.ScoreRequest) error {
		position, known := s.positions[score.EvaluatorID]
		if !known {
			return invalid("evaluator_id", "The run has no such evaluator")
		}
		if s.counts[position]++; s.counts[position] > s.limits[limits.NumScores] {
			return s.checkCount("", s.counts[position], limits.NumScores)
		}
		return s.checkScore(score)
	}))
}

func (s *scoring) checkGeneration(g *studio.GenerationRequest) error {
	return cmp.Or(checkStatus(g.Status), s.checkField("output", g.Output), s.checkObject("metadata", g.Metadata), s.checkScores(g.Scores))
}

func (s *scoring) record(request *studio.OutputRequest) (*result.Record, error) {
	err := cmp.Or(s.checkCount("generations", len(request.Generations), limits.NumGenerations),
		s.checkObject("metadata", request.Metadata), each("generations", request.Generations, s.checkGeneration))
	if err != nil {
		return nil, err
	}
	input, found, err := s.findInput(s.run.ID, request.InputRecordID)
	if !found {
		return nil, cmp.Or(err, invalid("input_record_id", "The run has no such input record"))
	}
	record, err := studio.RestoreRecord(s.run, *request, s.positions)
	if err != nil {
		return nil, invalid("generations", "The metadata key "+result.ReservedKey+" is reserved")
	}
	record.Index, record.ID = input.Index, cmp.Or(record.ID, input.ID)
	return record, nil
}

// putOutputs stores a batch whole or not at all. admit looks at each record's place under the
// write lock, and returns how many generations are there now.
func (c *call) putOutputs(list *records[studio.OutputRequest], admit func(v store.View, runID string, index int) (int, error)) (int, error) {
	run, err := c.run(c.catalog.View)
	if err != nil {
		return 0, err
	}
	var batch store.Batch
	scoring, indexes, generations := c.newScoring(run.Run), map[int]bool{}, 0
	list.most, list.check = limits.BatchRecords, c.checkRecordSize
	count, err := list.each(c, func(request *studio.OutputRequest) error {
		record, err := scoring.record(request)
		if err != nil {
			return err
		}
		if indexes[record.Index] {
			return invalid("input_record_id", "The batch names this input record twice")
		}
		indexes[record.Index] = true
		generations += len(record.Generations)
		return batch.Add(record)
	})
	if err != nil {
		return 0, err
	}
	return count, c.updateRun(func(tx *store.Tx, run store.FiledRun) error {
		for index := range indexes {
			replaced, err := admit(tx.View, run.ID, index)
			if err != nil {
				return err
			}
			generations -= replaced
		}
		total, err := tx.Increase(run.ID+"/uploaded", "generations", float64(generations))
		if err = cmp.Or(err, c.checkCount("records", int(total), limits.GenerationsPerRun)); err != nil {
			return err
		}
		return putBatch(tx, run.Run, &batch)
	})
}

// putBatch stores records, and drops the summary that they outdate.
func putBatch(tx *store.Tx, run *result.Run, batch *store.Batch) error {
	if err := tx.PutBatch(run.ID, batch); err != nil || run.Summary == nil {
		return err
	}
	run.Summary = nil
	return tx.PutRun(run)
}

func (c *call) addOutputs(list *records[studio.OutputRequest]) (studio.Created, error) {
	count, err := c.putOutputs(list, func(v store.View, runID string, index int) (int, error) {
		has, err := v.HasRecord(runID, index)
		if has {
			err = conflict(studio.CodeOutputConflict, "One of these input records has an output already")
		}
		return 0, err
	})
	return studio.Created{CreatedCount: count}, err
}

func (c *call) patchOutputs(list *records[studio.OutputRequest]) (studio.Patched, error) {
	count, err := c.putOutputs(list, func(v store.View, runID string, index int) (int, error) {
		old, err := c.recordAt(v, runID, store.RecordQuery{Range: only(index), ScoresOnly: true})
		if old == nil || !old.HasErrors() {
			return 0, cmp.Or(err, conflict(studio.CodeRetryConflict, "One of these records has not failed, so it cannot be replaced"))
		}
		return len(old.Generations), nil
	})
	return studio.Patched{PatchedCount: count}, err
}

// recordAt returns the first record that a query selects, or nil.
func (c *call) recordAt(v store.View, runID string, query store.RecordQuery) (*result.Record, error) {
	for record, err := range v.Records(c.ctx, runID, query) {
		return record, err
	}
	return nil, nil
}

func (c *call) rescore(list *items[studio.RescoreRequest, studio.GenerationScores]) (replaced studio.Replaced, err error) {
	err = c.updateRun(func(tx *store.Tx, run store.FiledRun) (err error) {
		scoring, ids, records := c.newScoring(run.Run), partsOf(run.ID), map[int]*result.Record{}
		replaced.ReplacedCount, err = list.each(c, func(patch *studio.GenerationScores) (err error) {
			where, ours := ids.find(generationPart, patch.GenerationID)
			record := records[where.index]
			if ours && record == nil {
				record, err = c.recordAt(tx.View, run.ID, store.RecordQuery{Range: only(where.index)})
			}
			if !ours || record == nil || where.generation >= len(record.Generations) {
				return cmp.Or(err, invalid("generation_id", "The run has no such generation"))
			}
			records[where.index] = record
			return scoring.replaceScores(&record.Generations[where.generation], patch.Scores)
		})
		if err != nil {
			return err
		}
		if err := c.checkRescored(run.Run, records); err != nil {
			return err
		}
		batch, err := store.NewBatch(slices.Collect(maps.Values(records)))
		if err != nil {
			return err
		}
		return putBatch(tx, run.Run, batch)
	})
	return replaced, err
}

func (s *scoring) replaceScores(g *result.Generation, scores []studio.ScoreRequest) error {
	if err := s.checkScores(scores); err != nil {
		return err
	}
	g.Scores = slices.DeleteFunc(g.Scores, func(old result.Score) bool {
		return uint(old.Evaluator) < uint(len(s.counts)) && s.counts[old.Evaluator] > 0
	})
	for _, sent := range scores {
		position := s.positions[sent.EvaluatorID]
		score := studio.RestoreScore(sent, s.run.Evaluators[position].Dimensions)
		score.Evaluator = position
		g.Scores = append(g.Scores, score)
	}
	slices.SortStableFunc(g.Scores, func(a, b result.Score) int { return cmp.Compare(a.Evaluator, b.Evaluator) })
	count := 0
	for _, score := range g.Scores {
		if !score.Skipped {
			count++
		}
	}
	return s.checkCount("scores", count, limits.ScoresPerGeneration)
}

// checkRescored keeps a record from growing past its limit a few scores at a time.
func (c *call) checkRescored(run *result.Run, records map[int]*result.Record) error {
	asSent := new(studio.Sent).Outputs(run)
	for _, record := range records {
		if encoded, err := value.Marshal(asSent(record)); err != nil || len(encoded) > c.limits[limits.RecordBytes] {
			return cmp.Or(err, at(c.recordTooLarge(), "generations"))
		}
	}
	return nil
}
