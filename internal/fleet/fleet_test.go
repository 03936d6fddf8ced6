package fleet

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/drift"
	"plumbline.dev/plumbline/internal/pko"
	"plumbline.dev/plumbline/internal/stackdrift"
)

var now = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

// world builds Objects in the namespace prod, whose policy selects Stacks with the label watched.
type world struct{ Objects }

func newWorld() *world {
	return &world{Objects{
		Policies: []v1alpha1.DriftPolicy{{
			ObjectMeta: metav1.ObjectMeta{Namespace: "prod", Name: "nightly"},
			Spec: v1alpha1.DriftPolicySpec{
				StackSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"watched": "yes"}},
			},
			Status: v1alpha1.DriftPolicyStatus{NextScheduleTime: &metav1.Time{Time: now.Add(time.Hour)}},
		}},
		Namespaces: []metav1.PartialObjectMetadata{{ObjectMeta: metav1.ObjectMeta{Name: "prod"}}},
	}}
}

func urn(name string) string { return "urn:pulumi:dev::shop::test:index:Thing::" + name }

func finding(name string, severity v1alpha1.Severity) drift.Finding {
	return drift.Finding{Finding: v1alpha1.Finding{
		URN: urn(name), Type: "test:index:Thing", Name: name, Path: "size",
		Change: v1alpha1.ChangeChanged, Severity: severity, Expected: "1", Actual: "2",
	}}
}

// stack adds a watched Stack with a check for each of seen, an hour apart. A severity stands for drift.
func (w *world) stack(name string, seen ...string) *pko.Stack {
	meta := metav1.ObjectMeta{Namespace: "prod", Name: name, UID: "now", Labels: map[string]string{"watched": "yes"}}
	w.Stacks = append(w.Stacks, pko.Stack{ObjectMeta: meta})
	stack := &w.Stacks[len(w.Stacks)-1]
	w.StackDrifts = append(w.StackDrifts, v1alpha1.StackDrift{
		ObjectMeta: meta, Status: *stackdrift.Of(stack, nil, &w.Policies[0]),
	})
	for i, result := range seen {
		assessment := drift.Assessment{Result: v1alpha1.Result(result)}
		if severity := v1alpha1.Severity(result); severity.Rank() > 0 {
			assessment.Result = v1alpha1.ResultDrifted
			assessment.Findings = []drift.Finding{finding("0", severity)}
		}
		w.check(time.Duration(len(seen)-i)*time.Hour, assessment)
	}
	return stack
}

// record is that of the last Stack.
func (w *world) record() *stackdrift.Record { return &w.StackDrifts[len(w.StackDrifts)-1].Status }

// check adds a check to the last Stack, and merges it into the record.
func (w *world) check(ago time.Duration, seen drift.Assessment) *v1alpha1.DriftCheck {
	stack := &w.Stacks[len(w.Stacks)-1]
	record := w.record()
	at := now.Add(-ago)
	check := &v1alpha1.DriftCheck{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: "prod", Name: fmt.Sprint(stack.Name, "-", record.Standing.Sequence),
			OwnerReferences: []metav1.OwnerReference{stack.OwnerReference()},
		},
		Spec:   v1alpha1.DriftCheckSpec{StackRef: v1alpha1.StackReference{Name: stack.Name}},
		Status: v1alpha1.DriftCheckStatus{PolicyName: "nightly", CompletionTime: &metav1.Time{Time: at}},
	}
	seen.Record(&check.Status)
	stackdrift.Merge(record, stackdrift.Observation{Assessment: &seen, Check: check, Time: at, Listed: true})
	check.Status.Standing = record.Standing.DeepCopy()
	w.Checks = append(w.Checks, check)
	return check
}

func (w *world) drifted(findings ...drift.Finding) *v1alpha1.DriftCheck {
	return w.check(0, drift.Assessment{Result: v1alpha1.ResultDrifted, Findings: findings})
}

