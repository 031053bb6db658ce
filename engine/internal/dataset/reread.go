package dataset

import (
	"context"
	"fmt"
	"os"

	"github.com/zeebo/xxh3"

	"github.com/evalspec/evalspec/spec"
)

// records gives each selected record in order, until yield returns false. Its JSON is valid only during the call.
func (s *Set) records(ctx context.Context, yield func(row) bool) error {
	if s.Len() == 0 {
		return nil
	}
	if s.data.grouped {
		return s.groups(ctx, yield)
	}
	next := 0
	return s.data.reread(ctx, func(index int32, r row) bool {
		if next == s.Len() || index != s.entries[next].first {
			return true
		}
		next++
		// A selection that ends with the data reads on, to see that nothing was added.
		return yield(r) && (next < s.Len() || int(index) == len(s.data.marks)-1)
	})
}

// reread gives the rows again, each only once it is known to be the one that was surveyed.
func (d *data) reread(ctx context.Context, yield func(index int32, r row) bool) error {
	for _, source := range d.sources {
		if !source.isFile {
			continue
		}
		info, err := os.Stat(source.name)
		if err != nil {
			return fmt.Errorf("cannot read the data again: %w", err)
		}
		if info.Size() != source.size {
			return changed(source)
		}
	}
	index := 0
	for r := range d.rows(ctx) {
		switch {
		case r.finding != nil && r.finding.Severity == spec.Error:
			return fmt.Errorf("cannot read the data again: %s", r.finding)
		case r.finding != nil:
			continue
		case index == len(d.marks) || d.marks[index].sum != xxh3.Hash(r.json):
			return changed(d.sources[r.source])
		case !yield(int32(index), r):
			return nil
		}
		index++
	}
	if err := ctx.Err(); err != nil || index == len(d.marks) {
		return err
	}
	return changed(d.sources[d.marks[index].source])
}

func changed(s *source) error {
	return fmt.Errorf("%s has changed since it was checked; run again once nothing is writing to it", s.name)
}
