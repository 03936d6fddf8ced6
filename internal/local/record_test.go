package local

import (
	"os"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/drift"
	"plumbline.dev/plumbline/internal/report"
	"plumbline.dev/plumbline/internal/stackdrift"
)

var (
	appDev = Stack{Dir: "app", Project: "app", Stack: "acme/dev"}
	now    = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
)

func finding(name string, severity v1alpha1.Severity) drift.Finding {
	return drift.Finding{Origin: report.FromProvider, Finding: v1alpha1.Finding{
		URN: "urn:pulumi:dev::app::folder:index:Thing::" + name, Path: "size", Change: v1alpha1.ChangeChanged, Severity: severity,
	}}
}

// drifted takes findings worst first.
func drifted(findings ...drift.Finding) drift.Assessment {
	return drift.Assessment{Result: v1alpha1.ResultDrifted, Severity: findings[0].Severity, Findings: findings}
}

func TestARecordIsReadAsItWasSavedOrRefused(t *testing.T) {
	g := NewWithT(t)
	t.Chdir(t.TempDir())
	result := Check{Stack: appDev, Before: &stackdrift.Record{}}.Conclude(drifted(finding("web", v1alpha1.SeverityLow)), now)
	g.Expect(SaveRecords("record", []Result{result})).To(Succeed())
	want, err := LoadRecords("record")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(want["app/dev"].Findings).To(HaveLen(1))
	content, _ := os.ReadFile("record")
	saved := string(content)

	load := func(content string) (Records, error) {
		g.Expect(os.WriteFile("record", []byte(content), 0o600)).To(Succeed())
		return LoadRecords("record")
	}
	g.Expect(load("\ufeff" + strings.ReplaceAll(saved, "\n", " \r\n"))).To(Equal(want))
	g.Expect(load(`{"version": 2, "other": 1}`)).Error().To(MatchError(ContainSubstring("upgrade")))
	for _, damaged := range []string{
		"", "{}", "null", saved[:len(saved)/2], saved + saved, "<<<<<<< HEAD\n" + saved, `{"version": 1, "stacks": {"a/b": null}}`,
		strings.Replace(saved, `"findings"`, `"findigns"`, 1), strings.Replace(saved, `"firstSeen"`, `"lastAbsent"`, 1),
	} {
		g.Expect(load(damaged)).Error().To(MatchError(ContainSubstring("is damaged")), damaged)
		g.Expect(SaveRecords("record", []Result{result})).NotTo(Succeed())
	}
}

func TestOnlyNewsFailsAndOnlyAWholeReadPasses(t *testing.T) {
	g := NewWithT(t)
	var many []drift.Finding
	for i := range 150 {
		many = append(many, finding(strings.Repeat("a", i+1), v1alpha1.SeverityHigh))
	}
	first := Check{Stack: appDev, Before: &stackdrift.Record{}}.Conclude(drifted(many...), now)
	next := func(seen drift.Assessment) Result {
		return Check{Stack: appDev, Before: first.record}.Conclude(seen, now)
	}
	g.Expect(next(drifted(many...)).Gated("", true)).To(Equal(v1alpha1.ResultInSync), "also past the cap on findings")

	oneMore := next(drifted(append(many, finding("z", v1alpha1.SeverityLow))...))
	g.Expect(oneMore.Gated("", true)).To(Equal(v1alpha1.ResultDrifted))
	g.Expect(oneMore.Gated(v1alpha1.SeverityHigh, true)).To(Equal(v1alpha1.ResultInSync))

	partly := drifted(many...)
	partly.HasGaps = true
	partly.Cause = "the state could not be exported"
	g.Expect(next(partly).Gated("", true)).To(Equal(v1alpha1.ResultIncomplete))
}

func TestUpTargetsOnlyWhatItMayPutBack(t *testing.T) {
	g := NewWithT(t)
	low := func(name string) drift.Finding { return finding(name, v1alpha1.SeverityLow) }
	external := low("external")
	external.External = true
	unowned := low("unowned")
	unowned.Origin = report.Unowned
	hold := v1alpha1.DriftException{Spec: v1alpha1.DriftExceptionSpec{
		StackRef: v1alpha1.StackReference{Name: "dev"}, Effect: v1alpha1.EffectDoNotFix, Match: &v1alpha1.ExceptionMatch{Name: "held"},
	}}
	hold.Spec.Until.Time = now.Add(time.Hour)
	check := Check{Stack: appDev, Start: now, Policy: &v1alpha1.DriftPolicy{}, Exceptions: []v1alpha1.DriftException{hold}}
	check.Policy.Spec.Remediation.Exclude = []v1alpha1.ResourceMatch{{Stack: "dev", Name: "db"}}
	seen := drifted(low("web"), low("db"), low("held"), low("w*"), external, unowned)

	g.Expect(check.Conclude(seen, now).Up).To(HaveExactElements("pulumi", "up", "--refresh", "--cwd=app", "--stack=acme/dev", "--target="+low("web").URN))
	check.Exceptions[0].Spec.Match = nil
	g.Expect(check.Conclude(seen, now).Up).To(BeNil())
}
