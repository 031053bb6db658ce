package plan

import (
	"fmt"

	"github.com/evalspec/evalspec/dsl"
	"github.com/evalspec/evalspec/engine/internal/dataset"
	"github.com/evalspec/evalspec/spec"
	"github.com/evalspec/evalspec/spec/shape"
	"github.com/evalspec/evalspec/spec/value"
)

// readData types the records, from all of them, and then selects those that run.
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
	where := c.expr(c.Env.With("input", c.data.Input), d.Where, shape.Bool)
	if set == nil || found.HasErrors() {
		return
	}
	if where != nil && !c.Skim {
		set = c.filter(set, where, d.Where.Node)
	}
	if d.Sample.IsSet() {
		set = set.Sample(d.Sample.Value, d.Seed.Value)
	}
	for _, limit := range []int{d.Limit.Value, c.Flags.Limit} {
		if limit > 0 && limit < set.Len() {
			set = set.Keep(firstIndexes(limit))
		}
	}
	c.data.Data, c.data.Records = set, set.Len()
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
	c.expr(c.Env.With("input", c.data.Input), d.Where, shape.Bool)
	warning := d.Studio.Node.KeySpan().Warnf("unchecked-dataset", "this dataset is on a server, so %s are left for `run` to check", unchecked)
	if d.Schema == nil {
		warning = warning.Hintf("add `schema` to have the fields checked here")
	}
	c.found.Add(warning)
}

func (c *compiler) filter(set *dataset.Set, where *Expr, at *spec.Node) *dataset.Set {
	wanted := make([]bool, set.Len())
	var failures recordFailures
	c.visit(set, func(index int, record any) {
		v, err := where.Eval(c.ctx, dsl.Values{"input": record})
		keep, isBool := v.(bool)
		if err == nil && !isBool {
			err = fmt.Errorf("it gives %s, not true or false", value.Describe(v))
		}
		wanted[index] = keep
		failures.note(index, err)
	})
	if failures.count > 0 {
		c.found.Add(at.Span().Errorf("bad-record", "`where` fails for %s", failures.describe(set)).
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
		c.found.Add(at.Span().Errorf("empty-dataset", "`where` selects none of the %s records", count(set.Len())).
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
