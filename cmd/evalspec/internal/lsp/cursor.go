package lsp

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"go.lsp.dev/jsonrpc2"

	"github.com/evalspec/evalspec/dsl"
	"github.com/evalspec/evalspec/engine"
	"github.com/evalspec/evalspec/spec"
)

// marker is typed in at the cursor, so that the parser and the compiler themselves show where it stands,
// through quotes, block scalars, anchors and includes. It also gives an empty value some text.
const marker = "evalspecCursorMarker"

// cursor is a place in a document, with all that is needed to look at it while the editor goes on.
type cursor struct {
	ctx        context.Context
	path, text string
	offset     int
	buffers    map[string]string
	// draft is the spec that reads the document; nil if none does.
	draft *engine.Draft
	// A document that is neither may be a prompt.
	isSpec, isIncluded bool
}

// cursorAt lets later messages be handled, since what follows may wait for a large dataset.
func (s *server) cursorAt(ctx context.Context, path string, params *documentParams) *cursor {
	defer jsonrpc2.Async(ctx)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	c := &cursor{ctx: s.ctx, path: path, buffers: s.buffers()}
	c.text = c.buffers[path]
	c.offset = offsetOf(c.text, params.Position)
	for _, specPath := range slices.Sorted(maps.Keys(s.watches)) {
		if w := s.watches[specPath]; w.reads(path) && !s.isIncluded(w) && !c.isSpec {
			c.draft, c.isSpec, c.isIncluded = w.draft, specPath == path, w.includes(path)
		}
	}
	return c
}

func (c *cursor) marked(suffix string) string {
	return c.text[:c.offset] + marker + suffix + c.text[c.offset:]
}

// rest is the line from the cursor on.
func (c *cursor) rest() string {
	rest, _, _ := strings.Cut(c.text[c.offset:], "\n")
	return rest
}

// back returns the offset that is a number of code points before the cursor, on its line.
func (c *cursor) back(count int) int {
	offset := c.offset
	for ; count > 0 && offset > 0 && c.text[offset-1] != '\n'; count-- {
		_, size := utf8.DecodeLastRuneInString(c.text[:offset])
		offset -= size
	}
	return offset
}

func (c *cursor) replacing(start, end int, text string) textEdit {
	return textEdit{textRange{positionOf(c.text, start), positionOf(c.text, end)}, text}
}

// loneWord matches a word at the cursor that has a line to itself, or a place between braces.
var loneWord = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(^ *(- +)*|[{,] *)[\w@^]*` + marker + ` *($|[#,}])`)
})

// site finds the cursor in the YAML, or is nil.
func (c *cursor) site() *site {
	if !c.isSpec && !c.isIncluded {
		return nil
	}
	parse := func(suffix string) *site {
		root, _ := spec.ParseYAML(c.path, []byte(c.marked(suffix)))
		return (&site{node: root, rule: language()}).find()
	}
	// Such a word is a key that still lacks its colon, and perhaps a closing brace, if any key can stand there.
	before := c.text[strings.LastIndexByte(c.text[:c.offset], '\n')+1 : c.offset]
	if line := before + marker + c.rest(); loneWord().MatchString(line) {
		unclosed := max(strings.Count(line, "{")-strings.Count(line, "}"), 0)
		if found := parse(": " + strings.Repeat("}", unclosed)); found != nil && found.isKey && len(found.words()) > 0 {
			return found
		}
	}
	return parse("")
}

// choice is what the compiler has in scope at the cursor.
type choice struct {
	dsl.Choice
	node *spec.Node
	// text is the node's without the marker, which stood at offset.
	text   []rune
	offset int
}

// choice compiles the spec with the marker in it. It has no names if the cursor is in no expression.
func (c *cursor) choice(at *site) (found choice) {
	isExpression := at != nil && at.rule.takesExpression()
	if c.draft == nil || !isExpression && !strings.Contains(c.text[:c.offset], "${{") {
		return found
	}
	c.buffers[c.path] = c.marked("")
	var env *dsl.Env
	c.draft.Scopes(c.ctx, spec.SourcesOver(c.buffers), func(node *spec.Node, scope *dsl.Env) {
		if strings.Contains(node.Text, marker) {
			found.node, env = node, scope
		}
	})
	if env == nil {
		return found
	}
	before, after, _ := strings.Cut(found.node.Text, marker)
	found.text, found.offset = []rune(before+after), utf8.RuneCountInString(before)
	if isExpression {
		found.Choice = env.ChoiceAt(before+after, found.offset)
	} else {
		found.Choice = env.TemplateChoiceAt(before+after, found.offset)
	}
	return found
}
