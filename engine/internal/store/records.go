package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/evalspec/evalspec/engine/internal/store/codec"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

// Records implements Store. It holds no connection while the caller works.
func (v View) Records(ctx context.Context, runID string, query RecordQuery) iter.Seq2[*result.Record, error] {
	return func(yield func(*result.Record, error) bool) {
		c := cursor{view: v, runID: runID, query: query, yield: yield}
		if query.AfterRevision != nil {
			c.revision = *query.AfterRevision
		}
		if err := c.walk(ctx); err != nil && !errors.Is(err, errEnough) {
			yield(nil, fmt.Errorf("cannot read the run's records: %w", explain(err)))
		}
	}
}

// cursor walks a run's records. query.From or revision marks how far it has come.
type cursor struct {
	view     View
	runID    string
	query    RecordQuery
	revision int64
	yield    func(*result.Record, error) bool
	decoder  codec.Decoder
	record   *result.Record
	inputs   []result.Input // the last chunk that was read
}

func (c *cursor) walk(ctx context.Context) error {
	for c.query.From < c.query.end() {
		blocks, err := c.next()
		if err = cmp.Or(err, ctx.Err()); err != nil || len(blocks) == 0 {
			return err
		}
		for i := range blocks {
			if err := c.visit(&blocks[i]); err != nil {
				return err
			}
			if c.query.AfterRevision != nil {
				c.revision = blocks[i].revision
			} else {
				c.query.From = blocks[i].stop
			}
		}
	}
	return nil
}

func (c *cursor) next() ([]block, error) {
	text := "text"
	if c.query.ScoresOnly {
		text = "NULL"
	}
	if c.query.AfterRevision != nil {
		return c.view.blocks(text+" FROM blocks INDEXED BY blocks_by_revision WHERE run = ? AND revision > ? AND stop > ? AND start < ? ORDER BY revision",
			c.runID, c.revision, c.query.From, c.query.end())
	}
	// Each block holds a record or more, which bounds how many a narrow range can touch.
	return c.view.blocks(text+" FROM blocks WHERE run = ? AND stop > ? ORDER BY stop LIMIT ?",
		c.runID, c.query.From, c.query.end()-max(c.query.From, 0))
}

func (c *cursor) visit(b *block) (err error) {
	if b.partial && !c.query.WithPartial {
		return nil
	}
	allScores, allText := string(b.scores), []byte(b.text)
	for index := b.start; index < min(b.stop, c.query.end()); index++ {
		var scores string
		var text []byte
		if scores, allScores, err = codec.CutFrame(allScores); err == nil && !c.query.ScoresOnly {
			text, allText, err = codec.CutFrame(allText)
		}
		if err != nil {
			return err
		}
		if index < c.query.From || b.revisionOf(index) <= c.revision {
			continue
		}
		if c.record == nil || !c.query.Borrowed {
			c.record = new(result.Record)
		}
		record := c.record
		record.Index, record.Revision = index, b.revisionOf(index)
		if !c.query.ScoresOnly {
			if record.Input, err = c.input(index); err != nil {
				return err
			}
		}
		if err := c.decoder.Decode(record, scores, string(text)); err != nil {
			return err
		}
		if !c.yield(record, nil) {
			return errEnough
		}
	}
	return nil
}

func (c *cursor) input(index int) (_ any, err error) {
	if len(c.inputs) == 0 || index < c.inputs[0].Index || index > c.inputs[len(c.inputs)-1].Index {
		if c.inputs, err = c.view.chunkAround(c.runID, index); len(c.inputs) == 0 {
			return nil, cmp.Or(err, codec.ErrCorrupt)
		}
	}
	return value.Decode(c.inputs[index-c.inputs[0].Index].JSON)
}
