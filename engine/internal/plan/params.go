package plan

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/evalspec/evalspec/dsl"
	"github.com/evalspec/evalspec/spec"
	"github.com/evalspec/evalspec/spec/shape"
	"github.com/evalspec/evalspec/spec/value"
)

// maxCombinations keeps a matrix from compiling, and paying for, more runs than anyone can read.
const maxCombinations = 256

// choice is the value that one combination gives a matrix param.
type choice struct {
	name, label string
	param       spec.Param
}

// combinations crosses the matrix's axes. A param that a flag sets is pinned: to the value
// with that label, or else to the flag's own value.
func (c *compiler) combinations() [][]choice {
	all := [][]choice{nil}
	for _, axis := range c.spec.Matrix {
		name, values := axis.Name.Value, axis.Value
		if len(values) == 0 {
			continue
		}
		wanted, pinned := c.Combination[name]
		if !pinned {
			wanted, pinned = c.Flags.Set[name]
		}
		at := slices.IndexFunc(values, func(v spec.Named[spec.Param]) bool { return v.Name.Value == wanted })
		_, overridden := c.Flags.Params[name]
		switch {
		case pinned && at >= 0:
			values = values[at : at+1]
		case pinned || overridden:
			values = spec.Axis{{Name: spec.Text{Value: wanted}, Value: values[0].Value}}
		}
		if total := len(all) * len(values); total > maxCombinations {
			c.found.Add(axis.Name.Node.Span().Errorf("limit", "with `%s`, the matrix has %s combinations > %d", name, count(total), maxCombinations).
				Hintf("take values out, or split the spec"))
			values = values[:1]
		}
		var crossed [][]choice
		for _, earlier := range all {
			for _, v := range values {
				crossed = append(crossed, append(slices.Clone(earlier), choice{name, v.Name.Value, v.Value}))
			}
		}
		all = crossed
	}
	return all
}

// compileParams settles the params, and with them the variables that everything else may read.
func (b *builder) compileParams(combination []choice) {
	declared := map[string]spec.Param{}
	if b.spec.System != nil {
		for _, entry := range b.spec.System.Params {
			declared[entry.Name.Value] = entry.Value
		}
	}
	for _, chosen := range combination {
		if b.plan.Run.Combination == nil {
			b.plan.Run.Combination = map[string]string{}
		}
		declared[chosen.name], b.plan.Run.Combination[chosen.name] = chosen.param, chosen.label
	}
	b.refuseUnknownFlags(declared)

	b.plan.Params, b.plan.Templates = map[string]any{}, map[string]*dsl.Template{}
	shapes, templates := map[string]*shape.Shape{}, map[string]*spec.Node{}
	for name, param := range declared {
		v, text := b.paramValue(name, param)
		b.plan.Params[name], shapes[name] = v, shape.Infer(v)
		if v == nil {
			shapes[name] = shape.Of(shape.Dyn) // already reported
		}
		if param.Template.IsSet() && text != nil {
			templates[name] = text
		}
	}
	b.declareVariables(shapes, templates)
}

func (b *builder) declareVariables(params map[string]*shape.Shape, templates map[string]*spec.Node) {
	plain := maps.Clone(params)
	maps.DeleteFunc(plain, func(name string, _ *shape.Shape) bool { return templates[name] != nil })
	b.static = b.Env.With(varParams, shape.ObjectOf(plain)).
		Explaining(varEnv, "`env` may be read only in a URL or a header, so that its values are never stored or sent to a model; give other values with --set")
	b.describeMetadata(b.static)
	b.static = b.static.With(varMetadata, shape.Infer(b.plan.Run.Metadata))
	for _, let := range b.spec.Let {
		b.static = b.static.Explaining(let.Name.Value, "a `let` is computed for each output, so only evaluators can read it")
	}
	perRecord := b.static.With(varInput, b.data.Input).
		With(varGeneration, shape.ObjectOf(map[string]*shape.Shape{"index": shape.Of(shape.Int)})).
		Explaining(varOutput, "the task makes `output`, so only evaluators can read it")
	for name, text := range templates {
		if template := b.template(perRecord, text); template != nil {
			b.plan.Templates[name] = template
		}
	}
	b.task = perRecord.With(varParams, shape.ObjectOf(params))
	b.static = b.static.Explaining(varInput, "this value is the same for every record: read `params` or `metadata`")
}

