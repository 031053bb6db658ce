package shape

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/evalspec/evalspec/spec/value"
)

const schemaURL = "schema:///"

// Schema is a user's JSON Schema. It is safe for concurrent use.
type Schema struct {
	doc      []byte
	compiled *jsonschema.Schema
	shape    *Shape
}

// CompileSchema reads a JSON Schema, of draft 2020-12 unless its $schema names another.
// A $ref may only point inside the document.
func CompileSchema(doc []byte) (*Schema, error) {
	if _, err := value.Decode(doc); err != nil {
		return nil, fmt.Errorf("not valid JSON: %w", err)
	}
	compiler := jsonschema.NewCompiler()
	compiler.Draft = jsonschema.Draft2020
	compiler.ExtractAnnotations = true
	compiler.LoadURL = func(address string) (io.ReadCloser, error) {
		return nil, fmt.Errorf("it refers to %s, and nothing outside a schema is read; copy that part into $defs", address)
	}
	if err := compiler.AddResource(schemaURL, bytes.NewReader(doc)); err != nil {
		return nil, shorten(err)
	}
	compiled, err := compiler.Compile(schemaURL)
	if err != nil {
		return nil, shorten(err)
	}
	return &Schema{doc: doc, compiled: compiled, shape: declaredBy(compiled)}, nil
}

// Shape returns the type that the schema declares. A property that it does not require is lacked.
func (s *Schema) Shape() *Shape { return s.shape }

// JSON returns the document as it was given.
func (s *Schema) JSON() []byte { return s.doc }

// Check returns nil if v is valid, and otherwise its first fault with the path to it.
func (s *Schema) Check(v any) error {
	if !value.IsFinite(v) { // the library would panic
		return value.ErrNotFinite
	}
	if err := s.compiled.Validate(v); err != nil {
		return shorten(err)
	}
	return nil
}

// shorten turns the library's tree of causes into one line.
func shorten(err error) error {
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		fault := firstFault(invalid)
		return fmt.Errorf("%s: %s", jsonPath(fault.InstanceLocation), fault.Message)
	}
	if wrapped, ok := errors.AsType[*jsonschema.SchemaError](err); ok && wrapped.Err != nil {
		err = wrapped.Err
	}
	return errors.New(strings.NewReplacer("jsonschema: ", "", schemaURL, "").Replace(err.Error()))
}

// firstFault picks the deepest cause, which among alternatives is the one that came closest.
// The library finds causes in map order, so ties are settled by place.
func firstFault(err *jsonschema.ValidationError) *jsonschema.ValidationError {
	if len(err.Causes) == 0 {
		return err
	}
	faults := make([]*jsonschema.ValidationError, len(err.Causes))
	for i, cause := range err.Causes {
		faults[i] = firstFault(cause)
	}
	return slices.MinFunc(faults, func(a, b *jsonschema.ValidationError) int {
		return cmp.Or(
			cmp.Compare(strings.Count(b.InstanceLocation, "/"), strings.Count(a.InstanceLocation, "/")),
			cmp.Compare(a.InstanceLocation, b.InstanceLocation),
			cmp.Compare(a.KeywordLocation, b.KeywordLocation))
	})
}

// jsonPath turns the library's URL-escaped pointer /a/0/b%20c into $.a[0]["b c"].
func jsonPath(pointer string) string {
	path := "$"
	for _, step := range strings.Split(pointer, "/")[1:] {
		if plain, err := url.PathUnescape(step); err == nil {
			step = strings.NewReplacer("~1", "/", "~0", "~").Replace(plain)
		}
		switch _, notIndex := strconv.Atoi(step); {
		case notIndex == nil:
			path += "[" + step + "]"
		case step == "" || strings.ContainsFunc(step, needsQuotes):
			path += "[" + strconv.Quote(step) + "]"
		default:
			path += "." + step
		}
	}
	return path
}

func needsQuotes(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
