package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/zeebo/xxh3"
)

// lockPatience outlasts the moment for which Locked holds a lock to test it.
const lockPatience = 250 * time.Millisecond

func (s *SQLite) lockPath(runID string) string {
	return filepath.Join(s.dir, fmt.Sprintf("run-%016x.lock", xxh3.HashString(runID)))
}

// Lock implements Store.
func (s *SQLite) Lock(ctx context.Context, runID string) (unlock func(), err error) {
	waiting, stop := context.WithTimeout(ctx, lockPatience)
	defer stop()
	for {
		lock := flock.New(s.lockPath(runID))
		if _, err := lock.TryLockContext(waiting, lockPatience/25); err != nil {
			if ctx.Err() == nil && waiting.Err() != nil {
				err = ErrLocked
			}
			return nil, fmt.Errorf("run %s: %w", runID, err)
		}
		// A holder removes the file as it leaves, so the one that is locked may be a removed one.
		held, _ := lock.Stat()
		if named, _ := os.Stat(lock.Path()); os.SameFile(held, named) {
			return sync.OnceFunc(func() {
				os.Remove(lock.Path())
				lock.Close()
			}), nil
		}
		lock.Close()
	}
}

// Locked implements Store.
func (s *SQLite) Locked(_ context.Context, runID string) (bool, error) {
	lock := flock.New(s.lockPath(runID), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return !free && err == nil, err
}
