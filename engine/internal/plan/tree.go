package plan

import (
	"context"
	"strings"

	"github.com/evalspec/evalspec/dsl"
	"github.com/evalspec/evalspec/spec"
)

// Tree is a YAML value whose strings may be templates. A nil Tree renders as null.
type Tree struct {
	literal  any
	template *dsl.Template
	kind     spec.NodeKind
	keys     []string
	children []*Tree
}

// tree compiles a value.
func (c *compiler) tree(env *dsl.Env, node *spec.Node) *Tree {
	if node == nil {
		return nil
	}
	t := &Tree{kind: node.Kind}
	for _, item := range node.Items {
		t.children = append(t.children, c.tree(env, item))
	}
	for _, entry := range node.Entries {
		t.keys = append(t.keys, entry.Key.Text)
		t.children = append(t.children, c.tree(env, entry.Value))
	}
	if node.Kind != spec.Scalar {
		return t
	}
	if !strings.Contains(node.Text, "${{") {
		t.literal = node.Value()
	} else {
		t.template = c.template(env, node)
	}
	return t
}

// Render gives the value, in which each template's result stays one value.
func (t *Tree) Render(ctx context.Context, vars dsl.Vars) (any, error) {
	switch {
	case t == nil:
		return nil, nil
	case t.template != nil:
		return t.template.Eval(ctx, vars)
	case t.kind == spec.Scalar:
		return t.literal, nil
	}
	values := make([]any, len(t.children))
	for i, child := range t.children {
		var err error
		if values[i], err = child.Render(ctx, vars); err != nil {
			return nil, err
		}
	}
	if t.kind == spec.List {
		return values, nil
	}
	object := make(map[string]any, len(values))
	for i, key := range t.keys {
		object[key] = values[i]
	}
	return object, nil
}
