package studio

import "github.com/evalspec/evalspec/engine/internal/limits"

const (
	packOpen, packClose = `{"records":[`, `]}`
	// packBytes keeps a request small enough to cross a slow line within its timeout, and memory low.
	packBytes = 4_000_000
)

// Pack is the body of a Batch, filled with encoded records up to a count and a size.
// It gives the same bytes each time that it is sent.
type Pack struct {
	data                      []byte
	count, maxCount, maxBytes int
}

// NewPack returns an empty pack for at most size records; 0 is as many as the limits allow.
func NewPack(l limits.Set, size int) *Pack {
	if size <= 0 {
		size = limits.Unlimited
	}
	return &Pack{maxCount: min(size, l[limits.BatchRecords]), maxBytes: min(packBytes, l[limits.RequestBytes])}
}

// Fits reports whether there is room for a record. An empty pack takes any.
func (p *Pack) Fits(record []byte) bool {
	return p.count == 0 || p.count < p.maxCount && len(p.data)+len(",")+len(record)+len(packClose) <= p.maxBytes
}

// Add appends a record, whether or not it fits.
func (p *Pack) Add(record []byte) {
	lead := ","
	if p.count == 0 {
		lead = packOpen
	}
	p.data = append(append(p.data, lead...), record...)
	p.count++
}

// Len counts the records.
func (p *Pack) Len() int { return p.count }

// Reset empties the pack. It takes a new buffer, since the HTTP transport may still be reading the old one.
func (p *Pack) Reset() { p.data, p.count = make([]byte, 0, cap(p.data)), 0 }

func (p *Pack) body() []byte { return append(p.data[:len(p.data):len(p.data)], packClose...) }
