package drift

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/baseline"
	"plumbline.dev/plumbline/internal/report"
)

const (
	web = "urn:pulumi:dev::app::aws:ec2/instance:Instance::web"
	db  = "urn:pulumi:dev::app::aws:rds/instance:Instance::db"
)

type spec = v1alpha1.DriftPolicySpec

func rulesOf(s spec) Rules {
	s.SetDefaults()
	return RulesFor(&s, "network")
}

func changed(path, from, to string) report.Difference {
	return report.Difference{Path: path, Change: report.Changed, Old: from, New: to, OldDigest: from, NewDigest: to}
}

func refreshed(differences ...report.Difference) *report.Report {
	return &report.Report{Finished: true, Resources: 2, Drifted: []report.Resource{{URN: web, Differences: differences}}}
}

func planned(steps ...report.Step) *report.Report {
	return &report.Report{Finished: true, Steps: steps}
}

func update(differences ...report.Difference) report.Step {
	return report.Step{URN: web, Op: report.OpUpdate, Differences: differences}
}

func verifying(unverified []v1alpha1.UnverifiedResource) baseline.Baseline {
	return baseline.Baseline{Unverified: unverified}
}

func with(r *report.Report, change func(*report.Report)) *report.Report {
	change(r)
	return r
}

// summary is the result, the reason, each finding, and whatever else was counted.
func summary(a Assessment) string {
	parts := []string{string(a.Result), a.Reason}
	for _, f := range a.Findings {
		parts = append(parts, fmt.Sprintf("%s:%s:%s:%s", f.Name, f.Path, f.Change, f.Severity))
	}
	for _, count := range []struct {
		name string
		n    int
	}{
		{"ignored", int(a.Counts.Ignored)}, {"below", int(a.Counts.BelowThreshold)}, {"incomplete", int(a.Counts.Incomplete)},
		{"pending", int(a.Counts.Pending)}, {"unverified", len(a.Unverified)}, {"watched", len(a.Watched)},
	} {
		if count.n > 0 {
			parts = append(parts, fmt.Sprintf("%s=%d", count.name, count.n))
		}
	}
	return strings.Join(parts, " ")
}

