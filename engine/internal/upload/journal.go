package upload

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/evalspec/evalspec/engine/internal/store"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec/value"
)

// progress is how far a run has come at one destination.
type progress struct {
	// Tag is saved before the remote run is created, so that the run can be found if the answer is lost.
	Tag   string `json:"tag,omitempty"`
	RunID string `json:"run_id,omitempty"`
	URL   string `json:"url,omitempty"`
	// Inputs counts the inputs that are there, which are the first ones.
	Inputs int `json:"inputs,omitzero"`
	// Revision is the store's revision up to which every record is there.
	Revision int64 `json:"revision,omitzero"`
	// Pending is saved before a batch is sent, and removed once it is known to be there.
	Pending *batch `json:"pending,omitzero"`
	// Seal is a digest of the run's ending, once that is there and no record has followed it.
	Seal string `json:"seal,omitempty"`
	// Spoiled means that the remote run must not be added to.
	Spoiled bool `json:"spoiled,omitzero"`
}

// batch names the records of one request.
type batch struct {
	Patches bool     `json:"patches,omitzero"`
	Members []member `json:"members"`
}

type member struct {
	Index   int     `json:"index"`
	Version version `json:"version,string"`
}

// version is a digest of a record as it was sent, with two flags. It is 0 for a record that was never sent.
type version uint64

const (
	sentFlag   version = 1
	failedFlag version = 2
)

func versionOf(encoded []byte, failed bool) version {
	v := version(xxh3.Hash(encoded))&^failedFlag | sentFlag
	if failed {
		v |= failedFlag
	}
	return v
}

const (
	versionBytes = 8
	pageRecords  = 512
)

// journal keeps the progress in one of the run's notes, and the version of each record that is
// there in further ones, by pages, so that a batch costs the same however long the run is.
type journal struct {
	progress
	store      store.Store
	owner, key string
	// A page is the Tag and then the versions, so those of an earlier remote run read as empty.
	pages map[int][]byte
}

func openJournal(ctx context.Context, s store.Store, run *result.Run, server string) (*journal, error) {
	// The server is hashed, since its URL may have come from a secret variable.
	destination := xxh3.HashString(fmt.Sprintf("%q %q %q", server, run.Project, run.Evaluation))
	j := &journal{store: s, owner: run.ID, key: fmt.Sprintf("upload/%016x", destination), pages: map[int][]byte{}}
	note, err := s.Note(ctx, j.owner, j.key)
	if err == nil && note != nil {
		err = value.Unmarshal(note, &j.progress)
	}
	if err != nil {
		return nil, fmt.Errorf("read the upload's journal: %w", err)
	}
	return j, nil
}

func (j *journal) save(ctx context.Context) error {
	note, err := value.Marshal(j.progress)
	if err != nil {
		return err
	}
	return j.store.PutNote(ctx, j.owner, j.key, note)
}

func (j *journal) reset() {
	j.progress = progress{}
	clear(j.pages)
}

func (j *journal) pageKey(number int) string { return fmt.Sprintf("%s/%d", j.key, number) }

// slot returns the bytes that hold a record's version.
func (j *journal) slot(ctx context.Context, index int) ([]byte, error) {
	number, size := index/pageRecords, len(j.Tag)+pageRecords*versionBytes
	page, loaded := j.pages[number]
	if !loaded {
		note, err := j.store.Note(ctx, j.owner, j.pageKey(number))
		if err != nil {
			return nil, err
		}
		page = make([]byte, size)
		if copy(page, j.Tag); bytes.HasPrefix(note, []byte(j.Tag)) {
			copy(page, note)
		}
		j.pages[number] = page
	}
	return page[len(j.Tag)+index%pageRecords*versionBytes:], nil
}

// sent returns the version of a record that the server has.
func (j *journal) sent(ctx context.Context, index int) (version, error) {
	slot, err := j.slot(ctx, index)
	if err != nil {
		return 0, err
	}
	return version(binary.LittleEndian.Uint64(slot)), nil
}

// confirm records that the pending batch is there. If it is cut short, the batch is still pending.
func (j *journal) confirm(ctx context.Context) error {
	changed := map[int]bool{}
	for _, m := range j.Pending.Members {
		slot, err := j.slot(ctx, m.Index)
		if err != nil {
			return err
		}
		binary.LittleEndian.PutUint64(slot, uint64(m.Version))
		changed[m.Index/pageRecords] = true
	}
	for number := range changed {
		if err := j.store.PutNote(ctx, j.owner, j.pageKey(number), j.pages[number]); err != nil {
			return err
		}
	}
	j.Pending = nil
	return j.save(ctx)
}
