package dsl

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/evalspec/evalspec/spec/shape"
)

const maxRange = 1_000_000

func listRange(f *frame, args []any) (any, error) {
	count := args[0].(int64)
	if count < 0 || count > maxRange {
		return nil, fmt.Errorf("the size must be from 0 to %d, not %d", maxRange, count)
	}
	list := make([]any, count)
	for i := range list {
		list[i] = int64(i)
	}
	return list, f.hold(len(list) * itemBytes)
}

func endItem(index func(List) int) builtin {
	return func(_ *frame, args []any) (any, error) {
		list, _ := asList(args[0])
		if list.Len() == 0 {
			return optional{}, nil
		}
		item, err := read(list.At(index(list)))
		return optional{item, true}, err
	}
}

func slice(f *frame, args []any) (any, error) {
	start, end := args[1].(int64), args[2].(int64)
	if err := checkRange(start, end, sizeOf(args[0])); err != nil {
		return nil, err
	}
	if words, ok := asTexts(args[0]); ok {
		return words[start:end:end], nil
	}
	items, err := f.items(args[0])
	if err != nil {
		return nil, err
	}
	return items[start:end:end], nil
}

func reverse(f *frame, args []any) (any, error) {
	if text, ok := args[0].(string); ok {
		runes := []rune(text)
		slices.Reverse(runes)
		return string(runes), f.hold(len(text))
	}
	items, err := f.items(args[0])
	items = slices.Clone(items)
	slices.Reverse(items)
	return items, cmp.Or(err, f.hold(len(items)*itemBytes))
}

func flatten(f *frame, args []any) (any, error) {
	depth := intArg(args, 1, 1)
	if depth < 0 {
		return nil, errors.New("the depth cannot be negative")
	}
	return f.appendFlat([]any{}, args[0], depth)
}

func (f *frame) appendFlat(flat []any, list any, depth int64) ([]any, error) {
	items, err := f.items(list)
	for _, item := range items {
		if err != nil {
			break
		}
		if depth > 0 && kindOf(item) == shape.List {
			flat, err = f.appendFlat(flat, item, depth-1)
		} else {
			flat, err = append(flat, item), f.hold(itemBytes)
		}
	}
	return flat, err
}

func sortList(f *frame, args []any) (any, error) {
	items, err := f.items(args[0])
	if err != nil {
		return nil, err
	}
	return f.sorted(items, items)
}

// sorted orders items by their keys, and keeps the order of those with equal keys.
func (f *frame) sorted(items, keys []any) ([]any, error) {
	indexes := make([]int, len(items))
	for i, key := range keys {
		if result, ok := compare(key, keys[0]); !ok || result == unordered {
			return nil, fmt.Errorf("cannot put %s and %s in order", show(keys[0]), show(key))
		}
		indexes[i] = i
	}
	slices.SortFunc(indexes, func(a, b int) int {
		if f.spend(stepsFor(keys[a])) != nil {
			return 0
		}
		result, _ := compare(keys[a], keys[b])
		return cmp.Or(int(result-level), a-b)
	})
	sorted := make([]any, len(items))
	for i, index := range indexes {
		sorted[i] = items[index]
	}
	return sorted, f.hold(len(sorted) * itemBytes)
}

// set finds strings and integers by hash, and other values one by one.
type set struct {
	hashed map[any]bool
	others []any
}

func hashKey(v any) (key any, ok bool) {
	if _, isText := v.(string); isText {
		return v, true
	}
	if whole, ok := wholeNumber(v); ok {
		return whole, true
	}
	number, isDouble := v.(float64)
	return v, isDouble && number < maxExactDouble
}

func (s *set) add(v any) {
	if key, ok := hashKey(v); ok {
		s.hashed[key] = true
	} else {
		s.others = append(s.others, v)
	}
}

func (s *set) has(f *frame, v any) (bool, error) {
	if key, ok := hashKey(v); ok {
		return s.hashed[key], f.spend(stepsFor(v))
	}
	found, _, err := f.search(s.others, v)
	return found, err
}

func distinct(f *frame, args []any) (any, error) {
	items, err := f.items(args[0])
	if err != nil {
		return nil, err
	}
	seen, unique := set{hashed: map[any]bool{}}, []any{}
	for _, item := range items {
		if found, err := seen.has(f, item); err != nil {
			return nil, err
		} else if !found {
			seen.add(item)
			unique = append(unique, item)
		}
	}
	return unique, f.hold(len(unique) * itemBytes)
}

// anyItem reports whether some item of list is in holder or, if inside is false, is not.
func (f *frame) anyItem(holder, list any, inside bool) (bool, error) {
	members, errA := f.items(holder)
	items, errB := f.items(list)
	if err := cmp.Or(errA, errB); err != nil {
		return false, err
	}
	s := set{hashed: make(map[any]bool, len(members))}
	for _, member := range members {
		if err := f.spend(stepsFor(member)); err != nil {
			return false, err
		}
		s.add(member)
	}
	for _, item := range items {
		if found, err := s.has(f, item); err != nil || found == inside {
			return true, err
		}
	}
	return false, nil
}

func (f *frame) containsAll(holder, list any) (bool, error) {
	missing, err := f.anyItem(holder, list, false)
	return !missing, err
}

func equivalent(f *frame, args []any) (any, error) {
	if contains, err := f.containsAll(args[0], args[1]); !contains || err != nil {
		return false, err
	}
	return f.containsAll(args[1], args[0])
}
