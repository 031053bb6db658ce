package dataset

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/zeebo/xxh3"

	"github.com/evalspec/evalspec/spec/shape"
	"github.com/evalspec/evalspec/spec/value"
)

// digest is what one pass over a record's text tells, without building its value.
type digest struct {
	// hash depends on the content alone. Ids are made of it, so it must never change.
	hash uint64
	size int
	// fits is whether the record would leave the given shape as it is.
	fits bool
	// key is the text of the field that was asked for, or nil.
	key []byte
}

// digester makes digests, and allocates nothing once its buffers have grown.
type digester struct {
	digest
	decoder      jsontext.Decoder
	input        bytes.Buffer
	json         []byte
	keyName      string
	plain, spelt []byte
}

// Seeds keep values of different kinds apart.
const (
	seedString uint64 = iota + 1
	seedLiteral
	seedList
	seedMember
	seedObject
)

var errTrailing = errors.New("more text follows the record")

func (d *digester) of(json []byte, keyName string, known *shape.Shape) (digest, error) {
	d.input = *bytes.NewBuffer(json)
	d.decoder.Reset(&d.input)
	d.digest, d.json, d.keyName = digest{fits: true}, json, keyName
	var err error
	if d.hash, err = d.value(known, 0); errors.Is(err, io.EOF) {
		err = &jsontext.SyntacticError{Err: io.ErrUnexpectedEOF}
	}
	if end := d.decoder.InputOffset(); err == nil && len(bytes.TrimLeft(json[end:], jsonSpace)) > 0 {
		err = &jsontext.SyntacticError{ByteOffset: end, Err: errTrailing}
	}
	return d.digest, err
}

// value reads the next value and returns its hash. Known is nil where nothing was seen, which nothing fits.
func (d *digester) value(known *shape.Shape, depth int) (uint64, error) {
	switch kind := d.decoder.PeekKind(); {
	case (kind == '{' || kind == '[') && depth == value.MaxDepth:
		return 0, value.ErrTooDeep
	case kind == '{':
		return d.object(known, depth+1)
	case kind == '[':
		return d.list(known, depth+1)
	}
	raw, err := d.decoder.ReadValue()
	if err != nil {
		return 0, err
	}
	switch raw[0] {
	case '"':
		d.expect(known, shape.String, shape.String)
		return xxh3.HashSeed(d.text(raw), seedString), nil
	case 't', 'f':
		d.expect(known, shape.Bool, shape.Bool)
	case 'n':
		if known == nil || !known.Nullable {
			d.expect(known, shape.Null, shape.Null)
		}
	default:
		return d.number(raw, known)
	}
	d.size += len(raw)
	return xxh3.HashSeed(raw, seedLiteral), nil
}

func (d *digester) expect(known *shape.Shape, kind, wider shape.Kind) {
	if known == nil || known.Kind != kind && known.Kind != wider && known.Kind != shape.Dyn {
		d.fits = false
	}
}

// text counts a string's size and returns it as value.Encode spells it, valid until the next call.
func (d *digester) text(quoted []byte) []byte {
	if hasOptionalEscape(quoted) {
		d.spelt, _ = jsontext.AppendQuote(d.spelt[:0], d.unquote(quoted)) // the decoder has checked it
		quoted = d.spelt
	}
	d.size += len(quoted)
	return quoted
}

func (d *digester) unquote(quoted []byte) []byte {
	d.plain, _ = jsontext.AppendUnquote(d.plain[:0], quoted) // the decoder has checked it
	return d.plain
}

// hasOptionalEscape looks for \u and \/, the only escapes whose character may have another spelling.
func hasOptionalEscape(quoted []byte) bool {
	for {
		at := bytes.IndexByte(quoted, '\\')
		if at < 0 || quoted[at+1] == 'u' || quoted[at+1] == '/' {
			return at >= 0
		}
		quoted = quoted[at+2:]
	}
}

