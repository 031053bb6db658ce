package page

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/evalspec/evalspec/spec/value"
)

const (
	// fieldDepth is how many levels of objects are laid out as fields; what is below them is JSON.
	fieldDepth = 2
	// jsonDepth and lineBytes say where JSON stays on one line.
	jsonDepth = 6
	lineBytes = 100
	// leastRoom is what a text gets when the others have used up the room, so that each field still says something.
	leastRoom  = 200
	mostFields = 100
)

// Value is users' JSON, laid out for reading. It has Messages, Fields or Text.
type Value struct {
	Messages []Message
	Fields   []Field
	Text     string
	// Code marks a Text that is JSON, and not a string's own.
	Code bool
	// Cut says what was left out.
	Cut string
}

// Field is a named value.
type Field struct {
	Name  string
	Value *Value
}

// Layout lays values out, within a number of bytes that they share.
type Layout struct{ Room int }

// Of lays out a value.
func (l *Layout) Of(v any) *Value { return l.of(v, 0) }

// Fields lays out the members of an object.
func (l *Layout) Fields(object map[string]any) []Field { return l.fields(object, fieldDepth) }

func (l *Layout) of(v any, depth int) *Value {
	if messages := messagesIn(v); messages != nil {
		return l.conversation(messages)
	}
	switch x := v.(type) {
	case string:
		if strings.TrimSpace(x) != "" {
			return l.text(x, false)
		}
	case map[string]any:
		if depth < fieldDepth && len(x) > 0 && len(x) <= mostFields {
			return &Value{Fields: l.fields(x, depth+1)}
		}
	}
	var text strings.Builder
	writeJSON(&text, v, 0)
	return l.text(text.String(), true)
}

func (l *Layout) fields(object map[string]any, depth int) (fields []Field) {
	for _, name := range slices.Sorted(maps.Keys(object)) {
		fields = append(fields, Field{Preview(name, leastRoom), l.of(object[name], depth)})
	}
	return fields
}

func (l *Layout) text(text string, code bool) *Value {
	v := &Value{Text: prefix(text, max(l.Room, leastRoom)), Code: code}
	if left := utf8.RuneCountInString(text[len(v.Text):]); left > 0 {
		v.Cut = humanize.Comma(int64(left)) + " more characters"
	}
	l.Room -= len(v.Text)
	return v
}

// prefix keeps at most a number of bytes, and whole characters.
func prefix(text string, most int) string {
	if len(text) <= most {
		return text
	}
	for most > 0 && !utf8.RuneStart(text[most]) {
		most--
	}
	return strings.Clone(text[:most])
}

func oneLineJSON(v any) string {
	encoded, err := value.Encode(v)
	if err != nil {
		return fmt.Sprint(v)
	}
	spaced := jsontext.Value(encoded)
	_ = spaced.Format(jsontext.SpaceAfterColon(true), jsontext.SpaceAfterComma(true), jsontext.PreserveRawStrings(true)) // if it fails, the text stays compact
	return string(spaced)
}

// writeJSON gives a line to each member of what is too long for one.
func writeJSON(out *strings.Builder, v any, depth int) {
	line := oneLineJSON(v)
	list, isList := v.([]any)
	object, isObject := v.(map[string]any)
	if len(line) <= lineBytes || depth == jsonDepth || !isList && !isObject {
		out.WriteString(line)
		return
	}
	indent := "\n" + strings.Repeat("  ", depth)
	separator := line[:1]
	member := func(name string, v any) {
		out.WriteString(separator + indent + "  " + name)
		writeJSON(out, v, depth+1)
		separator = ","
	}
	for _, item := range list {
		member("", item)
	}
	for _, name := range slices.Sorted(maps.Keys(object)) {
		member(oneLineJSON(name)+": ", object[name])
	}
	out.WriteString(indent + line[len(line)-1:])
}

// Preview is the start of a value, for a cell of a list. Of a conversation it gives the last message.
func Preview(v any, most int) string {
	text := gist(v)
	if object, ok := v.(map[string]any); ok && len(object) > 0 && messagesIn(v) == nil {
		// Prose says more of a record than its ids, labels and nested parts do.
		names := slices.Sorted(maps.Keys(object))
		slices.SortStableFunc(names, func(a, b string) int { return prose(object[b]) - prose(object[a]) })
		text = ""
		for i := 0; i < len(names) && len(text) <= most; i++ {
			text += " · " + names[i] + ": " + prefix(gist(object[names[i]]), most+1)
		}
		text = strings.TrimPrefix(text, " · ")
	}
	if short := prefix(text, most); len(short) < len(text) {
		return short + "…"
	}
	return text
}

func prose(v any) int {
	if text, _ := v.(string); strings.Contains(text, " ") || messagesIn(v) != nil {
		return 1
	}
	return 0
}

func gist(v any) string {
	if messages := messagesIn(v); messages != nil && messages[len(messages)-1]["content"] != nil {
		v = messages[len(messages)-1]["content"]
	}
	if text, _ := v.(string); strings.TrimSpace(text) != "" {
		return text
	}
	return oneLineJSON(v)
}
