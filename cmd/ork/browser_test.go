package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	cdplog "github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// browser is headless Chromium. It fails the test if a page opens a dialog, throws, breaks its
// content policy, or loads anything but itself.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func newBrowser(t *testing.T) *browser {
	t.Helper()
	var program string
	for _, name := range []string{"google-chrome", "chromium"} {
		if path, err := exec.LookPath(name); err == nil && program == "" {
			program = path
		}
	}
	if program == "" {
		t.Skip("Chromium is missing")
	}
	// It sees only this test's pages, may run as root, and can resolve no name.
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.NoSandbox,
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, cancel := chromedp.NewContext(allocator, chromedp.WithErrorf(func(string, ...any) {}))

	var mu sync.Mutex
	var faults []string
	t.Cleanup(func() {
		cancel()
		release()
		mu.Lock()
		defer mu.Unlock()
		if len(faults) > 0 {
			t.Errorf("the browser saw:\n%s", strings.Join(faults, "\n"))
		}
	})
	if err := chromedp.Do(ctx); err != nil {
		t.Fatal(err)
	}
	err := chromedp.Listen(ctx, func(event any) {
		if fault := faultIn(event); fault != "" {
			mu.Lock()
			defer mu.Unlock()
			faults = append(faults, fault)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	b := &browser{t, ctx}
	b.look(desktop)
	return b
}

func faultIn(event any) string {
	switch e := event.(type) {
	case *cdppage.EventJavascriptDialogOpening:
		return "a dialog: " + e.Message
	case *runtime.EventExceptionThrown:
		return "an exception: " + e.ExceptionDetails.Text
	case *cdplog.EventEntryAdded:
		if e.Entry.Source == "security" || e.Entry.Source == "rendering" && e.Entry.Level == "error" {
			return e.Entry.Text
		}
	case *network.EventRequestWillBeSent:
		if e.Type != network.ResourceTypeDocument && e.Request.URL != e.DocumentURL && e.Request.URL != "data:," {
			return "a request for " + e.Request.URL
		}
	}
	return ""
}

func perform[T any](b *browser, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, 2*time.Minute)
	defer cancel()
	return must(chromedp.Run(ctx, action))(b.t)
}

func (b *browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	perform(b, chromedp.Steps(actions...))
}

// load does what leads to another page, and returns that page's status.
func (b *browser) load(action chromedp.Action[chromedp.Void]) int {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, 2*time.Minute)
	defer cancel()
	answer, err := chromedp.RunResponse(ctx, action)
	if err != nil {
		b.t.Fatal(err)
	}
	return int(answer.Status)
}

func (b *browser) open(url string) int {
	b.t.Helper()
	return b.load(chromedp.Navigate(url))
}

// click follows the first link or button with this text.
func (b *browser) click(text string) int {
	b.t.Helper()
	return b.load(chromedp.Evaluate[chromedp.Void](fmt.Sprintf(`[...document.querySelectorAll("a, button")].find(e => e.textContent === %q).click()`, text)))
}

func evaluate[T any](b *browser, script string) T {
	b.t.Helper()
	return perform(b, chromedp.Evaluate[T](script))
}

func (b *browser) url() string { return evaluate[string](b, "location.href") }

// text is what a reader sees once all that is folded is open.
func (b *browser) text() string {
	return evaluate[string](b, `document.querySelectorAll("details").forEach(d => d.open = true); document.body.innerText`)
}

type screen struct {
	name, scheme string
	width        int64
}

var (
	desktop   = screen{"desktop", "light", 1200}
	darkPhone = screen{"phone", "dark", 360}
)

func (b *browser) look(s screen) {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(s.width, 700))
	must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: s.scheme}}}))(b.t)
}

// photograph keeps a picture of the page, if ORK_TEST_SCREENSHOTS names a folder for them.
func (b *browser) photograph(name string) {
	b.t.Helper()
	dir := os.Getenv("ORK_TEST_SCREENSHOTS")
	if dir == "" {
		return
	}
	png := perform(b, chromedp.FullScreenshot(100))
	if err := os.WriteFile(filepath.Join(dir, strings.ReplaceAll(name, "/", "-")+".png"), png, 0o644); err != nil {
		b.t.Fatal(err)
	}
}

// checkLegible holds the page to what every one must be, on a desktop and on a phone in the dark.
func (b *browser) checkLegible(name string) {
	b.t.Helper()
	for _, s := range []screen{darkPhone, desktop} {
		b.look(s)
		if faults := evaluate[[]string](b, legibility+fmt.Sprintf("(%t)", s.scheme == "dark")); len(faults) > 0 {
			b.t.Errorf("%s, on a %s: %q", name, s.name, faults)
		}
		b.photograph(name + "." + s.name)
	}
}

const legibility = `(dark => {
	const faults = new Set(), paint = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true}), known = new Map();
	const luminance = (...layers) => {
		if (!known.has(layers.join())) {
			for (const colour of layers) { paint.fillStyle = colour; paint.fillRect(0, 0, 1, 1); }
			const [r, g, b] = [...paint.getImageData(0, 0, 1, 1).data].map(v => (v /= 255) <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4);
			known.set(layers.join(), 0.2126 * r + 0.7152 * g + 0.0722 * b);
		}
		return known.get(layers.join());
	};
	const behind = e => e ? [...behind(e.parentElement), getComputedStyle(e).backgroundColor] : ["white"];
	if (luminance(...behind(document.body)) < 0.1 !== dark) faults.add("the wrong colour scheme");
	if (document.documentElement.scrollWidth > document.documentElement.clientWidth) faults.add("it scrolls sideways");
	if (document.querySelectorAll("h1").length !== 1) faults.add("not one h1");
	for (const e of document.body.querySelectorAll("*")) {
		if (e.matches("img, iframe, object, marquee, style, [onerror], [onload], [href^='javascript' i], main script")) faults.add("markup got in: " + e.outerHTML);
		if (e.matches(".frame > svg:not([aria-label]), a:empty")) faults.add("no name: " + e.outerHTML);
		if (e.matches("main *") && /[\u202a-\u202e\u2066-\u2069\x1b]/.test(e.textContent)) faults.add("text can reorder what is around it");
		if (e.namespaceURI === document.body.namespaceURI && [...e.childNodes].some(n => n.data?.trim())) {
			const [ink, paper] = [luminance(getComputedStyle(e).color), luminance(...behind(e))];
			if ((Math.max(ink, paper) + 0.05) / (Math.min(ink, paper) + 0.05) < 4.5) faults.add("too faint: " + e.tagName + "." + e.className);
		}
	}
	return [...faults];
})`
