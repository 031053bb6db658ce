package server

import (
	"context"
	"fmt"
	"net/http"
	"strconv"

	"github.com/evalspec/evalspec/engine/internal/store/catalog"
	"github.com/evalspec/evalspec/engine/internal/studio"
)

// call is one request that has passed the guards.
type call struct {
	*Server
	ctx  context.Context
	w    http.ResponseWriter
	r    *http.Request
	body []byte
	// reserved is its share of workingBytes.
	reserved int
	// status is that of a success, which a handler may change.
	status int
}

const (
	defaultPageSize = 50
	// runPageSize is the largest page of the two searches for runs.
	runPageSize = 1000
)

// window reads the page and page_size of a query.
func (c *call) window(maxSize int) (catalog.Window, error) {
	const most = 1<<31 - 1
	page, err := c.number("page", 1, most)
	if err != nil {
		return catalog.Window{}, err
	}
	size, err := c.number("page_size", min(defaultPageSize, maxSize), min(maxSize, most))
	return catalog.Window{Offset: (page - 1) * size, Limit: size}, err
}

func (c *call) number(name string, absent, most int) (int, error) {
	text := c.r.URL.Query().Get(name)
	if text == "" {
		return absent, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > most {
		return 0, invalid(name, "Must be a whole number from 1 to %d", most)
	}
	return n, nil
}

// paged answers with the page that the query asks for. fetch returns a window of a list, and counts the list.
func paged[T any](c *call, maxSize int, fetch func(catalog.Window) ([]T, int, error)) (page studio.Page[T], _ error) {
	window, err := c.window(maxSize)
	if err != nil {
		return page, err
	}
	page.Results, page.Count, err = fetch(window)
	link := func(number int) *string {
		return new(fmt.Sprintf("%s?page=%d&page_size=%d", c.r.URL.EscapedPath(), number, window.Limit))
	}
	if window.Offset > 0 {
		page.Previous = link(window.Offset / window.Limit)
	}
	if window.Offset+window.Limit < page.Count {
		page.Next = link(window.Offset/window.Limit + 2)
	}
	return page, err
}
