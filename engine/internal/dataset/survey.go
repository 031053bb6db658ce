package dataset

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/evalspec/evalspec/spec"
	"github.com/evalspec/evalspec/spec/shape"
	"github.com/evalspec/evalspec/spec/value"
)

// maxFindings is how many errors, and how many warnings, one dataset reports.
const maxFindings = 20

// surveyor is the first reading of a dataset. Rows are inspected on all cores, and then taken in order.
type surveyor struct {
	*data
	schema    *shape.Schema
	keys      *keyring
	inference shape.Inference
	findings
}

// inspector is the state of one core. Its shape covers only rows that the surveyor takes before
// the one at hand, so a row that fits it has nothing to add.
type inspector struct {
	digester
	inference shape.Inference
	results   []inspection
}

type inspection struct {
	digest
	sum uint64
	// unreadable is why the row is not JSON, and mismatch why it breaks the schema.
	unreadable, mismatch error
}

func survey(ctx context.Context, d *spec.Dataset, sources []*source, schema *shape.Schema, found spec.Diagnostics) (*Set, spec.Diagnostics) {
	s := &surveyor{data: &data{sources: sources, grouped: d.GroupBy.IsSet(), groupBy: d.GroupBy.Value}, schema: schema}
	s.keys = newKeyring(d, s.data, &s.findings)
	s.add(found...)
	inBatches(s.rows(ctx), s.inspect, s.take)
	if err := ctx.Err(); err != nil {
		return nil, append(s.found, d.Node.Span().Errorf(codeFile, "the data was not read to its end: %v", err))
	}
	if len(s.marks) == 0 && s.errors == 0 {
		s.add(d.Node.Span().Errorf(codeEmpty, "the dataset has no records").Hintf("add at least one"))
	}
	if len(s.marks) == 0 || s.unreadable > maxFindings {
		return nil, s.capped()
	}
	s.shape = s.inference.Shape(schema)
	entries := s.keys.finish(s.shape)
	if s.grouped {
		s.shape = groupShape(s.shape, s.groupBy)
	}
	return &Set{data: s.data, entries: entries}, s.capped()
}

func (s *surveyor) inspect(core *inspector, b *batch) {
	core.results = slices.Grow(core.results[:0], len(b.rows))[:len(b.rows)]
	for i, r := range b.rows {
		if r.finding != nil {
			continue
		}
		result := inspection{sum: xxh3.Hash(r.json)}
		result.digest, result.unreadable = core.of(r.json, s.keys.field, core.inference.SoFar())
		if result.unreadable == nil && isObject(r.json) && (!result.fits || s.schema != nil) {
			record, _ := value.Decode(r.json) // the digest has checked it
			if !result.fits {
				core.inference.Add(record, "")
			}
			if s.schema != nil {
				result.mismatch = s.schema.Check(record)
			}
		}
		core.results[i] = result
	}
}

// take goes on until so many rows are unreadable that the file is plainly not what it should be.
func (s *surveyor) take(core *inspector, b *batch) bool {
	for i, r := range b.rows {
		switch result, source := core.results[i], s.sources[r.source]; {
		case r.finding != nil:
			s.refuse(*r.finding)
		case result.unreadable != nil:
			s.refuse(explainJSON(r.json, source.place(r.at), result.unreadable))
		case !isObject(r.json):
			record, _ := value.Decode(r.json)
			s.refuse(source.place(r.at).Errorf(codeRecord, "a record must be an object, but this is %s", value.Describe(record)).
				Hintf(`give the value a name, as in {"text": ...}`))
		default:
			s.accept(r, result)
		}
		if s.unreadable > maxFindings {
			return false
		}
	}
	return true
}

func (s *surveyor) accept(r row, result inspection) {
	index := int32(len(s.marks))
	s.marks = append(s.marks, mark{sum: result.sum, source: int32(r.source), at: int32(r.at)})
	if !result.fits {
		record, _ := value.Decode(r.json)
		s.inference.Add(record, fmt.Sprintf("%s %d (%s)", s.noun(), index+1, cite(s.place(index))))
	}
	if result.mismatch != nil && s.hasRoom() {
		s.add(s.place(index).Errorf(codeMismatch, "%s %d does not match the schema: %v", s.noun(), index+1, result.mismatch))
	}
	s.keys.add(index, result.digest)
}

func (d *data) noun() string {
	if d.grouped {
		return "row"
	}
	return "record"
}

func isObject(json []byte) bool { return bytes.HasPrefix(bytes.TrimLeft(json, jsonSpace), []byte("{")) }

// findings collects a bounded number of diagnostics.
type findings struct {
	found                        spec.Diagnostics
	errors, warnings, unreadable int
}

// hasRoom reports whether another error would be kept, and counts one that would not.
// It spares the caller a message for each of a million bad records.
func (f *findings) hasRoom() bool {
	if f.errors < maxFindings {
		return true
	}
	f.errors++
	return false
}

func (f *findings) add(found ...spec.Diagnostic) {
	for _, finding := range found {
		count := &f.warnings
		if finding.Severity == spec.Error {
			count = &f.errors
		}
		if *count++; *count <= maxFindings {
			f.found.Add(finding)
		}
	}
}

// refuse adds a reader's finding.
func (f *findings) refuse(finding spec.Diagnostic) {
	if finding.Severity == spec.Error {
		f.unreadable++
	}
	f.add(finding)
}

// capped returns the findings; the last error says how many were left out.
func (f *findings) capped() spec.Diagnostics {
	for i, finding := range slices.Backward(f.found) {
		if finding.Severity != spec.Error {
			continue
		}
		if f.unreadable > maxFindings {
			f.found[i].Message += "; more errors follow, so the rest of the data was not read"
		} else if f.errors > maxFindings {
			f.found[i].Message += fmt.Sprintf("; %d more errors in the data are not shown", f.errors-maxFindings)
		}
		break
	}
	return f.found
}
