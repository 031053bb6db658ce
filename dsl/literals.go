package dsl

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/cel-go/common/ast"

	"github.com/evalspec/evalspec/spec/shape"
)

func constant(v any, s *shape.Shape) *node {
	return &node{shape: s, constant: true, value: v, eval: func(*frame) (any, error) { return v, nil }}
}

func literal(e ast.Expr) *node {
	v, _ := fromCEL(e.AsLiteral()) // every literal has a value
	if kindOf(v) == uintKind {
		return constant(v, intShape)
	}
	return constant(v, shape.Of(kindOf(v)))
}

// folded builds a list or an object of constants once.
func (c *compiler) folded(e ast.Expr, n *node, inputs []*node) *node {
	if slices.ContainsFunc(inputs, func(input *node) bool { return !input.constant }) {
		return n
	}
	v, err := n.eval(&frame{ctx: context.Background()})
	if err != nil {
		return c.fail(c.spanOf(e), codeType, "", "%v", err)
	}
	return constant(v, n.shape)
}

// entryShape returns what a node adds to a list or an object; after `?`, its content.
func (c *compiler) entryShape(n *node, marked bool) *shape.Shape {
	if !marked {
		return n.shape
	}
	c.expect(n, optionalKind)
	return elemOf(n.shape)
}

func (s *source) entry(f *frame, n *node, marked bool) (optional, error) {
	v, err := n.eval(f)
	if err != nil || !marked {
		return optional{v, true}, err
	}
	o, ok := v.(optional)
	if !ok {
		return o, s.wrongValue(n, v, "an optional value")
	}
	return o, nil
}

func (c *compiler) list(e ast.Expr, in scope) *node {
	items := c.compileAll(e.AsList().Elements(), in)
	result := &shape.Shape{Kind: shape.List, MaxItems: len(items)}
	marked := make([]bool, len(items))
	for i, item := range items {
		marked[i] = e.AsList().IsOptional(int32(i))
		result.Elem = join(result.Elem, c.entryShape(item, marked[i]))
	}
	return c.folded(e, &node{shape: result, parts: items, eval: func(f *frame) (any, error) {
		list := make([]any, 0, len(items))
		for i, item := range items {
			entry, err := c.entry(f, item, marked[i])
			if err != nil {
				return nil, err
			}
			if entry.present {
				list = append(list, entry.value)
			}
		}
		return list, f.hold(len(list) * itemBytes)
	}}, items)
}

func (c *compiler) object(e ast.Expr, in scope) *node {
	var keys, fields []*node
	var marked []bool
	result, computed := &shape.Shape{Kind: shape.Object, Fields: map[string]shape.Field{}}, false
	var elem *shape.Shape
	for _, entry := range e.AsMap().Entries() {
		pair := entry.AsMapEntry()
		key, field := c.compile(pair.Key(), in), c.compile(pair.Value(), in)
		keys, fields, marked = append(keys, key), append(fields, field), append(marked, pair.IsOptional())
		declared := shape.Field{Shape: c.entryShape(field, pair.IsOptional())}
		if pair.IsOptional() {
			declared.LackedBy = "an object for which its value is absent"
		}
		elem = join(elem, declared.Shape)
		name, known := c.constantKey(key)
		computed = computed || !known
		result.Fields[name] = declared
	}
	if computed || len(keys) == 0 {
		result = shape.MapOf(elem)
	}
	result.MaxItems = len(keys)
	return c.folded(e, &node{shape: result, parts: fields, combines: true, eval: func(f *frame) (any, error) {
		object := make(map[string]any, len(keys))
		for i := range keys {
			key, err := keys[i].eval(f)
			if err != nil {
				return nil, err
			}
			entry, err := c.entry(f, fields[i], marked[i])
			if err == nil && entry.present {
				err = f.insert(object, key, entry.value)
			}
			if err != nil {
				return nil, err
			}
		}
		return object, nil
	}}, slices.Concat(keys, fields))
}

// constantKey checks that a node can be a key, and returns the key if it is known already.
func (c *compiler) constantKey(key *node) (name string, known bool) {
	if !mayBe(key.shape, shape.Double) && !mayBe(key.shape, shape.Bool) && !mayBe(key.shape, shape.String) {
		c.expect(key, shape.String)
		key.constant = false
	}
	name, err := keyText(key.value)
	return name, key.constant && err == nil
}

func (f *frame) insert(object map[string]any, key, v any) error {
	name, err := keyText(key)
	if err != nil {
		return err
	}
	if _, taken := object[name]; taken {
		return fmt.Errorf("the key %s is given twice", show(name))
	}
	object[name] = v
	return f.hold(fieldBytes)
}
