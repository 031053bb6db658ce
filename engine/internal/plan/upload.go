package plan

import (
	"cmp"
	"time"

	"github.com/evalspec/evalspec/dsl"
	"github.com/evalspec/evalspec/engine/internal/limits"
	"github.com/evalspec/evalspec/engine/result"
	"github.com/evalspec/evalspec/spec"
)

// Upload says how a run's results are sent.
type Upload struct {
	// Wanted is false if nothing may leave the machine until `evalspec upload` is asked to send it.
	Wanted bool
	// URL is nil for the default server. FlagURL overrides it.
	URL       *dsl.Template
	FlagURL   string
	BatchSize int
	Timeout   time.Duration
}

func (b *builder) compileUpload() {
	run := &b.plan.Run
	b.plan.Upload = Upload{Wanted: !b.Flags.Local && (b.spec.Upload != nil || b.Flags.UploadURL != ""), FlagURL: b.Flags.UploadURL}
	if s := b.spec.Upload; s != nil {
		b.plan.Upload.URL = b.connectionURL(b.static, s.URL.Node)
		b.plan.Upload.BatchSize, b.plan.Upload.Timeout = s.BatchSize.Value, s.Timeout.Value
		run.Project, run.Evaluation = b.refOf(s.Project), cmp.Or(b.refOf(s.Evaluation), run.Evaluation)
		run.Name = cmp.Or(b.label(s.Run), run.Name)
	}
	if len(run.Combination) > 0 && limits.Chars(run.Name) <= b.limits[limits.NameChars] {
		// The user did not write this name, so it is cut to fit rather than refused.
		run.Name = limits.Cut(run.Name+result.CombinationSuffix(run.Combination), b.limits[limits.NameChars])
	}
}

func (b *builder) refOf(target *spec.Target) result.Ref {
	if target == nil {
		return result.Ref{}
	}
	return result.Ref{Name: b.label(target.Name), Slug: b.label(target.Slug)}
}
