package overlap

import "math/bits"

// ngrams counts the n-grams that an output shares with its references, for n = 1, 2, ... in turn.
// An n-gram is known by its slot in a hash table, and is keyed by the slot of its first n-1 tokens
// and its last token. So keys are exact, and memory does not grow with n.
type ngrams struct {
	output     []int32
	references [][]int32
	order      int
	table      []slot
	// slots holds the slot of the n-gram at each position of the texts, or absent.
	slots []int32
	// shared counts the output's n-grams found in each reference, none more often than the reference has it.
	shared []int
	// pooled is the same against whichever reference has each n-gram most often.
	pooled int
}

type slot struct {
	key       uint64
	count     int32 // in the output; 0 marks a free slot
	reference int32 // the one that matched counts for
	matched   int32
	best      int32 // the largest matched of any reference
}

// absent marks an n-gram of a reference that the output lacks, as it must any that extends it.
const absent = -1

// ngrams returns the segment's counter, before its first order.
func (s *segment) ngrams() *ngrams {
	g := &s.counter
	g.output, g.references, g.order = s.output, s.references, 0
	g.slots, g.shared = zeroed(g.slots, len(s.tokens)), zeroed(g.shared, len(s.references))
	return g
}

// in counts the n-grams of the current order in a text.
func (g *ngrams) in(tokens []int32) int { return max(0, len(tokens)-g.order+1) }

// advance moves to the next order, starting at 1, and sets shared and pooled.
func (g *ngrams) advance() {
	g.order++
	g.pooled = 0
	g.table = zeroed(g.table, tableSize(len(g.output)))
	for i := range g.in(g.output) {
		index, key := g.find(g.slots[i], g.output[i+g.order-1])
		g.table[index].key = key
		g.table[index].count++
		g.slots[i] = index
	}
	slots := g.slots[len(g.output):]
	for i, reference := range g.references {
		g.match(int32(i), slots)
		slots = slots[len(reference):]
	}
}

func (g *ngrams) match(reference int32, slots []int32) {
	tokens := g.references[reference]
	shared := 0
	for i, prefix := range slots[:g.in(tokens)] {
		if prefix == absent {
			continue
		}
		slots[i], _ = g.find(prefix, tokens[i+g.order-1])
		s := &g.table[slots[i]]
		if s.count == 0 {
			slots[i] = absent
			continue
		}
		if s.reference != reference {
			s.reference, s.matched = reference, 0
		}
		if s.matched < s.count {
			s.matched++
			shared++
		}
		if s.matched > s.best {
			s.best = s.matched
			g.pooled++
		}
	}
	g.shared[reference] = shared
}

// find returns the slot of an n-gram, or the free one that it would take.
func (g *ngrams) find(prefix, token int32) (index int32, key uint64) {
	const goldenRatio = 0x9e3779b97f4a7c15
	key = uint64(prefix)<<32 | uint64(token)
	mask := uint64(len(g.table) - 1)
	i := key * goldenRatio >> bits.LeadingZeros64(mask)
	for g.table[i].count != 0 && g.table[i].key != key {
		i = (i + 1) & mask
	}
	return int32(i), key
}
