package plan

import (
	"fmt"
	"slices"
	"sort"
	"sync"

	"github.com/evalspec/evalspec/dsl"
	"github.com/evalspec/evalspec/engine/internal/dataset"
	"github.com/evalspec/evalspec/engine/internal/limits"
)

// scan is a check over every selected record. visit is called from many goroutines, then done once.
type scan struct {
	visit func(index int, vars dsl.Vars)
	done  func()
}

// scanRecords makes the one extra pass over the data, if any check has asked for it.
func (b *builder) scanRecords() {
	all := slices.Concat(b.scans, b.generationScans)
	if len(all) == 0 || b.data.Data == nil || b.Skim {
		return
	}
	generations := min(b.plan.Run.NumGenerations, b.limits[limits.NumGenerations]) // more than that is refused
	b.visit(b.data.Data, func(index int, record any) {
		for generation, scans := 0, all; generation < generations && len(scans) > 0; generation, scans = generation+1, b.generationScans {
			vars := b.plan.NewFrame(b.ctx, record, generation)
			vars.Env = anyEnv{}
			for _, s := range scans {
				s.visit(index, vars)
			}
		}
	})
	for _, s := range all {
		s.done()
	}
}

// scanEvaluator adds a check of what an evaluator scores, for each generation if that can differ between them.
func (b *builder) scanEvaluator(e *Evaluator, s scan) {
	reads := []*Expr{e.When, e.ForEach}
	if e.From != nil {
		reads = append(reads, e.From.source)
	}
	if slices.ContainsFunc(reads, func(x *Expr) bool {
		return !b.plan.readsOnly(x, func(read dsl.Read) bool { return !isGenerationIndex(read) })
	}) {
		b.generationScans = append(b.generationScans, s)
	} else {
		b.scans = append(b.scans, s)
	}
}

func (c *compiler) visit(set *dataset.Set, each func(index int, record any)) {
	err := set.Visit(c.ctx, func(index int, record any) error {
		each(index, record)
		return nil
	})
	if err != nil {
		c.found.Add(c.spec.Node.Get("dataset").KeySpan().Errorf("unreadable", "%v", err))
	}
}

// anyEnv stands in for the environment, which compiling never reads.
type anyEnv struct{}

func (anyEnv) Keys() []string           { return nil }
func (anyEnv) Field(string) (any, bool) { return "1", true } // text that is a number too

// maxRecordFailures is how many records are named for one check.
const maxRecordFailures = 10

// recordFailures keeps the count and the earliest of the records that fail one check.
type recordFailures struct {
	mutex sync.Mutex
	count int
	kept  []recordFailure
}

type recordFailure struct {
	index int
	err   error
}

func (f *recordFailures) note(index int, err error) {
	if err == nil {
		return
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	at := sort.Search(len(f.kept), func(i int) bool { return f.kept[i].index > index })
	if at > 0 && f.kept[at-1].index == index && f.kept[at-1].err.Error() == err.Error() {
		return // the same again, in another generation
	}
	f.count++
	f.kept = slices.Insert(f.kept, at, recordFailure{index, err})
	f.kept = f.kept[:min(len(f.kept), maxRecordFailures)]
}

// others mentions the failures that were not kept.
func (f *recordFailures) others() string {
	if f.count == len(f.kept) {
		return ""
	}
	return fmt.Sprintf("; there are %s such mistakes in all", count(f.count))
}

func (f *recordFailures) describe(set *dataset.Set) string {
	more := ""
	if f.count > 1 {
		more = fmt.Sprintf(" and %s more", count(f.count-1))
	}
	return fmt.Sprintf("%s%s: %v", describeRecord(set, f.kept[0].index), more, f.kept[0].err)
}

func describeRecord(set *dataset.Set, index int) string {
	place := set.Place(index)
	if place.Line == 0 {
		return fmt.Sprintf("record %s (%s)", set.Entries()[index].ID, place.File)
	}
	return fmt.Sprintf("the record at %s:%d", place.File, place.Line)
}
