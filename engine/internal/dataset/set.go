// Package dataset reads a spec's records: it checks and types them once, and streams them again on demand.
//
// Every reader gives rows of JSON text, so one pass serves all formats. A row is a record, unless
// group_by joins rows into one. Only a few dozen bytes are kept for each.
package dataset

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec"
	"github.com/evalspec/evalspec/spec/shape"
	"github.com/evalspec/evalspec/spec/value"
)

// Entry is what is kept of a record.
type Entry struct {
	ID string
	// Size is the bytes of the record as compact JSON.
	Size int
	// first is the record's first row, as an index into data.marks.
	first int32
}

// Set is a selection of a dataset's records, in the order of its files. It never changes.
type Set struct {
	data    *data
	entries []Entry
}

// data is what all selections of one dataset share.
type data struct {
	sources []*source
	marks   []mark
	shape   *shape.Shape
	groupBy string
	grouped bool
}

// mark lets a row be found again, and shows whether it is still the same.
type mark struct {
	sum        uint64
	source, at int32
	// next is the following row of the same group, or 0.
	next int32
}

// Shape returns the type of a record, which all records decide, selected or not.
func (s *Set) Shape() *shape.Shape { return s.data.shape }

// Len returns the number of records.
func (s *Set) Len() int { return len(s.entries) }

// Entries returns the id and size of each record. The caller must not change the slice.
func (s *Set) Entries() []Entry { return s.entries }

// Files returns the paths of the data files.
func (s *Set) Files() []string {
	var paths []string
	for _, source := range s.data.sources {
		if source.isFile {
			paths = append(paths, source.name)
		}
	}
	return paths
}

// Place returns where a record starts. In a workbook or a Parquet file, the line is the row's number.
func (s *Set) Place(index int) spec.Span { return s.data.place(s.entries[index].first) }

func (d *data) place(row int32) spec.Span {
	m := d.marks[row]
	return d.sources[m.source].place(int(m.at))
}

// Keep selects the records at the given indexes. They stay in the order of the files.
func (s *Set) Keep(indexes []int) *Set {
	kept := &Set{data: s.data, entries: make([]Entry, 0, len(indexes))}
	for _, index := range slices.Compact(slices.Sorted(slices.Values(indexes))) {
		kept.entries = append(kept.entries, s.entries[index])
	}
	return kept
}

// Sample selects n records by a hash of the seed and their ids, so the choice survives reordering,
// and a larger sample contains a smaller one.
func (s *Set) Sample(n, seed int) *Set {
	if n >= s.Len() {
		return s
	}
	ranks, indexes := make([]uint64, s.Len()), make([]int, s.Len())
	for i, entry := range s.entries {
		ranks[i], indexes[i] = xxh3.HashStringSeed(entry.ID, uint64(seed)), i
	}
	slices.SortFunc(indexes, func(a, b int) int { return cmp.Compare(ranks[a], ranks[b]) })
	return s.Keep(indexes[:max(n, 0)])
}

// Inputs reads the records again, in order. Each JSON slice is the caller's to keep.
// It ends with an error, before giving any wrong record, if the data has changed since it was opened.
func (s *Set) Inputs(ctx context.Context) iter.Seq2[result.Input, error] {
	return func(yield func(result.Input, error) bool) {
		index := 0
		err := s.records(ctx, func(r row) bool {
			input := result.Input{Index: index, ID: s.entries[index].ID, JSON: oneLine(r.json), DatasetRecordID: r.remoteID}
			index++
			return yield(input, nil)
		})
		if err != nil {
			yield(result.Input{}, err)
		}
	}
}

// Visit decodes the records again and calls visit with each, from several goroutines at once.
// It stops at the first error.
func (s *Set) Visit(ctx context.Context, visit func(index int, record any) error) error {
	var readErr, visitErr error
	rows := func(yield func(row) bool) { readErr = s.records(ctx, yield) }
	inBatches(rows, func(failure *error, b *batch) {
		for i := 0; i < len(b.rows) && *failure == nil; i++ {
			var record any
			if record, *failure = value.Decode(b.rows[i].json); *failure == nil {
				*failure = visit(b.start+i, record)
			}
		}
	}, func(failure *error, _ *batch) bool {
		visitErr = *failure
		return visitErr == nil
	})
	return cmp.Or(visitErr, readErr)
}
