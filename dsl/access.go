package dsl

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"

	"github.com/evalspec/evalspec/spec"
	"github.com/evalspec/evalspec/spec/shape"
)

// accessMode says what to do about a field or an item that is not there.
type accessMode int

const (
	required  accessMode = iota // x.f, an error
	ifPresent                   // x.?f, an empty optional
	tested                      // has(x.f), false
)

var errNoMembers = errors.New("the value has no such members")

// access compiles x.f and x[k] in each mode.
func (c *compiler) access(e ast.Expr, in scope, mode accessMode) *node {
	var holder, key *node
	if e.Kind() == ast.SelectKind {
		holder, key = c.compile(e.AsSelect().Operand(), in), constant(e.AsSelect().FieldName(), stringShape)
		key.expr = e
	} else {
		holder, key = c.compile(e.AsCall().Args()[0], in), c.compile(e.AsCall().Args()[1], in)
	}
	n := &node{path: pathOf(holder, key), parts: []*node{holder}}
	container := holder.shape
	if container.Kind == optionalKind {
		container, mode = elemOf(container), max(mode, ifPresent)
	}
	var lackedBy string
	n.shape, lackedBy = c.memberShape(holder, container, key)
	c.noteField(holder, key)
	switch mode {
	case required:
		if lackedBy != "" && !slices.Contains(in.present, n.path) {
			c.fail(c.nameSpan(key.expr), codeOptionalField, c.guardHint(e, holder, key), "%s is missing from %s", c.quote(e), lackedBy)
		}
		n.eval = c.readMember(holder, key)
	case ifPresent:
		n.shape, n.ifTrue = optionalOf(n.shape), withPath(holder.ifTrue, n.path)
		n.eval = func(f *frame) (any, error) {
			return c.findMember(f, holder, key, func(kind shape.Kind) bool { return kind == shape.Null })
		}
	case tested:
		n.shape, n.ifTrue, n.path, n.parts = boolShape, withPath(holder.ifTrue, n.path), "", nil
		lenient := func(kind shape.Kind) bool { return !in.negated || kind == shape.Null && container.Nullable }
		n.eval = func(f *frame) (any, error) {
			member, err := c.findMember(f, holder, key, lenient)
			return member.present, err
		}
	}
	return n
}

func (c *compiler) has(e ast.Expr, _ *node, args []ast.Expr, in scope) *node {
	if len(args) == 1 {
		accessors := []string{operators.Index, operators.OptIndex, operators.OptSelect}
		if args[0].Kind() == ast.SelectKind || slices.Contains(accessors, args[0].AsCall().FunctionName()) {
			before := len(c.outer)
			n := c.access(args[0], in, tested)
			c.outer = c.outer[:before] // a test reads no value
			return n
		}
	}
	return c.fail(c.spanOf(e), codeType, "write `has(x.field)` or `has(x[\"a field\"])`", "`has` takes one field")
}

func pathOf(holder, key *node) string {
	name, err := keyText(key.value)
	switch {
	case holder.path != "" && key.constant && err == nil:
		return fieldPath(holder.path, name)
	case holder.path != "" && key.path != "":
		return holder.path + "[" + key.path + "]"
	}
	return ""
}

func fieldPath(path, name string) string { return path + "." + strconv.Quote(name) }

func withPath(paths []string, path string) []string {
	if path == "" {
		return paths
	}
	return append(slices.Clip(paths), path)
}

// noteField narrows the read of a whole variable to one of its fields.
func (c *compiler) noteField(holder, key *node) {
	if name, isName := key.value.(string); isName && holder.read > 0 {
		read := &c.reads[holder.read-1]
		read.Field = name
		if at := c.nameToken(key.expr); c.tokens[at].start > read.Start {
			if at+1 < len(c.tokens) && c.tokens[at+1].text == "]" && c.tokens[c.tokens[at+1].partner].start > read.Start {
				at++
			}
			read.End = c.tokens[at].end
		}
	}
}

