package e2e

import (
	"os"
	"regexp"
	"sync"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/launcher"
	"github.com/go-rod/rod/lib/proto"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
)

// ServeUI runs "plumbline ui" until the spec or its Ordered container ends.
func (ns *testNamespace) ServeUI(args ...string) (address string, session *gexec.Session) {
	GinkgoHelper()
	session, err := gexec.Start(ns.Command("plumbline", append([]string{"ui", "--port=0"}, args...)...), GinkgoWriter, GinkgoWriter)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { Eventually(session.Interrupt()).Should(gexec.Exit(0)) })
	Eventually(session).Should(gbytes.Say(`http://127\.0\.0\.1:\d+\n`))
	return regexp.MustCompile(`http://\S+`).FindString(string(session.Out.Contents())), session
}

func findChromium() string {
	GinkgoHelper()
	path, err := checkout.Tool("chromium")
	Expect(err).NotTo(HaveOccurred())
	return path
}

// tab is a page in a real Chromium.
type tab struct {
	page *rod.Page

	mu sync.Mutex
	// requests are all the addresses asked for, and faults any exceptions, dialogs and refusals by the CSP.
	requests, faults []string
}

func openTab() *tab {
	GinkgoHelper()
	chromium := launcher.New().Bin(findChromium()).Leakless(false).NoSandbox(os.Geteuid() == 0).
		Set("disable-gpu").Set("disable-quic").Set("no-first-run").Set("disable-sync").
		Set("disable-background-networking").Set("disable-component-update")
	address, err := chromium.Launch()
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() {
		chromium.Kill()
		chromium.Cleanup()
	})
	browser := rod.New().ControlURL(address)
	Expect(browser.Connect()).To(Succeed())
	page, err := browser.Page(proto.TargetCreateTarget{})
	Expect(err).NotTo(HaveOccurred())

	t := &tab{page: page}
	record := func(list *[]string, entry string) {
		t.mu.Lock()
		defer t.mu.Unlock()
		*list = append(*list, entry)
	}
	go page.EachEvent(
		func(e *proto.NetworkRequestWillBeSent) { record(&t.requests, e.Request.URL) },
		func(e *proto.RuntimeExceptionThrown) { record(&t.faults, e.ExceptionDetails.Exception.Description) },
		func(e *proto.PageJavascriptDialogOpening) { record(&t.faults, "a dialog: "+e.Message) },
		func(e *proto.LogEntryAdded) {
			if e.Entry.Source == proto.LogLogEntrySourceSecurity {
				record(&t.faults, e.Entry.Text)
			}
		},
	)()
	return t
}

// Visit returns once the page's script has started.
func (t *tab) Visit(address string) {
	GinkgoHelper()
	Expect(t.page.Navigate(address)).To(Succeed())
	t.AwaitLive()
}

func (t *tab) AwaitLive() {
	GinkgoHelper()
	Eventually(t.Value(`document.getElementById("live").hidden`)).Should(Equal("false"))
}

// Value gives a function for Eventually, which evaluates an expression as a string.
func (t *tab) Value(expression string) func() (string, error) {
	return func() (string, error) {
		result, err := t.page.Eval("() => String(" + expression + ")")
		if err != nil {
			return "", err
		}
		return result.Value.Str(), nil
	}
}

// Text is what can be seen of the elements that match, with white space collapsed.
func (t *tab) Text(selector string) func() (string, error) {
	return t.Value("[...document.querySelectorAll(`" + selector + "`)].filter((e) => e.checkVisibility()).map((e) => e.innerText).join(' ').replace(/\\s+/g, ' ').trim()")
}

func (t *tab) Press(keys ...input.Key) {
	GinkgoHelper()
	Expect(t.page.Keyboard.Type(keys...)).To(Succeed())
}

// Choose picks an option of a menu by its text.
func (t *tab) Choose(menu, option string) {
	GinkgoHelper()
	element, err := t.page.Sleeper(rod.NotFoundSleeper).Element(menu)
	Expect(err).NotTo(HaveOccurred())
	Expect(element.Select([]string{option}, true, rod.SelectorTypeText)).To(Succeed())
}

// Click clicks as a person would, so it fails on an element that is covered.
func (t *tab) Click(selector string) {
	GinkgoHelper()
	element, err := t.page.Timeout(time.Minute).Element(selector)
	Expect(err).NotTo(HaveOccurred())
	Expect(element.Click(proto.InputMouseButtonLeft, 1)).To(Succeed())
}

func (t *tab) Resize(width, height int) {
	GinkgoHelper()
	Expect(t.page.SetViewport(&proto.EmulationSetDeviceMetricsOverride{Width: width, Height: height, DeviceScaleFactor: 1})).To(Succeed())
}

// ExpectNoFaults fails if a script threw, or if the page asked for anything from elsewhere.
func (t *tab) ExpectNoFaults() {
	GinkgoHelper()
	t.mu.Lock()
	defer t.mu.Unlock()
	Expect(t.faults).To(BeEmpty())
	Expect(t.requests).To(HaveEach(HavePrefix("http://127.0.0.1:")))
}
