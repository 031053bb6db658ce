package report

import (
	"fmt"
	"strings"

	"github.com/evalspec/evalspec/engine/internal/limits"
	"github.com/evalspec/evalspec/spec/printable"
	"github.com/evalspec/evalspec/spec/value"
)

// Escape makes any text safe to print as one line of a terminal or a CI log.
func Escape(text string) string { return printable.Escape(text) }

// clip cuts text to a number of characters.
func clip(text string, most int) string {
	if start := limits.Cut(text, most); len(start) < len(text) {
		return start + "…"
	}
	return text
}

// spell writes users' JSON for a reader.
func spell(v any) string {
	encoded, err := value.Encode(v)
	if err != nil {
		return fmt.Sprint(v)
	}
	return string(encoded)
}

// some joins the first few items of a total, and counts the rest.
func some(items []string, most, total int) string {
	shown := items[:min(most, len(items))]
	if total > len(shown) {
		return strings.Join(shown, ", ") + " and " + whole(total-len(shown)) + " more"
	}
	return strings.Join(shown, ", ")
}
