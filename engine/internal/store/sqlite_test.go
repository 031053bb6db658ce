package store

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/evalspec/evalspec/engine/result"
)

func mustOpen(t *testing.T, dir string) *SQLite {
	s, err := Open(dir)
	require.NoError(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func TestANewStoreIsPrivateAndIgnoredByGit(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a #1 100% é")
	_, err := OpenExisting(dir)
	require.ErrorIs(t, err, ErrNotFound)
	require.NoDirExists(t, dir)

	require.NoError(t, mustOpen(t, dir).PutRun(t.Context(), &result.Run{ID: "run"}))
	ignored, err := os.ReadFile(filepath.Join(dir, ".gitignore"))
	require.NoError(t, err)
	require.Equal(t, "*\n", string(ignored))
	for _, name := range []string{"", databaseFile, databaseFile + "-wal"} {
		info, err := os.Stat(filepath.Join(dir, name))
		require.NoError(t, err)
		require.True(t, runtime.GOOS == "windows" || info.Mode().Perm()&0o077 == 0, name)
	}
}

func TestAFolderWithOtherFilesIsNotHiddenFromGit(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "spec.yaml"), nil, 0o600))
	mustOpen(t, dir)
	require.NoFileExists(t, filepath.Join(dir, ".gitignore"))
}

func TestRacingFirstOpensShareOneStore(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "store")
	var group errgroup.Group
	for i := range 16 {
		group.Go(func() error {
			s, err := Open(dir)
			if err != nil {
				return err
			}
			defer s.Close()
			return s.PutRun(t.Context(), &result.Run{ID: fmt.Sprint(i)})
		})
	}
	require.NoError(t, group.Wait())
	runs, err := mustOpen(t, dir).Runs(t.Context(), RunQuery{})
	require.NoError(t, err)
	require.Len(t, runs, 16)
}

func TestANewerOrForeignFileIsRefusedUntouched(t *testing.T) {
	newer, foreign := t.TempDir(), t.TempDir()
	s := mustOpen(t, newer)
	require.NoError(t, s.tx.script("PRAGMA user_version = 99"))
	require.NoError(t, s.Close())
	require.NoError(t, os.WriteFile(filepath.Join(foreign, databaseFile), bytes.Repeat([]byte("text "), 1000), 0o600))
	for dir, message := range map[string]string{newer: "upgrade evalspec", foreign: "is not a store"} {
		before, _ := os.ReadFile(filepath.Join(dir, databaseFile))
		_, err := Open(dir)
		require.ErrorContains(t, err, message)
		after, _ := os.ReadFile(filepath.Join(dir, databaseFile))
		require.True(t, len(before) > 0 && bytes.Equal(before, after))
	}
}

func TestAnOlderStoreIsMigratedWholeOrNotAtAll(t *testing.T) {
	dir, released := t.TempDir(), migrations
	t.Cleanup(func() { migrations = released })
	require.NoError(t, mustOpen(t, dir).PutNote(t.Context(), "owner", "key", []byte("old")))
	const step = "UPDATE notes SET data = data || ' and new'"
	migrations = append(released[:len(released):len(released)], step, "not SQL")
	_, err := Open(dir)
	require.Error(t, err)
	migrations = migrations[:len(migrations)-1]
	mustOpen(t, dir)
	note, err := mustOpen(t, dir).Note(t.Context(), "owner", "key")
	require.NoError(t, err)
	require.Equal(t, "old and new", string(note))
}

func TestAFullDiskLosesNothing(t *testing.T) {
	s := mustOpen(t, t.TempDir())
	require.NoError(t, s.PutNote(t.Context(), "owner", "key", []byte("kept")))
	require.NoError(t, s.tx.script("PRAGMA max_page_count = 50"))
	require.ErrorIs(t, s.PutNote(t.Context(), "owner", "key", make([]byte, 50*pageSize)), ErrFull)
	require.ErrorIs(t, s.PutCached(t.Context(), "key", make([]byte, 50*pageSize)), ErrFull)
	note, err := s.Note(t.Context(), "owner", "key")
	require.NoError(t, err)
	require.Equal(t, "kept", string(note))
	require.NoError(t, s.PutCached(t.Context(), "key", []byte("fits")))
}

func TestRunsOfTheSameDataShareTheirInputs(t *testing.T) {
	s := mustOpen(t, t.TempDir())
	for _, run := range []string{"first", "second"} {
		require.NoError(t, s.PutInputs(t.Context(), run, []result.Input{{ID: "a", JSON: []byte("{}")}}))
	}
	var chunks int
	require.NoError(t, s.row("SELECT count(*) FROM chunks").Scan(&chunks))
	require.Equal(t, 1, chunks)
}

func TestADurableStoreFlushesEachCommitThroughTheDrivesCache(t *testing.T) {
	s, err := OpenDurable(t.TempDir())
	require.NoError(t, err)
	defer s.Close()
	for pragma, want := range map[string]string{"journal_mode": "wal", "synchronous": "2", "fullfsync": "1"} {
		var got string
		require.NoError(t, s.tx.row("PRAGMA "+pragma).Scan(&got))
		require.Equal(t, want, got, pragma)
	}
}

func TestBorrowedRecordsKeepNothingOfTheOneBefore(t *testing.T) {
	s, full := mustOpen(t, t.TempDir()), result.Score{Item: 1, Value: 0.5, Rationale: "r", Error: "e", Dimensions: []string{"d"}, Skipped: true}
	records := []*result.Record{
		{Generations: []result.Generation{{Output: "a", Error: "e", Scores: []result.Score{full, full}}, {Scores: []result.Score{full}}}},
		{Index: 1, Generations: []result.Generation{{Scores: []result.Score{{Value: int64(1)}}}}},
	}
	require.NoError(t, s.PutInputs(t.Context(), "run", []result.Input{{JSON: []byte("1")}, {Index: 1, JSON: []byte("2")}}))
	require.NoError(t, s.PutRecords(t.Context(), "run", records))
	seen := 0
	for record, err := range s.Records(t.Context(), "run", RecordQuery{Borrowed: true}) {
		require.NoError(t, err)
		require.Equal(t, records[seen].Generations, record.Generations)
		seen++
	}
	require.Equal(t, len(records), seen)
}
