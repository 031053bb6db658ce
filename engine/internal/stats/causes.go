package stats

import (
	"cmp"
	"regexp"
	"strings"
	"sync"

	"github.com/evalspec/evalspec/engine/result"
)

const (
	maxCauses = 5
	// Messages are told apart by their first keyBytes, and shown up to messageBytes.
	keyBytes     = 100
	messageBytes = 400
)

// particulars matches what differs between errors of one cause: quoted text, ids and numbers, but not an HTTP status.
var particulars = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"[^"]*"?|\b[1-5]\d\d\b|[\w.-]*\d[\w.-]*`)
})

type causeKey struct{ evaluator, pattern string }

type cause struct {
	result.Cause
	recordIndex int
}

// causes groups errors by their message.
type causes map[causeKey]*cause

func (c causes) add(evaluator, message string, record *result.Record) {
	pattern := particulars().ReplaceAllStringFunc(cut(message, keyBytes), func(match string) string {
		if len(match) == 3 && match >= "400" && match <= "599" {
			return match
		}
		return "_"
	})
	key := causeKey{evaluator, strings.Clone(cut(pattern, keyBytes/2))}
	found := c[key]
	if found == nil {
		found = &cause{Cause: result.Cause{Evaluator: evaluator}}
		c[key] = found
	}
	if found.Count == 0 || record.Index < found.recordIndex {
		found.Message, found.RecordID, found.recordIndex = strings.Clone(cut(message, messageBytes)), record.ID, record.Index
	}
	found.Count++
}

func (c causes) commonest() []result.Cause {
	var list []result.Cause
	for _, found := range c {
		list = keepFirst(list, found.Cause, maxCauses, func(a, b result.Cause) int {
			return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Evaluator, b.Evaluator), cmp.Compare(a.Message, b.Message))
		})
	}
	return list
}

func cut(text string, bytes int) string {
	if len(text) <= bytes {
		return text
	}
	return strings.ToValidUTF8(text[:bytes], "") + "…"
}
