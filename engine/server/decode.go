package server

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"reflect"
	"runtime"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/evalspec/evalspec/engine/internal/limits"
	"github.com/evalspec/evalspec/engine/internal/studio"
	"github.com/evalspec/evalspec/spec/value"
)

// decode reads a JSON body, or one item of it. No body is an empty object.
func decode[T any](c *call, text []byte) (*T, error) {
	request := new(T)
	if len(text) == 0 {
		return request, nil
	}
	if err := c.checkDensity(text); err != nil {
		return nil, err
	}
	// A misspelt filter would select everything; elsewhere an unknown field is a newer client's.
	kind := reflect.TypeFor[T]()
	strict := kind == reflect.TypeFor[studio.RecordFilter]() || kind == reflect.TypeFor[studio.RunFilter]()
	if err := value.Unmarshal(text, request, json.RejectUnknownMembers(strict)); err != nil {
		return nil, undecodable(kind, err)
	}
	return request, nil
}

func undecodable(kind reflect.Type, err error) error {
	var pointer jsontext.Pointer
	problem := invalid("", "The body is not valid JSON in UTF-8 with unique keys")
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		pointer = syntax.JSONPointer
	} else if meaning, ok := errors.AsType[*json.SemanticError](err); ok {
		pointer, problem = meaning.JSONPointer, unreadable("", err)
	}
	return at(problem, knownPath(kind, pointer)...)
}

// items is a body of type Body, which has one field: a list of Item. Decoded whole, it could take
// a hundred times its size, so a handler gets one item at a time.
type items[Body, Item any] struct {
	// most is the limit on their number, if there is one.
	most limits.Name
	// check, if it is set, sees each item's text first.
	check func(jsontext.Value) error
}

// records is the body of most calls that take a list.
type records[Item any] = items[studio.Batch[Item], Item]

func (items[Body, Item]) bodyType() reflect.Type { return reflect.TypeFor[Body]() }

func (list items[Body, Item]) upTo(most limits.Name) items[Body, Item] {
	list.most = most
	return list
}

// itemized is any items.
type itemized interface{ bodyType() reflect.Type }

// each visits the items until one is refused, and counts them.
func (list items[Body, Item]) each(c *call, visit func(*Item) error) (count int, refused error) {
	field := list.bodyType().Field(0).Tag.Get("json")
	err := eachText(c.body, field, func(text jsontext.Value) {
		if count++; refused != nil || list.most != "" && count > c.limits[list.most] {
			return
		}
		if list.check != nil {
			refused = list.check(text)
		}
		var item *Item
		if refused == nil {
			item, refused = decode[Item](c, text)
		}
		if refused == nil {
			refused = visit(item)
		}
		refused = at(refused, field, count-1)
		if len(text) > heldBytes/8 && decodedBound(text) > workingBytes/2 {
			runtime.GC() // or the next such item would be decoded beside this one
		}
	})
	if err != nil {
		return 0, undecodable(list.bodyType(), err)
	}
	if list.most != "" {
		refused = cmp.Or(c.checkCount(field, count, list.most), refused)
	}
	return count, refused
}

// eachText walks the list in one field of an object.
func eachText(body []byte, field string, visit func(jsontext.Value)) error {
	if len(body) == 0 {
		return nil
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(body))
	err := within(decoder, '{', '}', func() error {
		name, err := decoder.ReadToken()
		if err != nil || name.String() != field {
			return cmp.Or(err, decoder.SkipValue())
		}
		return within(decoder, '[', ']', func() error {
			text, err := decoder.ReadValue()
			if err == nil {
				visit(text)
			}
			return err
		})
	})
	if _, end := decoder.ReadToken(); err == nil && !errors.Is(end, io.EOF) {
		return new(jsontext.SyntacticError)
	}
	return err
}

// within calls read until a list or an object ends. Null is an empty one.
func within(decoder *jsontext.Decoder, opening, closing jsontext.Kind, read func() error) error {
	token, err := decoder.ReadToken()
	if err != nil || token.Kind() == 'n' {
		return err
	}
	if token.Kind() != opening {
		return &json.SemanticError{JSONPointer: decoder.StackPointer()}
	}
	for decoder.PeekKind() != closing {
		if err := read(); err != nil {
			return err
		}
	}
	_, err = decoder.ReadToken()
	return err
}

// unreadable refuses well-formed JSON that cannot be held, in words of our own, since a decoder's quote it.
func unreadable(field string, err error) error {
	switch {
	case errors.Is(err, value.ErrTooDeep):
		return invalid(field, "Lists and objects are nested more than %d deep", value.MaxDepth)
	case errors.Is(err, value.ErrTooLarge):
		return invalid(field, "A number does not fit in 64 bits; write it as a string")
	case errors.Is(err, json.ErrUnknownName):
		return invalid(field, "A field is unknown; "+openAPIPath+" lists them")
	}
	return invalid(field, "The value has the wrong type; "+openAPIPath+" gives the right one")
}

// knownPath follows a pointer as far as it names the API's own fields; the keys beyond are a user's.
func knownPath(t reflect.Type, pointer jsontext.Pointer) (path []any) {
	for token := range pointer.Tokens() {
		if t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		if index, err := strconv.Atoi(token); err == nil && t.Kind() == reflect.Slice && t != reflect.TypeFor[jsontext.Value]() {
			path, t = append(path, index), t.Elem()
		} else if t = fieldsOf(t)[token]; t != nil {
			path = append(path, token)
		} else {
			break
		}
	}
	return path
}