func (w *world) await(digest string) *v1alpha1.DriftCheck {
	check := w.Checks[len(w.Checks)-1]
	check.Status.Phase = v1alpha1.PhaseAwaitingApproval
	check.Status.Remediation = &v1alpha1.Remediation{
		PlanDigest: digest,
	}
	stackdrift.Track(w.record(), check)
	return check
}

// leaveAlone adds a fix with one drifted resource for each reason, left alone for that reason.
func (w *world) leaveAlone(reasons ...string) {
	var findings []drift.Finding
	fix := &v1alpha1.Remediation{}
	for i, reason := range reasons {
		findings = append(findings, finding(fmt.Sprint(i), v1alpha1.SeverityHigh))
		fix.Holds = append(fix.Holds, v1alpha1.Hold{Reason: reason, URN: findings[i].URN})
		if reason == v1alpha1.HoldExcluded {
			rules := &w.Policies[0].Spec.Remediation
			rules.Exclude = append(rules.Exclude, v1alpha1.ResourceMatch{Name: findings[i].Name})
		}
	}
	w.drifted(findings...).Status.Remediation = fix
}

// build leaves the checks out, as the list of Stacks does.
func (w *world) build() []Stack {
	objects := w.Objects
	objects.Checks = nil
	return Build(objects, now)
}

func describe(rows []Stack) string {
	var words []string
	for _, row := range rows {
		words = append(words, row.Name+":"+string(row.State))
	}
	return strings.Join(words, " ")
}

func mixed() *world {
	w := newWorld()
	w.stack("a", "InSync")
	w.stack("b", "InSync").Labels = nil
	w.stack("c")
	w.stack("d", "InSync", "Skipped")
	w.stack("e", "Incomplete")
	w.stack("f", "InSync", "Failed")
	w.stack("g", "Low").Labels = nil
	w.stack("h", "Medium", "Failed")
	w.stack("i", "High")
	w.await("digest")
	return w
}