func (c *compiler) memberShape(holder *node, container *shape.Shape, key *node) (member *shape.Shape, lackedBy string) {
	name, isName := key.value.(string)
	switch {
	case container.Kind == shape.Dyn:
		return dynShape, ""
	case family(container.Kind) == shape.Map:
		name, known := c.constantKey(key)
		if !known || container.Kind == shape.Map {
			return elemOf(container), ""
		}
		field, exists := container.Fields[name]
		if !exists {
			hint := spec.Suggest(name, slices.Sorted(maps.Keys(container.Fields)))
			c.fail(c.nameSpan(key.expr), codeUnknownField, hint, "%s has no field `%s`", c.quote(holder.expr), name)
		}
		return cmp.Or(field.Shape, dynShape), field.LackedBy
	case isName:
		hint := c.conversionHint(holder, shape.Of(shape.Map))
		if name == "length" || name == "size" {
			hint = "write `size(" + c.textOf(holder.expr) + ")`"
		} else if container.Kind == shape.List {
			hint = "take one item with `[0]`, or the field of each with `.map(x, x." + name + ")`"
		}
		c.fail(c.nameSpan(key.expr), codeUnknownField, hint, "%s is %s, so it has no field `%s`", c.quote(holder.expr), describe(container), name)
	case container.Kind == shape.List:
		c.expect(key, shape.Int)
		if index, isIndex := key.value.(int64); isIndex && index < 0 {
			c.fail(c.spanOf(key.expr), codeType, "for the last item, write `.last().value()`", "an index cannot be negative")
		}
		return elemOf(container), ""
	default:
		c.wrongShape(holder, "a list or an object", c.conversionHint(holder, shape.Of(shape.List)))
	}
	return dynShape, ""
}

func (c *compiler) guardHint(e ast.Expr, holder, key *node) string {
	name, _ := keyText(key.value)
	optional := ".?" + name
	if CheckName(name) != nil {
		optional = "[?" + strconv.Quote(name) + "]"
	}
	return fmt.Sprintf("test for it with `has(%s)`, or give a fallback with `%s%s.orValue(...)`", c.textOf(e), c.textOf(holder.expr), optional)
}

func (s *source) readMember(holder, key *node) evalFunc {
	return func(f *frame) (any, error) {
		container, k, err := both(f, holder, key)
		if err != nil {
			return nil, err
		}
		member, found, err := memberOf(container, k)
		if !found {
			return nil, s.noMember(holder, container, k, err)
		}
		return read(member)
	}
}

// findMember looks for a member that may be absent. A value that can have no such member is an
// error, unless its kind is one to be lenient with.
func (s *source) findMember(f *frame, holder, key *node, lenient func(shape.Kind) bool) (optional, error) {
	container, k, err := both(f, holder, key)
	if err != nil {
		return optional{}, err
	}
	if o, chained := container.(optional); chained {
		if container = o.value; !o.present {
			return optional{}, nil
		}
	}
	member, found, err := memberOf(container, k)
	if err != nil && (!errors.Is(err, errNoMembers) || !lenient(kindOf(container))) {
		return optional{}, s.noMember(holder, container, k, err)
	}
	failure, failed := member.(error)
	if failed && kindOf(container) == shape.List {
		return optional{}, failure
	}
	if failed || !found {
		return optional{}, nil
	}
	return optional{member, true}, nil
}

// memberOf returns a field or an item. The error is for a container and a key that do not go together.
func memberOf(container, key any) (member any, found bool, err error) {
	name, isName := key.(string)
	switch kind := kindOf(container); {
	case kind == shape.Map:
		if !isName {
			if name, err = keyText(key); err != nil {
				return nil, false, err
			}
		}
		member, found = fieldOf(container, name)
		return member, found, nil
	case kind != shape.List || isName:
		return nil, false, errNoMembers
	}
	index, whole := wholeNumber(key)
	if !whole {
		return nil, false, fmt.Errorf("an index must be a whole number, not %s", show(key))
	}
	if list, _ := asList(container); 0 <= index && index < int64(list.Len()) {
		return list.At(int(index)), true, nil
	}
	return nil, false, nil
}

func (s *source) noMember(holder *node, container, key any, cause error) error {
	wanted := "item " + show(key)
	name, isName := key.(string)
	if isName {
		wanted = "field `" + shorten(name, 80) + "`"
	}
	list, isList := asList(container)
	switch {
	case errors.Is(cause, errNoMembers):
		return fmt.Errorf("%s is %s, so it has no %s", s.quote(holder.expr), describeValue(container), wanted)
	case cause != nil:
		return s.errorAt(holder.expr, cause)
	case isList:
		return fmt.Errorf("%s has no %s: its size is %d", s.quote(holder.expr), wanted, list.Len())
	}
	return fmt.Errorf("%s has no %s", s.quote(holder.expr), wanted)
}
