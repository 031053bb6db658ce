package spec

import "slices"

// The short forms of the language, and the rules that its schema cannot state.

func (s *Dataset) decode(d decoder, n *Node) {
	if keysInto(d, n, s); n.Kind == Scalar {
		s.Paths = []Text{textOf(n)}
	}
}

func (p *Param) decode(d decoder, n *Node) {
	if keysInto(d, n, p); n.Kind == Map && !p.File.IsSet() && !p.Template.IsSet() {
		p.Node = nil
	}
}

func (a *Axis) decode(d decoder, n *Node) {
	if n.Kind == Map {
		into(d, n, (*[]Named[Param])(a))
		*a = slices.DeleteFunc(*a, func(choice Named[Param]) bool { return choice.Value.Node == nil })
		if only := n.Entries; len(only) == 1 && (only[0].Key.Text == "file" || only[0].Key.Text == "template") {
			d.add(only[0].Key.Span().Warnf("matrix-label", "`%s` is a label here, so no file is read", only[0].Key.Text).
				Hintf("to read files, write a list: `[{%s: a.md}, {%[1]s: b.md}]`", only[0].Key.Text))
		}
		return
	}
	seen := map[string]bool{}
	for _, item := range n.Items {
		var param Param
		if into(d, item, &param); param.Node == nil {
			continue
		}
		label := textOf(item)
		if item.Kind == Map {
			if label = param.File; !label.IsSet() {
				label = param.Template
			}
		}
		if seen[label.Value] {
			d.add(label.Node.Span().Errorf("duplicate-value", "`%s` is listed twice", brief(label.Value)).
				Hintf("remove one; to run a value twice, give each a label, as in `{first: a, second: a}`"))
			continue
		}
		seen[label.Value] = true
		*a = append(*a, Named[Param]{label, param})
	}
}

func (c *Command) decode(d decoder, n *Node) {
	if keysInto(d, n, c); n.Kind == List {
		into(d, n, &c.Argv)
	}
}

func (l *Limits) decode(d decoder, n *Node) {
	if l.Node, l.None = n, n.Kind == Scalar; !l.None {
		into(d, n, &l.Values)
	}
}

func (t *Target) decode(d decoder, n *Node) {
	if keysInto(d, n, t); n.Kind == Scalar {
		t.Name = textOf(n)
	}
}

func (e *Evaluator) decode(d decoder, n *Node) {
	keysInto(d, n, e)
	switch scorer := n.Get("scorer"); {
	case n.Kind == Scalar:
		e.Scorer = textOf(n)
	case scorer == nil || scorer.refused:
	case scorer.Kind == Scalar:
		e.Scorer = textOf(scorer)
	default:
		into(d, scorer.Get("from"), &e.ScorerFrom)
	}
	e.check(d)
}

func (e *RunEvaluator) decode(d decoder, n *Node) {
	if keysInto(d, n, e); n.Kind == Scalar {
		e.Scorer = textOf(n)
	}
	e.check(d)
}

func (m *Metric) check(d decoder) {
	if g := m.Goal; g != nil && g.isEmpty() {
		m.Goal = nil
	}
	if m.MinValue.IsSet() && m.MaxValue.IsSet() && m.MinValue.Value >= m.MaxValue.Value {
		d.add(m.MaxValue.Node.Span().Errorf("out-of-range", "`max_value` must be above `min_value`, which is %s", m.MinValue.Node.Text).
			Hintf("swap them, or widen the scale"))
		m.MinValue, m.MaxValue = Field[float64]{}, Field[float64]{}
	}
}

func (g *Goal) decode(d decoder, n *Node) {
	keysInto(d, n, g)
	g.Between = d.ordered(g.Between, true)
}

func (g *Goal) isEmpty() bool { return !g.GTE.IsSet() && !g.LTE.IsSet() && g.Between == nil }

// ordered returns an interval, or nil if its ends are the wrong way round.
func (d decoder) ordered(ends []Field[float64], canBePoint bool) []Field[float64] {
	if ends == nil || ends[0].Value < ends[1].Value || canBePoint && ends[0].Value == ends[1].Value {
		return ends
	}
	low, high := ends[0].Node, ends[1].Node
	mistake := low.Span().Errorf("out-of-range", "the lower end must come first, but %s is not below %s", low.Text, high.Text)
	if ends[0].Value == ends[1].Value {
		d.add(mistake.Hintf("give two different numbers"))
	} else {
		d.add(mistake.Hintf("write `[%s, %s]`", high.Text, low.Text))
	}
	return nil
}

// nameAndOptions splits `name` or `name: {options}`. The options are nil where there are none to read.
func nameAndOptions(n *Node) (name Text, options *Node) {
	if len(n.Entries) == 0 {
		return textOf(n), nil
	}
	if options = n.Entries[0].Value; options.refused {
		options = nil
	}
	return textOf(n.Entries[0].Key), options
}

func (s *Statistic) decode(d decoder, n *Node) {
	id, options := nameAndOptions(n)
	keysInto(d, options, s)
	if s.Node, s.ID = n, id; s.Goal != nil && s.Goal.isEmpty() {
		s.Goal = nil
	}
}

func (t *Tunable) decode(d decoder, n *Node) {
	name, options := nameAndOptions(n)
	keysInto(d, options, t)
	t.Node, t.Name, t.Bounds = n, name, d.ordered(t.Bounds, false)
}

func (j *Judge) decode(d decoder, n *Node) {
	keysInto(d, n, j)
	if j.Range = d.ordered(j.Range, false); j.Range != nil && j.Labels != nil {
		d.add(n.Get("range").KeySpan().Errorf("conflicting-keys", "`judge` has both `labels` and `range`").Hintf("keep one form of answer"))
		j.Range = nil
	}
}
