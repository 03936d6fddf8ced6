package findings

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/e2e/testprovider/cloud"
	"plumbline.dev/plumbline/internal/report"
)

func TestAProjectThatAlwaysRefreshesIsFixedUnasked(t *testing.T) {
	p := newProject(t)
	p.Expect(p.check().AlwaysRefreshes).To(BeFalse())
	p.setProgram("options: {refresh: always}\n" + baseProgram)
	p.set("web", "size", `"huge"`)

	seen := p.check()
	p.Expect(seen.AlwaysRefreshes).To(BeTrue())
	p.Expect(p.propose(seen).ApprovalReasons).To(BeEmpty())
}

func TestTheHistorySaysWhetherAnUpdateChangedAnything(t *testing.T) {
	p := newProject(t)
	request := p.request(report.ModeHistory)
	p.Eventually(func() bool { // the history counts whole seconds
		request.Since = p.refresh().Began
		return p.run(request).Unchanged
	}).Should(BeTrue())

	p.pulumi("up", "--stack", "dev", "--yes", "--skip-preview")
	p.Expect(p.run(request).Unchanged).To(BeTrue())
	p.deploy(strings.Replace(baseProgram, "size: large", "size: larger", 1))
	p.Expect(p.run(request).Unchanged).To(BeFalse())
}

func TestAnInterruptedCreationIsNotCalledGone(t *testing.T) {
	p := newProject(t)
	p.misbehave("queue", cloud.Behaviour{CreateBlocks: true})
	p.setProgram(baseProgram + "  queue: {type: 'folder:index:Thing', properties: {size: small}}\n")
	p.killUpAt("create queue")

	seen := p.inspect(v1alpha1.UnverifiedResource{URN: "urn:pulumi:dev::app::" + cloud.Type + "::queue"})

	p.Expect(seen.Findings).To(BeEmpty())
	p.Expect(seen.Incomplete).To(ContainElement(HaveField("Message", ContainSubstring("was interrupted while it created this. It may exist"))))
}