func TestWorstComesFirst(t *testing.T) {
	want := "i:Drifted h:Drifted g:Drifted f:Failed e:Incomplete d:Skipped c:NotChecked b:Unwatched a:InSync"
	if got := describe(mixed().build()); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestDriftOutlivesAFailedCheck(t *testing.T) {
	w := newWorld()
	w.stack("net", "InSync", "High", "High", "Failed")
	row := w.build()[0]
	if !row.Stale || row.DriftCheckName != "net-2" || row.LastCheckName != "net-3" ||
		!row.Since.Time.Equal(now.Add(-3*time.Hour)) {
		t.Errorf("got %+v", row)
	}
}

func TestOldChecksDoNotSayInSync(t *testing.T) {
	for name, change := range map[string]func(*pko.Stack){
		"the Stack was made anew":             func(s *pko.Stack) { s.UID = "new" },
		"the checks are of another namespace": func(s *pko.Stack) { s.Namespace = "staging" },
	} {
		w := newWorld()
		change(w.stack("net", "InSync"))
		if row := w.build()[0]; row.State == InSync || row.Result == v1alpha1.ResultInSync {
			t.Errorf("%s: got %+v", name, row)
		}
	}
}

func TestPaused(t *testing.T) {
	for want, change := range map[string]func(*v1alpha1.DriftPolicy){
		"":          func(p *v1alpha1.DriftPolicy) { p.Status.NextScheduleTime.Time = now.Add(-time.Minute) },
		"Suspended": func(p *v1alpha1.DriftPolicy) { p.Spec.Suspend = true },
		"Overdue":   func(p *v1alpha1.DriftPolicy) { p.Status.NextScheduleTime.Time = now.Add(-time.Hour) },
		"InvalidSpec": func(p *v1alpha1.DriftPolicy) {
			p.Status.Conditions = []metav1.Condition{
				{Type: "Ready", Status: metav1.ConditionFalse, Reason: "InvalidSpec"},
			}
		},
	} {
		w := newWorld()
		w.stack("net", "InSync")
		change(&w.Policies[0])
		if row := w.build()[0]; row.Paused != want || (row.NextCheckTime == nil) != (want != "") {
			t.Errorf("got Paused %q and next check %v, want %q", row.Paused, row.NextCheckTime, want)
		}
	}
}

func TestStackHoldsAndWhatToType(t *testing.T) {
	const asCode, holdOne = "diff net -n prod --as-code", "hold net -n prod --only 0 --for 12h --reason "
	const accept = "accept net -n prod --only 0 --path size --for 7d --reason "
	hold := func(until string) map[string]string {
		return map[string]string{v1alpha1.AnnotationHoldUntil: until, v1alpha1.AnnotationHoldReason: "why"}
	}
	const adopt, holdIt = "adopt net -n prod", "hold net -n prod --for 12h --reason "
	for name, c := range map[string]struct {
		change func(*world, *pko.Stack)
		want   []string
	}{
		"plain drift": {func(*world, *pko.Stack) {}, []string{"remediate net -n prod", asCode, holdOne, accept, adopt, holdIt}},
		"an ended hold": {func(_ *world, s *pko.Stack) {
			s.Annotations = hold("2026-03-01T12:00:00Z")
		}, []string{"remediate net -n prod", asCode, holdOne, accept, adopt, holdIt}},
		"a plan waits": {func(w *world, _ *pko.Stack) {
			w.await("abc")
		}, []string{"approve net -n prod --plan abc", "decline net -n prod --reason ", "remediate net -n prod", asCode, holdOne, accept, adopt, holdIt}},
		"already approved": {
			func(w *world, _ *pko.Stack) { w.await("abc").Spec.ApprovedPlan = "abc" },
			[]string{"remediate net -n prod", asCode, holdOne, accept, adopt, holdIt},
		},
		"all of the drift is ruled out": {
			func(w *world, _ *pko.Stack) { w.leaveAlone(v1alpha1.HoldExcluded, v1alpha1.HoldNotFixable) },
			[]string{asCode, holdOne, accept, adopt, holdIt},
		},
		"some of it only waits for a person": {
			func(w *world, _ *pko.Stack) { w.leaveAlone(v1alpha1.HoldExcluded, v1alpha1.HoldMaxAttempts) },
			[]string{"remediate net -n prod", asCode, holdOne, accept, adopt, holdIt},
		},
		"some of it is not listed": {
			func(w *world, _ *pko.Stack) {
				w.leaveAlone(v1alpha1.HoldExcluded)
				w.record().OmittedFindings.Changed = 1
			},
			[]string{"remediate net -n prod", asCode, holdOne, accept, adopt, holdIt},
		},
		"both holds, one malformed": {
			func(w *world, s *pko.Stack) {
				s.Annotations = hold("2026-03-02T00:00:00Z")
				w.Namespaces[0].Annotations = hold("tomorrow")
			},
			[]string{"release net -n prod", "release --whole-namespace -n prod", "remediate net -n prod", asCode, holdOne, accept, adopt},
		},
	} {
		w := newWorld()
		c.change(w, w.stack("net", "High"))
		var got []string
		for _, step := range DetailOf(w.Objects, now).Steps() {
			got = append(got, strings.Join(step.Args, " "))
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestFilter(t *testing.T) {
	rows := mixed().build()
	for _, c := range []struct {
		filter Filter
		want   int
	}{
		{Filter{}, 9},
		{Filter{Namespace: "staging"}, 0},
		{Filter{Policy: "nightly"}, 7},
		{Filter{Severity: v1alpha1.SeverityMedium}, 2},
		{Filter{Group: GroupDrifted, Policy: "nightly"}, 2},
		{Filter{Group: GroupUnknown}, 4},
		{Filter{Group: GroupApproval}, 1},
		{Filter{Search: " PROD/A "}, 1},
	} {
		if got := c.filter.Apply(rows); len(got) != c.want {
			t.Errorf("%+v picks %s, want %d", c.filter, describe(got), c.want)
		}
	}
	want := map[Group]int{GroupDrifted: 3, GroupApproval: 1, GroupUnknown: 4, GroupUnwatched: 1, GroupInSync: 1}
	if diff := cmp.Diff(want, CountGroups(rows)); diff != "" {
		t.Error(diff)
	}
}

func TestPresentHasOnlyTheDriftThatRemains(t *testing.T) {
	w := newWorld()
	held := finding("held", v1alpha1.SeverityLow)
	w.stack("net")
	fixed := w.drifted(finding("healed", v1alpha1.SeverityHigh), held)
	fixed.Status.Remediation = &v1alpha1.Remediation{
		Plan: []v1alpha1.PlanStep{
			{URN: urn("healed"), Decision: v1alpha1.DecisionVerified}, {URN: held.URN, Decision: v1alpha1.DecisionHold},
		},
		Holds: []v1alpha1.Hold{{URN: urn("healed")}, {URN: held.URN}},
	}
	verification := &drift.Assessment{Result: v1alpha1.ResultDrifted, Findings: []drift.Finding{held}}
	stackdrift.Merge(w.record(), stackdrift.Observation{Assessment: verification, Check: fixed, Time: now})
	fixed.Status.Standing = w.record().Standing.DeepCopy()
	w.check(0, drift.Assessment{Result: v1alpha1.ResultFailed})

	held.FirstSeen = &metav1.Time{Time: now}
	detail := DetailOf(w.Objects, now)
	if diff := cmp.Diff([]v1alpha1.Finding{held.Finding}, detail.Present().Findings); diff != "" {
		t.Error(diff)
	}
	if detail.Checks[0].Name != "net-2" || len(detail.Checks[1].Status.Findings) != 2 {
		t.Errorf("the timeline is out of order, or has lost a finding: %+v", detail.Checks)
	}
	rest := Unapplied(fixed.Status.Remediation)
	if len(rest.Plan) != 1 || rest.Plan[0].URN != held.URN || len(rest.Holds) != 1 || rest.Holds[0].URN != held.URN {
		t.Errorf("what is left to approve is %+v", rest)
	}
}

func TestPresentTakesEachValueFromTheCheckThatSawIt(t *testing.T) {
	w := newWorld()
	a := finding("a", v1alpha1.SeverityHigh)
	b := finding("b", v1alpha1.SeverityLow)
	w.stack("net")
	w.drifted(a, b)
	b.Actual = "3"
	w.check(0, drift.Assessment{
		Result: v1alpha1.ResultDrifted, Findings: []drift.Finding{b},
		HasGaps: true, Cause: "forbidden", Incomplete: []v1alpha1.IncompleteResource{{URN: a.URN}},
	})
	detail := DetailOf(w.Objects, now)
	a.FirstSeen = &metav1.Time{Time: now}
	b.FirstSeen = &metav1.Time{Time: now}
	if diff := cmp.Diff([]v1alpha1.Finding{a.Finding, b.Finding}, detail.Present().Findings); diff != "" {
		t.Error(diff)
	}
	if detail.Severity != v1alpha1.SeverityHigh || !detail.Stale || detail.StaleCheck().Name != "net-0" {
		t.Errorf("got %+v", detail.Stack)
	}

	w.Checks = w.Checks[1:]
	a.Expected = ""
	a.Actual = ""
	diff := cmp.Diff([]v1alpha1.Finding{a.Finding, b.Finding}, DetailOf(w.Objects, now).Present().Findings)
	if diff != "" {
		t.Errorf("with the first check deleted: %s", diff)
	}
}

func TestAPlanWhoseCheckIsGoneDoesNotWait(t *testing.T) {
	w := newWorld()
	w.stack("net", "High")
	w.await("digest")
	w.Checks = nil
	if detail := DetailOf(w.Objects, now); detail.State != Drifted || detail.Waiting() != nil {
		t.Errorf("got %+v", detail.Stack)
	}
}

func TestAStackWithoutAStackDriftHasNoResult(t *testing.T) {
	w := newWorld()
	w.stack("watched", "High")
	w.stack("unwatched", "InSync").Labels = nil
	w.StackDrifts = nil
	if got, want := describe(Build(w.Objects, now)), "watched:NotChecked unwatched:Unwatched"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAnErrorFromStackDriftsNamesItsFix(t *testing.T) {
	resource := v1alpha1.GroupVersion.WithResource("stackdrifts").GroupResource()
	for cause, want := range map[error]string{
		apierrors.NewForbidden(resource, "", errors.New("no")): "plumbline-viewer",
		apierrors.NewNotFound(resource, ""):                    "upgrade Plumbline and its CRDs",
		&meta.NoKindMatchError{}:                               "upgrade Plumbline and its CRDs",
		errors.New("connection refused"):                       "connection refused",
	} {
		if got := ExplainStackDriftError(cause); !strings.Contains(got.Error(), want) {
			t.Errorf("%v became %v", cause, got)
		}
	}
}

func TestCondition(t *testing.T) {
	const counts = "0 additions, 0 deletions, and 1 change"
	var (
		clean      = drift.Assessment{Result: v1alpha1.ResultInSync}
		drifted    = drift.Assessment{Result: v1alpha1.ResultDrifted, Findings: []drift.Finding{finding("a", "Low")}}
		failed     = drift.Assessment{Result: v1alpha1.ResultFailed, Cause: "expired"}
		skipped    = drift.Assessment{Result: v1alpha1.ResultSkipped, Cause: "no pod"}
		incomplete = drift.Assessment{
			Result: v1alpha1.ResultIncomplete, Cause: "forbidden",
			Incomplete: []v1alpha1.IncompleteResource{{URN: urn("a")}},
		}
	)
	for want, history := range map[string][]drift.Assessment{
		"True Changes " + counts:                 {clean, drifted},
		"False NoChanges No changes detected":    {drifted, clean},
		"True Changes " + counts + "; expired":   {drifted, failed},
		"True Changes " + counts + "; forbidden": {drifted, failed, incomplete},
		"True Changes " + counts + "; no pod":    {drifted, skipped},
		"Unknown CheckFailed expired":            {clean, failed},
		"Unknown Incomplete forbidden":           {drifted, clean, incomplete},
		"Unknown Skipped no pod":                 {skipped},
		"Unknown NotChecked Not checked yet":     nil,
	} {
		w := newWorld()
		w.stack("net")
		for _, seen := range history {
			w.check(0, seen)
		}
		if c := stackdrift.Condition(w.record()); fmt.Sprint(c.Status, " ", c.Reason, " ", c.Message) != want {
			t.Errorf("got %v, want %s", c, want)
		}
	}
}

func TestAStackWhoseChecksHaveStoppedPromisesNone(t *testing.T) {
	w := newWorld()
	w.stack("network", "InSync")
	w.record().PolicyName = "cluster.all"
	stackdrift.Stop(w.record(), "a quota refuses the copy")

	row := Build(w.Objects, now)[0]

	got := fmt.Sprintf("%s %s %s %v: %s", row.State, row.Policy, row.Paused, row.NextCheckTime == nil, row.Message)
	if want := "Skipped cluster.all CopyRefused true: a quota refuses the copy"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestARowNamesAClusterPolicyOnlyForItsCopy(t *testing.T) {
	w := newWorld()
	w.Policies[0].Name = "cluster.all"
	w.stack("network", "InSync")
	if got := Build(w.Objects, now)[0].ClusterPolicy; got != "" {
		t.Errorf("an older policy with a copy's name passes for a copy of %q", got)
	}

	w.Policies[0].Name = "cluster.all-0123abcd"
	w.Policies[0].Labels = map[string]string{v1alpha1.LabelClusterPolicy: "all", v1alpha1.LabelEnforcement: string(v1alpha1.EnforcementEnforced)}
	if got := Build(w.Objects, now)[0].ClusterPolicy; got != "all" {
		t.Errorf("a copy with a suffix is of %q", got)
	}
}
