//go:build linux

package findings

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/e2e/testprovider/cloud"
	"plumbline.dev/plumbline/internal/baseline"
	"plumbline.dev/plumbline/internal/drift"
	"plumbline.dev/plumbline/internal/report"
)

// steps gives each step of a plan that finished as "op name flags: path old -> new, ...".
func (p *project) steps(plan *report.Report) []string {
	p.t.Helper()
	p.Expect(plan.Finished).To(BeTrue(), "%+v %+v", plan.Failure, plan.Unread)
	var steps []string
	for _, step := range plan.Steps {
		line := fmt.Sprintf("%s %s", step.Op, report.URNName(step.URN))
		if step.Absent {
			line += " absent"
		}
		if step.NewProvider {
			line += " provider"
		}
		for _, d := range step.Differences {
			line += fmt.Sprintf(", %s: %s -> %s", d.Path, d.Old, d.New)
		}
		steps = append(steps, line)
	}
	return steps
}

func TestPlanIsTheRefreshReversed(t *testing.T) {
	for name, behaviour := range map[string]cloud.Behaviour{"detailed": {}, "not detailed": {NoDetailedDiff: true}, "no inputs": {NoInputs: true}} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			p.misbehave(cloud.Everything, behaviour)
			p.set("web", "rules", `[{"port": 22}, {"port": 443, "verbs": ["get"]}, {"port": 80, "verbs": ["get"]}]`)
			p.set("web", "tags", `{"a.b/c": "d"}`)
			p.set("db", "size", `"huge"`)
			refresh := p.refresh()
			plan := p.plan(urn("web"))
			p.Expect(p.steps(plan)).To(ConsistOf(
				`update web, rules: [{"port":22},{"port":443,"verbs":["get"]},{"port":80,"verbs":["get"]}] -> ` +
					`[{"port":80,"verbs":["get"]},{"port":443,"verbs":["get","list"]}], ` +
					`rules[0]: {"port":22} -> , rules[1].verbs[1]:  -> list, tags.Team:  -> web, tags["a.b/c"]: d -> `))
			p.Expect(plan.Untargeted).To(ConsistOf(urn("db"), urn("dns")))

			var undone []report.Difference
			for _, d := range plan.Steps[0].Differences {
				undone = append(undone, d.Reversed())
			}
			p.Expect(refresh.Drifted).To(ContainElement(report.Resource{URN: urn("web"), Differences: undone}))
		})
	}
}

func TestPlanReplaces(t *testing.T) {
	p := newProject(t)
	p.set("web", "zone", `"b"`)
	request := p.request(report.ModePlan, urn("web"))
	request.TargetDependents = true
	id, _ := p.cloud.ID("web")

	plan := p.run(request)
	p.Expect(p.steps(plan)).To(Equal([]string{"replace web, zone: b -> a", "update dns, ref: " + id + " -> [unknown]"}))
	p.Expect(plan.Steps[1].Differences[0].Unknown).To(BeTrue())
	p.Expect(plan.Steps[0].Digest).NotTo(BeEmpty())
	p.Expect(p.run(request).Steps).To(Equal(plan.Steps), "approval needs the same plan twice")
}

func TestPlanRecreates(t *testing.T) {
	p := newProject(t)
	p.Expect(p.cloud.Delete("db")).To(Succeed())
	p.Expect(p.steps(p.plan(urn("db")))).To(ConsistOf("create db"))

	p.setProgram(strings.Replace(baseProgram, "size: large", "size: undeployed", 1))
	p.Expect(p.steps(p.plan(urn("db")))).To(ConsistOf("create db, size: large -> undeployed"))

	p.absorb()
	p.set("web", "size", `"huge"`)
	p.set("dns", "size", `"huge"`)
	p.Expect(p.steps(p.plan(urn("db"), urn("web")))).To(ConsistOf("create db absent", "update web, size: huge -> small"))
}