func TestAssess(t *testing.T) {
	size := changed("size", "s", "l")
	undoSize := changed("size", "l", "s")
	gone := func() *report.Report {
		return with(refreshed(), func(r *report.Report) { r.Drifted[0].Gone = true })
	}
	noise := refreshed(changed(`tags["aws:x"]`, "a", "b"), changed("lastModified", "a", "b"), changed("status.phase", "a", "b"))
	undeclared := refreshed(report.Difference{Path: "tags.New", Change: report.Added, Origin: report.UndeclaredKey})
	listItem := refreshed(report.Difference{Path: "disks[1]", Change: report.Added, Origin: report.ListItem})
	forbidden := func(r *report.Report) {
		r.Finished = false
		r.Unread = []report.Unread{{URN: db, Failure: report.Failure{Reason: report.ReasonForbidden}}}
	}
	timedOut := func(r *report.Report) {
		r.Finished = false
		r.Failure = &report.Failure{Reason: report.ReasonTimedOut}
	}
	truncated := func(r *report.Report) { r.Truncated = true }
	ignoring := func(match v1alpha1.ResourceMatch, paths ...string) spec {
		return spec{Ignore: []v1alpha1.PathRule{{ResourceMatch: match, Paths: paths}}}
	}
	grade := func(path string, severity v1alpha1.Severity) v1alpha1.SeverityRule {
		return v1alpha1.SeverityRule{PathRule: v1alpha1.PathRule{Paths: []string{path}}, Severity: severity}
	}
	program := spec{CompareWith: v1alpha1.CompareWithProgram}
	sizeUnverified := []v1alpha1.UnverifiedResource{{URN: web, Paths: []string{"size"}}}
	doubting := baseline.Baseline{Doubt: baseline.Refreshed}
	var anything v1alpha1.ResourceMatch

	for name, c := range map[string]struct {
		spec     spec
		evidence Evidence
		want     string
	}{
		"clean":               {spec{}, Evidence{Refresh: refreshed()}, "InSync NoChanges"},
		"no refresh":          {spec{}, Evidence{}, "Failed RunnerFailed"},
		"unfinished":          {spec{}, Evidence{Refresh: &report.Report{}}, "Failed PulumiFailed"},
		"empty state":         {spec{}, Evidence{Refresh: &report.Report{Finished: true, Empty: true}}, "Skipped NotDeployed"},
		"partial":             {spec{}, Evidence{Refresh: with(refreshed(), forbidden)}, "Incomplete Incomplete incomplete=1"},
		"partial with drift":  {spec{}, Evidence{Refresh: with(refreshed(size), forbidden)}, "Drifted Changes web:size:Changed:Medium incomplete=1"},
		"failed with drift":   {spec{}, Evidence{Refresh: with(refreshed(size), timedOut)}, "Drifted Changes web:size:Changed:Medium incomplete=1"},
		"truncated":           {spec{}, Evidence{Refresh: with(refreshed(), truncated)}, "Incomplete Truncated"},
		"worst first":         {spec{}, Evidence{Refresh: refreshed(changed("description", "a", "b"), size, changed("vpcSecurityGroupIds[0]", "a", "b"))}, "Drifted Changes web:vpcSecurityGroupIds[0]:Changed:High web:size:Changed:Medium web:description:Changed:Low"},
		"default ignores":     {spec{}, Evidence{Refresh: noise}, "InSync NoChanges ignored=3"},
		"no default ignores":  {spec{DefaultIgnores: new(false), MinSeverity: "High"}, Evidence{Refresh: noise}, "InSync NoChanges below=3"},
		"undeclared ignored":  {spec{}, Evidence{Refresh: undeclared}, "InSync NoChanges ignored=1"},
		"undeclared reported": {spec{UndeclaredFields: v1alpha1.UndeclaredReport}, Evidence{Refresh: undeclared}, "Drifted Changes web:tags.New:Added:Low"},
		"ignored":             {ignoring(v1alpha1.ResourceMatch{Stack: "net*", Type: "aws:ec2/*", Name: "web"}, "size"), Evidence{Refresh: refreshed(size)}, "InSync NoChanges ignored=1"},
		"ignored elsewhere":   {ignoring(v1alpha1.ResourceMatch{Stack: "other"}, "size"), Evidence{Refresh: refreshed(size)}, "Drifted Changes web:size:Changed:Medium"},
		"malformed ignore":    {ignoring(anything, "size[", ""), Evidence{Refresh: refreshed(size)}, "Drifted Changes web:size:Changed:Medium"},
		"gone":                {ignoring(anything, "size"), Evidence{Refresh: gone()}, "Drifted Changes web::Removed:High"},
		"gone and ignored":    {ignoring(anything, "*"), Evidence{Refresh: gone()}, "InSync NoChanges ignored=1"},
		"first rule wins":     {spec{SeverityRules: []v1alpha1.SeverityRule{grade("zone", "High"), grade("size", "Low"), grade("*", "High")}}, Evidence{Refresh: refreshed(size)}, "Drifted Changes web:size:Changed:Low"},

		"program: seen twice":    {program, Evidence{Refresh: refreshed(size), Program: planned(update(undoSize))}, "Drifted Changes web:size:Changed:Medium"},
		"program: stale state":   {program, Evidence{Refresh: refreshed(size), Program: planned()}, "InSync NoChanges ignored=1"},
		"program: list item":     {program, Evidence{Refresh: listItem, Program: planned()}, "Drifted Changes web:disks[1]:Added:Medium"},
		"program: not run":       {program, Evidence{Refresh: refreshed()}, "Incomplete Incomplete"},
		"program: failed":        {program, Evidence{Refresh: refreshed(size), Program: with(planned(), timedOut)}, "Drifted Changes web:size:Changed:Medium incomplete=1"},
		"program: truncated":     {program, Evidence{Refresh: refreshed(), Program: with(planned(), truncated)}, "Incomplete Truncated"},
		"program: undeployed":    {program, Evidence{Refresh: refreshed(size), Program: planned(update(changed("size", "l", "xl"), changed("zone", "a", "b"))), Deployment: DeploymentDue}, "Drifted Changes web:size:Changed:Medium pending=2"},
		"program: pending fails": {program, Evidence{Refresh: refreshed(), Program: with(planned(), timedOut), Deployment: DeploymentDue}, "InSync NoChanges"},
		"program: nothing live": {program, Evidence{Refresh: refreshed(), Program: planned(
			update(report.Difference{Path: "ref", Change: report.Changed, Unknown: true}),
			report.Step{URN: db, Op: report.OpCreate, Component: true},
			report.Step{URN: "urn:pulumi:dev::app::pulumi:providers:aws::eu", Op: report.OpUpdate, Differences: []report.Difference{size}},
		)}, "InSync NoChanges"},

		"refreshed: taken in":   {spec{}, Evidence{Refresh: refreshed(), Program: planned(update(undoSize)), Baseline: doubting}, "Drifted Changes web:size:Changed:Medium"},
		"refreshed: untouched":  {spec{}, Evidence{Refresh: refreshed(), Program: planned(), Baseline: doubting}, "InSync NoChanges"},
		"refreshed: no program": {spec{}, Evidence{Refresh: refreshed(), Program: with(planned(), timedOut), Baseline: doubting}, "Incomplete Incomplete"},
		"refreshed: undeployed": {spec{}, Evidence{Refresh: refreshed(), Program: planned(update(undoSize)), Baseline: doubting, Deployment: DeploymentDue}, "Drifted Changes web:size:Changed:Medium"},

		"unverified: proven":      {spec{}, Evidence{Refresh: refreshed(), Program: planned(update(changed("zone", "a", "b"))), Baseline: verifying(sizeUnverified)}, "InSync NoChanges"},
		"unverified: still there": {spec{}, Evidence{Refresh: refreshed(), Program: planned(update(undoSize)), Baseline: verifying(sizeUnverified), Deployment: DeploymentDue}, "Drifted Changes web:size:Changed:Medium unverified=1"},
		"unverified: gone":        {spec{}, Evidence{Refresh: refreshed(), Program: planned(report.Step{URN: web, Op: report.OpCreate}), Baseline: verifying(sizeUnverified)}, "Drifted Changes web::Removed:High unverified=1"},
		"unverified: any step":    {spec{}, Evidence{Refresh: refreshed(), Program: planned(update()), Baseline: verifying([]v1alpha1.UnverifiedResource{{URN: web}})}, "Drifted Changes web::Changed:Medium unverified=1"},
		"unverified: plan failed": {spec{}, Evidence{Refresh: refreshed(), Program: with(planned(), timedOut), Baseline: verifying(sizeUnverified)}, "Incomplete Incomplete incomplete=1 unverified=1"},
		"unverified: untargeted":  {spec{}, Evidence{Refresh: refreshed(), Program: &report.Report{Finished: true, Untargeted: []string{web}}, Baseline: verifying(sizeUnverified)}, "Incomplete Incomplete incomplete=1 unverified=1"},
		"unverified: put back":    {spec{}, Evidence{Refresh: refreshed(undoSize), Program: planned(), Baseline: verifying(sizeUnverified)}, "InSync NoChanges ignored=1 watched=1"},
		"unverified: now ignored": {ignoring(anything, "size"), Evidence{Refresh: refreshed(), Program: planned(update(undoSize)), Baseline: verifying(sizeUnverified)}, "InSync NoChanges ignored=1 watched=1"},
	} {
		a := Assess(c.evidence, rulesOf(c.spec))
		if got := summary(a); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
		isWhole := a.Result == v1alpha1.ResultInSync || a.Result == v1alpha1.ResultDrifted && a.Counts.Incomplete == 0
		if a.ReadAll() != isWhole || (a.Cause == "") != isWhole {
			t.Errorf("%s: ReadAll is %t, and the cause is %q", name, a.ReadAll(), a.Cause)
		}
	}
}

