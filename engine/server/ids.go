package server

import (
	"encoding/binary"

	"github.com/google/uuid"
)

// The parts of a run have ids that are computed from their places, so none is stored.
const (
	inputPart byte = iota
	outputPart
	generationPart
	scorePart
)

// place is where a part of a run is.
type place struct {
	part                     byte
	index, generation, score int
}

// partIDs turns places into UUIDs that no other run has, and back.
type partIDs uuid.UUID

func partsOf(runID string) partIDs { return partIDs(uuid.NewSHA1(uuid.NameSpaceURL, []byte(runID))) }

func (seed partIDs) of(p place) string {
	id := uuid.UUID(seed)
	if id[9] = p.part; p.part == scorePart {
		binary.BigEndian.PutUint16(id[4:], uint16(p.score))
	}
	binary.BigEndian.PutUint32(id[10:], uint32(p.index))
	binary.BigEndian.PutUint16(id[14:], uint16(p.generation))
	return id.String()
}

func (seed partIDs) find(part byte, text string) (place, bool) {
	id, err := uuid.Parse(text)
	p := place{part: part, index: int(binary.BigEndian.Uint32(id[10:])), generation: int(binary.BigEndian.Uint16(id[14:]))}
	return p, err == nil && seed.of(p) == id.String()
}

// named is the id of what a run has under a name: an evaluator, or a run score.
func (seed partIDs) named(kind, name string) string {
	return uuid.NewSHA1(uuid.UUID(seed), []byte(kind+"/"+name)).String()
}

func (seed partIDs) evaluator(name string) string { return seed.named("evaluator", name) }
