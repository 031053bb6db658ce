// Package promptfoo turns a promptfoo config into a spec whose records pass and fail as the config's tests do.
// It follows promptfoo 0.126, and lists whatever it cannot carry over.
package promptfoo

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/evalspec/evalspec/spec"
)

// GapCode is the code of a finding about something that was not converted.
const GapCode = "not-converted"

// Import is a converted config.
type Import struct {
	// Spec is YAML. It is empty if the config could not be read.
	Spec    string
	Records int
	// Findings has an error for each thing that was not converted, and a warning for each that needs a step from the user.
	Findings spec.Diagnostics
}

// converter holds a config as far as it has been read.
type converter struct {
	sources *spec.Sources
	// dir is the folder of the config's file, from which promptfoo resolves paths.
	file, dir string
	found     map[spec.Diagnostic]bool
	// refusal is set if the config is too large to convert.
	refusal spec.Diagnostics

	defaults *test
	tests    []*test
	// hasThresholds is set if some test passes by its score.
	hasThresholds bool
	// table is the CSV file that holds the tests just as a dataset would read them, if there is one.
	table string
	// size counts the bytes of vars and checks, which lists and templates multiply.
	size int

	connections []*connection
	timed       bool
}

// Convert reads the config at path and the files that it names. Paths in the spec are right for the folder specDir.
func Convert(sources *spec.Sources, path, specDir string) Import {
	config, found := sources.YAML(named(path))
	if found.HasErrors() {
		return Import{Findings: withoutExcerpts(found)}
	}
	providers := cmp.Or(config.Get("providers"), config.Get("targets"))
	if providers == nil {
		at := cmp.Or(config.Span(), spec.Span{File: path})
		return Import{Findings: withoutExcerpts(spec.Diagnostics{at.Errorf("not-a-config", "this is not a promptfoo config: it has no `providers`").
			Hintf("name the config itself, which is usually promptfooconfig.yaml")})}
	}
	c := &converter{sources: sources, file: path, dir: filepath.Dir(path), found: map[spec.Diagnostic]bool{}}
	c.only(config, "$schema", "description", "tags", "prompts", "providers", "targets", "tests", "defaultTest", "evaluateOptions")
	if targets := config.Get("targets"); targets != nil && targets != providers {
		c.gap(targets.KeySpan(), "`targets` is not converted beside `providers`")
	}
	c.readTests(config)
	d := draft{specDir: specDir, config: config}
	if c.refusal == nil {
		d.task = c.task(c.prompts(config), c.systems(providers))
		d.evaluators = c.evaluators(d.task)
	}
	if c.refusal != nil {
		return Import{Findings: withoutExcerpts(c.refusal)}
	}
	text := c.write(d)
	return Import{Spec: text, Records: len(c.tests), Findings: c.findings()}
}

// gap lists something that the spec will lack. No message quotes a value, which could be a key.
func (c *converter) gap(at spec.Span, format string, args ...any) {
	c.found[at.Errorf(GapCode, format, args...)] = true
}

// note tells the user of a step that is left to them.
func (c *converter) note(at spec.Span, format string, args ...any) {
	c.found[at.Warnf("to-do", format, args...)] = true
}

// only lists each key of a mapping that is not among the known.
func (c *converter) only(mapping *spec.Node, known ...string) {
	if isNull(mapping) {
		return
	}
	if mapping.Kind != spec.Map {
		c.gap(mapping.Span(), "this is not converted: a mapping was expected")
	}
	for _, entry := range mapping.Entries {
		if !slices.Contains(known, entry.Key.Text) {
			c.gap(entry.Key.Span(), "`%s` is not converted", entry.Key.Text)
		}
	}
}

func (c *converter) findings() (all spec.Diagnostics) {
	for d := range c.found {
		all.Add(d)
	}
	return withoutExcerpts(all).Sorted()
}

// withoutExcerpts keeps the config's lines, which may hold keys, out of logs.
func withoutExcerpts(found spec.Diagnostics) spec.Diagnostics {
	for i := range found {
		found[i].Excerpt = ""
	}
	return found
}
