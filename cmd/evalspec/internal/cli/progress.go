package cli

import (
	"fmt"
	"io"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/evalspec/evalspec/engine/report"
	"github.com/evalspec/evalspec/engine/result"
)

// logInterval is how often a log, which cannot be redrawn, is told that a run goes on.
const logInterval = 30 * time.Second

// progress shows how far the current run is: as a bar on a terminal, and as an occasional line in a log.
type progress struct {
	out  io.Writer
	live bool

	runID  string
	bar    *progressbar.ProgressBar
	logged time.Time
}

func (p *progress) update(run *result.Run, finished int) {
	if run.ID != p.runID {
		p.end()
		p.runID, p.logged = run.ID, time.Now()
		if p.live {
			p.bar = progressbar.NewOptions(run.Records, progressbar.OptionSetWriter(p.out),
				progressbar.OptionSetDescription(report.Escape(run.Name)), progressbar.OptionShowCount(), progressbar.OptionSetWidth(24),
				progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish(), progressbar.OptionSetRenderBlankState(true))
		}
	}
	switch {
	case p.bar != nil:
		_ = p.bar.Set(finished) // a bar that cannot be drawn must not stop the run
	case time.Since(p.logged) >= logInterval:
		p.logged = time.Now()
		fmt.Fprintf(p.out, "%s: %s of %s\n", report.Escape(run.Name), count(finished), counted(run.Records, "record"))
	}
}

func (p *progress) end() {
	if p.bar != nil {
		_ = p.bar.Finish() // which clears it
		p.bar = nil
	}
}