func TestFingerprint(t *testing.T) {
	of := func(differences ...report.Difference) []Finding {
		return Assess(Evidence{Refresh: refreshed(differences...)}, rulesOf(spec{FindingValues: v1alpha1.ValuesHide})).Findings
	}
	findings := of(changed("a", "1", "2"), changed("b", "1", "2"))
	if findings[0].Expected != "" || findings[0].Actual != "" {
		t.Error("values are shown")
	}
	want := Fingerprint(findings)
	slices.Reverse(findings)
	if Fingerprint(findings) != want || Fingerprint(of(changed("a", "1", "2"), changed("b", "1", "3"))) == want || Fingerprint(nil) != "" {
		t.Error("a fingerprint must follow values and not order")
	}
}

func TestRecordStaysWithinBounds(t *testing.T) {
	// JSON spends six bytes on each of these.
	long := func(n int) string { return strings.Repeat("<", n) }
	for _, length := range []int{1, 30, 256} {
		refresh := report.Failed(report.ModeRefresh, report.ReasonPulumiFailed, long(5000))
		refresh.Permalink = "https://example.com/" + strings.Repeat("a", 900)
		plan := planned()
		for i := range 300 {
			urn := fmt.Sprint(web, long(length), i)
			refresh.Drifted = append(refresh.Drifted, report.Resource{URN: urn, Differences: []report.Difference{changed("size", long(length), long(length))}})
			refresh.Unread = append(refresh.Unread, report.Unread{URN: urn + "u", Failure: report.Failure{Message: long(4 * length)}})
			plan.Steps = append(plan.Steps, report.Step{URN: urn + "p", Op: report.OpCreate})
		}
		var status v1alpha1.DriftCheckStatus
		Assess(Evidence{Refresh: refresh, Program: plan, Deployment: DeploymentDue}, rulesOf(spec{CompareWith: v1alpha1.CompareWithProgram})).Record(&status)

		for _, listed := range []int{len(status.Findings), len(status.Incomplete), len(status.Pending)} {
			if listed == 0 || listed > maxItems {
				t.Errorf("length %d: a list has %d items", length, listed)
			}
		}
		counts := status.Counts
		if jsonSize(status) > MaxRecordBytes || len(status.ComparisonNote) > 1024 || counts.Changed != 300 || counts.Incomplete != 300 || counts.Pending != 300 ||
			int(status.OmittedFindings) != 300-len(status.Findings) {
			t.Errorf("length %d: %d bytes, %+v, %d omitted", length, jsonSize(status), counts, status.OmittedFindings)
		}
	}
}

