package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gofrs/flock"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

const (
	databaseFile = "store.db"
	pageSize     = 16 << 10
	// checkpointBytes is how much is written before the log is copied to the database, beside the writer.
	checkpointBytes = 8 << 20
	// maxLogBytes is where the writer itself stops to empty the log, if writes never pause.
	maxLogBytes = 256 << 20
	readers     = 4
)

// SQLite is the store in a folder.
type SQLite struct {
	View
	dir   string
	pool  *sql.DB
	cache cacheQueue

	writing sync.Mutex
	writer  *sql.Conn
	tx      Tx

	checkpointing atomic.Bool
	background    sync.WaitGroup
}

var _ Store = (*SQLite)(nil)

// Open opens the store in dir, and creates it if there is none.
func Open(dir string) (*SQLite, error) { return open(dir, "NORMAL") }

// OpenDurable is Open for a server: a write that has returned also survives a loss of power.
func OpenDurable(dir string) (*SQLite, error) { return open(dir, "FULL") }

// OpenExisting is Open for commands that only read. Where there is no store it creates
// nothing, and its error matches ErrNotFound.
func OpenExisting(dir string) (*SQLite, error) {
	if _, err := os.Stat(filepath.Join(dir, databaseFile)); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("store %s: %w; run a spec first, or name another store with --store", dir, ErrNotFound)
	}
	return Open(dir)
}

func open(dir, synchronous string) (*SQLite, error) {
	s := &SQLite{}
	if err := s.open(dir, synchronous); err != nil {
		if s.pool != nil {
			s.Close()
		}
		return nil, fmt.Errorf("cannot open the store %s: %w", dir, explain(err))
	}
	return s, nil
}

func (s *SQLite) open(dir, synchronous string) (err error) {
	if s.dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	if err := makeFolder(s.dir); err != nil {
		return err
	}
	// SQLite's own waiting does not cover two processes that both find the store new.
	opening := flock.New(filepath.Join(s.dir, "store.lock"))
	if err := opening.Lock(); err != nil {
		return err
	}
	defer opening.Close()
	path := filepath.Join(s.dir, databaseFile)
	if err := createPrivate(path, ""); err != nil {
		return err
	}
	settings := url.Values{"_pragma": {
		"busy_timeout(60000)",
		"synchronous(" + synchronous + ")",
		"fullfsync(1)", // on macOS, a plain fsync leaves the data in the drive's cache
		fmt.Sprintf("wal_autocheckpoint(%d)", maxLogBytes/pageSize),
		fmt.Sprintf("journal_size_limit(%d)", maxLogBytes/4),
	}}
	source := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: settings.Encode()}
	if s.pool, err = sql.Open("sqlite", source.String()); err != nil {
		return err
	}
	s.pool.SetMaxOpenConns(readers + 1)
	s.pool.SetMaxIdleConns(readers + 1)
	s.statements = &statements{on: s.pool}
	if s.writer, err = s.pool.Conn(context.Background()); err != nil {
		return err
	}
	s.tx.statements = &statements{on: s.writer}
	return s.migrate()
}

// makeFolder keeps a new store out of git, but leaves alone a folder that holds other things.
func makeFolder(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if entries, err := os.ReadDir(dir); err != nil || len(entries) > 0 {
		return err
	}
	return createPrivate(filepath.Join(dir, ".gitignore"), "*\n")
}

// createPrivate creates a file that only its owner can read, unless it exists.
func createPrivate(path, content string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	return errors.Join(err, file.Close())
}

// Update runs change in a transaction, which is stored whole or, if change fails, not at all.
// It takes no context, because a result that has been paid for is worth finishing a write.
func (s *SQLite) Update(change func(*Tx) error) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	if err := s.transact(change); err != nil {
		if failure := new(*sqlite.Error); errors.As(err, failure) {
			return fmt.Errorf("cannot write to the store %s: %w", s.dir, explain(err))
		}
		return err
	}
	if s.tx.written >= checkpointBytes && s.checkpointing.CompareAndSwap(false, true) {
		s.tx.written = 0
		s.background.Go(func() {
			defer s.checkpointing.Store(false)
			_, _ = s.pool.Exec("PRAGMA wal_checkpoint(PASSIVE)") // what is not copied stays safe in the log
		})
	}
	return nil
}

func (s *SQLite) transact(change func(*Tx) error) (err error) {
	if err := s.tx.exec("BEGIN IMMEDIATE"); err != nil {
		return err
	}
	committed := false
	defer func() {
		if !committed {
			_ = s.tx.exec("ROLLBACK") // fails only if SQLite has rolled back already
		}
	}()
	if err = change(&s.tx); err == nil {
		err = s.tx.exec("COMMIT")
	}
	committed = err == nil
	s.tx.written += 4 * pageSize
	return err
}

// explain gives the failures that a user can mend their cause and their fix.
func explain(err error) error {
	failure, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return err
	}
	switch failure.Code() & 0xff {
	case sqlite3.SQLITE_FULL:
		return fmt.Errorf("%w; what was stored before is safe, so free some space and try again", ErrFull)
	case sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT:
		return fmt.Errorf("%s is damaged or is not a store; move it away, or choose another store with --store: %w", databaseFile, err)
	}
	return err
}

// Close waits for the write in progress, and releases the store.
func (s *SQLite) Close() error {
	s.writing.Lock()
	defer s.writing.Unlock()
	s.background.Wait()
	if s.writer != nil {
		s.tx.close()
		s.writer.Close()
	}
	return s.pool.Close()
}
