package jsonfind

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/spec/value"
)

// finds maps a reply, with ~ for each backquote, to its JSON, or to nothing.
var finds = map[string]string{
	"":                                       ``,
	" 42\n":                                  `42`,
	"It is 42":                               ``,
	`{"a": "~~~json\n{}\n~~~"}`:              `{"a":"~~~json\n{}\n~~~"}`,
	`Sure: {"a": "} ]"} and {"b": 2}`:        `{"a":"} ]"}`,
	`See [1]: [{"a": 1}]`:                    `[{"a":1}]`,
	`Pick [1, 2] or [3]`:                     `[1,2]`,
	`Use {name} or [see {"a": 1}]`:           `{"a":1}`,
	`{{"a": 1}}`:                             `{"a":1}`,
	"{\"a\":1}\n~~~\n[2]\n~~~":               `[2]`,
	"~~~\n1\n~~~\n~~~JSON\r\n2\r\n~~~\r\n":   `2`,
	"~~~py\n{}\n~~~\n~~~\ntrue\n~~~":         `true`,
	"~~~json {\"a\": 1}~~~":                  `{"a":1}`,
	"~~~json\n{\"a\": 1}":                    `{"a":1}`,
	`{"a": {"b": 1}, "c": `:                  ``,
	`{"a": oops, "b": {"c": 1}}`:             ``,
	`{"a": 1, "a": {"b": 2}}`:                ``,
	`{'a': [1]}`:                             ``,
	`[{"a": 1}, oops, {"a": 2}]`:             ``,
	`[1, oops, [2]]`:                         `[2]`,
	`Not {"a": <n>, "b": "}"} but {"a": 1}.`: `{"a":1}`,
	strings.Repeat("[", 300) + strings.Repeat("]", 300): ``,
}

func TestFind(t *testing.T) {
	for reply, want := range finds {
		var got []byte
		if v, found := Find(strings.ReplaceAll(reply, "~", "`")); found {
			got, _ = value.Encode(v)
		}
		assert.Equal(t, want, strings.ReplaceAll(string(got), "`", "~"), reply)
	}
}

// Each of these would take minutes if the search went back to every bracket.
func TestHostileTextHoldsNothing(t *testing.T) {
	for _, unit := range hostile {
		_, found := Find(strings.Repeat(unit, 300_000/len(unit)))
		assert.False(t, found, unit)
	}
}

var hostile = []string{"[", "{", `{"a":`, `["`, `[\"`, "[1,", "[[[[[[[[x", "[ ", "```\n[\n"}

func BenchmarkHostile(b *testing.B) {
	for _, unit := range hostile {
		for name, size := range map[string]int{"100KB": 1e5, "1MB": 1e6} {
			text := strings.Repeat(unit, size/len(unit))
			b.Run(unit+"/"+name, func(b *testing.B) {
				for b.Loop() {
					Find(text)
				}
			})
		}
	}
}

func FuzzFind(f *testing.F) {
	for reply := range finds {
		f.Add(strings.ReplaceAll(reply, "~", "`"))
	}
	f.Fuzz(func(t *testing.T, text string) {
		require.Equal(t, jsontext.Value(text).IsValid(), IsValid(text))
		found, ok := Find(text)
		v, err := value.Decode([]byte(text))
		if err != nil {
			return
		}
		require.True(t, ok && value.Equal(v, found))
		found, ok = Find("Not {this} but:\n```json\n" + text + "\n```\n")
		require.True(t, ok && value.Equal(v, found))
		if holdsObject(v) {
			found, ok = Find("As [1] says, " + text + " it is.")
			require.True(t, ok && value.Equal(v, found))
		}
	})
}
