package dsl

import (
	"cmp"

	"github.com/evalspec/evalspec/spec/shape"
)

func transformList(l *loop) *node {
	elem := l.body.shape
	if l.only != nil && l.body.path != "" {
		elem = narrowed(elem, l.body.path, l.only.ifTrue)
	}
	return &node{shape: l.listOf(elem), eval: func(f *frame) (any, error) {
		list := []any{}
		err := l.each(f, func() (bool, error) {
			v, err := l.collect(f)
			list = append(list, v)
			return false, err
		})
		return list, err
	}}
}

func transformMap(l *loop) *node {
	result := &shape.Shape{Kind: shape.Map, Elem: l.body.shape, MaxItems: l.target.shape.MaxItems}
	return &node{shape: result, eval: func(f *frame) (any, error) {
		object := map[string]any{}
		return object, l.each(f, func() (bool, error) {
			v, err := l.collect(f)
			return false, cmp.Or(err, f.insert(object, f.stack[l.key.slot], v))
		})
	}}
}

func transformMapEntry(l *loop) *node {
	l.expect(l.body, shape.Map)
	return &node{shape: shape.MapOf(elemOf(l.body.shape)), eval: func(f *frame) (any, error) {
		object := map[string]any{}
		return object, l.each(f, func() (bool, error) {
			entries, err := l.collect(f)
			if err == nil && kindOf(entries) != shape.Map {
				err = l.wrongValue(l.body, entries, "an object")
			}
			for _, key := range keysOf(entries) {
				v, _ := fieldOf(entries, key)
				err = cmp.Or(err, f.insert(object, key, v))
			}
			return false, err
		})
	}}
}

func sortBy(l *loop) *node {
	if !isOrdered(l.body.shape) {
		l.wrongShape(l.body, "a number or a string", l.conversionHint(l.body, doubleShape))
	}
	return &node{shape: l.listOf(l.item.shape), eval: func(f *frame) (any, error) {
		var items, keys []any
		err := l.each(f, func() (bool, error) {
			key, err := l.collect(f)
			items, keys = append(items, f.stack[l.item.slot]), append(keys, key)
			return false, err
		})
		if err != nil {
			return nil, err
		}
		sorted, err := f.sorted(items, keys)
		if err != nil {
			return nil, l.errorAt(l.body.expr, err)
		}
		return sorted, nil
	}}
}
