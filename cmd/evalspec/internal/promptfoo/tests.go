package promptfoo

import (
	"cmp"
	"slices"
	"strings"

	"github.com/evalspec/evalspec/spec"
)

// test is one of the config's tests and, once its vars are expanded, one record.
type test struct {
	at                  spec.Span
	description         string
	vars, metadata      object
	assertions          []assertion
	threshold           *float64
	grader              *spec.Node
	keepsLists          bool
	skipsDefaultAsserts bool
	// prefix and suffix go around each prompt.
	prefix, suffix string

	// checks are the record's own, under the name of each evaluator that walks them.
	checks object
	// weight is that of all its assertions, and asserted is set if it has any.
	weight   float64
	asserted bool
	// gaps are comments for the record.
	gaps []string
}

func (c *converter) readTests(config *spec.Node) {
	c.defaults = c.test(c.follow(config.Get("defaultTest")), true)
	var tests []*test
	sources := itemsOf(config.Get("tests"))
	for _, source := range sources {
		if source.Kind != spec.Scalar {
			tests = append(tests, c.test(source, false))
			continue
		}
		references := c.glob(source.Text)
		for _, reference := range references {
			tests = append(tests, c.testsIn(source, reference)...)
		}
		if len(sources) > 1 || len(references) > 1 || len(c.defaults.vars)+len(c.defaults.metadata) > 0 {
			c.table = ""
		}
	}
	if len(tests) == 0 {
		tests, c.table = []*test{{at: config.Span()}}, ""
	}
	for _, t := range tests {
		t.inherit(c.defaults)
		c.hasThresholds = c.hasThresholds || t.threshold != nil
		c.expand(t)
	}
}

func (c *converter) testsIn(at *spec.Node, reference string) (tests []*test) {
	var err error
	var file *spec.Node
	switch kind := extension(reference); {
	case strings.Contains(strings.TrimPrefix(reference, fileScheme), "://"):
		c.gap(at.Span(), "tests from a server are not converted; save them as a CSV file")
	case kind == ".csv":
		if file, err = c.readText(reference); err == nil {
			tests, err = c.csvTests(c.path(reference), file.Text)
		}
	case kind == ".jsonl":
		if file, err = c.readText(reference); err == nil {
			file, err = checked(spec.ParseYAML(c.path(reference), linesAsList(file.Text)))
		}
	case isData(reference):
		file, err = c.readData(reference)
	default:
		c.gap(at.Span(), "these tests are not converted: only YAML, JSON, JSONL and CSV files are read")
	}
	if err != nil {
		c.gap(at.Span(), "these tests are not converted: %v", err)
	} else if extension(reference) != ".csv" {
		for _, item := range itemsOf(file) {
			tests = append(tests, c.test(c.follow(item), false))
		}
	}
	return tests
}

// linesAsList makes a YAML list of JSON Lines, in which each value keeps its line.
func linesAsList(text string) (list []byte) {
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) != "" {
			list = append(list, "- "...)
		}
		list = append(list, strings.TrimLeft(line, " \t")...)
	}
	return list
}

func (c *converter) test(node *spec.Node, isDefault bool) *test {
	c.only(node, "description", "vars", "assert", "threshold", "metadata", "options")
	options := node.Get("options")
	known := []string{"provider", "disableVarExpansion", "disableDefaultAsserts"}
	if isDefault {
		known = append(known, "prefix", "suffix")
	}
	c.only(options, known...)
	t := &test{
		at: node.Span(), description: textOf(node.Get("description")), threshold: c.number(node.Get("threshold")),
		vars: c.mapping(c.follow(node.Get("vars"))), metadata: c.mapping(node.Get("metadata")),
		grader: options.Get("provider"), prefix: textOf(options.Get("prefix")), suffix: textOf(options.Get("suffix")),
		keepsLists:          scalar(options.Get("disableVarExpansion")) == true,
		skipsDefaultAsserts: scalar(options.Get("disableDefaultAsserts")) == true,
	}
	if !isDefault && options.Get("disableVarExpansion") == nil {
		t.keepsLists = c.defaults.keepsLists
	}
	for _, item := range itemsOf(c.follow(node.Get("assert"))) {
		t.assertions = append(t.assertions, c.assertion(item))
	}
	return t
}

func (c *converter) mapping(node *spec.Node) object {
	mapping, isMapping := c.value(node).(object)
	if !isMapping {
		c.only(node)
	}
	return mapping
}

func (t *test) inherit(defaults *test) {
	t.vars, t.metadata = overlay(defaults.vars, t.vars), overlay(defaults.metadata, t.metadata)
	t.threshold, t.grader = cmp.Or(t.threshold, defaults.threshold), cmp.Or(t.grader, defaults.grader)
}

// overlay merges two mappings. A null counts as absent, but still hides what is below it.
func overlay(below, above object) object {
	merged := slices.Clone(below)
	for _, f := range above {
		if i := below.index(f.key); i >= 0 {
			merged[i] = f
		} else {
			merged = append(merged, f)
		}
	}
	return slices.DeleteFunc(merged, func(f field) bool { return f.value == nil })
}
