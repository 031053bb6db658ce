package value

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"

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

var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// Decode reads exactly one JSON value. Duplicate keys and invalid UTF-8 are errors;
// a syntax error is a *jsontext.SyntacticError, which has the byte offset.
func Decode(data []byte) (any, error) {
	decoder, _ := decoders.Get().(*jsontext.Decoder)
	defer decoders.Put(decoder)
	decoder.Reset(bytes.NewBuffer(data))
	v, err := Read(decoder)
	if errors.Is(err, io.EOF) {
		return nil, &jsontext.SyntacticError{Err: io.ErrUnexpectedEOF}
	}
	if err != nil {
		return nil, err
	}
	if end := decoder.InputOffset(); len(bytes.TrimLeft(data[end:], " \t\r\n")) > 0 {
		return nil, &jsontext.SyntacticError{ByteOffset: end, Err: errors.New("more text follows the value")}
	}
	return v, nil
}

// Read reads the next value of a stream.
func Read(decoder *jsontext.Decoder) (any, error) { return read(decoder, MaxDepth) }

func read(decoder *jsontext.Decoder, depthLeft int) (any, error) {
	token, err := decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	switch kind := token.Kind(); kind {
	case '"':
		return token.String(), nil
	case '0':
		return ParseNumber(token.String())
	case 't', 'f':
		return token.Bool(), nil
	case '[', '{':
		if depthLeft == 0 {
			return nil, ErrTooDeep
		}
		if kind == '[' {
			return readList(decoder, depthLeft-1)
		}
		return readObject(decoder, depthLeft-1)
	}
	return nil, nil
}

func readList(decoder *jsontext.Decoder, depthLeft int) (any, error) {
	list := []any{}
	for decoder.PeekKind() != ']' {
		item, err := read(decoder, depthLeft)
		if err != nil {
			return nil, err
		}
		list = append(list, item)
	}
	_, err := decoder.ReadToken()
	return list, err
}

func readObject(decoder *jsontext.Decoder, depthLeft int) (any, error) {
	object := map[string]any{}
	for {
		token, err := decoder.ReadToken()
		if err != nil || token.Kind() == '}' {
			return object, err
		}
		key := token.String()
		if object[key], err = read(decoder, depthLeft); err != nil {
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
