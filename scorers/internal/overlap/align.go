package overlap

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
)

// maxCells bounds the product of the lengths that are aligned, to about a second: a deadline cannot interrupt the work.
const maxCells = 15_000_000_000

func (s *segment) checkWork(unit string) error {
	total := len(s.tokens) - len(s.output)
	if int64(len(s.output))*int64(total) > maxCells {
		return fmt.Errorf("%d by %d %s is too long to align, as their product may be at most 15 billion; compare parts, or use chrf or rouge2, which take any length",
			len(s.output), total, unit)
	}
	return nil
}

// EditDistance returns the least Levenshtein distance to a reference, in code points,
// and the greatest similarity: one minus the distance over the longer length.
func EditDistance(output string, references []string) (distance int, similarity float64, err error) {
	s := characterSegment(output, references, true)
	defer s.release()
	if err := s.checkWork("characters"); err != nil {
		return 0, 0, err
	}
	distance = math.MaxInt
	s.masks = zeroed(s.masks, s.alphabet)
	for _, reference := range s.references {
		d := levenshteinDistance(s.output, reference, s.masks)
		longer := max(len(s.output), len(reference), 1)
		distance, similarity = min(distance, d), max(similarity, float64(longer-d)/float64(longer))
	}
	return distance, similarity, nil
}

// levenshteinDistance is Myers' bit-vector algorithm (1999). It fills the table in bands of 64 rows,
// and keeps only the differences along the last row of a band, so memory is linear.
func levenshteinDistance(a, b []int32, masks []uint64) int {
	a, b, _ = trimCommon(a, b)
	const up, down = 1, 2
	edge := slices.Repeat([]uint8{up}, len(b))
	for band := range slices.Chunk(a, 64) {
		mark(masks, band)
		levenshteinBand(b, masks, edge, uint(len(band)-1))
		unmark(masks, band)
	}
	distance := len(a)
	for _, step := range edge {
		distance += int(step&up) - int(step&down)/down
	}
	return distance
}

// levenshteinBand turns the differences above a band into those along its last row: bit 0 for +1, bit 1 for -1.
func levenshteinBand(columns []int32, masks []uint64, edge []uint8, lastRow uint) {
	edge, lastRow = edge[:len(columns)], lastRow&63
	plus, minus := ^uint64(0), uint64(0)
	for j, token := range columns {
		plusIn, minusIn := uint64(edge[j]&1), uint64(edge[j]>>1)
		equal := masks[token]
		vertical := equal | minus
		equal |= minusIn
		horizontal := ((equal&plus + plus) ^ plus) | equal
		rises, falls := minus|^(horizontal|plus), plus&horizontal
		edge[j] = uint8(rises>>lastRow&1 | falls>>lastRow&1<<1)
		rises, falls = rises<<1|plusIn, falls<<1|minusIn
		plus, minus = falls|^(vertical|rises), rises&vertical
	}
}

// commonSubsequence is the length of the longest, by Hyyrö's bit-vector algorithm (2004), in the same bands.
func commonSubsequence(a, b []int32, masks []uint64) int {
	a, b, length := trimCommon(a, b)
	carries := make([]uint8, len(b))
	for band := range slices.Chunk(a, 64) {
		mark(masks, band)
		unmatched := ^uint64(0)
		for j, token := range b {
			matches := unmatched & masks[token]
			sum, carry := bits.Add64(unmatched, matches, uint64(carries[j]))
			unmatched, carries[j] = sum|(unmatched-matches), uint8(carry)
		}
		length += bits.OnesCount64(^unmatched)
		unmark(masks, band)
	}
	return length
}

// trimCommon drops the tokens that a and b share at either end, and returns the longer rest first.
func trimCommon(a, b []int32) (longer, shorter []int32, dropped int) {
	if len(a) < len(b) {
		a, b = b, a
	}
	before := len(b)
	for len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return a, b, before - len(b)
}

// mark sets, for each token, the bits of the band's rows that hold it.
func mark(masks []uint64, band []int32) {
	for row, token := range band {
		masks[token] |= 1 << row
	}
}

func unmark(masks []uint64, band []int32) {
	for _, token := range band {
		masks[token] = 0
	}
}
