package spec

import "slices"

func (e Entry) isMerge() bool { return e.Key.Text == "<<" && e.Key.IsPlain() }

// distinct reports each key that is given again, and keeps the first.
func (f *findings) distinct(entries []Entry) []Entry {
	first := make(map[string]*Node)
	return slices.DeleteFunc(entries, func(entry Entry) bool {
		earlier, again := first[entry.Key.Text]
		if !again || entry.isMerge() {
			first[entry.Key.Text] = entry.Key
			return false
		}
		if !f.isFull() {
			f.add(entry.Key.Span().Errorf("duplicate-key", "`%s` is given twice", brief(entry.Key.Text)).
				Hintf("it is also on line %d; remove or rename one", earlier.file.lineNumber(earlier.offset)))
		}
		return true
	})
}

// merge replaces each `<<` by the entries that it names. A mapping's own keys win, then the earlier merge.
func (f *findings) merge(entries []Entry) []Entry {
	if !slices.ContainsFunc(entries, Entry.isMerge) {
		return entries
	}
	taken := map[string]bool{}
	for _, entry := range entries {
		taken[entry.Key.Text] = true
	}
	var merged []Entry
	for _, entry := range entries {
		if !entry.isMerge() {
			merged = append(merged, entry)
			continue
		}
		sources := []*Node{entry.Value}
		if entry.Value.Kind == List {
			sources = entry.Value.Items
		}
		for _, source := range sources {
			if source.Kind != Map && !source.refused && !f.isFull() {
				f.add(entry.Key.Span().Errorf("yaml-merge", "`<<` merges mappings, but this is %s", describe(source)).
					Hintf("write `<<: *name`, where `&name` marks a mapping"))
			}
			for _, inherited := range source.Entries {
				if !taken[inherited.Key.Text] {
					taken[inherited.Key.Text] = true
					merged = append(merged, inherited)
				}
			}
		}
	}
	return merged
}