func TestPlanShowsProviders(t *testing.T) {
	p := newProject(t)
	program := baseProgram + `
  eu: {type: pulumi:providers:folder, properties: {region: west}}
  cache: {type: folder:index:Thing, properties: {size: small}, options: {provider: "${eu}"}}
`
	p.deploy(program)
	p.setProgram(strings.Replace(program, "west", "east", 1))
	p.set("cache", "size", `"huge"`)
	p.Expect(p.steps(p.plan(urn("cache")))).To(Equal([]string{"update eu provider, region: west -> east", "update cache, size: huge -> small"}))
}

func TestFailedPlan(t *testing.T) {
	p := newProject(t)
	p.set("web", "size", `"huge"`)
	p.misbehave("web", cloud.Behaviour{PreviewError: "the size is frozen"})
	p.Expect(p.plan()).To(And(HaveField("Finished", false), HaveField("Failure.Message", ContainSubstring("the size is frozen"))))

	p.setProgram("resources: {web: {type: folder:index:Thing, properties: {size: '${missing}'}}}")
	p.Expect(p.plan()).To(And(HaveField("Finished", false), HaveField("Failure.Message", ContainSubstring("missing"))))
}

func TestCompareWithProgram(t *testing.T) {
	p := newProject(t)
	p.set("web", "securityGroupIds", `["sg-dev"]`)
	p.Expect(p.cloud.Delete("db")).To(Succeed())
	byRefresh := p.check()
	want := []string{"web securityGroupIds[0] Changed High: sg-prod -> sg-dev", "db  Removed High:  -> "}
	p.expectFindings(byRefresh, want...)

	p.spec.CompareWith = v1alpha1.CompareWithProgram
	p.expectFindings(p.assess(drift.Evidence{Refresh: p.refresh(), Program: p.plan()}), want...)

	p.absorb()
	absorbed := p.refresh()
	p.Expect(absorbed.Drifted).To(BeEmpty())
	byProgram := p.assess(drift.Evidence{Refresh: absorbed, Program: p.plan()})
	p.expectFindings(byProgram, want...)
	p.Expect(byProgram.Fingerprint).To(Equal(byRefresh.Fingerprint))
	p.Expect(byProgram.ComparedWith).To(Equal(v1alpha1.CompareWithProgram))
}

func TestUndeployedChangesArePending(t *testing.T) {
	p := newProject(t)
	p.spec.CompareWith = v1alpha1.CompareWithProgram
	p.setProgram(strings.Replace(baseProgram, "size: large", "size: larger", 1) + "  extra: {type: folder:index:Thing}\n")
	p.set("web", "size", `"huge"`)
	a := p.assess(drift.Evidence{Refresh: p.refresh(), Program: p.plan(), Deployment: drift.PreviewOnly})
	p.expectFindings(a, "web size Changed Medium: small -> huge")
	p.Expect(a.Pending).To(ConsistOf(v1alpha1.PendingChange{URN: urn("db"), Path: "size"}, v1alpha1.PendingChange{URN: urn("extra")}))
	p.Expect(a.ComparedWith).To(Equal(v1alpha1.CompareWithState))
	p.Expect(a.ComparisonNote).To(ContainSubstring("the Stack has preview: true"))
}

func TestUnverifiedUntilReallyBack(t *testing.T) {
	p := newProject(t)
	p.set("web", "size", `"huge"`)
	p.absorb()
	unverified := []v1alpha1.UnverifiedResource{{URN: urn("web"), Paths: []string{"size"}}}
	a := p.assess(drift.Evidence{Refresh: p.refresh(), Program: p.plan(), Baseline: baseline.Baseline{Unverified: unverified}})
	p.expectFindings(a, "web size Changed Medium: small -> huge")
	p.Expect(a.Unverified).To(Equal(unverified))

	// Put back by hand, it differs from the state, which is the one that is wrong.
	p.set("web", "size", `"small"`)
	a = p.assess(drift.Evidence{Refresh: p.refresh(), Program: p.plan(), Baseline: baseline.Baseline{Unverified: unverified}})
	p.expectFindings(a)
	p.Expect(a.Unverified).To(BeEmpty())
	p.Expect(a.Watched).To(Equal(unverified))
}
