package dataset

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/evalspec/evalspec/spec/shape"
	"github.com/evalspec/evalspec/spec/value"
)

// appendCell adds a cell to the record, as the type that the schema gives its column.
// A flaw's cause reads on from "which".
func (t *table) appendCell(c column, cell []byte) *flaw {
	if c.declared == nil || c.declared.Kind == shape.String || c.declared.Kind == shape.Dyn {
		t.json, _ = jsontext.AppendQuote(appendKey(t.json, c.name), cell) // the row is valid UTF-8
		return nil
	}
	text := string(bytes.TrimSpace(cell))
	switch {
	case text == "" && !c.declared.Nullable && c.declared.Kind != shape.Null:
		return nil
	case t.pointMayGroup && c.declared.Kind == shape.Double && groupedByPoint().MatchString(text):
		return &flaw{"is ambiguous: in a file with semicolons, the point may separate thousands",
			fmt.Sprintf("write %s or %s0, or save the file with commas", strings.Replace(text, ".", "", 1), text)}
	}
	typed, fault := parseCell(text, c.declared)
	t.json, _ = value.Append(appendKey(t.json, c.name), typed) // a parsed number is finite
	return fault
}

func parseCell(text string, declared *shape.Shape) (any, *flaw) {
	switch {
	case text == "" || text == "null" && declared.Nullable:
		return nil, nil
	case declared.Kind == shape.Int || declared.Kind == shape.Double:
		return parseNumberCell(text, declared.Kind)
	case declared.Kind != shape.Bool:
		typed, err := value.Decode([]byte(text))
		if err != nil {
			return nil, &flaw{fmt.Sprintf("is not JSON (%s)", strings.TrimPrefix(err.Error(), "jsontext: ")),
				`write a list or an object as JSON, with double quotes: ["a", "b"]`}
		}
		return typed, nil
	}
	switch strings.ToLower(text) {
	case "true", "1":
		return true, nil
	case "false", "0":
		return false, nil
	}
	return nil, &flaw{"is not a boolean", "write true or false"}
}

var (
	groupedByPoint  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[+-]?[1-9]\d{0,2}\.\d{3}$`) })
	plainNumber     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$`) })
	separatedNumber = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[+-]?\d[\d.,'’ \x{A0}\x{202F}]*\d$`) })
)

func parseNumberCell(text string, kind shape.Kind) (any, *flaw) {
	const plainly = "write digits with no thousands separator and a point before any decimals, as in 1234.5"
	switch {
	case plainNumber().MatchString(text):
	case separatedNumber().MatchString(text):
		return nil, &flaw{"is ambiguous: its separators mean different things in different countries", plainly}
	default:
		return nil, &flaw{"is not a number", plainly + ", or leave the cell empty"}
	}
	number, err := value.ParseNumber(text)
	if err != nil {
		return nil, &flaw{"does not fit in 64 bits", "make the column a string in the schema"}
	}
	fraction, isFloat := number.(float64)
	if kind != shape.Int || !isFloat {
		return number, nil
	}
	// pandas writes 3.0 for 3, but 1.000 may be a thousand, and 1.2E+15 is what a spreadsheet leaves of a long id.
	if fraction != math.Trunc(fraction) || strings.ContainsAny(text, "eE") || strings.HasSuffix(text, ".000") {
		return nil, &flaw{"is not plainly a whole number", "write only its digits, or make the column a number in the schema"}
	}
	whole, _, _ := strings.Cut(text, ".")
	return parseNumberCell(whole, kind)
}
