package store

import (
	"cmp"
	"fmt"

	"github.com/evalspec/evalspec/spec/value"
)

// Kind is a family of documents of one type, such as a server's projects.
type Kind[T any] string

// Filing says how a document is found.
type Filing struct {
	ID     string
	Parent string
	// Slug, if there is one, is unique in the kind.
	Slug string
}

const countDocuments = "SELECT coalesce(max(position) + 1, 0) FROM documents WHERE kind = ?1 AND parent = ?2"

// Put creates or replaces a document, which keeps its parent and its place in lists.
func (k Kind[T]) Put(tx *Tx, filing Filing, document *T) error {
	body, err := value.Marshal(document)
	if err != nil {
		return err
	}
	tx.written += len(body)
	return tx.exec(`INSERT INTO documents (kind, parent, position, id, slug, body) VALUES (?1, ?2, (`+countDocuments+`), ?3, ?4, ?5)
		ON CONFLICT (id, kind) DO UPDATE SET slug = excluded.slug, body = excluded.body`,
		string(k), filing.Parent, filing.ID, filing.Slug, body)
}

// Get finds a document by its id or its slug.
func (k Kind[T]) Get(v View, key string) (*T, error) {
	body, err := v.blob(`SELECT body FROM documents WHERE id = ?2 AND kind = ?1
		UNION ALL SELECT body FROM documents WHERE kind = ?1 AND slug = ?2 AND slug != ''`, string(k), key)
	if err != nil || body == nil {
		return nil, cmp.Or(err, fmt.Errorf("%s %w", k, ErrNotFound))
	}
	document := new(T)
	return document, value.Unmarshal(body, document)
}

// List returns some of a parent's documents, oldest first. A negative limit has no end.
func (k Kind[T]) List(v View, parent string, offset, limit int) (documents []*T, err error) {
	err = v.each(func(row scanner) error {
		var body ownedBytes
		if err := row.Scan(&body); err != nil {
			return err
		}
		documents = append(documents, new(T))
		return value.Unmarshal(body, documents[len(documents)-1])
	}, "SELECT body FROM documents WHERE kind = ? AND parent = ? AND position >= ? ORDER BY position LIMIT ?", string(k), parent, offset, limit)
	return documents, err
}

// All returns all of a parent's documents, oldest first.
func (k Kind[T]) All(v View, parent string) ([]*T, error) { return k.List(v, parent, 0, -1) }

// Count counts a parent's documents.
func (k Kind[T]) Count(v View, parent string) (count int, err error) {
	err = v.row(countDocuments, string(k), parent).Scan(&count)
	return count, err
}
