package enginetest

import (
	"context"
	"maps"
	"sync"
)

// Cache keeps the answers to calls in memory. Its zero value is empty.
type Cache struct {
	mu      sync.Mutex
	answers map[string][]byte
}

// Cached returns nil for a miss.
func (c *Cache) Cached(_ context.Context, key string) ([]byte, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.answers[key], nil
}

// PutCached keeps an answer.
func (c *Cache) PutCached(_ context.Context, key string, answer []byte) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.answers == nil {
		c.answers = map[string][]byte{}
	}
	c.answers[key] = answer
	return nil
}

// Entries returns all that is kept, by key.
func (c *Cache) Entries() map[string][]byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.answers)
}
