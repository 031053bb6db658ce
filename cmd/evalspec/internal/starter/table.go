package starter

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/evalspec/evalspec/cmd/evalspec/internal/spell"
	"github.com/evalspec/evalspec/engine"
	"github.com/evalspec/evalspec/spec"
	"github.com/evalspec/evalspec/spec/shape"
)

// table is a data file that can be read, with what its columns hold.
type table struct {
	engine.Survey
	file         engine.DataFile
	columns      []*column
	largestGroup int
}

// column is a field, or a field of a field.
type column struct {
	path     []string
	shape    *shape.Shape
	optional bool
	contents
}

// contents counts a column's values. Each string in a list is a text too.
type contents struct{ texts, numbers, bytes, blanks int }

// maxIDAttempts bounds how often a file is read in search of an id.
const maxIDAttempts = 6

// readTable finds a way to tell the records apart: their `id`, another field, their content, or else groups.
func readTable(ctx context.Context, file engine.DataFile) (*table, spec.Diagnostics) {
	t, first, found := survey(ctx, file)
	if first == nil || slices.ContainsFunc(found, func(d spec.Diagnostic) bool { return d.Severity == spec.Error && !isAboutIDs(d) }) {
		return nil, found
	}
	if _, hasID := first.Fields["id"]; hasID && t != nil {
		return t, found
	}
	candidates := idCandidates(columnsOf(first, nil), t == nil)
	for _, name := range candidates[:min(len(candidates), maxIDAttempts)] {
		named := file
		named.ID = name
		if better, _, found := survey(ctx, named); better != nil {
			return better, found
		}
	}
	if t == nil {
		file.GroupBy = "id"
		if grouped, _, found := survey(ctx, file); grouped != nil {
			return grouped, found
		}
	}
	return t, found
}

func isAboutIDs(d spec.Diagnostic) bool { return d.Code == "record-id" || d.Code == "duplicate-id" }

// survey reads a file. The table is nil beside errors, though the shape may be known.
func survey(ctx context.Context, file engine.DataFile) (*table, *shape.Shape, spec.Diagnostics) {
	t, counts := &table{file: file}, map[[2]string]*contents{}
	var found spec.Diagnostics
	t.Survey, found = engine.SurveyFile(ctx, file, func(record any) {
		rows := []any{record}
		if file.GroupBy != "" {
			rows, _ = record.(map[string]any)["rows"].([]any)
			t.largestGroup = max(t.largestGroup, len(rows))
		}
		for _, row := range rows {
			tally(counts, row, nil)
		}
	})
	if t.Shape == nil || found.HasErrors() {
		return nil, t.Shape, found
	}
	row := t.Shape
	if file.GroupBy != "" {
		row = row.Fields["rows"].Shape.Elem
	}
	t.columns = columnsOf(row, nil)
	for _, c := range t.columns {
		if counted := counts[keyOf(c.path)]; counted != nil {
			c.contents = *counted
		}
	}
	return t, t.Shape, found
}

func keyOf(path []string) (key [2]string) {
	copy(key[:], path)
	return key
}

// maxTallies keeps memory flat for records whose keys are data.
const maxTallies = 10_000

func tally(counts map[[2]string]*contents, v any, path []string) {
	if object, isObject := v.(map[string]any); isObject && len(path) < 2 {
		for name, field := range object {
			tally(counts, field, append(path, name))
		}
		return
	}
	key := keyOf(path)
	if counts[key] == nil && len(counts) < maxTallies {
		counts[key] = new(contents)
	}
	if counts[key] != nil {
		counts[key].add(v)
	}
}

func (c *contents) add(v any) {
	switch v := v.(type) {
	case []any:
		if len(v) == 0 {
			c.blanks++
		}
		for _, item := range v {
			c.add(item)
		}
	case string:
		if v = strings.TrimSpace(v); v == "" {
			c.blanks++
			return
		}
		c.texts, c.bytes = c.texts+1, c.bytes+len(v)
		if endsInResult(v) {
			c.numbers++
		}
	}
}

// endsInResult reports whether text is a number, or a worked solution whose last line is a mark and a number.
func endsInResult(text string) bool {
	last := text[strings.LastIndex(text, "\n")+1:]
	for _, mark := range []string{"####", "A:", "Answer:"} {
		last = strings.TrimPrefix(last, mark)
	}
	_, err := strconv.ParseFloat(strings.ReplaceAll(strings.TrimSpace(last), ",", ""), 64)
	return err == nil && strings.ContainsAny(last, "0123456789")
}

func columnsOf(object *shape.Shape, above []string) (columns []*column) {
	for _, name := range slices.Sorted(maps.Keys(object.Fields)) {
		field := object.Fields[name]
		c := &column{path: append(slices.Clone(above), name), shape: field.Shape, optional: field.LackedBy != ""}
		columns = append(columns, c)
		if above == nil && c.isAlwaysThere() {
			columns = append(columns, columnsOf(c.shape, c.path)...)
		}
	}
	return columns
}

func (c *column) name() string {
	if c == nil {
		return ""
	}
	return strings.Join(c.path, ".")
}

func (c *column) isAlwaysThere() bool { return !c.optional && !c.mayBeNull() }

func (c *column) mayBeNull() bool { return c.shape.Nullable || c.shape.Kind == shape.Dyn }

func (c *column) read(record string) string { return spell.Field(record, c.path...) }

// presence is the conditions under which the column has a value.
func (c *column) presence(record string) (conditions []string) {
	if c.optional {
		conditions = append(conditions, "has("+c.read(record)+")")
	}
	if c.mayBeNull() {
		conditions = append(conditions, c.read(record)+" != null")
	}
	return conditions
}

// text is CEL for the column as text, which is empty where it has no value.
func (c *column) text(record string) string {
	text := asText(c.read(record), c.shape.Kind)
	if c.isAlwaysThere() {
		return text
	}
	return strings.Join(c.presence(record), " && ") + " ? " + text + ` : ""`
}

// value is CEL for an output. A missing one is empty text, so that it counts as a miss; so is that of no column.
func (c *column) value(record string) string {
	switch {
	case c == nil:
		return `""`
	case c.isText():
		return c.text(record)
	}
	return c.read(record)
}

// isText reports whether value gives text.
func (c *column) isText() bool { return c == nil || !c.isAlwaysThere() || c.shape.Kind == shape.String }

func asText(expression string, kind shape.Kind) string {
	switch kind {
	case shape.String:
		return expression
	case shape.Bool, shape.Int, shape.Double:
		return "string(" + expression + ")"
	case shape.Dyn:
		return "(type(" + expression + ") == string ? string(" + expression + ") : toJSON(" + expression + "))"
	}
	return "toJSON(" + expression + ")"
}
