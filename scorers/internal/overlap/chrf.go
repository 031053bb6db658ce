package overlap

const (
	chrfOrders = 6
	chrfBeta   = 2
)

// ChrF gathers the counts of character n-grams of one segment or of a corpus. The zero value is empty.
type ChrF [chrfOrders]struct{ output, reference, matched int }

// Add counts one output against the reference that scores best, the first on a tie.
func (c *ChrF) Add(output string, references []string) {
	s := characterSegment(output, references, false)
	defer s.release()
	g := s.ngrams()
	each := make([]ChrF, len(references))
	for n := range chrfOrders {
		g.advance()
		for i, reference := range g.references {
			// sacrebleu does not hold against the output an order that the reference is too short to have.
			if counts := &each[i][n]; g.in(reference) > 0 {
				counts.output, counts.reference, counts.matched = g.in(g.output), g.in(reference), g.shared[i]
			}
		}
	}
	best := &each[0]
	for i := 1; i < len(each); i++ {
		if each[i].Score() > best.Score() {
			best = &each[i]
		}
	}
	for n, counts := range best {
		c[n].output += counts.output
		c[n].reference += counts.reference
		c[n].matched += counts.matched
	}
}

// Score is the F measure of the mean precision and the mean recall, from 0 to 1.
func (c *ChrF) Score() float64 {
	var precision, recall, orders float64
	for _, counts := range c {
		if counts.output > 0 && counts.reference > 0 {
			precision += float64(counts.matched) / float64(counts.output)
			recall += float64(counts.matched) / float64(counts.reference)
			orders++
		}
	}
	if precision+recall == 0 {
		return 0
	}
	const weight = chrfBeta * chrfBeta
	precision, recall = precision/orders, recall/orders
	return (1 + weight) * precision * recall / (weight*precision + recall)
}
