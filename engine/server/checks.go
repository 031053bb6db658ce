package server

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/evalspec/evalspec/engine/internal/limits"
	"github.com/evalspec/evalspec/engine/internal/studio"
	"github.com/evalspec/evalspec/spec/value"
)

func required(field, text string) error {
	if text == "" {
		return invalid(field, "Field required")
	}
	return nil
}

func (c *call) checkName(name string) error {
	return cmp.Or(required("name", name), c.checkChars("name", name, limits.NameChars))
}

// defaultName names what was given no name.
func (c *call) defaultName(id string) string { return limits.Cut(id[:8], c.limits[limits.NameChars]) }

func (c *call) checkChars(field, text string, limit limits.Name) error {
	if text != "" && limits.Chars(text) > c.limits[limit] {
		return invalid(field, "String should have at most %d characters ("+string(limit)+")", c.limits[limit])
	}
	return nil
}

func (c *call) checkCount(field string, count int, limit limits.Name) error {
	if count > c.limits[limit] {
		return invalid(field, "%d exceeds the maximum of %d ("+string(limit)+")", count, c.limits[limit])
	}
	return nil
}

// checkAmount is checkCount for a number that a client declares.
func (c *call) checkAmount(field string, amount int, limit limits.Name) error {
	if amount < 1 || amount > c.limits[limit] {
		return invalid(field, "Must be a whole number from 1 to %d ("+string(limit)+")", c.limits[limit])
	}
	return nil
}

func exceeds(v any, limit int) bool {
	if value.SizeBound(v) <= limit {
		return false
	}
	encoded, _ := value.Encode(v) // what was decoded can be encoded
	return len(encoded) > limit
}

func (c *call) checkField(field string, v any) error {
	if limit := c.limits[limits.FieldBytes]; exceeds(v, limit) {
		return invalid(field, "JSON field exceeds the maximum allowed size of %d bytes", limit)
	}
	return nil
}

func (c *call) checkObject(field string, object map[string]any) error {
	if len(object) == 0 {
		return nil
	}
	return c.checkField(field, object)
}

// compact checks JSON that is stored as text, and removes its white space.
func (c *call) compact(field string, raw *jsontext.Value) error {
	if len(*raw) == 0 {
		return required(field, "")
	}
	v, err := value.Decode(*raw)
	if err != nil {
		return unreadable(field, err)
	}
	return cmp.Or(c.checkField(field, v), raw.Compact())
}

// checkRecordSize measures an output record as compact UTF-8, however the client spelled it.
func (c *call) checkRecordSize(text jsontext.Value) error {
	limit := c.limits[limits.RecordBytes]
	if len(text) <= limit {
		return nil
	}
	if compact, err := jsontext.AppendFormat(nil, text); err != nil || len(compact) <= limit {
		return nil // decoding reports the error
	}
	return c.recordTooLarge()
}

func (c *call) recordTooLarge() error {
	return invalid("", "Output record exceeds the maximum allowed size of %d bytes", c.limits[limits.RecordBytes])
}

func checkStatus(status string) error {
	if status != "" && status != studio.StatusSuccess && status != studio.StatusError {
		return invalid("status", "Must be success or error")
	}
	return nil
}

func (c *call) checkScore(s *studio.ScoreRequest) error {
	return cmp.Or(checkStatus(s.Status), c.checkField("value", s.Value), c.checkObject("metadata", s.Metadata),
		c.checkChars("rationale", s.Rationale, limits.RationaleChars), c.checkChars("error", s.Error, limits.ErrorChars))
}
