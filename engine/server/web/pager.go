package web

import (
	"strconv"

	"github.com/evalspec/evalspec/engine/internal/page"
	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/internal/store/catalog"
)

const (
	pageParam = "page"
	pageSize  = 50
)

// pager says which part of a list is shown, counting from 1, and leads to the parts beside it.
type pager struct {
	First, Last, Count int
	Previous, Next     string
}

// ordinal reads a number that counts from 1. Nothing is the first, and what is no such number is not found.
func ordinal(text string) (int, error) {
	if text == "" {
		return 1, nil
	}
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil || n < 1 {
		return 0, store.ErrNotFound
	}
	return int(n), nil
}

func (v *visit) window() (catalog.Window, error) {
	number, err := ordinal(v.param(pageParam))
	return catalog.Window{Offset: (number - 1) * pageSize, Limit: pageSize}, err
}

// pager fails for a page that is past the end.
func (v *visit) pager(window catalog.Window, count int) (pager, error) {
	if window.Offset > 0 && window.Offset >= count {
		return pager{}, store.ErrNotFound
	}
	p, number := pager{First: window.Offset + 1, Last: min(window.Offset+window.Limit, count), Count: count}, window.Offset/pageSize+1
	if number > 1 {
		p.Previous = v.here(pageParam, number-1)
	}
	if p.Last < count {
		p.Next = v.here(pageParam, number+1)
	}
	return p, nil
}

// here is this view's address with another number for one parameter.
func (v *visit) here(name string, number int) string {
	query := v.r.URL.Query()
	query.Set(name, strconv.Itoa(number))
	return page.WithQuery(v.r.URL.EscapedPath(), query)
}
