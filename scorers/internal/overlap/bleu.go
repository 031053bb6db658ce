package overlap

import "math"

const bleuOrders = 4

// BLEU gathers the counts of one segment or of a corpus. The zero value is empty.
type BLEU struct {
	outputLength, referenceLength int
	matched, total                [bleuOrders]int
}

// Add counts one output against its references.
func (b *BLEU) Add(output string, references []string) {
	s := wordSegment(output, references, mtevalWords)
	defer s.release()
	g := s.ngrams()
	b.outputLength += len(g.output)
	b.referenceLength += closestLength(s)
	for n := range bleuOrders {
		g.advance()
		b.matched[n] += g.pooled
		b.total[n] += g.in(g.output)
	}
}

// closestLength is that of the reference nearest in length to the output, the shorter on a tie.
func closestLength(s *segment) int {
	gap := func(length int) int { return max(length-len(s.output), len(s.output)-length) }
	closest := len(s.references[0])
	for _, reference := range s.references[1:] {
		if n := len(reference); gap(n) < gap(closest) || gap(n) == gap(closest) && n < closest {
			closest = n
		}
	}
	return closest
}

// Corpus is the score over all four orders, from 0 to 1.
func (b *BLEU) Corpus() float64 { return b.score(bleuOrders) }

// Sentence leaves out the orders that the output is too short to have.
func (b *BLEU) Sentence() float64 { return b.score(min(bleuOrders, b.outputLength)) }

func (b *BLEU) score(orders int) float64 {
	if b.matched[0] == 0 || b.total[orders-1] == 0 {
		return 0
	}
	logSum, smoothing := 0.0, 1.0
	for n := range orders {
		matched := float64(b.matched[n])
		if matched == 0 { // mteval's exponential smoothing
			smoothing /= 2
			matched = smoothing
		}
		logSum += math.Log(matched / float64(b.total[n]))
	}
	logBrevity := min(0, 1-float64(b.referenceLength)/float64(b.outputLength))
	return math.Exp(logBrevity + logSum/float64(orders))
}
