package dsl

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/evalspec/evalspec/spec/shape"
)

// NameKind tells what a Name stands for.
type NameKind int

// The kinds of name.
const (
	VariableName NameKind = iota
	FieldName
	FunctionName
	MethodName
)

// Name is a variable, a field or a function, for an editor.
type Name struct {
	Text string
	Kind NameKind
	// Type is in words, such as "a list of strings". For a call, it tells how to write one.
	Type string
	// Doc and LackedBy are those of a field.
	Doc, LackedBy string
	// Fields are those of an object, or of a list's objects.
	Fields []Name
}

// Choice is the names that can stand at one place in an expression.
type Choice struct {
	// Start and End are around the name that is there, or what has been typed of it. They count code points.
	Start, End int
	// Quote is set if that name is in a string, as in input["Best Answer"].
	Quote rune
	Names []Name
}

// IsIdentifier reports whether a field of this name can be written after a dot.
func IsIdentifier(name string) bool { return isIdentifier(name) && CheckName(name) == nil }

// TemplateChoiceAt is ChoiceAt for a template. Outside ${{ }} it has no names.
func (e *Env) TemplateChoiceAt(source string, at int) Choice {
	text := []rune(source)
	for start := 0; start+len(opener) <= at; start++ {
		if !hasPrefixAt(text, start, opener) {
			continue
		}
		start += len(opener)
		end, _ := expressionEnd(text, start)
		if at <= end {
			choice := e.ChoiceAt(string(text[start:end]), at-start)
			choice.Start, choice.End = choice.Start+start, choice.End+start
			return choice
		}
		start = end - 1
	}
	return Choice{}
}

// ChoiceAt returns the names that fit at an offset, in code points, of an expression that may be half typed.
func (e *Env) ChoiceAt(source string, at int) Choice {
	text := []rune(source)
	if _, depth := tokenize(text); len(text) > maxSourceLength || depth > maxNesting {
		return Choice{}
	}
	before := &typed{text: text}
	before.tokens, _ = tokenize(text[:at])
	choice, count := Choice{Start: at, End: at}, len(before.tokens)
	if before.endsInComment(at) {
		return Choice{}
	}
	if count > 0 && before.tokens[count-1].end == at {
		switch last := before.tokens[count-1]; {
		case last.unclosed && isQuote(text[last.start]):
			choice = Choice{Start: last.start + 1, End: at, Quote: text[last.start]}
			if whole := nextToken(text, last.start); !whole.unclosed {
				choice.End = whole.end - 1
			}
			count--
		case isIdentifier(last.text):
			choice.Start = last.start
			count--
		case last.unclosed || isDigit(text[last.start]):
			return Choice{}
		}
	}
	for choice.Quote == 0 && choice.End < len(text) && isWordRune(text[choice.End]) {
		choice.End++
	}
	before.tokens = before.tokens[:count]
	choice.Names = before.scope(e).namesAfter(before, choice.Quote != 0)
	return choice
}

func (e *Env) namesAfter(before *typed, quoted bool) []Name {
	last := len(before.tokens) - 1
	if before.is(last, "?") && (before.is(last-1, ".") || before.is(last-1, "[")) {
		last--
	}
	switch {
	case quoted && before.is(last, "["):
		return fieldsOf(before.shapeEndingAt(e, last-1))
	case quoted:
		return nil
	case !before.is(last, "."):
		var names []Name
		for _, name := range slices.Sorted(maps.Keys(e.variables)) {
			names = append(names, valueName(name, VariableName, e.variables[name]))
		}
		return append(names, e.functionsIn("")...)
	}
	if !before.endsOperand(last - 1) {
		return nil
	}
	if before.operandStart(last-1) == last-1 && e.variables[before.tokens[last-1].text] == nil {
		if library := e.functionsIn(before.tokens[last-1].text + "."); library != nil {
			return library
		}
	}
	holder := before.shapeEndingAt(e, last-1)
	return append(fieldsOf(holder), e.methodsOf(holder)...)
}

func valueName(text string, kind NameKind, s *shape.Shape) Name {
	s = cmp.Or(s, dynShape)
	name := Name{Text: text, Kind: kind, Type: typeInWords(s)}
	if s.Kind == shape.List {
		s = elemOf(s)
	}
	for _, field := range slices.Sorted(maps.Keys(s.Fields)) {
		name.Fields = append(name.Fields, Name{Text: field, Kind: FieldName, Type: typeInWords(s.Fields[field].Shape)})
	}
	return name
}

func typeInWords(s *shape.Shape) string {
	if s = cmp.Or(s, dynShape); s.Nullable && s.Kind != shape.Null && s.Kind != shape.Dyn {
		return describe(s) + " or null"
	}
	return describe(s)
}

func fieldsOf(holder *shape.Shape) (names []Name) {
	if holder.Kind == optionalKind {
		holder = elemOf(holder)
	}
	for _, text := range slices.Sorted(maps.Keys(holder.Fields)) {
		field := holder.Fields[text]
		name := valueName(text, FieldName, field.Shape)
		name.Doc, name.LackedBy = field.Doc, field.LackedBy
		names = append(names, name)
	}
	return names
}

// functionsIn lists the functions whose names have a prefix, without it.
func (e *Env) functionsIn(prefix string) (names []Name) {
	for _, name := range e.Functions() {
		if rest, isIn := strings.CutPrefix(name, prefix); isIn {
			names = append(names, Name{Text: rest, Kind: FunctionName, Type: usage(name, e.functions[callee{name: name}], 0)})
		}
	}
	return names
}

func (e *Env) methodsOf(target *shape.Shape) (names []Name) {
	for _, name := range e.Methods() {
		fitting := slices.DeleteFunc(slices.Clone(e.functions[callee{name, true}]), func(s *signature) bool {
			return !fits(s.params[0], target, new(*shape.Shape))
		})
		if len(fitting) > 0 || macros()[callee{name, true}] != nil && macroFits(name, target) {
			names = append(names, Name{Text: name, Kind: MethodName, Type: usage(name, fitting, 1)})
		}
	}
	return names
}

func macroFits(name string, target *shape.Shape) bool {
	switch name {
	case "or", "orValue", "optMap", "optFlatMap":
		return mayBe(target, optionalKind)
	case "sort":
		return mayBe(target, shape.List)
	}
	_, _, loops := loopShapes(target, 1)
	return loops
}

// usage spells the ways to call a function, less the first `skipped` parameters. A macro has no signatures.
func usage(name string, signatures []*signature, skipped int) string {
	if len(signatures) == 0 {
		return name + "(" + macroParams(name[strings.LastIndexByte(name, '.')+1:]) + ")"
	}
	var forms []string
	for _, s := range signatures {
		var params []string
		for _, param := range s.params[skipped:] {
			params = append(params, describe(param))
		}
		if form := name + "(" + strings.Join(params, ", ") + ") gives " + describe(s.result); !slices.Contains(forms, form) {
			forms = append(forms, form)
		}
	}
	return strings.Join(forms, "\n")
}
