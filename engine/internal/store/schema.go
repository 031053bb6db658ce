package store

import (
	"fmt"
	"strconv"
)

// migrations[n] takes a store from format n to format n+1. A released entry never changes.
var migrations = []string{`
CREATE TABLE runs (
	id TEXT NOT NULL UNIQUE, grp TEXT NOT NULL, status TEXT NOT NULL, created INTEGER NOT NULL, trial TEXT NOT NULL,
	evaluation TEXT NOT NULL DEFAULT '', copy_of TEXT NOT NULL DEFAULT '', body BLOB NOT NULL);

-- Inputs are kept in chunks, found by content, so that runs of the same data share them.
CREATE TABLE chunks (id INTEGER PRIMARY KEY, hash BLOB NOT NULL UNIQUE, data BLOB NOT NULL);
CREATE TABLE inputs (
	run TEXT NOT NULL, stop INTEGER NOT NULL, start INTEGER NOT NULL, chunk INTEGER NOT NULL,
	PRIMARY KEY (run, stop)) WITHOUT ROWID;
CREATE TABLE input_keys (
	run TEXT NOT NULL, key TEXT NOT NULL, position INTEGER NOT NULL, id TEXT NOT NULL, PRIMARY KEY (run, key)) WITHOUT ROWID;
CREATE INDEX input_keys_by_position ON input_keys (run, position);

-- A block holds the records from start up to stop, whose revisions end at revision. A run's blocks never overlap.
-- The text comes last, so that reading the scores does not touch its pages.
CREATE TABLE blocks (
	id INTEGER PRIMARY KEY, run TEXT NOT NULL, start INTEGER NOT NULL, stop INTEGER NOT NULL,
	revision INTEGER NOT NULL, partial INTEGER NOT NULL, scores BLOB NOT NULL, text BLOB NOT NULL);
CREATE INDEX blocks_by_position ON blocks (run, stop, start, partial);
CREATE INDEX blocks_by_revision ON blocks (run, revision);

CREATE TABLE notes (owner TEXT NOT NULL, key TEXT NOT NULL, data BLOB NOT NULL, UNIQUE (owner, key));
CREATE TABLE cache (key TEXT NOT NULL UNIQUE, data BLOB NOT NULL);
CREATE TABLE counters (owner TEXT NOT NULL, name TEXT NOT NULL, total REAL NOT NULL, PRIMARY KEY (owner, name)) WITHOUT ROWID;
CREATE TABLE additions (owner TEXT NOT NULL, request TEXT NOT NULL, PRIMARY KEY (owner, request)) WITHOUT ROWID;

-- A parent's documents are numbered from 0 with no gap, so that a late page costs no more than the first.
CREATE TABLE documents (
	kind TEXT NOT NULL, id TEXT NOT NULL, parent TEXT NOT NULL, position INTEGER NOT NULL, slug TEXT NOT NULL, body BLOB NOT NULL,
	UNIQUE (id, kind));
CREATE INDEX documents_by_parent ON documents (kind, parent, position);
CREATE UNIQUE INDEX documents_by_slug ON documents (kind, slug) WHERE slug != '';
`}

// migrate brings the store to the newest format. The caller holds the folder's lock.
func (s *SQLite) migrate() error {
	var format int
	if err := s.tx.row("PRAGMA user_version").Scan(&format); err != nil {
		return err
	}
	switch {
	case format == len(migrations):
		return nil
	case format > len(migrations):
		return fmt.Errorf("it has format %d, and this evalspec reads formats up to %d; upgrade evalspec, or choose another store with --store",
			format, len(migrations))
	case format <= 0:
		format = 0
		if err := s.tx.script("PRAGMA page_size = " + strconv.Itoa(pageSize) + "; PRAGMA journal_mode = WAL"); err != nil {
			return err
		}
	}
	return s.transact(func(tx *Tx) error {
		for _, migration := range migrations[format:] {
			if err := tx.script(migration); err != nil {
				return err
			}
		}
		return tx.script("PRAGMA user_version = " + strconv.Itoa(len(migrations)))
	})
}
