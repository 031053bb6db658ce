package spec

import (
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/evalspec/evalspec/spec/value"
)

// maxAliasedBytes bounds the text that aliases may add to a file.
const maxAliasedBytes = 128 << 20

// builder turns yaml.v3's tree into Nodes, resolving aliases and merges.
type builder struct {
	findings
	draft    *draft
	cursor   *cursor
	anchors  map[*yaml.Node]anchored // present once the anchor's value is complete
	total    extent                  // of all that was built, as if aliases were written out
	aliased  extent
	depth    int
	inFlow   bool
	exceeded bool
}

type extent struct{ values, bytes, depth int }

type anchored struct {
	node *Node
	extent
}

func newBuilder(d *draft) *builder {
	return &builder{draft: d, cursor: d.cursor(), anchors: map[*yaml.Node]anchored{}}
}

func (b *builder) build(y *yaml.Node) *Node {
	n := &Node{file: b.draft.file, offset: b.cursor.seek(y.Line, y.Column)}
	if b.exceeded = b.exceeded || b.isFull() || b.draft.isFull(); b.exceeded {
		return n
	}
	if y.Kind == yaml.AliasNode {
		return b.alias(y, n)
	}
	before := b.total
	b.total = extent{before.values + 1, before.bytes + len(y.Value), b.depth}
	b.skipProperties(y, n)
	if y.Kind == yaml.ScalarNode {
		b.scalar(y, n)
	} else {
		b.collection(y, n)
	}
	if y.Anchor != "" {
		b.anchors[y] = anchored{n, extent{b.total.values - before.values, b.total.bytes - before.bytes, b.total.depth - b.depth}}
	}
	b.total.depth = max(b.total.depth, before.depth)
	return n
}

// skipProperties moves a node's offset past its anchor and its tag.
func (b *builder) skipProperties(y *yaml.Node, n *Node) {
	text := b.draft.file.text
	if y.Kind == yaml.MappingNode && len(y.Content) > 0 && y.Content[0].Line == y.Line && y.Content[0].Column == y.Column {
		return // any that stand here are the first key's
	}
	for n.offset < len(text) {
		rest := text[n.offset:]
		_, masked := b.draft.maskAt(n.offset)
		switch {
		case masked:
			return
		case y.Anchor != "" && strings.HasPrefix(rest, "&"+y.Anchor):
			n.offset += 1 + len(y.Anchor)
		case y.Kind == yaml.ScalarNode && y.Tag == "!!str" && y.Style&yaml.TaggedStyle != 0 && strings.HasPrefix(rest, "!!str"):
			n.offset, n.isString = n.offset+len("!!str"), true
		case rest[0] == '!':
			b.tagTrap(y, n)
			return
		default:
			return
		}
		if y.Kind != yaml.ScalarNode || y.Value != "" || y.Style&^yaml.TaggedStyle != 0 {
			n.offset = skipBlanks(text, n.offset)
		} else {
			n.offset += leading(text[n.offset:], " \t")
		}
	}
}

// skipBlanks returns the first offset, from this one on, that is neither white space nor in a comment.
func skipBlanks(text string, offset int) int {
	for {
		if offset += leading(text[offset:], " \t\n"); !strings.HasPrefix(text[offset:], "#") {
			return offset
		}
		offset += len(firstLine(text[offset:]))
	}
}

func (b *builder) scalar(y *yaml.Node, n *Node) {
	n.Text = b.draft.unmask(y.Value)
	inside := n.offset
	switch {
	case y.Style&yaml.DoubleQuotedStyle != 0:
		n.style, inside = doubleQuoted, n.offset+1
	case y.Style&yaml.SingleQuotedStyle != 0:
		n.style = singleQuoted
	case y.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		n.style = block
	}
	if m, ok := b.draft.maskAt(inside); ok {
		n.mended, n.refused = true, m.refuse
	} else if n.style == plain {
		b.cutShortTrap(n)
	}
}

func (b *builder) collection(y *yaml.Node, n *Node) {
	wasInFlow := b.inFlow
	b.inFlow = y.Style&yaml.FlowStyle != 0
	b.descend(n, 1)
	b.depth++
	if y.Kind == yaml.MappingNode {
		b.mapping(y, n)
	} else {
		n.Kind, n.Items = List, make([]*Node, len(y.Content))
		for i, item := range y.Content {
			n.Items[i] = b.build(item)
		}
	}
	b.depth--
	b.inFlow = wasInFlow
}

// descend notes that n reaches this many levels below the present one.
func (b *builder) descend(n *Node, levels int) {
	if b.total.depth = max(b.total.depth, b.depth+levels); b.total.depth > value.MaxDepth {
		b.add(tooDeep(n.file, n.offset))
		b.exceeded = true
	}
}

func tooDeep(f *file, offset int) Diagnostic {
	return f.span(offset, offset+1).Errorf("too-deep", "%v", value.ErrTooDeep).Hintf("flatten the value, or write it as a string")
}

func (b *builder) alias(y *yaml.Node, use *Node) *Node {
	place := func() Span { return use.file.span(use.offset, use.offset+1+len(y.Value)) }
	target, complete := b.anchors[y.Alias]
	if !complete {
		b.add(place().Errorf("yaml-alias", "`*%s` is used inside the value that it names", y.Value).Hintf("a value cannot hold itself; remove the alias"))
		use.refused = true
		return use
	}
	b.total.values, b.total.bytes = b.total.values+target.values, b.total.bytes+target.bytes
	b.aliased.values, b.aliased.bytes = b.aliased.values+target.values, b.aliased.bytes+target.bytes
	if b.aliased.values > maxValues || b.aliased.bytes > maxAliasedBytes {
		b.add(place().Errorf("yaml-alias-limit", "aliases add more than 1,000,000 values or %d MiB of text to the file", maxAliasedBytes>>20).
			Hintf("use fewer aliases of values that hold aliases"))
		b.exceeded = true
		return use
	}
	b.descend(use, target.depth)
	*use = *target.node
	use.key = nil
	return use
}

func (b *builder) mapping(y *yaml.Node, n *Node) {
	n.Kind = Map
	entries := make([]Entry, 0, len(y.Content)/2)
	for i := 0; i < len(y.Content) && !b.exceeded; i += 2 {
		key := b.build(y.Content[i])
		entry := Entry{key, b.build(y.Content[i+1])}
		switch {
		case b.exceeded, key.refused:
		case key.Kind != Scalar:
			b.keyTrap(n, key)
		default:
			entry.Value.key = key
			entries = append(entries, entry)
		}
	}
	if b.inFlow {
		b.colonTraps(entries)
		b.commaTraps(entries)
	}
	n.Entries = b.merge(b.distinct(entries))
}
