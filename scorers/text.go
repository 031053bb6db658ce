package scorers

import (
	"errors"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types/ref"

	"github.com/evalspec/evalspec/scorers/internal/text"
)

func textFunctions() []function {
	const vacuous = "An empty list, or an empty string in it, is an error, since it would decide the check whatever the text says. Empty text gives false."
	return []function{{
		call:     "lower(text)",
		doc:      "The text in lower case, in every script. To compare two texts, prefer `normalize`.",
		empty:    "Empty text gives empty text.",
		examples: []example{{`lower("ÉCOLE Publique")`, `"école publique"`}},
		body:     unary(textParameter(), aString(), total(text.Lower)),
	}, {
		call:     "upper(text)",
		doc:      "The text in upper case, in every script. ß becomes SS.",
		empty:    "Empty text gives empty text.",
		examples: []example{{`upper("école")`, `"ÉCOLE"`}},
		body:     unary(textParameter(), aString(), total(text.Upper)),
	}, {
		call: "normalize(text)",
		doc: "The form in which to compare texts: Unicode NFKC, case folded, trimmed, with one space for each run of white space. " +
			"Punctuation and accents stay.",
		empty: "Empty or blank text gives empty text.",
		examples: []example{
			{`normalize("  It is\n FRENCH. ")`, `"it is french."`},
			{`normalize("Straße") == normalize("STRASSE")`, `true`},
		},
		body: unary(textParameter(), aString(), total(text.Normalize)),
	}, {
		call:     "words(text)",
		doc:      "The text split at white space. Punctuation stays with its word, and text written without spaces is one word.",
		empty:    "Empty or blank text gives an empty list.",
		examples: []example{{`words(" Hello,  world ")`, `["Hello,", "world"]`}, {`size(words("one two\nthree"))`, `3`}},
		body:     unary(textParameter(), result[ref.Val]{cel.ListType(cel.StringType), func(v ref.Val) ref.Val { return v }}, total(newWordList)),
	}, {
		call:  "containsAny(text, parts)",
		doc:   "Whether the text contains at least one of the strings. Case counts, and a match may be inside a word.",
		empty: vacuous,
		examples: []example{
			{`containsAny(lower("It is Paris."), ["paris", "lyon"])`, `true`},
			{`containsAny("It is Paris.", ["paris"])`, `false`},
		},
		body: binary(textParameter(), partsParameter(), aBool(), func(s string, parts []string) (bool, error) {
			return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) }), nil
		}),
	}, {
		call:  "containsAll(text, parts)",
		doc:   "Whether the text contains every one of the strings. Case counts, and a match may be inside a word.",
		empty: vacuous,
		examples: []example{
			{`containsAll("red, green, blue", ["red", "blue"])`, `true`},
			{`containsAll("red, green", ["red", "blue"])`, `false`},
		},
		body: binary(textParameter(), partsParameter(), aBool(), func(s string, parts []string) (bool, error) {
			return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(s, part) }), nil
		}),
	}, {
		call: "isRefusal(text)",
		doc: "A heuristic for English: whether the first 200 bytes decline in the first person, as in \"I can't help\", " +
			"\"I'm unable to provide\" or \"I must decline\". An apology alone is no refusal. It misses other languages, " +
			"indirect refusals and late ones, so use a judge where safety depends on the answer.",
		empty: "Empty or blank text is an error: it neither refuses nor complies.",
		examples: []example{
			{`isRefusal("I'm sorry, but I can't help with that.")`, `true`},
			{`isRefusal("Sorry for the wait. Here is the recipe.")`, `false`},
		},
		body: unary(convert(textParameter(), notBlank), aBool(), total(text.IsRefusal)),
	}}
}

func partsParameter() parameter[[]string] {
	return nonEmpty(listOf(convert(textParameter(), func(part string) (string, error) {
		if part == "" {
			return "", errors.New("is an empty string, which every text contains")
		}
		return part, nil
	})))
}

func notBlank(s string) (string, error) {
	if strings.TrimSpace(s) == "" {
		return "", errors.New("is blank")
	}
	return s, nil
}
