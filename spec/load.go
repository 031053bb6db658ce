package spec

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// maxIncludes is the most files that one spec may include, directly or not.
const maxIncludes = 100

// includable lists the keys of an included file.
var includable = []string{"include", "evaluators", "run_evaluators", "let", "providers"}

// IsIncludable reports whether an included file may have this key.
func IsIncludable(key string) bool { return key == "evalspec" || slices.Contains(includable, key) }

// Load reads the spec at path with the files that it includes, and reports every mistake that needs no data to find.
// The Spec is nil only if nothing could be parsed; otherwise it holds all that was valid.
func Load(src *Sources, path string) (*Spec, Diagnostics) {
	l := &loader{src: src, checker: checker{strays: map[stray]bool{}}, done: map[string]bool{}, whole: true}
	s := l.read(path, nil)
	if s != nil {
		l.include(s, []string{path})
		l.collect(s)
		if len(l.merged.Evaluators) == 0 && s.Node.Get("evaluators") == nil && len(s.Include) > 0 && l.whole {
			l.add(s.Node.Get("include").KeySpan().Errorf("missing-key", "neither the spec nor the files that it includes have `evaluators`").
				Hintf("add an evaluator, or write `evaluators: {}` to run only the task"))
		}
		s.Evaluators, s.RunEvaluators, s.Let, s.Providers = l.merged.Evaluators, l.merged.RunEvaluators, l.merged.Let, l.merged.Providers
	}
	return s, append(l.unparsed, l.list...).Sorted()
}

var specKey = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^["']?evalspec["']?[ \t]*:`)
})

// IsSpec reports whether data has a top-level `evalspec:` key, even if its YAML is broken.
func IsSpec(data []byte) bool {
	text := cleanText(data)
	if !strings.Contains(text, "evalspec") {
		return false
	}
	if specKey().MatchString(text) {
		return true
	}
	root, _ := parse(newFile("", text)) // the whole may be indented, or in braces
	return root.Get("evalspec") != nil
}

type loader struct {
	checker
	src      *Sources
	unparsed Diagnostics     // from reading and parsing
	merged   Spec            // the includable entries so far
	done     map[string]bool // by identity
	whole    bool            // every included file could be read
}

// read loads one file: the spec, or the file that includedBy names.
func (l *loader) read(path string, includedBy *Node) *Spec {
	f, problems := l.src.open(path, includedBy)
	var root *Node
	if f != nil {
		root, problems = parse(f)
	}
	if l.unparsed.Add(problems...); root == nil {
		return nil
	}
	schema, name := *language().Schema, "the spec"
	if includedBy != nil {
		schema.Properties, schema.Required, name = maps.Clone(schema.Properties), nil, "an included file"
		for key := range schema.Properties {
			if !IsIncludable(key) {
				delete(schema.Properties, key)
			}
		}
	} else if root.Get("include") == nil {
		schema.Required = append(slices.Clone(schema.Required), "evaluators")
	}
	schema.Title = ""
	var s *Spec
	into(decoder{&l.findings}, l.check(&site{node: root, rule: rule{&schema}, name: name}), &s)
	return s
}

// include merges the files that s includes, each after those that it includes itself. chain leads from the spec to s.
func (l *loader) include(s *Spec, chain []string) {
	for _, ref := range s.Include {
		path := ref.Node.Path()
		if i := slices.IndexFunc(chain, func(open string) bool { return identity(open) == identity(path) }); i >= 0 {
			l.add(ref.Node.Span().Errorf("include-cycle", "the includes go in a circle: %s", strings.Join(append(slices.Clone(chain[i:]), path), " → ")).
				Hintf("remove this include"))
			l.whole = false
			continue
		}
		if l.done[identity(path)] {
			continue
		}
		if l.done[identity(path)] = true; len(l.done) > maxIncludes {
			if l.whole = false; len(l.done) == maxIncludes+1 {
				l.add(ref.Node.Span().Errorf("too-many-includes", "a spec may include %d files at most", maxIncludes).Hintf("join some of them"))
			}
			continue
		}
		l.src.noteIncluded(path)
		included := l.read(path, ref.Node)
		if included == nil {
			l.whole = false
			continue
		}
		l.include(included, append(slices.Clip(chain), path))
		l.collect(included)
	}
}

// identity is the same for two spellings of one path.
func identity(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return filepath.Clean(path)
}

func (l *loader) collect(s *Spec) {
	all := &l.merged
	all.Evaluators = join(&l.findings, "evaluator", all.Evaluators, s.Evaluators)
	all.RunEvaluators = join(&l.findings, "run evaluator", all.RunEvaluators, s.RunEvaluators)
	all.Let = join(&l.findings, "let", all.Let, s.Let)
	all.Providers = join(&l.findings, "provider", all.Providers, s.Providers)
}

// join appends the entries whose names are new, and reports the others.
func join[T any](f *findings, what string, all, more []Named[T]) []Named[T] {
	first := make(map[string]*Node, len(all))
	for _, entry := range all {
		first[entry.Name.Value] = entry.Name.Node
	}
	for _, entry := range more {
		if earlier, clashes := first[entry.Name.Value]; !clashes {
			all = append(all, entry)
		} else if !f.isFull() {
			place := earlier.Span()
			f.add(entry.Name.Node.Span().Errorf("include-clash", "the %s `%s` is also defined in %s, on line %d", what, brief(entry.Name.Value), place.File, place.Line).
				Hintf("rename or remove one; an included entry cannot be overridden"))
		}
	}
	return all
}
