package dsl_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/evalspec/evalspec/spec/value"
)

// doubled applies step to x, starting from first, 40 times over.
func doubled(first, step, last string) string {
	return "cel.bind(x, " + first + ", " + strings.Repeat("cel.bind(x, "+step+", ", 40) + last + strings.Repeat(")", 41)
}

const endless = `cel.bind(xs, lists.range(100000), xs.all(a, xs.all(b, a + b >= 0)))`

func TestRunawayMemoryIsStopped(t *testing.T) {
	const long = `lists.range(20000).map(i, "aaaaa").join()`
	for _, source := range []string{
		doubled(`"ab"`, `x + x`, `size(x) > 0`) + ` || true`,
		doubled(`b"ab"`, `x + x`, `size(x)`),
		doubled(`[1]`, `x + x`, `size(x)`),
		doubled(`"aa"`, `x.replace("a", x)`, `size(x)`),
		doubled(`"ab"`, `[x, x].join()`, `size(x)`),
		doubled(`"ab"`, `"%s%s".format([x, x])`, `size(x)`),
		doubled(`[output]`, `[x, x]`, `x`),
		doubled(`[output]`, `[x, x]`, `encode(x)`),
		`cel.bind(s, ` + long + `, regex.replace(s, "a", s))`,
		`cel.bind(s, ` + long + `, lists.range(100000).map(i, s + "b").size())`,
	} {
		_, err := compile(t, source).Eval(t.Context(), testVars(t))
		assert.ErrorContains(t, err, "too much data", source)
	}
	_, err := compile(t, `lists.range(10000000000)`).Eval(t.Context(), nil)
	assert.ErrorContains(t, err, "must be from 0 to 1000000")
}

func TestRunawayTimeIsStopped(t *testing.T) {
	t.Parallel()
	_, err := compile(t, endless+` || true`).Eval(t.Context(), nil)
	assert.ErrorContains(t, err, "ran for too long")
}

func TestContextStopsLongWork(t *testing.T) {
	cause := errors.New("interrupted")
	for _, source := range []string{
		endless,
		doubled(`[1]`, `[x, x]`, `x == x`),
		`lists.range(100000).map(i, [i]).distinct()`,
		`cel.bind(s, lists.range(100000).map(i, "a").join(), regex.extractAll(s, "a*b|a"))`,
	} {
		expr := compile(t, source)
		ctx, cancel := context.WithTimeoutCause(t.Context(), 100*time.Millisecond, cause)
		_, err := expr.Eval(ctx, nil)
		cancel()
		assert.ErrorIs(t, err, cause, source)
	}
}

func TestWhatALoopDropsIsNotHeld(t *testing.T) {
	assertValues(t, map[string]string{
		`cel.bind(s, lists.range(10000).map(i, "a").join(), lists.range(30000).map(i, (s + "b").endsWith("b")).size())`: `30000`,
		`cel.bind(s, lists.range(10000).map(i, "a").join(), lists.range(30000).map(i, (s + "b").split("b")[1]).size())`: `30000`,
		`lists.range(100000).distinct().size()`: `100000`,
	})
}

func TestHugeShapesAreCutShort(t *testing.T) {
	branch := doubled(`output`, `{"a": x, "b": x}`, `x`)
	encoded, err := value.Marshal(compile(t, "true ? "+branch+" : "+branch).Shape())
	assert.NoError(t, err)
	assert.Less(t, len(encoded), 2<<20)
}
