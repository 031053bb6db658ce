package scorers

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"

	"github.com/evalspec/evalspec/spec/shape"
	"github.com/evalspec/evalspec/spec/value"
)

// Each record may bring its own schema, so the cache starts afresh at either bound.
const (
	maxCachedSchemas     = 256
	maxCachedSchemaBytes = 1 << 20
)

// schemaCache holds compiled schemas by their text.
type schemaCache struct {
	mutex   sync.Mutex
	schemas map[string]*shape.Schema
	bytes   int
}

func (c *schemaCache) compile(schema any) (*shape.Schema, error) {
	document, err := value.Text(schema)
	if err != nil {
		return nil, fmt.Errorf("is not a JSON Schema: %w", err)
	}
	c.mutex.Lock()
	compiled := c.schemas[document]
	c.mutex.Unlock()
	if compiled != nil {
		return compiled, nil
	}
	if bare := strings.Join(strings.Fields(document), ""); bare == "{}" || bare == "true" {
		return nil, errors.New("is empty, so every value would match")
	}
	if compiled, err = shape.CompileSchema([]byte(document)); err != nil {
		return nil, fmt.Errorf("cannot be used: %w", err)
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.schemas == nil || len(c.schemas) == maxCachedSchemas || c.bytes+len(document) > maxCachedSchemaBytes {
		c.schemas, c.bytes = map[string]*shape.Schema{}, 0
	}
	c.schemas[document] = compiled
	c.bytes += len(document)
	return compiled, nil
}

func matchesSchema(v any, schema *shape.Schema) (bool, error) {
	if schema.Shape().Kind != shape.String {
		parsed, isJSON, err := parseOutput(v)
		if !isJSON {
			return false, err
		}
		v = parsed
	}
	if !allFinite(v) {
		return false, value.ErrNotFinite
	}
	return schema.Check(v) == nil, nil
}

// allFinite reports whether v is free of NaN and infinity, which an expression can make and no schema can judge.
func allFinite(v any) bool {
	switch x := v.(type) {
	case float64:
		return !math.IsNaN(x) && !math.IsInf(x, 0)
	case []any:
		for _, item := range x {
			if !allFinite(item) {
				return false
			}
		}
	case map[string]any:
		for _, item := range x {
			if !allFinite(item) {
				return false
			}
		}
	}
	return true
}
