package value

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// MaxDepth is the deepest nesting of lists and objects that is read.
const MaxDepth = 200

// Errors for JSON that is well formed but cannot be held.
var (
	ErrTooDeep  = fmt.Errorf("lists and objects are nested more than %d deep", MaxDepth)
	ErrTooLarge = errors.New("a number does not fit in 64 bits; write it as a string")
)

// reader decodes values. Its buffer holds a string while that is unescaped.
type reader struct {
	*jsontext.Decoder
	buffer []byte
}

var readers = sync.Pool{New: func() any { return &reader{Decoder: new(jsontext.Decoder)} }}

// Decode reads exactly one JSON value. Duplicate keys and invalid UTF-8 are errors;
// a syntax error is a *jsontext.SyntacticError, which has the byte offset.
func Decode(data []byte) (any, error) {
	r, _ := readers.Get().(*reader)
	defer readers.Put(r)
	r.Reset(bytes.NewBuffer(data))
	v, err := r.value(MaxDepth)
	if errors.Is(err, io.EOF) {
		return nil, &jsontext.SyntacticError{Err: io.ErrUnexpectedEOF}
	}
	if err != nil {
		return nil, err
	}
	if end := r.InputOffset(); len(bytes.TrimLeft(data[end:], " \t\r\n")) > 0 {
		return nil, &jsontext.SyntacticError{ByteOffset: end, Err: errors.New("more text follows the value")}
	}
	return v, nil
}

// Read reads the next value of a stream.
func Read(decoder *jsontext.Decoder) (any, error) { return (&reader{Decoder: decoder}).value(MaxDepth) }

func (r *reader) value(depthLeft int) (any, error) {
	if r.PeekKind() == '"' {
		return r.text()
	}
	token, err := r.ReadToken()
	if err != nil {
		return nil, err
	}
	switch kind := token.Kind(); kind {
	case '0':
		return ParseNumber(token.String())
	case 't', 'f':
		return token.Bool(), nil
	case '[', '{':
		if depthLeft == 0 {
			return nil, ErrTooDeep
		}
		if kind == '[' {
			return r.list(depthLeft - 1)
		}
		return r.object(depthLeft - 1)
	}
	return nil, nil
}

// text allocates a string once, where Token.String does twice for one with escapes.
func (r *reader) text() (any, error) {
	quoted, err := r.ReadValue()
	if err != nil {
		return nil, err
	}
	if bytes.IndexByte(quoted, '\\') < 0 && utf8.Valid(quoted) {
		return string(quoted[1 : len(quoted)-1]), nil
	}
	r.buffer, _ = jsontext.AppendUnquote(r.buffer[:0], quoted) // the decoder has judged it, by its own options
	return string(r.buffer), nil
}

func (r *reader) list(depthLeft int) (any, error) {
	list := []any{}
	for r.PeekKind() != ']' {
		item, err := r.value(depthLeft)
		if err != nil {
			return nil, err
		}
		list = append(list, item)
	}
	_, err := r.ReadToken()
	return list, err
}

func (r *reader) object(depthLeft int) (any, error) {
	object := map[string]any{}
	for {
		token, err := r.ReadToken()
		if err != nil || token.Kind() == '}' {
			return object, err
		}
		key := token.String()
		if object[key], err = r.value(depthLeft); err != nil {
			return nil, err
		}
	}
}

// ParseNumber reads a number in JSON's spelling, exactly if it is written as an integer.
func ParseNumber(text string) (any, error) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n, nil
	}
	if !bytes.ContainsAny([]byte(text), ".eE") {
		if n, err := strconv.ParseUint(text, 10, 64); err == nil {
			return n, nil
		}
		return nil, ErrTooLarge
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return nil, ErrTooLarge
	}
	return f, nil
}

var exactValues = json.WithUnmarshalers(json.UnmarshalFromFunc(func(decoder *jsontext.Decoder, v *any) (err error) {
	*v, err = Read(decoder)
	return err
}))

// Unmarshal reads JSON into a Go type, in which each field of type any gets a value.
func Unmarshal[T any](data []byte, into *T, options ...json.Options) error {
	return json.Unmarshal(data, into, append(options, exactValues)...)
}
