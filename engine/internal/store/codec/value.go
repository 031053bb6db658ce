package codec

import (
	"encoding/binary"
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/evalspec/evalspec/spec/value"
)

const (
	tagNull byte = iota
	tagFalse
	tagTrue
	tagInt
	tagUint
	tagFloat
	tagString
	tagList
	tagObject
	tagQuote // a string of the record's input, by its hash
)

const (
	// maxDepth leaves room for expressions that wrap the deepest value that can be read.
	maxDepth = 2 * value.MaxDepth
	// shortestQuote is the length from which a hash is worth more than the string.
	shortestQuote = 64
)

// quotes finds the long strings of a record's input by their hashes, so that an output which
// repeats one, as a recorded output does, is not stored twice.
type quotes struct {
	input   any
	indexed bool
	byHash  map[uint64]string
}

func (q *quotes) reset(input any) { q.input, q.indexed = input, false }

func (q *quotes) find(hash uint64) (string, bool) {
	if !q.indexed {
		if q.indexed = true; q.byHash == nil {
			q.byHash = map[uint64]string{}
		}
		clear(q.byHash)
		q.index(q.input)
	}
	text, ok := q.byHash[hash]
	return text, ok && text != ""
}

func (q *quotes) index(v any) {
	switch x := v.(type) {
	case string:
		if len(x) >= shortestQuote {
			hash := xxh3.HashString(x)
			if other, taken := q.byHash[hash]; taken && other != x {
				x = "" // two strings share the hash, so it names neither
			}
			q.byHash[hash] = x
		}
	case []any:
		for _, item := range x {
			q.index(item)
		}
	case map[string]any:
		for _, item := range x {
			q.index(item)
		}
	}
}

// value appends v. Only an output is given quotes.
func (e *Encoder) value(dst []byte, v any, q *quotes, depth int) []byte {
	if depth > maxDepth {
		e.err = value.ErrTooDeep
		return dst
	}
	switch x := v.(type) {
	case nil:
		return append(dst, tagNull)
	case bool:
		return append(dst, tagFalse+flag(1, x))
	case int64:
		return AppendNumber(append(dst, tagInt), x)
	case uint64:
		return binary.AppendUvarint(append(dst, tagUint), x)
	case float64:
		return appendFloat(append(dst, tagFloat), x)
	case string:
		if q != nil && q.input != nil && len(x) >= shortestQuote {
			hash := xxh3.HashString(x)
			if text, ok := q.find(hash); ok && text == x {
				return binary.LittleEndian.AppendUint64(append(dst, tagQuote), hash)
			}
		}
		return appendString(append(dst, tagString), x)
	case []any:
		dst = appendInt(append(dst, tagList), len(x))
		for _, item := range x {
			dst = e.value(dst, item, q, depth+1)
		}
	case map[string]any:
		dst = appendInt(append(dst, tagObject), len(x))
		for key, item := range x {
			dst = e.value(appendString(dst, key), item, q, depth+1)
		}
	default:
		e.err = fmt.Errorf("a Go %T is not a JSON value", v)
	}
	return dst
}

func (r *reader) signed() int64 {
	n := r.uint()
	return int64(n>>1) ^ -int64(n&1)
}

func (r *reader) value(q *quotes, depth int) any {
	if depth > maxDepth {
		r.fail()
	}
	switch tag := r.byte(); tag {
	case tagNull:
		return nil
	case tagFalse, tagTrue:
		return tag == tagTrue
	case tagInt:
		return r.signed()
	case tagUint:
		return r.uint()
	case tagFloat:
		return r.float()
	case tagString:
		return r.string()
	case tagList:
		count := r.count()
		list := make([]any, 0, room(count))
		for i := 0; i < count && !r.failed; i++ {
			list = append(list, r.value(q, depth+1))
		}
		return list
	case tagObject:
		count := r.count()
		object := make(map[string]any, room(count))
		for i := 0; i < count && !r.failed; i++ {
			key := r.string()
			object[key] = r.value(q, depth+1)
		}
		return object
	case tagQuote:
		if q != nil {
			if text, ok := q.find(r.fixed()); ok {
				return text
			}
		}
	}
	r.fail()
	return nil
}

func (r *reader) object() map[string]any {
	object, ok := r.value(nil, 0).(map[string]any)
	if !ok {
		r.fail()
	}
	return object
}
