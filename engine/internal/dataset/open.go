package dataset

import (
	"context"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec"
	"github.com/evalspec/evalspec/spec/shape"
)

// Open reads and checks every record of a dataset's files, or those written in the spec.
// The Set is nil if the data cannot be typed; beside errors, it is good only for its Shape.
// Selection (where, sample, limit) is left to the caller.
func Open(ctx context.Context, d *spec.Dataset, src *spec.Sources) (*Set, spec.Diagnostics) {
	schema, found := LoadSchema(d.Schema, src)
	if found.HasErrors() {
		return nil, found
	}
	opts := options{sheet: d.Sheet}
	if schema != nil {
		opts.declared = schema.Shape()
	}
	sources, problems := fileSources(d.Paths, opts)
	if d.Records != nil {
		sources = append(sources, inlineSource(d.Records, opts.declared))
	}
	if found.Add(problems...); found.HasErrors() || len(sources) == 0 { // spec.Load reports a dataset with no source
		return nil, found
	}
	if d.Sheet.IsSet() && !slices.ContainsFunc(sources, isWorkbook) {
		found.Add(d.Sheet.Node.KeySpan().Errorf(codeFile, "`sheet` is set, but no data file is a workbook").Hintf("remove it"))
	}
	return survey(ctx, d, sources, schema, found)
}

func isWorkbook(s *source) bool { return strings.EqualFold(filepath.Ext(s.name), ".xlsx") }

// OfRecords is Open for records from a server. It ranges over records again for each later reading of the Set.
func OfRecords(ctx context.Context, name string, records iter.Seq2[result.Input, error], d *spec.Dataset, src *spec.Sources) (*Set, spec.Diagnostics) {
	schema, found := LoadSchema(d.Schema, src)
	if found.HasErrors() {
		return nil, found
	}
	return survey(ctx, d, []*source{remoteSource(name, records, d.Node.Span())}, schema, found)
}

// LoadSchema compiles the JSON Schema that node holds, or the one in the file that it names. A nil node gives nil.
func LoadSchema(node *spec.Node, src *spec.Sources) (*shape.Schema, spec.Diagnostics) {
	if node == nil {
		return nil, nil
	}
	doc := node
	var found spec.Diagnostics
	if node.Kind == spec.Scalar {
		if doc, found = src.YAML(spec.Text{Value: node.Text, Node: node}); doc == nil || found.HasErrors() {
			return nil, found
		}
	}
	schema, err := shape.CompileSchema(doc.JSON())
	if err != nil {
		found.Add(doc.Span().Errorf(codeSchema, "invalid JSON Schema: %v", err))
	}
	return schema, found
}
