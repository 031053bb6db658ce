package scorers_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/evalspec/evalspec/dsl"
)

func TestTextChecksCannotPassVacuously(t *testing.T) {
	assertValues(t, map[string]string{
		`containsAny("", ["a"])`:             `false`,
		`containsAll("", ["a"])`:             `false`,
		`containsAll("b a c", words("a b"))`: `true`,
		`words(" \n")`:                       `[]`,
		`normalize(" \n")`:                   `""`,
	})
	assertErrors(t, map[string]string{
		`containsAll("a", [])`:        "`parts` is an empty list",
		`!containsAny("a", [])`:       "`parts` is an empty list",
		`containsAny("a", ["b", ""])`: "at index 1, that is an empty string",
		`containsAny("a", ["a", a])`:  "containsAny",
		`!isRefusal(" ")`:             "is blank",
	})
}

func TestLastNumberAgainstSeven(t *testing.T) {
	isSeven := compile(t, `lastNumber(a) == 7`)
	for answer, want := range map[any]bool{
		"17": false, "-7": false, "0.7": false, "7,000": false, "seven": false, "": false,
		"7.00": true, "It is (7)!": true, "3-7": true, "**7**.": true, int64(7): true, 7.0: true,
	} {
		assert.Equal(t, want, eval(t, isSeven, answer, nil), "%q", answer)
	}
}

func TestTextWithNoNumberComparesWithNothing(t *testing.T) {
	for _, comparison := range []string{"== 0", "< 1", "<= 1", "> -1", ">= -1", `== firstNumber("")`} {
		assertValue(t, `lastNumber("none") `+comparison, `false`)
	}
	assertValue(t, `approx(lastNumber("none"), lastNumber("none"), 1)`, `false`)
}

func TestLargeWholeNumbersAreToldApart(t *testing.T) {
	same := compile(t, `lastNumber(a) == lastNumber(b)`)
	for _, prefix := range []string{"900719925474099", "1844674407370955161", "1551121004333098598400000", strings.Repeat("9", 400)} {
		assert.Equal(t, true, eval(t, same, prefix+"3", "It is "+prefix+"3.0"), prefix)
		assert.Equal(t, false, eval(t, same, prefix+"3", prefix+"2"), prefix)
		assert.Equal(t, false, eval(t, same, prefix+"3", "7"), prefix)
	}
	assert.Equal(t, true, eval(t, same, "18446744073709551613", uint64(18446744073709551613)))
	assertValues(t, map[string]string{
		`lastNumber("9007199254740993") == 9007199254740992`: `false`,
		`lastNumber("6.022e23") > 6e23`:                      `true`,
	})
	assertErrors(t, map[string]string{
		`lastNumber("123456789012345678901234567") > 1`: "cannot compare",
		`lastNumber("123456789012345678901234567") + 1`: "cannot apply",
	})
}

func TestArithmetic(t *testing.T) {
	assertValues(t, map[string]string{
		`approx(1.1, 1, 0.1)`:                      `true`,
		`approx(1.1001, 1, 0.1)`:                   `false`,
		`approx(0.1 + 0.2, 0.3, 0)`:                `false`,
		`mean(lists.range(10).map(i, 0.1)) >= 0.1`: `true`,
		`mean([true, 0.5, 0])`:                     `0.5`,
		`div(-7, 2)`:                               `-3`,
		`div(9007199254740993, 1)`:                 `9007199254740993`,
		`numbers(7)`:                               `[7]`,
		`numbers("none")`:                          `[]`,
	})
	assertErrors(t, map[string]string{
		`approx(1, 1, -1)`:                  "`tolerance` must be",
		`mean([])`:                          "empty list",
		`mean([1, "2"])`:                    "at index 1, that is a string",
		`div(1, 0)`:                         "division by zero",
		`div(-9223372036854775807 - 1, -1)`: "64 bits",
		`div(lastNumber(""), 2)`:            "not a number",
	})
}