// number hashes a number by its value, so that 1, 1.0 and 1e0 are alike.
func (d *digester) number(raw []byte, known *shape.Shape) (uint64, error) {
	if bytes.ContainsAny(raw, ".eE") {
		d.expect(known, shape.Double, shape.Double)
	} else {
		d.expect(known, shape.Int, shape.Double)
	}
	if !isEncoded(raw) {
		number, err := value.ParseNumber(string(raw))
		if err != nil {
			return 0, err
		}
		d.spelt, _ = value.Append(d.spelt[:0], number) // a parsed number is finite
		raw = d.spelt
	}
	d.size += len(raw)
	return xxh3.HashSeed(bytes.TrimSuffix(raw, []byte(".0")), seedLiteral), nil
}

// isEncoded reports whether a number is surely spelt as value.Encode would, which spares parsing most.
func isEncoded(number []byte) bool {
	const digitsThatADoubleKeeps = 15
	_, fraction, _ := bytes.Cut(number, []byte("."))
	isPadded := len(fraction) > 1 && fraction[len(fraction)-1] == '0'
	return len(number) <= digitsThatADoubleKeeps && !isPadded && !bytes.ContainsAny(number, "eE") &&
		!bytes.HasPrefix(fraction, []byte("00000")) && string(number) != "-0"
}

func (d *digester) list(known *shape.Shape, depth int) (uint64, error) {
	d.expect(known, shape.List, shape.List)
	if _, err := d.decoder.ReadToken(); err != nil {
		return 0, err
	}
	hash, count := seedList, 0
	for ; d.decoder.PeekKind() != ']'; count++ {
		item, err := d.value(elemOf(known), depth)
		if err != nil {
			return 0, err
		}
		hash = combine(hash, item, seedList)
	}
	d.size += len("[]") + max(count-1, 0)
	_, err := d.decoder.ReadToken()
	return hash, err
}

func (d *digester) object(known *shape.Shape, depth int) (uint64, error) {
	d.expect(known, shape.Object, shape.Map)
	if _, err := d.decoder.ReadToken(); err != nil {
		return 0, err
	}
	hasFields := known != nil && known.Kind == shape.Object
	var sum uint64 // of the members' hashes, so that their order does not count
	count, required := 0, 0
	for ; d.decoder.PeekKind() != '}'; count++ {
		quoted, err := d.decoder.ReadValue()
		if err != nil {
			return 0, err
		}
		nameHash, name, member := xxh3.Hash(d.text(quoted)), d.unquote(quoted), elemOf(known)
		if hasFields {
			field := known.Fields[string(name)]
			if member = field.Shape; field.LackedBy == "" {
				required++
			}
		}
		isKey, start := depth == 1 && string(name) == d.keyName, d.decoder.InputOffset()
		hash, err := d.value(member, depth)
		if err != nil {
			return 0, err
		}
		if isKey {
			d.key = bytes.TrimLeft(d.json[start:d.decoder.InputOffset()], ":"+jsonSpace)
		}
		sum += combine(nameHash, hash, seedMember)
	}
	if hasFields && d.fits && count < len(known.Fields) && required < countRequired(known) {
		d.fits = false
	}
	d.size += len("{}") + count + max(count-1, 0)
	_, err := d.decoder.ReadToken()
	return combine(sum, uint64(count), seedObject), err
}

func elemOf(known *shape.Shape) *shape.Shape {
	if known == nil || known.Kind == shape.Dyn {
		return known
	}
	return known.Elem
}

func countRequired(object *shape.Shape) (count int) {
	for _, field := range object.Fields {
		if field.LackedBy == "" {
			count++
		}
	}
	return count
}

func combine(a, b, seed uint64) uint64 {
	var both [16]byte
	binary.LittleEndian.PutUint64(both[:], a)
	binary.LittleEndian.PutUint64(both[8:], b)
	return xxh3.HashSeed(both[:], seed)
}
