// Package browser_test reads the HTML report in Chromium. Its pages are the golden files
// of internal/report, which that package's tests keep equal to what it writes.
package browser_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

type page struct {
	t        *testing.T
	ctx      context.Context
	requests *atomic.Int32
}

func open(t *testing.T, name string) page {
	t.Helper()
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not on PATH")
	}
	requests := new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		http.FileServer(http.Dir("../../internal/report/testdata")).ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)

	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(chromium), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)

	p := page{t, ctx, requests}
	p.do(chromedp.Navigate(server.URL + "/" + name))
	return p
}

func (p page) do(actions ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	if err := chromedp.Do(p.ctx, actions...); err != nil {
		p.t.Fatal(err)
	}
}

func (p page) evaluate[T any](expression string) T {
	p.t.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](expression))
	if err != nil {
		p.t.Fatal(err)
	}
	return value
}

// shown returns the text of the visible elements that a selector finds.
func (p page) shown(selector string) []string {
	p.t.Helper()
	return p.evaluate[[]string](`[...document.querySelectorAll("` + selector + `")].filter(e => e.checkVisibility()).map(e => e.textContent)`)
}

func (p page) want(selector string, texts ...string) {
	p.t.Helper()
	if got := p.shown(selector); !slices.Equal(got, texts) {
		p.t.Errorf("%s shows %q, want %q", selector, got, texts)
	}
}

func (p page) typeInto(field, keys string) {
	p.t.Helper()
	p.do(chromedp.SendKeys(chromedp.CSS("[name="+field+"]"), keys))
}

func TestThePageOpensWithItsSummaryAndTheGravestRulesAndLoadsNothingElse(t *testing.T) {
	p := open(t, "full.html")
	p.want("h1", "2 denials to fix")
	p.want("summary code", "mass-delete", "stack-destroy", "deprecated-field", "require-refresh", "protected-delete")
	p.want("kbd", "kubectl -n shop label stack api pulwark.dev/protect=false")
	p.want(".lacks", "ServiceAccount deployer")
	if got := p.requests.Load(); got != 1 {
		t.Errorf("the page made %d requests, want only its own", got)
	}
}

func TestFiltersNarrowTheFindingsAndTheEstate(t *testing.T) {
	p := open(t, "full.html")
	p.typeInto("namespace", "blog")
	p.want("summary code", "deprecated-field")
	p.want("#findings h2 output", "1 of 5")
	p.want("#objects tbody th", "Stack blog/web")
	p.want("#exceptions .empty", "None match the filters.")

	p.typeInto("rule", "stack-destroy")
	p.want("article")
	p.want("#findings .empty", "None match the filters.")

	p.do(chromedp.Click(chromedp.CSS("button")), chromedp.WaitVisible(chromedp.CSS("[data-rule=mass-delete]")))
	p.want("#findings h2 output", "5")

	p.typeInto("text", "ORDERS claim")
	p.want("summary code", "protected-delete")
	p.want("tbody th", "PersistentVolumeClaim shop/orders", "move-orders")
}

func TestThePageFollowsTheReadersColourSchemeAndFitsAPhone(t *testing.T) {
	p := open(t, "full.html")
	for scheme, want := range map[string]string{"light": "rgb(246, 247, 249)", "dark": "rgb(16, 19, 25)"} {
		media := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}
		if _, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, media); err != nil {
			t.Fatal(err)
		}
		if got := p.evaluate[string]("getComputedStyle(document.body).backgroundColor"); got != want {
			t.Errorf("the %s page is %s, want %s", scheme, got, want)
		}
	}
	p.do(chromedp.EmulateViewport(375, 800))
	if width := p.evaluate[int]("document.documentElement.scrollWidth"); width > 375 {
		t.Errorf("the page is %d pixels wide on a screen of 375", width)
	}
}

func TestMarkupInNamesAndMessagesStaysText(t *testing.T) {
	p := open(t, "unruly.html")
	p.want("main b", "Fix", "Excepted by")
	p.typeInto("namespace", "<")
	if got := p.shown("article p"); len(got) != 4 || !strings.HasPrefix(got[0], `<b>]]>"\x1b[2J`) {
		t.Errorf("got %q", got)
	}
}

func TestACleanReportSaysSo(t *testing.T) {
	p := open(t, "clean.html")
	p.want("h1", "Nothing would be refused")
	p.want(".empty", "None.")
}
