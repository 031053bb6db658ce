package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/evalspec/evalspec/engine/internal/limits"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec"
)

func (c *compiler) readLimits() {
	c.limits = limits.Defaults()
	declared := c.spec.Limits
	if declared == nil {
		return
	}
	if declared.None {
		c.limits = limits.None()
		if c.spec.Upload != nil || c.Flags.UploadURL != "" {
			c.found.Add(declared.Node.Span().Errorf("limit", "`limits: none` is for a run that is not uploaded, and this one is").
				Hintf("list the limits that your server has raised, such as `limits: {records_per_run: 50000}`"))
		}
	}
	var known []string
	for _, limit := range limits.Table {
		known = append(known, string(limit.Name))
	}
	for _, entry := range declared.Values {
		name := entry.Name.Value
		if !slices.Contains(known, name) {
			c.found.Add(entry.Name.Node.Span().Errorf("unknown-key", "there is no limit called `%s`", name).Hintf("%s", suggestOrList(name, known)))
		} else if entry.Value.IsSet() {
			c.limits[limits.Name(name)] = entry.Value.Value
		}
	}
}

// need is one demand that a run makes on a limit.
type need struct {
	limit limits.Name
	used  int
	// what is the arithmetic, or the thing measured; it reads as "<what> = <used>".
	what string
	at   spec.Span
	fix  string
}

// checkLimits reports each need that is over its limit, and keeps the largest of each limit for the outline.
func (b *builder) checkLimits() {
	needs := slices.Concat(b.fanOutNeeds(), b.textNeeds(), b.sizeNeeds())
	for _, limit := range limits.Table {
		most := b.limits[limit.Name]
		var largest *need
		for _, n := range needs {
			if n.limit != limit.Name {
				continue
			}
			if largest == nil || n.used > largest.used {
				largest = &n
			}
			if n.used > most && !b.followsFromAnother(n, needs) {
				b.found.Add(n.at.Errorf("limit", "%s = %s > %s, the limit %s", n.what, count(n.used), count(most), n.limit).
					Hintf("%s", b.withWayToRaise(n)))
			}
		}
		if largest != nil {
			use := result.LimitUse{Name: string(limit.Name), Used: largest.used, Detail: largest.what}
			if most != limits.Unlimited {
				use.Max = &most
			}
			b.plan.Outline.Limits = append(b.plan.Outline.Limits, use)
		}
	}
}

// followsFromAnother keeps one mistake to one message: a total is not reported while one of its parts is itself too large.
func (b *builder) followsFromAnother(total need, needs []need) bool {
	parts := map[limits.Name][]limits.Name{
		limits.GenerationsPerRun:   {limits.RecordsPerRun, limits.NumGenerations},
		limits.ScoresPerGeneration: {limits.NumScores, limits.EvaluatorsPerRun},
		limits.RecordBytes:         {limits.NumGenerations, limits.NumScores, limits.ScoresPerGeneration, limits.EvaluatorsPerRun},
		limits.RequestBytes:        {limits.FieldBytes},
	}[total.limit]
	return slices.ContainsFunc(needs, func(n need) bool { return slices.Contains(parts, n.limit) && n.used > b.limits[n.limit] })
}

func (b *builder) withWayToRaise(n need) string {
	way := fmt.Sprintf("if your server allows more, set `limits: {%s: %d}`", n.limit, n.used)
	if b.spec.Upload == nil {
		way = "for a run that is never uploaded, set `limits: none`"
	}
	if strings.Contains(n.fix, "\n") {
		return n.fix + "\nor, " + way
	}
	return n.fix + "; or, " + way
}
