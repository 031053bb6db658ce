package dataset

import (
	"encoding/binary"
	"encoding/hex"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/evalspec/evalspec/spec"
	"github.com/evalspec/evalspec/spec/shape"
	"github.com/evalspec/evalspec/spec/value"
)

const defaultIDField = "id"

// keyring makes entries of rows, by their key: the id field, or the one that groups them.
type keyring struct {
	data     *data
	findings *findings
	// named is the spec's choice of the field, if it made one.
	named spec.Text
	field string

	entries []Entry
	byKey   map[string]int32 // an entry; for groups, lastRow has where it ends so far
	lastRow []int32
	copies  map[uint64]int32
	// keyless are the first rows without the field. They are at fault only if another row has it.
	keyless      []int32
	keylessCount int
}

func newKeyring(d *spec.Dataset, data *data, found *findings) *keyring {
	named := d.ID
	if d.GroupBy.IsSet() {
		if named = d.GroupBy; d.ID.IsSet() && d.ID.Value != named.Value {
			found.add(d.ID.Node.KeySpan().Errorf(codeID, "with `group_by`, a record's id is its group's value").Hintf("remove `id`"))
		}
		if named.Value == rowsField {
			found.add(named.Node.Span().Errorf(codeID, "`%s` is the name of a group's own list", rowsField).Hintf("rename the field"))
		}
	}
	return &keyring{
		data: data, findings: found, named: named, field: named.Or(defaultIDField),
		byKey: map[string]int32{}, copies: map[uint64]int32{},
	}
}

func (k *keyring) add(row int32, d digest) {
	if d.key == nil {
		if k.keylessCount++; len(k.keyless) < maxFindings {
			k.keyless = append(k.keyless, row)
		}
		k.entries = append(k.entries, Entry{ID: k.contentID(d.hash), Size: d.size, first: row})
		return
	}
	key, _ := value.Decode(d.key) // the digest has checked it
	id, fault := idOf(key)
	earlier, repeated := k.byKey[id]
	switch {
	case fault != "":
		if k.findings.hasRoom() {
			k.findings.add(k.data.place(row).Errorf(codeID, "%s is %s", k.role(), fault).Hintf("%s", k.remedy()))
		}
	case repeated && k.data.grouped:
		k.entries[earlier].Size += len(",") + d.size
		k.data.marks[k.lastRow[earlier]].next, k.lastRow[earlier] = row, row
		return
	case repeated:
		if k.findings.hasRoom() {
			k.findings.add(k.data.place(row).
				Errorf(codeDuplicate, "the id %s is also that of the record at %s", quote(id), cite(k.data.place(k.entries[earlier].first))).
				Hintf("make ids unique, name another field with `dataset.id`, or join such rows with `dataset.group_by`"))
		}
	default:
		k.byKey[id] = int32(len(k.entries))
	}
	entry := Entry{ID: id, Size: d.size, first: row}
	if k.data.grouped {
		entry.Size += len(groupStart(nil, k.field, key)) + len(groupEnd)
		k.lastRow = append(k.lastRow, make([]int32, len(k.entries)+1-len(k.lastRow))...)
		k.lastRow[len(k.entries)] = row
	}
	k.entries = append(k.entries, entry)
}

// idOf spells a key, or says what is wrong with it.
func idOf(key any) (id, fault string) {
	switch key.(type) {
	case nil, []any, map[string]any:
		return "", value.Describe(key)
	}
	id, _ = value.Text(key) // any other value has a text
	if strings.TrimSpace(id) == "" {
		return "", "empty"
	}
	return id, ""
}

// contentID is the hash, with a number from the second identical record on.
func (k *keyring) contentID(hash uint64) string {
	var raw [8]byte
	var spelt [32]byte
	binary.BigEndian.PutUint64(raw[:], hash)
	id := hex.AppendEncode(spelt[:0], raw[:])
	if k.copies[hash]++; k.copies[hash] > 1 {
		id = strconv.AppendInt(append(id, '-'), int64(k.copies[hash]), 10)
	}
	return string(id)
}

// finish reports the rows without a key, and returns the entries.
func (k *keyring) finish(rows *shape.Shape) []Entry {
	switch {
	case k.keylessCount < len(k.data.marks):
		for _, row := range k.keyless {
			k.findings.add(k.data.place(row).Errorf(codeID, "%s is missing, though other %ss have it", k.role(), k.data.noun()).
				Hintf("%s", k.remedy()))
		}
		k.findings.errors += k.keylessCount - len(k.keyless)
	case k.named.IsSet():
		k.findings.add(k.named.Node.Span().Errorf(codeID, "no %s has the field %s", k.data.noun(), quote(k.field)).
			Hintf("%s", spec.Suggest(k.field, slices.Sorted(maps.Keys(rows.Fields)))))
	}
	return k.entries
}

func (k *keyring) role() string {
	if k.data.grouped {
		return "the `group_by` field " + quote(k.field)
	}
	return "the id field " + quote(k.field)
}

func (k *keyring) remedy() string {
	if k.data.grouped {
		return "give every row a string or a number there"
	}
	return "give every record a string or a number there, or name another field with `dataset.id`"
}