func TestOnlyWebLinksAreRecorded(t *testing.T) {
	for link, kept := range map[string]bool{
		"https://app.example.com/a?b=c": true, "http://example.com": true, "javascript:alert(1)": false, "file:///etc/passwd": false,
		"https://user:password@example.com": false, "https:nowhere": false, "https://example.com/\x1b": false, "": false,
	} {
		if got := webLink(link); kept && got != link || !kept && got != "" {
			t.Errorf("%q became %q", link, got)
		}
	}
}

func TestReasonsMatchTheAPI(t *testing.T) {
	for _, pair := range [][2]string{
		{report.ReasonCredentials, v1alpha1.ReasonCredentials}, {report.ReasonForbidden, v1alpha1.ReasonForbidden},
		{report.ReasonUnreachable, v1alpha1.ReasonUnreachable}, {report.ReasonThrottled, v1alpha1.ReasonThrottled},
		{report.ReasonLocked, v1alpha1.ReasonLocked}, {report.ReasonPendingOperations, v1alpha1.ReasonPendingOperations},
		{report.ReasonTimedOut, v1alpha1.ReasonTimedOut}, {report.ReasonOutOfMemory, v1alpha1.ReasonOutOfMemory},
		{report.ReasonPulumiTooOld, v1alpha1.ReasonPulumiTooOld}, {report.ReasonPulumiFailed, v1alpha1.ReasonPulumiFailed},
		{report.ReasonRunnerFailed, v1alpha1.ReasonRunnerFailed}, {string(report.Added), string(v1alpha1.ChangeAdded)},
		{string(report.Removed), string(v1alpha1.ChangeRemoved)}, {string(report.Changed), string(v1alpha1.ChangeChanged)},
	} {
		if pair[0] != pair[1] {
			t.Errorf("the report says %s where the API says %s", pair[0], pair[1])
		}
	}
}
