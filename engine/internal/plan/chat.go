package plan

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/evalspec/evalspec/dsl"
	"github.com/evalspec/evalspec/engine/internal/model"
	"github.com/evalspec/evalspec/spec"
	"github.com/evalspec/evalspec/spec/shape"
	"github.com/evalspec/evalspec/spec/value"
)

// Chat is a request to a model.
type Chat struct {
	Model  Model
	schema []byte

	messages, temperature, maxTokens, seed, tools, extra *Tree
}

func (b *builder) compileChat(s *spec.Chat, schema *shape.Schema) *Chat {
	chat := &Chat{
		Model:       b.model(s.Model),
		messages:    b.typedTree(s.Messages, shape.List),
		temperature: b.typedTree(s.Temperature, numberKinds...),
		maxTokens:   b.typedTree(s.MaxTokens, numberKinds...),
		seed:        b.typedTree(s.Seed, numberKinds...),
		tools:       b.typedTree(s.Tools, shape.List),
		extra:       b.typedTree(s.Extra, shape.Object, shape.Map),
	}
	if schema != nil {
		chat.schema = schema.JSON()
	}
	if s.Extra != nil {
		for _, entry := range s.Extra.Entries {
			if err := model.CheckExtra(entry.Key.Text); err != nil {
				b.found.Add(entry.Key.Span().Errorf("bad-value", "%v", err).Hintf("remove it"))
			}
		}
	}
	if s.Messages != nil {
		for i, item := range s.Messages.Items {
			chat.messages.children[i].keepTypedText(item)
		}
	}
	return chat
}

// keepTypedText makes `- user: 1.10` say 1.10, as a message is text whatever it looks like.
func (t *Tree) keepTypedText(message *spec.Node) {
	for i, entry := range message.Entries {
		if content := t.children[i]; (len(message.Entries) == 1 || entry.Key.Text == "content") && content.literal != nil {
			content.literal = entry.Value.Text
		}
	}
}

// typedTree compiles a value that, if it is one whole template, must give one of the wanted kinds.
func (b *builder) typedTree(node *spec.Node, want ...shape.Kind) *Tree {
	tree := b.tree(b.task, node)
	if tree != nil && tree.template != nil && !fits(tree.template.Shape(), want...) {
		b.found.Add(dsl.Diagnose(node, []dsl.Problem{wrongType(node.Text, tree.template.Shape(), want)})...)
	}
	return tree
}

// Render gives the request for one generation.
func (c *Chat) Render(ctx context.Context, vars dsl.Vars) (model.Chat, error) {
	chat := model.Chat{Schema: c.schema}
	err := errors.Join(
		renderInto(ctx, vars, "messages", c.messages, &chat.Messages, messagesOf),
		renderInto(ctx, vars, "temperature", c.temperature, &chat.Temperature, numberOf),
		renderInto(ctx, vars, "max_tokens", c.maxTokens, &chat.MaxTokens, integerOf),
		renderInto(ctx, vars, "seed", c.seed, &chat.Seed, integerOf),
		renderInto(ctx, vars, "tools", c.tools, &chat.Tools, as[[]any]("a list")),
		renderInto(ctx, vars, "extra", c.extra, &chat.Extra, as[map[string]any]("a map")),
	)
	return chat, err
}

func (c *Chat) size(ctx context.Context, vars dsl.Vars) (int, error) {
	if c.messages == nil {
		return 0, nil // already reported
	}
	chat, err := c.Render(ctx, vars)
	if err != nil {
		return 0, err
	}
	encoded, err := value.Encode([]any{chat.Messages, chat.Tools})
	return len(encoded) + len(chat.Schema), err
}

func renderInto[T any](ctx context.Context, vars dsl.Vars, key string, tree *Tree, into *T, convert func(any) (T, error)) error {
	if tree == nil {
		return nil
	}
	v, err := tree.Render(ctx, vars)
	if err == nil {
		*into, err = convert(v)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	return nil
}

func as[T any](wanted string) func(any) (T, error) {
	return func(v any) (T, error) {
		converted, ok := v.(T)
		if !ok {
			return converted, fmt.Errorf("it is %s, not %s", value.Describe(v), wanted)
		}
		return converted, nil
	}
}

func numberOf(v any) (*float64, error) {
	n, ok := value.Number(v)
	if !ok {
		return nil, fmt.Errorf("it is %s, not a number", value.Describe(v))
	}
	return &n, nil
}

func integerOf(v any) (*int64, error) {
	if n, ok := v.(int64); ok {
		return &n, nil
	}
	n, err := numberOf(v)
	if err != nil {
		return nil, err
	}
	if *n != math.Trunc(*n) {
		return nil, fmt.Errorf("%v is not a whole number", *n)
	}
	return new(int64(*n)), nil
}
