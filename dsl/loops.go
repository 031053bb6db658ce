package dsl

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/google/cel-go/common/ast"

	"github.com/evalspec/evalspec/spec/shape"
)

// loopForm says which arguments a loop takes: its variables, perhaps a filter, and its body.
type loopForm struct {
	minVariables, maxVariables int
	filters                    bool
}

// loop goes over a list's items or an object's sorted keys. With two variables it gives the index or
// key, and the value.
type loop struct {
	*compiler
	target     *node
	key, item  *local // key is nil with one variable
	only, body *node  // only is nil without a filter
}

func looping(form loopForm, build func(*loop) *node) macro {
	return func(c *compiler, e ast.Expr, target *node, args []ast.Expr, in scope) *node {
		variables := len(args) - 1
		if form.filters && variables == form.maxVariables+1 {
			variables--
		}
		if variables < form.minVariables || variables > form.maxVariables {
			return c.misused(e)
		}
		key, item, loops := loopShapes(target.shape, variables)
		if !loops {
			c.wrongShape(target, "a list or an object", c.conversionHint(target, shape.Of(shape.List)))
		}
		l, before := &loop{compiler: c, target: target}, len(c.outer)
		if variables == 2 {
			in = c.declare(args[0], key, in)
			l.key = in.local
		}
		in = c.declare(args[variables-1], item, in)
		l.item = in.local
		if len(args) == variables+2 {
			l.only = c.condition(args[variables], in)
			in = in.assuming(l.only.ifTrue)
		}
		l.body = c.compile(args[len(args)-1], in)
		n := build(l)
		parts := []*node{target}
		for _, read := range c.outer[before:min(len(c.outer), before+maxParts)] {
			part := *read
			part.guarded = true // the body may have tested for it
			parts = append(parts, &part)
		}
		n.parts = append(parts, n.parts...)
		return n
	}
}

// loopShapes types the variables of a loop over target, and reports whether there can be such a loop.
func loopShapes(target *shape.Shape, variables int) (key, item *shape.Shape, loops bool) {
	switch kind := family(target.Kind); {
	case kind == shape.List:
		return intShape, elemOf(target), true
	case kind == shape.Map && variables == 2:
		return stringShape, elemOf(target), true
	case kind == shape.Map:
		return stringShape, stringShape, true
	}
	return dynShape, dynShape, target.Kind == shape.Dyn
}

// each sets the variables and calls visit for each item that passes the filter, until visit is done.
func (l *loop) each(f *frame, visit func() (done bool, err error)) error {
	container, err := l.target.eval(f)
	if err != nil {
		return err
	}
	list, isList := asList(container)
	if !isList {
		if kindOf(container) != shape.Map {
			return l.wrongValue(l.target, container, "a list or an object")
		}
		list = texts(keysOf(container))
		f.steps += list.Len()
	}
	f.allowFor(list)
	for i := range list.Len() {
		item, err := read(list.At(i))
		if err = cmp.Or(err, f.spend(1)); err != nil {
			return err
		}
		if l.key != nil && isList {
			f.stack[l.key.slot] = int64(i)
		} else if l.key != nil {
			f.stack[l.key.slot] = item
			item, _ = fieldOf(container, item.(string))
		}
		f.stack[l.item.slot] = item
		if l.only != nil {
			if passes, err := l.test(f, l.only); err != nil {
				return err
			} else if !passes {
				continue
			}
		}
		if done, err := visit(); done || err != nil {
			return err
		}
	}
	return nil
}

// test evaluates a condition. Nothing that it built is held afterwards.
func (l *loop) test(f *frame, condition *node) (bool, error) {
	held := f.held
	truth, err := l.truth(f, condition)
	f.held = held
	return truth, err
}

// collect evaluates the body for a result that is kept.
func (l *loop) collect(f *frame) (any, error) {
	held := f.held
	v, err := l.body.eval(f)
	switch x := v.(type) {
	case nil, bool, int64, float64:
		f.held = held
	case string:
		if f.held > held+len(x) { // a copy lets go of the longer text that it may be cut from
			v, f.held = strings.Clone(x), held+len(x)
		}
	}
	return v, cmp.Or(err, f.hold(itemBytes))
}

// quantifier builds `exists`, for which true is decisive, and `all`. Errors count as in `||` and `&&`.
func quantifier(decisive bool) func(*loop) *node {
	return func(l *loop) *node {
		l.expect(l.body, shape.Bool)
		n := &node{shape: boolShape, eval: func(f *frame) (any, error) {
			var decided bool
			var failure error
			err := l.each(f, func() (bool, error) {
				truth, err := l.test(f, l.body)
				decided, failure = err == nil && truth == decisive, cmp.Or(failure, err)
				return decided, nil
			})
			if decided {
				return decisive, nil
			}
			return !decisive, cmp.Or(err, failure)
		}}
		n.parts = []*node{l.deciding(decisive)}
		return n
	}
}

// deciding is the selection, as a part of an explanation.
func (l *loop) deciding(wanted bool) *node {
	label := "items that fail"
	if wanted {
		label = "items that match"
	}
	return &node{shape: dynShape, label: label, eval: l.selection(wanted)}
}

// selection lists the items for which the body has this value.
func (l *loop) selection(wanted bool) evalFunc {
	return func(f *frame) (any, error) {
		selected := []any{}
		err := l.each(f, func() (bool, error) {
			truth, err := l.test(f, l.body)
			if err != nil || truth != wanted {
				return false, err
			}
			selected = append(selected, f.stack[l.item.slot])
			return false, f.hold(itemBytes)
		})
		return selected, err
	}
}

func exactlyOne(l *loop) *node {
	l.expect(l.body, shape.Bool)
	selection := l.deciding(true)
	return &node{shape: boolShape, parts: []*node{selection}, eval: func(f *frame) (any, error) {
		selected, err := selection.eval(f)
		return len(selected.([]any)) == 1, err
	}}
}

func (l *loop) listOf(elem *shape.Shape) *shape.Shape {
	return &shape.Shape{Kind: shape.List, Elem: elem, MaxItems: l.target.shape.MaxItems}
}

func filter(l *loop) *node {
	l.expect(l.body, shape.Bool)
	return &node{shape: l.listOf(narrowed(l.item.shape, l.item.path(), l.body.ifTrue)), eval: l.selection(true)}
}

// narrowed returns the shape of the value at path, given that the present paths exist.
func narrowed(s *shape.Shape, path string, present []string) *shape.Shape {
	if s == nil || s.Kind != shape.Object || !slices.ContainsFunc(present, func(p string) bool { return strings.HasPrefix(p, path+".") }) {
		return s
	}
	object := *s
	object.Fields = maps.Clone(s.Fields)
	for name, field := range s.Fields {
		inner := fieldPath(path, name)
		if slices.Contains(present, inner) {
			field.LackedBy = ""
		}
		field.Shape = narrowed(field.Shape, inner, present)
		object.Fields[name] = field
	}
	return &object
}
