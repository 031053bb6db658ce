package stats

import (
	"cmp"
	"slices"

	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

// statistic is a declared statistic, ready to compute. An unknown id has no Kind, and so no figure.
type statistic struct {
	result.Statistic
	Info
	// key is the place of its ExpectedKey in the metric's expectedKeys.
	key int
	// records gathers a goal per record as the records arrive.
	records groupCheck
}

// metric gathers one evaluator's scores.
type metric struct {
	*result.Evaluator
	rules                     rules
	statistics                []statistic
	expectedKeys              []string
	countsPasses, keepsValues bool

	whole tally
	// record holds only the open record. It is nil unless some goal is per record.
	record *tally
	// groups has a map for each dimension, and openGroups those that the open record has reached.
	groups     []map[string]*tally
	openGroups []*tally

	histogram   histogram
	frequencies map[string]int
	excluded    int
	// reached counts the outputs that got a score, an error or a skip; lastReached is the latest of them.
	reached, lastReached int
	usage                usage
	scratch              observation
}

func newMetric(e *result.Evaluator) *metric {
	m := &metric{Evaluator: e, rules: rulesOf(e), frequencies: map[string]int{}}
	m.expectedKeys = []string{m.rules.expectedKey}
	for _, declared := range Effective(e) {
		info, _ := Parse(declared.ID)
		s := statistic{Statistic: declared, Info: info}
		if info.Family == Label {
			m.readLabels(&s)
		}
		if s.Per == result.PerRecord {
			m.record = &tally{}
		}
		m.countsPasses = m.countsPasses || info.Family == Pass
		m.keepsValues = m.keepsValues || info.Kind == "percentile"
		m.statistics = append(m.statistics, s)
	}
	for range e.Dimensions {
		m.groups = append(m.groups, map[string]*tally{})
	}
	return m
}

// readLabels spells a statistic's labels as the scores' will be, and notes where its truth is.
func (m *metric) readLabels(s *statistic) {
	if s.PositiveLabel != nil {
		s.PositiveLabel = new(m.rules.label(*s.PositiveLabel))
	}
	s.Labels = slices.Clone(s.Labels)
	for i, label := range s.Labels {
		s.Labels[i] = m.rules.label(label)
	}
	key := cmp.Or(s.ExpectedKey, result.ExpectedKey)
	if !slices.Contains(m.expectedKeys, key) {
		m.expectedKeys = append(m.expectedKeys, key)
	}
	s.key = slices.Index(m.expectedKeys, key)
}

func (m *metric) add(s *result.Score, generation int, erred bool) {
	o := &m.scratch
	o.generation, o.skipped, o.erred, o.pairs = generation, s.Skipped, erred, o.pairs[:0]
	if !o.skipped && !o.erred {
		m.observe(s, o)
	}
	m.whole.add(m, o)
	if m.record != nil {
		m.record.add(m, o)
	}
	for i, label := range head(s.Dimensions, len(m.groups)) {
		group := m.groups[i][label]
		if group == nil {
			group = &tally{}
			m.groups[i][label] = group
		}
		if !group.open {
			group.open = true
			m.openGroups = append(m.openGroups, group)
		}
		group.add(m, o)
	}
}

func (m *metric) observe(s *result.Score, o *observation) {
	o.met, o.judged = m.rules.passes(s)
	if x, ok := value.Number(s.Value); ok && !m.rules.classifies {
		o.form, o.number = numberForm, x
		m.histogram.add(x)
		return
	}
	_, isString := s.Value.(string)
	_, isBoolean := s.Value.(bool)
	switch {
	case isString || m.rules.classifies:
		o.form = stringForm
	case isBoolean:
		o.form = booleanForm
	default:
		o.form = otherForm
		return
	}
	predicted := m.rules.label(s.Value)
	for key, name := range m.expectedKeys {
		if expected := s.Metadata[name]; expected != nil {
			o.pairs = append(o.pairs, keyedPair{key, labelPair{m.rules.label(expected), predicted}})
		}
	}
	if m.rules.classifies && !o.judged {
		m.excluded++
	} else {
		m.frequencies[predicted]++
	}
}

func (m *metric) endRecord(id string) {
	m.whole.endRecord(m)
	for _, group := range m.openGroups {
		group.endRecord(m)
	}
	m.openGroups = m.openGroups[:0]
	if m.record == nil {
		return
	}
	m.record.endRecord(m)
	for i := range m.statistics {
		if s := &m.statistics[i]; s.Per == result.PerRecord {
			s.records.add(s, id, m.record)
		}
	}
	*m.record = tally{values: m.record.values[:0]}
}

// summary leaves the statistics with Per to goals.
func (m *metric) summary() *result.EvaluatorSummary {
	summary := m.whole.summary(m, "")
	summary.Usage = m.usage.total()
	switch summary.Kind {
	case result.Numbers:
		summary.Histogram = m.histogram.bins()
	case result.Labels:
		summary.Frequencies, summary.Modes = commonest(m.frequencies)
		summary.Excluded = m.excluded
		if len(m.whole.pairs) > 0 {
			summary.Confusion = m.whole.pairs[0].confusion(m.statistics)
		}
	}
	if len(m.groups) > 0 {
		summary.Dimensions = map[string]map[string]*result.EvaluatorSummary{}
	}
	for i, dimension := range m.Dimensions {
		groups := make(map[string]*result.EvaluatorSummary, len(m.groups[i]))
		for label, group := range m.groups[i] {
			groups[label] = group.summary(m, dimension)
		}
		summary.Dimensions[dimension] = groups
	}
	return summary
}
