package spec_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/spec"
)

func TestScalarsKeepWhatWasTyped(t *testing.T) {
	for text, want := range map[string]any{
		"2024-01-01": "2024-01-01", "010": "010", "no": "no", "Null": "Null", "tRUE": "tRUE", "0x1F": "0x1F", "1_000": "1_000", "12:30": "12:30",
		".5": ".5", "+1": "+1", ".inf": ".inf", "1e999": "1e999", "123456789012345678901234": "123456789012345678901234",
		"'1'": "1", `"true"`: "true", "!!str 1": "1", "|-\n  1": "1",
		"1.10": 1.1, "1e3": 1000.0, "-7": int64(-7), "true": true, "True": true, "FALSE": false, "null": nil, "~": nil, "": nil,
		"9007199254740993": int64(9007199254740993), "18446744073709551615": uint64(math.MaxUint64),
	} {
		assert.Equal(t, want, mustParse(t, "a: "+text).Get("a").Value(), text)
	}
	n := mustParse(t, "a: 1.10\nb: '1.10'")
	assert.Equal(t, "1.10", n.Get("a").Text)
	assert.True(t, n.Get("a").IsPlain())
	assert.False(t, n.Get("b").IsPlain())
}

func TestValidYAMLGetsNoFinding(t *testing.T) {
	for text, want := range map[string]string{
		"z: [1, {}]\na: []\n1: x":                                      `{"z":[1,{}],"a":[],"1":"x"}`,
		"- &a {x: 1, y: 2}\n- &b {y: 3, z: 4}\n- {<<: [*a, *b], x: 0}": `[{"x":1,"y":2},{"y":3,"z":4},{"y":2,"z":4,"x":0}]`,
		"'<<': 1":                                 `{"<<":1}`,
		"{q: What is 2 + 2?, a: 4}":               `{"q":"What is 2 + 2?","a":4}`,
		"a: it's fine # it's a comment":           `{"a":"it's fine"}`,
		"a: x == \"b\" # or \"c\"":                `{"a":"x == \"b\""}`,
		"a: ${{ x }} # was ${{ y }}":              `{"a":"${{ x }}"}`,
		"a: 10 #ten":                              `{"a":10}`,
		"{a: sad :(, b: 1, c: }":                  `{"a":"sad :(","b":1,"c":null}`,
		"a: 1\n\t\n\t# note\nb: 2":                `{"a":1,"b":2}`,
		"a: |2\n  \tcode # kept\n":                `{"a":"\tcode # kept\n"}`,
		"---\na: 1\n---\n":                        `{"a":1}`,
		"a: x\u0085y":                             "{\"a\":\"x\u0085y\"}",
		"{\n\t\"a\": \"\\/\\ud83d\\ude00\"\n}":    `{"a":"/😀"}`,
		"a: &x\nb: !!str\nc: &y\n  d: 1\ne: [*x]": `{"a":null,"b":"","c":{"d":1},"e":[null]}`,
	} {
		assert.Equal(t, want, string(mustParse(t, text).JSON()), text)
	}
}

func TestATrapIsReadAsItWasMeantAndItsHintWorks(t *testing.T) {
	for _, c := range []struct{ around, value string }{
		{"a: %s", `!output.contains("x")`}, {"a: %s", `!output.contains('x')`}, {"a: %s # note", `! a`}, {"a: %s", `!a || b`},
		{"a: %s", `!!a`}, {"a: &x %s", `a ? b : c`}, {"a: %s # note", `output.contains(" #1")`}, {"a: %s", `"a" in output`},
		{"a: %s", `'a' == "b"`}, {"a: {q: %s}", `${{ input.q }}`}, {"a: [x, %s]", `--n=${{ f(a, b) }}`},
		{"- user: %s", `Question: ${{ input.q }}`}, {"- user: %s", `Answer this:`}, {"- %s", `${{ a ? b : c }}`},
		{"a: {\n  b: 1,\n  q: %s\n  }", `x ${{ q }}`}, {"a: {q: %s}", `a ? b : c`}, {"a: {q: %s}", `!f("x")`}, {"a: {q: %s}", `!done`},
		{"a: {q: %s}", `f(a, g(b, c))`}, {"a: {q: %s}", `Hello, dear world, you`}, {"a: %s", "`code` here"}, {"a: %s", `{"a": 1}[x]`},
	} {
		text := fmt.Sprintf(c.around, c.value)
		n, found := spec.ParseYAML("a.yaml", []byte(text))
		if !assert.Len(t, found, 1, text) || !assert.NotNil(t, n, text) {
			continue
		}
		assert.Equal(t, c.value, last(n).Text)
		assert.Equal(t, c.value, covered(text, found[0].Span))
		quoted := strings.TrimPrefix(found[0].Hint, "put the value in quotes: ")
		assert.Equal(t, c.value, last(mustParse(t, fmt.Sprintf(c.around, quoted))).Text)
	}
}