func TestJSONFunctions(t *testing.T) {
	assertValues(t, map[string]string{
		`isJSON("")`:                 `false`,
		`isJSON('{"a": 1, "a": 2}')`: `false`,
		`isJSON(" -1.5e3\n")`:        `true`,
		`parseJSON("null")`:          `null`,
		`toJSON(a)`:                  `"null"`,
		`toJSON(words("x y"))`:       `"[\"x\",\"y\"]"`,
		`containsJSON("no") && findJSON("no").a == 1`:                    `false`,
		`jsonSimilarity({}, {})`:                                         `1`,
		`jsonSimilarity([], {})`:                                         `0`,
		`jsonSimilarity({"a": null}, {"b": null})`:                       `0`,
		`jsonSimilarity([1.0, 2], [1, 2, [3, 4]])`:                       `0.5`,
		`jsonSimilarity({"a": 1, "b": 1}, {"a": 1, "b": [1, 1, 1]})`:     `0.25`,
		`matchesSchema("abc", {"type": "string"})`:                       `true`,
		`matchesSchema("[1]", {"items": {"type": "string"}})`:            `false`,
		`matchesSchema(9007199254740993, {"maximum": 9007199254740992})`: `false`,
	})
	assertErrors(t, map[string]string{
		`parseJSON("")`: "cannot be read as JSON",
		`parseJSON("123456789012345678901234567890")`: "64 bits",
		`findJSON("no")`:                                             "containsJSON",
		`toJSON(lastNumber(""))`:                                     "finite",
		`jsonSimilarity({}, "{")`:                                    "`reference` cannot be read",
		`jsonSimilarity("[123456789012345678901234]", [])`:           "64 bits",
		`matchesSchema(1, {})`:                                       "every value would match",
		`matchesSchema("no", {"type": "objekt"})`:                    "`schema` cannot be used",
		`matchesSchema(1, {"$ref": "other.json"})`:                   "nothing outside a schema is read",
		`matchesSchema({"a": [lastNumber("")]}, {"type": "object"})`: "finite",
	})
}

func TestEachRecordCanBringItsOwnSchema(t *testing.T) {
	matches := compile(t, `matchesSchema(a, b) && !matchesSchema(a + 1, b)`)
	var workers sync.WaitGroup
	for range 2 {
		workers.Go(func() {
			for n := range int64(300) { // more than the cache holds
				got, err := matches.Eval(t.Context(), dsl.Values{"a": n, "b": fmt.Sprintf(`{"const": %d}`, n)})
				assert.NoError(t, err)
				assert.Equal(t, true, got)
			}
		})
	}
	workers.Wait()
}

func TestOverlapAtItsEdges(t *testing.T) {
	for _, name := range []string{"similarity", "tokenF1", "bleu", "chrf", "rouge1", "rouge2", "rougeL"} {
		for _, text := range []string{"Das Mädchen lächelt", "你好世界", "こんにちは", "Привет, мир", "สวัสดีครับ ผม", "नमस्ते दुनिया", "مرحبا بالعالم"} {
			assertValue(t, fmt.Sprintf(`%s(%q, ["other", %[2]q])`, name, text), `1`)
		}
		assertValue(t, name+`("", "a b")`, `0`)
		assertValue(t, name+`("a b", "")`, `0`)
		assertErrors(t, map[string]string{name + `("a", [])`: "`reference` is an empty list"})
	}
	assertValues(t, map[string]string{
		`similarity("", "")`: `1`,
		`bleu("", "") + chrf("", "") + rouge1("", "") + rougeL("", "") + tokenF1("", "")`: `0`,
		`editDistance("😀é", "é")`:                       `1`,
		`rouge1("我爱你", "我恨你")`:                          `0.666667`,
		`rouge1("Mädchen", "M dchen")`:                  `0`,
		`rouge1("e\u0301", "é")`:                        `1`,
		`corpusBleu(["a b c"], ["a b c"])`:              `0`,
		`corpusChrf(["ab", "cd"], ["ab", ["x", "cd"]])`: `1`,
	})
	assertErrors(t, map[string]string{
		`corpusBleu([], [])`:                   "0 outputs",
		`corpusBleu(["a", "b"], [["a", "b"]])`: "2 outputs and references for 1",
		`corpusChrf(["a"], [[]])`:              "at index 0, that is an empty list",
		`corpusChrf(["a"], [a])`:               "at index 0, that is null",
	})
}

