package plan

import (
	"fmt"

	"github.com/evalspec/evalspec/dsl"
	"github.com/evalspec/evalspec/engine/internal/dataset"
	"github.com/evalspec/evalspec/spec"
	"github.com/evalspec/evalspec/spec/shape"
	"github.com/evalspec/evalspec/spec/value"
)

// readData types the records, from all of them.
func (c *compiler) readData() {
	d := c.spec.Dataset
	switch {
	case c.Given != nil:
		c.data = *c.Given
		return
	case d == nil:
		return
	case d.Studio != nil && c.OpenData == nil:
		c.deferStoredData(d)
		return
	}
	open := c.OpenData
	if open == nil {
		open = dataset.Open
	}
	set, found := open(c.ctx, d, c.Sources)
	c.found.Add(found...)
	if set != nil {
		c.data.Input = set.Shape()
	}
	if !found.HasErrors() {
		c.data.Data = set
	}
}

// selectRecords applies `where`, `sample` and the limits. Combinations share the outcome, unless `where` reads their params.
func (b *builder) selectRecords() {
	if d := b.spec.Dataset; d != nil && b.Given == nil {
		where := b.expr(b.static.With(varInput, b.data.Input), d.Where, shape.Bool)
		if b.data.Data != nil {
			if b.selected == nil || !b.plan.readsOnly(where, func(read dsl.Read) bool { return read.Variable == varInput }) {
				b.selected = b.selection(d, where)
			}
			b.data.Data, b.data.Records = b.selected, b.selected.Len()
		}
	}
	b.plan.Data, b.plan.Run.Records = b.data.Data, b.data.Records
}

func (b *builder) selection(d *spec.Dataset, where *Expr) *dataset.Set {
	set := b.data.Data
	if where != nil && !b.Skim {
		set = b.filter(set, where, d.Where.Node)
	}
	most := set.Len()
	for _, limit := range []int{d.Sample.Value, d.Limit.Value, b.Flags.Limit} {
		if limit > 0 {
			most = min(most, limit)
		}
	}
	switch {
	case most == set.Len():
		return set
	case d.Sample.IsSet():
		return set.Sample(most, d.Seed.Value) // the first of a sample would all be from the top of the file
	}
	return set.Keep(firstIndexes(most))
}

// deferStoredData types a server's dataset by the spec's schema, since checking a spec opens no connection.
func (c *compiler) deferStoredData(d *spec.Dataset) {
	c.storedData = true
	unchecked := "its records, their number and the fields that the expressions read"
	if d.Schema != nil {
		schema, found := dataset.LoadSchema(d.Schema, c.Sources)
		c.found.Add(found...)
		if schema != nil {
			c.data.Input, unchecked = schema.Shape(), "its records and their number"
		}
	}
	warning := d.Studio.Node.KeySpan().Warnf("unchecked-dataset", "this dataset is on a server, so %s are left for `run` to check", unchecked)
	if d.Schema == nil {
		warning = warning.Hintf("add `schema` to have the fields checked here")
	}
	c.found.Add(warning)
}

func (b *builder) filter(set *dataset.Set, where *Expr, at *spec.Node) *dataset.Set {
	wanted := make([]bool, set.Len())
	var failures recordFailures
	b.visit(set, func(index int, record any) {
		v, err := where.Eval(b.ctx, b.plan.NewFrame(b.ctx, record, 0))
		keep, isBool := v.(bool)
		if err == nil && !isBool {
			err = fmt.Errorf("it gives %s, not true or false", value.Describe(v))
		}
		wanted[index] = keep
		failures.note(index, err)
	})
	if failures.count > 0 {
		b.found.Add(at.Span().Errorf("bad-record", "`where` fails for %s", failures.describe(set)).
			Hintf("make it true or false for every record"))
		return set
	}
	var kept []int
	for index, keep := range wanted {
		if keep {
			kept = append(kept, index)
		}
	}
	if len(kept) == 0 {
		b.found.Add(at.Span().Errorf("empty-dataset", "`where` selects none of the %s records", count(set.Len())).
			Hintf("loosen it: a run with no records proves nothing"))
		return set
	}
	return set.Keep(kept)
}

func firstIndexes(n int) []int {
	indexes := make([]int, n)
	for i := range indexes {
		indexes[i] = i
	}
	return indexes
}
