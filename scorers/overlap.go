package scorers

import (
	"fmt"

	"github.com/google/cel-go/cel"

	"github.com/evalspec/evalspec/scorers/internal/overlap"
)

func overlapFunctions() []function {
	const (
		best        = " Against a list of references, the best score counts."
		noReference = " An empty list of references is an error."
		noWords     = "A text with no words gives 0, even against itself." + noReference
		noCorpus    = "An empty corpus, lists of different lengths and an empty list of references are errors."
	)
	score := func(f func(output string, references []string) float64) body {
		return binary(textParameter(), referencesParameter(), aDouble(), func(output string, references []string) (float64, error) {
			return f(output, references), nil
		})
	}
	return []function{{
		call: "editDistance(output, reference)",
		doc: "The Levenshtein distance: the fewest insertions, deletions and substitutions of a code point that turn one text into the other. " +
			"Against a list of references, the least counts. Lengths whose product is above 15 billion (about 120,000 each) are an error.",
		empty:    "Against empty text it is the other's length." + noReference,
		examples: []example{{`editDistance("kitten", "sitting")`, `3`}, {`editDistance("colour", ["hue", "color"])`, `1`}},
		body: binary(textParameter(), referencesParameter(), anInt(), func(output string, references []string) (int64, error) {
			distance, _, err := overlap.EditDistance(output, references)
			return int64(distance), err
		}),
	}, {
		call:     "similarity(output, reference)",
		doc:      "From 0 to 1: one minus `editDistance` over the longer length, with the same limit." + best,
		empty:    "Two empty texts give 1, and one gives 0." + noReference,
		examples: []example{{`similarity("Paris", "paris")`, `0.8`}},
		body: binary(textParameter(), referencesParameter(), aDouble(), func(output string, references []string) (float64, error) {
			_, similarity, err := overlap.EditDistance(output, references)
			return similarity, err
		}),
	}, {
		call:     "tokenF1(output, reference)",
		doc:      "From 0 to 1: the F1 of the lower-case `words` of the two texts, in any order, counting repeats. Punctuation stays with its word; `rouge1` drops it." + best,
		empty:    noWords,
		examples: []example{{`tokenF1("The Eiffel Tower", "eiffel tower")`, `0.8`}},
		body:     score(overlap.TokenF1),
	}, {
		call: "bleu(output, reference)",
		doc: "Sentence BLEU from 0 to 1: sacrebleu's `sentence_bleu` over 100, with its defaults (13a tokens, case kept, exponential smoothing, effective order). " +
			"A list of references is used together. For text written without spaces, use `chrf`.",
		empty:    noWords,
		examples: []example{{`bleu("The cat sat on a mat.", "The cat sat on the mat.")`, `0.488923`}},
		body: score(func(output string, references []string) float64 {
			var counts overlap.BLEU
			counts.Add(output, references)
			return counts.Sentence()
		}),
	}, {
		call:     "chrf(output, reference)",
		doc:      "chrF from 0 to 1: sacrebleu's `sentence_chrf` over 100, with its defaults (n-grams of up to 6 characters, beta 2, case kept, white space dropped)." + best,
		empty:    "Empty or blank text gives 0, even against itself." + noReference,
		examples: []example{{`chrf("The cat sat on a mat.", "The cat sat on the mat.")`, `0.658003`}},
		body: score(func(output string, references []string) float64 {
			var counts overlap.ChrF
			counts.Add(output, references)
			return counts.Score()
		}),
	}, {
		call: "rouge1(output, reference)",
		doc: "ROUGE-1 from 0 to 1: the F1 of single words. A word is a run of letters and digits of any script, in lower case and not stemmed; " +
			"in Chinese, Japanese, Thai, Lao, Khmer and Burmese, each character is one. On ASCII text it equals rouge-score's F measure." + best,
		empty:    noWords,
		examples: []example{{`rouge1("The cat sat.", "the cat")`, `0.8`}, {`rouge1("你好世界", "你好世界")`, `1`}},
		body:     score(func(output string, references []string) float64 { return overlap.RougeN(output, references, 1) }),
	}, {
		call:     "rouge2(output, reference)",
		doc:      "ROUGE-2 from 0 to 1: the F1 of pairs of adjacent words, with the words of `rouge1`." + best,
		empty:    "A text of fewer than two words gives 0, even against itself." + noReference,
		examples: []example{{`rouge2("the cat sat", "the cat ran")`, `0.5`}},
		body:     score(func(output string, references []string) float64 { return overlap.RougeN(output, references, 2) }),
	}, {
		call: "rougeL(output, reference)",
		doc: "ROUGE-L from 0 to 1: the F1 of the longest common subsequence, with the words of `rouge1`." + best +
			" Word counts whose product is above 15 billion are an error.",
		empty:    noWords,
		examples: []example{{`rougeL("police killed the gunman", "the gunman killed police")`, `0.5`}},
		body:     binary(textParameter(), referencesParameter(), aDouble(), overlap.RougeL),
	}, {
		call: "corpusBleu(outputs, references)",
		doc: "Corpus BLEU from 0 to 1: sacrebleu's `corpus_bleu` over 100, which is not the mean of the sentences' scores. " +
			"`references` has one item for each output: a text or a list of texts. In a run evaluator, write " +
			"`corpusBleu(records.map(r, r.generations[0].output), records.map(r, r.input.reference))`.",
		empty:    noCorpus + " If no output has four tokens, it is 0.",
		examples: []example{{`corpusBleu(["The cat sat on a mat.", "Hello!"], [["The cat sat on the mat."], ["Hi!", "Hello!"]])`, `0.501972`}},
		body:     corpusBody((*overlap.BLEU).Add, (*overlap.BLEU).Corpus),
	}, {
		call:     "corpusChrf(outputs, references)",
		doc:      "Corpus chrF from 0 to 1: sacrebleu's `corpus_chrf` over 100. It takes the arguments of `corpusBleu`.",
		empty:    noCorpus,
		examples: []example{{`corpusChrf(["The cat sat on a mat.", "Hello!"], ["The cat sat on the mat.", "Hello!"])`, `0.71037`}},
		body:     corpusBody((*overlap.ChrF).Add, (*overlap.ChrF).Score),
	}}
}

// referencesParameter reads one text, or a list of at least one.
func referencesParameter() parameter[[]string] {
	several := nonEmpty(listOf(textParameter()))
	return parameter[[]string]{[]*cel.Type{cel.StringType, cel.ListType(cel.StringType)}, func(v any) ([]string, error) {
		switch x := v.(type) {
		case string:
			return []string{x}, nil
		case []any:
			return several.read(v)
		}
		return nil, wrongKind(v, "a string or a list of strings")
	}}
}

func corpusBody[Counts any](add func(*Counts, string, []string), score func(*Counts) float64) body {
	return binary(listOf(textParameter()), listOf(mixed(referencesParameter())), aDouble(), func(outputs []string, references [][]string) (float64, error) {
		if len(outputs) == 0 || len(outputs) != len(references) {
			return 0, fmt.Errorf("there are %d outputs and references for %d; give at least one output, and for each a reference or a list of them",
				len(outputs), len(references))
		}
		var counts Counts
		for i, output := range outputs {
			add(&counts, output, references[i])
		}
		return score(&counts), nil
	})
}
