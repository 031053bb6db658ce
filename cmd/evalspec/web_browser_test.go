//go:build integration && unix

package main_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/evalspec/evalspec/engine/enginetest"
)

const (
	browserPatience = 20 * time.Second
	wideWindow      = 1200
	narrowWindow    = 360
)

// browser is a tab of Chromium. Its test fails at any console message, dialog, or request for what is not under home.
type browser struct {
	t   *testing.T
	ctx context.Context

	mutex     sync.Mutex
	incidents []string
}

func newBrowser(t *testing.T, home string, width int64) *browser {
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
		chromedp.ExecPath(enginetest.Need(t, enginetest.Chromium)), chromedp.DisableGPU, chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, cancel := context.WithTimeout(context.Background(), longestCommand)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	b := &browser{t: t}
	b.ctx, cancel = chromedp.NewContext(ctx, chromedp.WithListener(func(event any) {
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			if !strings.HasPrefix(e.Request.URL, home) && !strings.HasPrefix(e.Request.URL, "data:") {
				b.note("a request for " + e.Request.URL)
			}
		case *log.EventEntryAdded:
			b.note(e.Entry.Text)
		case *runtime.EventExceptionThrown:
			b.note(e.ExceptionDetails.Text)
		case *runtime.EventConsoleAPICalled, *page.EventJavascriptDialogOpening:
			b.note(fmt.Sprintf("a script ran: %T", e))
		}
	}))
	t.Cleanup(func() {
		assert.Empty(t, b.takeIncidents())
		cancel()
	})
	b.do(chromedp.EmulateViewport(width, 800))
	return b
}

func (b *browser) note(incident string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.incidents = append(b.incidents, incident)
}

func (b *browser) takeIncidents() (incidents []string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	incidents, b.incidents = b.incidents, nil
	return incidents
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.ctx, steps...))
}

func inPage[T any](b *browser, expression string) T {
	b.t.Helper()
	v, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression))
	require.NoError(b.t, err, expression)
	return v
}

func (b *browser) visit(url string) { b.do(chromedp.Navigate(url)) }

// text is what is visible.
func (b *browser) text() string { return inPage[string](b, `document.querySelector("main").innerText`) }

func (b *browser) awaitText(text string) {
	b.t.Helper()
	for deadline := time.Now().Add(browserPatience); !strings.Contains(b.text(), text); time.Sleep(50 * time.Millisecond) {
		require.True(b.t, time.Now().Before(deadline), "no %q in %s", text, b.text())
	}
}

func (b *browser) prefer(scheme string) {
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
	require.NoError(b.t, err)
}

// shortcut presses a key in one event, as a keyboard does, so that a page which takes the key also keeps it from being typed.
func (b *browser) shortcut(key string) {
	_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: input.DispatchKeyEventTypeKeyDown, Key: key, Text: key})
	require.NoError(b.t, err)
}

// leaveBy presses keys that lead to another page.
func (b *browser) leaveBy(keys string) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, browserPatience)
	defer cancel()
	if _, err := chromedp.RunResponse(ctx, chromedp.KeyEvent(keys)); err != nil {
		require.Failf(b.t, err.Error(), "%q on %s", keys, inPage[string](b, "location.href + document.activeElement.outerHTML"))
	}
}

// tabTo presses Tab until a link or a control with some text has the focus, which must show at every stop.
func (b *browser) tabTo(text string) {
	b.t.Helper()
	for range 100 {
		b.do(chromedp.KeyEvent(kb.Tab))
		focused := inPage[[]string](b, `[document.activeElement.innerText, getComputedStyle(document.activeElement).outlineStyle, document.activeElement.tagName]`)
		require.True(b.t, focused[1] != "none" || focused[2] == "BODY", "the focus is not visible on %q", focused)
		if slices.Contains([]string{"A", "BUTTON", "SUMMARY"}, focused[2]) && strings.Contains(focused[0], text) {
			return
		}
	}
	require.Fail(b.t, "the keyboard does not reach "+text)
}

// requireSound checks that the data has added nothing to the page and is shown as text, and that the window holds it all.
func (b *browser) requireSound() {
	b.t.Helper()
	where := inPage[string](b, "location.href")
	require.Empty(b.t, inPage[[]string](b, `[...document.querySelectorAll("*")]
		.filter(e => e.matches("img, iframe, marquee, main :is(script, style), [style], [href^=javascript]") || e.getAttributeNames().some(name => name.startsWith("on")))
		.map(e => e.outerHTML)`), where)
	text := inPage[string](b, `document.querySelector("main").textContent`)
	require.Contains(b.t, text, pageScript, where)
	require.False(b.t, strings.ContainsAny(text, "\x1b\u202e"), "%s has a character that hides or reorders text", where)
	require.LessOrEqual(b.t, inPage[int](b, "document.documentElement.scrollWidth - innerWidth"), 0, "%s is wider than the window", where)
	require.Empty(b.t, b.takeIncidents(), where)
}