func TestRetrieval(t *testing.T) {
	assertValues(t, map[string]string{
		`precisionAt(["a"], ["a"], 4)`:                        `0.25`,
		`recallAt(["a", "a", "a"], ["a", "b"], 3)`:            `0.5`,
		`recallAt(["a"], ["a", "a"], 1)`:                      `1`,
		`recallAt([7, 8], ["7", 8.0], 2.0)`:                   `1`,
		`recallAt([9007199254740993], [9007199254740992], 1)`: `0`,
		`recallAt([], ["a"], 1)`:                              `0`,
		`ndcg(["a", "a"], ["a", "b"], 2)`:                     `0.613147`,
		`ndcg(["a"], ["a", "b"], 1)`:                          `1`,
		`ndcg(["a"], ["a", "b"])`:                             `0.613147`,
		`mrr(["a", "b"], {"a": 0, "b": 2})`:                   `0.5`,
		`mrr(["x", "x", "a"], ["a"])`:                         `0.333333`,
		`mrr(["a"], []) + precisionAt(["a"], [], 1)`:          `0`,
		`ndcg([1, 2, 3, 4, 5, 6], {"1": 3, "2": 2, "3": 3, "4": 0, "5": 1, "6": 2, "7": 3, "8": 2}, 6)`: `0.785002`,
	})
	assertErrors(t, map[string]string{
		`recallAt(["a"], [], 1)`:         "nothing is relevant",
		`ndcg(["a"], {"a": 0})`:          "nothing is relevant",
		`ndcg(["a"], {"a": "high"})`:     `grade for "a"`,
		`mrr(["a"], [{"id": "a"}])`:      "docs.map",
		`precisionAt(["a"], ["a"], 0)`:   "`k` must be",
		`precisionAt(["a"], ["a"], 1.5)`: "`k` must be",
	})
}

func TestToolModes(t *testing.T) {
	modes := compile(t, `["exact", "in_order", "any_order", "superset", "subset"].filter(m, toolsMatch(words(a), words(b), m)).join(" ")`)
	for _, c := range [][3]string{
		{"x y", "x y", "exact in_order any_order superset subset"},
		{"y x", "x y", "any_order superset subset"},
		{"x z y", "x y", "in_order superset"},
		{"x", "x x", "subset"},
		{"x x y", "x y y", ""},
		{"x", "", "in_order superset"},
		{"", "x", "subset"},
		{"", "", "exact in_order any_order superset subset"},
	} {
		assert.Equal(t, c[2], eval(t, modes, c[0], c[1]), "%q against %q", c[0], c[1])
	}
}

func TestToolCallShapes(t *testing.T) {
	const one, two = `{"name": "f", "arguments": {"n": [1]}}`, `{"name": "f", "kwargs": {"n": [2]}}`
	assertValues(t, map[string]string{
		`toolF1([{"id": "c", "function": {"name": "f", "arguments": '{"n": [1.0]}'}}], [` + one + `])`: `1`,
		`toolF1([` + one + `], [` + two + `])`:                                                         `0`,
		`toolF1([` + one + `, ` + two + `], ["f", ` + one + `])`:                                       `1`,
		`toolF1([` + one + `], [{"name": "f"}])`:                                                       `1`,
		`toolF1([{"name": "f", "arguments": ""}], [{"name": "f", "arguments": {}}])`:                   `1`,
		`toolF1([{"name": "f", "arguments": "{"}], [{"name": "f", "arguments": {}}])`:                  `0`,
		`toolF1([{"name": "f", "arguments": "{"}], ["f"])`:                                             `1`,
		`toolF1([], [])`: `1`,
	})
	assertErrors(t, map[string]string{
		`toolF1(["f"], [{"name": "f", "args": {}}])`:       "has no `arguments`",
		`toolF1(["f"], [{"name": "f", "arguments": "{"}])`: "not a JSON object",
		`toolF1([{"tool": "f"}], ["f"])`:                   "has no `name`",
		`toolF1([1], ["f"])`:                               "not a tool call",
		`toolsMatch([], [], "unordered")`:                  "use exact, in_order",
	})
}
