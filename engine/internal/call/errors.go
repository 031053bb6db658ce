package call

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/evalspec/evalspec/spec/value"
)

// Stop is an error that every other call would meet too. It stops the whole run, which can be
// resumed once the cause is mended, and is not the error of any one generation.
type Stop struct{ Reason string }

func (s *Stop) Error() string { return s.Reason }

// Stopf returns a *Stop.
func Stopf(format string, args ...any) error { return &Stop{Reason: fmt.Sprintf(format, args...)} }

// IsStop reports whether err is or wraps a *Stop.
func IsStop(err error) bool {
	_, ok := errors.AsType[*Stop](err)
	return ok
}

// fault is an attempt's error with what it means for the next attempt.
type fault struct {
	error
	final       bool          // the same request would fail the same way
	unusable    bool          // the endpoint is well, so there is no reason to wait
	throttled   bool          // the endpoint wants fewer calls
	unreachable bool          // no connection was made
	wait        time.Duration // how long the endpoint asked us to stay away
}

func (f *fault) Unwrap() error { return f.error }

// Final marks an error that another attempt would not mend.
func Final(err error) error { return &fault{error: err, final: true} }

func faultOf(err error) fault {
	if f, ok := errors.AsType[*fault](err); ok {
		return *f
	}
	return fault{error: err}
}

// Bytes of other programs' text that a message holds.
const (
	excerptBytes = 500
	replyBytes   = 16 << 10
)

func (c *Caller) unusable(answer Answer, cause error) error {
	reply, err := value.Text(answer.Output)
	if err != nil {
		reply = "null"
	}
	if answer.Call.Truncated {
		cause = fmt.Errorf("the reply was cut off at the token limit (raise max_tokens): %w", cause)
	}
	return &fault{error: fmt.Errorf("%w; the reply was: %s", cause, c.Secrets().head(reply, replyBytes)), unusable: true}
}

// Excerpt returns the start of a text, for a message. It scrubs before it cuts, so that no half of a secret is left.
func (s *Secrets) Excerpt(text string) string { return s.head(text, excerptBytes) }

func (s *Secrets) head(text string, size int) string {
	text = strings.TrimSpace(s.Message(text))
	if len(text) > size {
		text = text[:size] + "…"
	}
	return strings.ToValidUTF8(text, "")
}
