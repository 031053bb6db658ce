package dataset

import (
	"cmp"
	"context"
	"fmt"

	"github.com/evalspec/evalspec/spec/shape"
	"github.com/evalspec/evalspec/spec/value"
)

const (
	rowsField = "rows"
	groupEnd  = "]}"
)

// groupStart writes a group's record up to its first row.
func groupStart(dst []byte, field string, key any) []byte {
	dst = append(value.AppendString(append(dst, '{'), field), ':')
	dst, _ = value.Append(dst, key) // it was decoded from JSON
	return append(dst, `,"`+rowsField+`":[`...)
}

func groupShape(rows *shape.Shape, field string) *shape.Shape {
	return shape.ObjectOf(map[string]*shape.Shape{
		field:     cmp.Or(rows.Fields[field].Shape, shape.Of(shape.Dyn)),
		rowsField: shape.ListOf(rows),
	})
}

// groups is records for a grouped set. A row that comes before its group's turn waits in a spool,
// so memory stays flat however the groups are interleaved.
func (s *Set) groups(ctx context.Context, yield func(row) bool) error {
	marks := s.data.marks
	selected := make([]bool, len(marks))
	for _, entry := range s.entries {
		for selected[entry.first] = true; marks[entry.first].next != 0; selected[entry.first] = true {
			entry.first = marks[entry.first].next
		}
	}
	var (
		early    spool
		keys     digester
		record   []byte
		spoolErr error
	)
	defer early.close()
	waiting := map[int32]extent{}
	group, wanted := 0, s.entries[0].first
	// join adds the wanted row to the record, and reports whether to go on.
	join := func(json []byte) bool {
		if wanted == s.entries[group].first {
			found, _ := keys.of(json, s.data.groupBy, nil) // its sum is that of a checked row
			key, _ := value.Decode(found.key)
			record = groupStart(record[:0], s.data.groupBy, key)
		}
		if record, wanted = append(record, json...), marks[wanted].next; wanted != 0 {
			record = append(record, ',')
			return true
		}
		record = append(record, groupEnd...)
		if group++; !yield(row{json: record}) || group == s.Len() {
			return false
		}
		wanted = s.entries[group].first
		return true
	}
	err := s.data.reread(ctx, func(index int32, r row) bool {
		if index != wanted {
			if selected[index] {
				waiting[index], spoolErr = early.put(r.json)
			}
			return spoolErr == nil
		}
		for json := r.json; join(json); {
			if wanted > index {
				return true
			}
			if json, spoolErr = early.get(waiting[wanted]); spoolErr != nil {
				break
			}
			delete(waiting, wanted)
		}
		return false
	})
	if spoolErr != nil {
		return fmt.Errorf("cannot set rows aside for group_by: %w", spoolErr)
	}
	return err
}
