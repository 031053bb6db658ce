package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"math"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/evalspec/evalspec/engine/internal/store/codec"
	"github.com/evalspec/evalspec/engine/result"
)

// chunkBytes is large enough that rows cost little, and small enough that fetching one input does.
const chunkBytes = 120 << 10

var chunkBuffers = sync.Pool{New: func() any { return new([]byte) }}

// PutInputs implements Store.
func (s *SQLite) PutInputs(_ context.Context, runID string, inputs []result.Input) error {
	return s.Update(func(tx *Tx) error { return tx.PutInputs(runID, inputs) })
}

// PutInputs stores inputs whose indexes are consecutive.
func (tx *Tx) PutInputs(runID string, inputs []result.Input) error {
	buffer := chunkBuffers.Get().(*[]byte)
	defer chunkBuffers.Put(buffer)
	*buffer = (*buffer)[:0]
	first := 0
	for i, input := range inputs {
		if input.Index < 0 || input.Index >= math.MaxInt32 || input.Index != inputs[0].Index+i {
			return fmt.Errorf("%w inputs: their indexes are out of range or not consecutive", ErrInvalid)
		}
		if *buffer = codec.AppendInput(*buffer, input); len(*buffer) < chunkBytes && i < len(inputs)-1 {
			continue
		}
		if err := tx.putChunk(runID, inputs[first].Index, input.Index+1, *buffer); err != nil {
			return err
		}
		first, *buffer = i+1, (*buffer)[:0]
	}
	return nil
}

func (tx *Tx) putChunk(runID string, start, stop int, data []byte) error {
	hash := xxh3.Hash128(data).Bytes()
	var id int64
	err := tx.row("SELECT id FROM chunks WHERE hash = ?", hash[:]).Scan(&id)
	if errors.Is(err, sql.ErrNoRows) {
		tx.written += len(data)
		id, err = tx.insert("INSERT INTO chunks (hash, data) VALUES (?, ?)", hash[:], data)
	}
	if err != nil {
		return err
	}
	// Inputs that are stored again may be cut differently, so spans can overlap; the longer one stays.
	return tx.exec(`INSERT INTO inputs (run, start, stop, chunk) VALUES (?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET start = excluded.start, chunk = excluded.chunk WHERE excluded.start <= start`, runID, start, stop, id)
}

const spanAround = "FROM inputs WHERE run = ?1 AND stop > ?2 AND start <= ?2 ORDER BY stop LIMIT 1"

// chunkAround returns the chunk that holds an index, or none if index has no input.
func (v View) chunkAround(runID string, index int) (inputs []result.Input, err error) {
	var start int
	var data ownedBytes
	err = v.row("SELECT start, (SELECT data FROM chunks WHERE id = chunk) "+spanAround, runID, index).Scan(&start, &data)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	for err == nil && len(data) > 0 {
		var input result.Input
		input, data, err = codec.CutInput(data, start+len(inputs))
		inputs = append(inputs, input)
	}
	if err != nil || index-start >= len(inputs) {
		return nil, cmp.Or(err, codec.ErrCorrupt)
	}
	return inputs, nil
}

// requireInputs fails unless every index from start up to stop has an input.
func (v View) requireInputs(runID string, start, stop int) error {
	for start < stop {
		if err := v.row("SELECT stop "+spanAround, runID, start).Scan(&start); errors.Is(err, sql.ErrNoRows) {
			return fmt.Errorf("%w record %d: its input has not been stored", ErrInvalid, start)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// Inputs implements Store.
func (v View) Inputs(ctx context.Context, runID string, within Range) iter.Seq2[result.Input, error] {
	return func(yield func(result.Input, error) bool) {
		for next := within.From; next < within.end(); {
			inputs, err := v.chunkAround(runID, next)
			if err == nil && len(inputs) == 0 {
				err = v.row("SELECT coalesce(min(start), ?3) FROM inputs WHERE run = ?1 AND stop > ?2", runID, next, math.MaxInt).Scan(&next)
			}
			if err = cmp.Or(err, ctx.Err()); err != nil {
				yield(result.Input{}, err)
				return
			}
			for _, input := range inputs {
				if input.Index < next {
					continue
				}
				if input.Index >= within.end() || !yield(input, nil) {
					return
				}
				next++
			}
		}
	}
}

func (r Range) end() int { return cmp.Or(r.To, math.MaxInt) }

// InputCount is one more than the highest index that has an input.
func (v View) InputCount(runID string) (count int, err error) {
	err = v.row("SELECT coalesce(max(stop), 0) FROM inputs WHERE run = ?", runID).Scan(&count)
	return count, err
}

// PutInputKey gives an input the key by which a client of the API names it, unless the key is taken.
func (tx *Tx) PutInputKey(runID, key string, input result.Input) (stored bool, err error) {
	changed, err := tx.changes("INSERT OR IGNORE INTO input_keys (run, key, position, id) VALUES (?, ?, ?, ?)", runID, key, input.Index, input.ID)
	return changed > 0, err
}

// KeyedInput returns the Index and the ID of the input that has a key.
func (v View) KeyedInput(runID, key string) (input result.Input, found bool, err error) {
	err = v.row("SELECT position, id FROM input_keys WHERE run = ? AND key = ?", runID, key).Scan(&input.Index, &input.ID)
	if errors.Is(err, sql.ErrNoRows) {
		return input, false, nil
	}
	return input, err == nil, err
}

// InputKey returns an input's key, or "" if it has none.
func (v View) InputKey(runID string, index int) (string, error) {
	key, err := v.blob("SELECT key FROM input_keys INDEXED BY input_keys_by_position WHERE run = ? AND position = ?", runID, index)
	return string(key), err
}