func TestInputPastALimitIsRefused(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	tower := "a0: &a0 x\n"
	for i := 1; i < 300; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%sx]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
		tower += fmt.Sprintf("a%d: &a%[1]d [*a%d]\n", i, i-1)
	}
	nested := func(depth int, core string) string {
		return strings.Repeat("[", depth) + core + strings.Repeat("]", depth)
	}
	for name, c := range map[string]struct{ text, code string }{
		"alias bomb":         {bomb, "yaml-alias-limit"},
		"aliased text":       {"- &a " + strings.Repeat("x", 1<<17) + strings.Repeat("\n- *a", 1025), "yaml-alias-limit"},
		"nesting by alias":   {tower, "too-deep"},
		"201 brackets":       {nested(201, "x"), "too-deep"},
		"201 JSON brackets":  {nested(201, ""), "too-deep"},
		"10,000 brackets":    {"a: " + nested(10_000, ""), "too-deep"},
		"unclosed brackets":  {strings.Repeat("[", 20_000), "too-deep"},
		"nested lists":       {strings.Repeat("- ", 20_000), "too-deep"},
		"too many values":    {"[" + strings.Repeat("a,", 1_000_000) + "]", "file-too-large"},
		"Latin-1":            {"a: caf\xe9", "bad-encoding"},
		"UTF-16 with no BOM": {"a\x00:\x00", "bad-encoding"},
		"control character":  {"a: \x1b[0m", "yaml-syntax"},
	} {
		n, found := spec.ParseYAML("a.yaml", []byte(c.text))
		assert.Nil(t, n, name)
		assert.Equal(t, []string{c.code}, codes(found), name)
	}
	mustParse(t, nested(200, "x"))
	mustParse(t, nested(200, ""))
}

func TestJSONKeysAreNotGivenTwice(t *testing.T) {
	_, found := spec.ParseYAML("a.json", []byte("{\"a\": 1,\n \"a\": 2}"))
	require.Equal(t, []string{"duplicate-key"}, codes(found))
	assert.Equal(t, [2]int{2, 2}, [2]int{found[0].Line, found[0].Column})
}

func TestAFileThatIsWrongThroughoutGetsABoundedReport(t *testing.T) {
	_, found := spec.ParseYAML("a.yaml", []byte(strings.Repeat("a: 1\n", 5000)))
	assert.Len(t, found, 201)
	assert.Contains(t, codes(found), "too-many-mistakes")

	n, found := spec.ParseYAML("a.yaml", []byte(strings.Repeat("- No #1\n", 5000)))
	assert.Len(t, n.Items, 5000)
	assert.Len(t, found, 20)
	assert.False(t, found.HasErrors())
}

func TestANilNodeIsSafe(t *testing.T) {
	var n *spec.Node
	assert.Nil(t, n.Get("a").Value())
	assert.Equal(t, []spec.Span{{}, {}, {}}, []spec.Span{n.Span(), n.KeySpan(), n.Within(0, 1)})
	assert.Equal(t, []string{"", ".", "null"}, []string{n.Path(), n.Dir(), string(n.JSON())})
}