func (b *builder) refuseUnknownFlags(declared map[string]spec.Param) {
	known := slices.Sorted(maps.Keys(declared))
	given := slices.Collect(maps.Keys(b.Flags.Set))
	if b.data.Generations == 0 { // a rescored run brings the params of its source, which this spec need not have
		given = slices.AppendSeq(given, maps.Keys(b.Flags.Params))
	}
	for _, name := range given {
		if _, ok := declared[name]; !ok {
			hint := spec.Suggest(name, known)
			if hint == "" {
				hint = "declare it under `system.params`"
			}
			b.found.Add(spec.Span{File: b.path}.Errorf("unknown-param", "--set names `%s`, which is not a param of this spec", name).Hintf("%s", hint))
		}
	}
}

// paramValue gives a param's value after the flags and, if it is text from a file or a flag, that text's node.
func (b *builder) paramValue(name string, param spec.Param) (any, *spec.Node) {
	file := param.File
	if param.Template.IsSet() {
		file = param.Template
	}
	if v, ok := b.Flags.Params[name]; ok {
		text, _ := v.(string)
		return v, spec.TextNode("params."+name, text)
	}
	typed, isSet := b.Flags.Set[name]
	if isSet && b.isLabel(name, typed) {
		isSet = false
	}
	switch {
	case isSet && file.IsSet() && looksLikePath(typed):
		file = spec.Text{Value: typed, Node: spec.TextNode("--set "+name, typed)}
	case isSet && file.IsSet():
		return typed, spec.TextNode("--set "+name, typed)
	case isSet:
		return b.parseLike(param.Node, name, typed), nil
	case !file.IsSet():
		return b.scalarParam(param.Node), nil
	}
	text, found := b.Sources.Text(file)
	if b.found.Add(found...); text == nil {
		return nil, nil
	}
	if at := strings.Index(text.Text, "${{"); at >= 0 && param.File.IsSet() {
		start := len([]rune(text.Text[:at]))
		b.found.Add(text.Within(start, start+3).Warnf("unrendered-template", "`%s` is plain text, so this is sent as it stands", name).
			Hintf("to fill it in for each record, write {template: %s}", file.Value))
	}
	return text.Text, text
}

func (b *builder) scalarParam(node *spec.Node) any {
	if node == nil || node.Kind != spec.Scalar {
		return nil
	}
	if at := strings.Index(node.Text, "${{"); at >= 0 {
		start := len([]rune(node.Text[:at]))
		b.found.Add(node.Within(start, start+3).Warnf("unrendered-template", "a param is plain text, so this is sent as it stands").
			Hintf("write the template where the param is used, or in a file named by {template: prompt.md}"))
	}
	return node.Value()
}

func (b *builder) isLabel(param, label string) bool {
	return slices.ContainsFunc(b.spec.Matrix, func(axis spec.Named[spec.Axis]) bool {
		return axis.Name.Value == param && slices.Contains(names(axis.Value), label)
	})
}

// looksLikePath keeps `--set prompt=v2.md` from sending the file's name as the prompt.
func looksLikePath(text string) bool {
	return len(filepath.Ext(text)) > 1 && !strings.ContainsAny(text, " \n")
}

// parseLike reads a flag's text as the kind of value that the spec gives the param.
func (b *builder) parseLike(declared *spec.Node, name, typed string) any {
	was := declared.Value()
	if _, isText := was.(string); isText {
		return typed
	}
	v, err := value.Decode([]byte(strings.ToLower(typed))) // True is a boolean here, as it is in the spec
	if err != nil || value.Describe(v) != value.Describe(was) {
		b.found.Add(declared.Span().Errorf("wrong-type", "--set %s=%s is not %s, as this param is", name, typed, value.Describe(was)).
			Hintf("give it a value like %s", declared.Text))
		return was
	}
	return v
}
