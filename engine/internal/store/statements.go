package store

import (
	"context"
	"database/sql"
	"errors"
	"sync"
)

// View reads a store, or a transaction with what it has written so far.
type View struct{ *statements }

// Tx is a transaction. It is valid only inside the function that Update gave it to.
type Tx struct {
	View
	written int // roughly, the bytes since the last checkpoint
}

// statements prepares each query once. Every query is short, so none takes a context,
// which would cost a goroutine a call.
type statements struct {
	on interface {
		PrepareContext(context.Context, string) (*sql.Stmt, error)
		ExecContext(context.Context, string, ...any) (sql.Result, error)
	}
	prepared sync.Map
}

func (s *statements) prepare(query string) (*sql.Stmt, error) {
	known, ok := s.prepared.Load(query)
	if !ok {
		statement, err := s.on.PrepareContext(context.Background(), query)
		if err != nil {
			return nil, err
		}
		if known, ok = s.prepared.LoadOrStore(query, statement); ok {
			statement.Close()
		}
	}
	return known.(*sql.Stmt), nil
}

func (s *statements) close() {
	for _, statement := range s.prepared.Range {
		statement.(*sql.Stmt).Close()
	}
}

func (s *statements) script(queries string) error {
	_, err := s.on.ExecContext(context.Background(), queries)
	return err
}

func (s *statements) exec(query string, args ...any) error {
	_, err := s.run(query, args)
	return err
}

func (s *statements) run(query string, args []any) (sql.Result, error) {
	statement, err := s.prepare(query)
	if err != nil {
		return nil, err
	}
	return statement.Exec(args...)
}

// insert runs a statement and returns the id of the row that it made.
func (s *statements) insert(query string, args ...any) (int64, error) {
	outcome, err := s.run(query, args)
	if err != nil {
		return 0, err
	}
	return outcome.LastInsertId()
}

// changes runs a statement and counts the rows that it changed.
func (s *statements) changes(query string, args ...any) (int64, error) {
	outcome, err := s.run(query, args)
	if err != nil {
		return 0, err
	}
	return outcome.RowsAffected()
}

type scanner interface{ Scan(into ...any) error }

type failedRow struct{ err error }

func (r failedRow) Scan(...any) error { return r.err }

func (s *statements) row(query string, args ...any) scanner {
	statement, err := s.prepare(query)
	if err != nil {
		return failedRow{err}
	}
	return statement.QueryRow(args...)
}

// errEnough, from the function given to each, stops early without an error.
var errEnough = errors.New("enough rows")

func (s *statements) each(visit func(scanner) error, query string, args ...any) error {
	statement, err := s.prepare(query)
	if err != nil {
		return err
	}
	rows, err := statement.Query(args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows); errors.Is(err, errEnough) {
			break
		} else if err != nil {
			return err
		}
	}
	return rows.Err()
}

// blob reads one value, which is nil only if there is no such row.
func (s *statements) blob(query string, args ...any) (data []byte, err error) {
	if err = s.row(query, args...).Scan(&data); errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return notNil(data), err
}

func notNil(data []byte) []byte {
	if data == nil {
		return []byte{}
	}
	return data
}

// ownedBytes scans a blob without database/sql's copy; the driver has already made one.
type ownedBytes []byte

func (b *ownedBytes) Scan(src any) error {
	*b, _ = src.([]byte)
	return nil
}
