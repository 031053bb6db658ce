package spec_test

import (
	"encoding/binary"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/spec"
)

// head is a valid spec but for its evaluators.
const head = "evalspec: 1\ndataset: data.jsonl\ntask: {recorded: input.answer}\n"

func load(text string) (*spec.Spec, spec.Diagnostics) {
	return spec.Load(spec.SourcesOf(map[string]string{"spec.yaml": text}), "spec.yaml")
}

func mustLoad(t *testing.T, text string) *spec.Spec {
	t.Helper()
	s, found := load(text)
	require.Empty(t, found)
	return s
}

func mustParse(t require.TestingT, text string) *spec.Node {
	n, found := spec.ParseYAML("a.yaml", []byte(text))
	require.Empty(t, found, text)
	return n
}

func codes(found spec.Diagnostics) (codes []string) {
	for _, d := range found {
		codes = append(codes, d.Code)
	}
	return codes
}

func names[T any](entries []spec.Named[T]) (names []string) {
	for _, entry := range entries {
		names = append(names, entry.Name.Value)
	}
	return names
}

// covered returns the part of text that a span covers.
func covered(text string, s spec.Span) string {
	lines := strings.SplitAfter(text, "\n")
	offset := func(line, column int) int {
		return len(strings.Join(lines[:line-1], "")) + len(string([]rune(lines[line-1])[:column-1]))
	}
	return text[offset(s.Line, s.Column):offset(s.EndLine, s.EndColumn)]
}

func inUTF16(order binary.AppendByteOrder) func(string) []byte {
	return func(text string) (data []byte) {
		for _, unit := range utf16.Encode([]rune("\uFEFF" + text)) {
			data = order.AppendUint16(data, unit)
		}
		return data
	}
}

var windowsEncodings = map[string]func(string) []byte{
	"UTF-8":          func(text string) []byte { return []byte(text) },
	"UTF-8 with BOM": func(text string) []byte { return []byte("\uFEFF" + text) },
	"UTF-16LE":       inUTF16(binary.LittleEndian),
	"UTF-16BE":       inUTF16(binary.BigEndian),
}
