package overlap

// TokenF1 is the best F1 of lower-case words split at white space.
func TokenF1(output string, references []string) float64 {
	return bestNgramF1(output, references, lowerWords, 1)
}

// RougeN is the best F1 of word n-grams.
func RougeN(output string, references []string, n int) float64 {
	return bestNgramF1(output, references, rougeWords, n)
}

// RougeL is the best F1 of the longest common subsequence of words.
func RougeL(output string, references []string) (float64, error) {
	s := wordSegment(output, references, rougeWords)
	defer s.release()
	if err := s.checkWork("words"); err != nil {
		return 0, err
	}
	s.masks = zeroed(s.masks, s.alphabet)
	best := 0.0
	for _, reference := range s.references {
		best = max(best, f1(commonSubsequence(s.output, reference, s.masks), len(s.output), len(reference)))
	}
	return best, nil
}

func bestNgramF1(output string, references []string, split tokenizer, n int) float64 {
	s := wordSegment(output, references, split)
	defer s.release()
	g := s.ngrams()
	for range n {
		g.advance()
	}
	best := 0.0
	for i, reference := range s.references {
		best = max(best, f1(g.shared[i], g.in(s.output), g.in(reference)))
	}
	return best
}

func f1(shared, inOutput, inReference int) float64 {
	if shared == 0 {
		return 0
	}
	return 2 * float64(shared) / float64(inOutput+inReference)
}
