package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/evalspec/evalspec/engine/internal/store/codec"
	"github.com/evalspec/evalspec/engine/result"
)

// blockBytes bounds what replacing or fetching one record costs.
const blockBytes = 60 << 10

// block is one row of records with consecutive indexes and revisions.
type block struct {
	start, stop  int
	revision     int64 // of its last record
	partial      bool
	scores, text ownedBytes // a frame for each record
}

func (b *block) revisionOf(index int) int64 { return b.revision - int64(b.stop-1-index) }

// slice returns the block's records from start up to stop.
func (b *block) slice(start, stop int) (part block, err error) {
	part = block{start: start, stop: stop, revision: b.revisionOf(stop - 1), partial: b.partial}
	if part.scores, err = sliceFrames(b.scores, start-b.start, stop-start); err == nil {
		part.text, err = sliceFrames(b.text, start-b.start, stop-start)
	}
	return part, err
}

func sliceFrames(frames []byte, skip, keep int) (_ []byte, err error) {
	rest := frames
	for i := 0; i < skip+keep && err == nil; i++ {
		if i == skip {
			frames = rest
		}
		_, rest, err = codec.CutFrame(rest)
	}
	return frames[:len(frames)-len(rest)], err
}

// Batch is records that are encoded already, so that a transaction holds the write lock briefly.
// Its zero value is empty.
type Batch struct {
	encoder codec.Encoder
	// records has a block for each. They are joined as they are stored.
	records []block
}

// NewBatch encodes records.
func NewBatch(records []*result.Record) (*Batch, error) {
	batch := &Batch{records: make([]block, 0, len(records))}
	for _, record := range records {
		if err := batch.Add(record); err != nil {
			return nil, err
		}
	}
	return batch, nil
}

// Add encodes a record. Of two with the same index, the later one wins.
func (b *Batch) Add(record *result.Record) error {
	scores, text, err := b.encoder.Encode(record)
	if err != nil {
		return fmt.Errorf("%w record %d: %w", ErrInvalid, record.Index, err)
	}
	both := append(append(make([]byte, 0, len(scores)+len(text)), scores...), text...)
	b.records = append(b.records, block{start: record.Index, partial: record.Partial, scores: both[:len(scores)], text: both[len(scores):]})
	return nil
}

// blocks yields the records in blocks, each of which is valid until the next.
func (b *Batch) blocks(yield func(block) bool) {
	slices.SortStableFunc(b.records, func(a, b block) int { return cmp.Compare(a.start, b.start) })
	var joined block
	for rest := b.records; len(rest) > 0; {
		joined = block{start: rest[0].start, stop: rest[0].start, partial: rest[0].partial, scores: joined.scores[:0], text: joined.text[:0]}
		for ; len(rest) > 0 && joined.takes(&rest[0]); rest = rest[1:] {
			joined.stop++
			joined.scores, joined.text = codec.AppendFrame(joined.scores, rest[0].scores), codec.AppendFrame(joined.text, rest[0].text)
		}
		if !yield(joined) {
			return
		}
	}
}

func (b *block) takes(record *block) bool {
	return record.start == b.stop && record.partial == b.partial && len(b.scores)+len(b.text) < blockBytes
}

// PutRecords implements Store.
func (s *SQLite) PutRecords(ctx context.Context, runID string, records []*result.Record) error {
	batch, err := NewBatch(records)
	if err != nil {
		return err
	}
	return s.updateGuarded(ctx, func(tx *Tx) error { return tx.PutBatch(runID, batch) })
}

// PutBatch creates or replaces records by index.
func (tx *Tx) PutBatch(runID string, batch *Batch) error {
	revision, err := tx.Revision(runID)
	if err != nil {
		return err
	}
	for b := range batch.blocks {
		if b.stop < b.start {
			return fmt.Errorf("%w record: its index is out of range", ErrInvalid)
		}
		if err := tx.requireInputs(runID, b.start, b.stop); err != nil {
			return err
		}
		if err := tx.vacate(runID, b.start, b.stop); err != nil {
			return err
		}
		revision += int64(b.stop - b.start)
		b.revision = revision
		if err := tx.putBlock(runID, b); err != nil {
			return err
		}
	}
	return nil
}

func (tx *Tx) putBlock(runID string, b block) error {
	tx.written += len(b.scores) + len(b.text)
	return tx.exec("INSERT INTO blocks (run, start, stop, revision, partial, scores, text) VALUES (?, ?, ?, ?, ?, ?, ?)",
		runID, b.start, b.stop, b.revision, b.partial, []byte(b.scores), []byte(b.text))
}

// nextBlock selects the id of the block that holds an index, or else of the first one after it.
const nextBlock = "SELECT id FROM blocks WHERE run = ?1 AND stop > ?2 ORDER BY stop LIMIT 1"

// vacate removes the records from start up to stop, and keeps the rest of the blocks that held them.
func (tx *Tx) vacate(runID string, start, stop int) error {
	for start < stop {
		old, err := tx.blocks("text FROM blocks WHERE id = ("+nextBlock+") AND start < ?3", runID, start, stop)
		if err != nil || len(old) == 0 {
			return err
		}
		if err := tx.exec("DELETE FROM blocks WHERE run = ? AND stop = ?", runID, old[0].stop); err != nil {
			return err
		}
		for _, kept := range []Range{{old[0].start, start}, {stop, old[0].stop}} {
			if kept.From >= kept.To {
				continue
			}
			part, err := old[0].slice(kept.From, kept.To)
			if err == nil {
				err = tx.putBlock(runID, part)
			}
			if err != nil {
				return err
			}
		}
		start = old[0].stop
	}
	return nil
}

// blocks reads about blockBytes of what a query selects. The query starts at its last column, the text.
func (v View) blocks(query string, args ...any) (blocks []block, err error) {
	size := 0
	err = v.each(func(row scanner) error {
		var b block
		if err := row.Scan(&b.start, &b.stop, &b.revision, &b.partial, &b.scores, &b.text); err != nil {
			return err
		}
		blocks = append(blocks, b)
		if size += len(b.scores) + len(b.text); size >= blockBytes {
			return errEnough
		}
		return nil
	}, "SELECT start, stop, revision, partial, scores, "+query, args...)
	return blocks, err
}

// Revision is that of the last write to a run's records, or 0.
func (v View) Revision(runID string) (revision int64, err error) {
	err = v.row("SELECT coalesce(max(revision), 0) FROM blocks WHERE run = ?", runID).Scan(&revision)
	return revision, err
}

// Progress implements Store.
func (v View) Progress(_ context.Context, runID string) (count int, err error) {
	err = v.row("SELECT coalesce(sum(stop - start), 0) FROM blocks WHERE run = ? AND NOT partial", runID).Scan(&count)
	return count, err
}

// HasRecord reports whether an index has a record.
func (v View) HasRecord(runID string, index int) (has bool, err error) {
	err = v.row("SELECT coalesce((SELECT start <= ?2 FROM blocks WHERE run = ?1 AND stop > ?2 ORDER BY stop LIMIT 1), 0)", runID, index).Scan(&has)
	return has, err
}
