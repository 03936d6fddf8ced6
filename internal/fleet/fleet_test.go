package fleet

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plumbline.dev/plumbline/api/v1alpha1"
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
			Spec:       v1alpha1.DriftPolicySpec{StackSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"watched": "yes"}}},
			Status:     v1alpha1.DriftPolicyStatus{NextScheduleTime: &metav1.Time{Time: now.Add(time.Hour)}},
		}},
		Namespaces: []metav1.PartialObjectMetadata{{ObjectMeta: metav1.ObjectMeta{Name: "prod"}}},
	}}
}

// stack adds a watched Stack with a check for each of seen, an hour apart. A severity stands for drift.
func (w *world) stack(name string, seen ...string) *pko.Stack {
	w.Stacks = append(w.Stacks, pko.Stack{ObjectMeta: metav1.ObjectMeta{Namespace: "prod", Name: name, UID: "now", Labels: map[string]string{"watched": "yes"}}})
	stack := &w.Stacks[len(w.Stacks)-1]
	var view stackdrift.View
	for i, result := range seen {
		look := stackdrift.Observation{Check: fmt.Sprint(name, "-", i), Time: now.Add(time.Duration(i-len(seen)) * time.Hour), Result: v1alpha1.Result(result)}
		if severity := v1alpha1.Severity(result); severity.Rank() > 0 {
			look.Result, look.Severity, look.Tally = v1alpha1.ResultDrifted, severity, v1alpha1.Tally{Changed: 1}
		}
		view.Latest = &v1alpha1.DriftCheck{
			ObjectMeta: metav1.ObjectMeta{Namespace: "prod", Name: look.Check, OwnerReferences: []metav1.OwnerReference{stack.OwnerReference()}},
			Spec:       v1alpha1.DriftCheckSpec{StackRef: v1alpha1.StackReference{Name: name}},
			Status:     v1alpha1.DriftCheckStatus{Result: look.Result, CompletionTime: &metav1.Time{Time: look.Time}, Standing: new(view.Next(look))},
		}
		w.Checks = append(w.Checks, view.Latest)
	}
	return stack
}

func (w *world) await(digest string) *v1alpha1.DriftCheck {
	check := w.Checks[len(w.Checks)-1]
	check.Status.Phase, check.Status.Remediation = v1alpha1.PhaseAwaitingApproval, &v1alpha1.Remediation{PlanDigest: digest}
	return check
}

// leaveAlone gives the last check one drifted resource for each reason, held for that reason.
func (w *world) leaveAlone(reasons ...string) *v1alpha1.DriftCheck {
	check := w.Checks[len(w.Checks)-1]
	check.Status.Remediation = &v1alpha1.Remediation{}
	for i, reason := range reasons {
		urn := fmt.Sprint("urn-", i)
		check.Status.Findings = append(check.Status.Findings, v1alpha1.Finding{URN: urn})
		check.Status.Remediation.Holds = append(check.Status.Remediation.Holds, v1alpha1.Hold{Reason: reason, URN: urn})
	}
	return check
}

// build also holds that slim checks give the same rows as whole ones.
func (w *world) build(t *testing.T) []Stack {
	t.Helper()
	slim := w.Objects
	slim.Checks = nil
	for _, check := range w.Checks {
		slim.Checks = append(slim.Checks, Slim(check))
	}
	rows := Build(w.Objects, now)
	if diff := cmp.Diff(rows, Build(slim, now)); diff != "" {
		t.Errorf("slim checks give other rows: %s", diff)
	}
	return rows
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
	if got := describe(mixed().build(t)); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestDriftOutlivesAFailedCheck(t *testing.T) {
	w := newWorld()
	w.stack("net", "InSync", "High", "High", "Failed")
	row := w.build(t)[0]
	if !row.Stale || row.DriftCheckName != "net-2" || row.LastCheckName != "net-3" || !row.Since.Time.Equal(now.Add(-3*time.Hour)) {
		t.Errorf("got %+v", row)
	}
}

func TestOldChecksDoNotSayInSync(t *testing.T) {
	for name, change := range map[string]func(*pko.Stack){
		"the Stack was made anew": func(s *pko.Stack) { s.UID = "new" },
		"the last check was deleted": func(s *pko.Stack) {
			s.Annotations = map[string]string{v1alpha1.AnnotationLastCheckName: "gone", v1alpha1.AnnotationLastCheckTime: now.Format(time.RFC3339)}
		},
		"the checks are of another namespace": func(s *pko.Stack) { s.Namespace = "staging" },
	} {
		w := newWorld()
		change(w.stack("net", "InSync"))
		if row := w.build(t)[0]; row.State == InSync || row.Result == v1alpha1.ResultInSync {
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
			p.Status.Conditions = []metav1.Condition{{Type: "Ready", Status: metav1.ConditionFalse, Reason: "InvalidSpec"}}
		},
	} {
		w := newWorld()
		w.stack("net", "InSync")
		change(&w.Policies[0])
		if row := w.build(t)[0]; row.Paused != want || (row.NextCheckTime == nil) != (want != "") {
			t.Errorf("got Paused %q and next check %v, want %q", row.Paused, row.NextCheckTime, want)
		}
	}
}

func TestFreezesAndWhatToType(t *testing.T) {
	hold := func(until string) map[string]string {
		return map[string]string{v1alpha1.AnnotationHoldUntil: until, v1alpha1.AnnotationHoldReason: "why"}
	}
	const adopt, holdIt = "adopt net -n prod", "hold net -n prod --for 12h --reason hotfix"
	for name, c := range map[string]struct {
		change func(*world, *pko.Stack)
		want   []string
	}{
		"plain drift":   {func(*world, *pko.Stack) {}, []string{"remediate net -n prod", adopt, holdIt}},
		"an ended hold": {func(_ *world, s *pko.Stack) { s.Annotations = hold("2026-03-01T12:00:00Z") }, []string{"remediate net -n prod", adopt, holdIt}},
		"a plan waits":  {func(w *world, _ *pko.Stack) { w.await("abc") }, []string{"approve net -n prod --plan abc", "remediate net -n prod", adopt, holdIt}},
		"already approved": {
			func(w *world, _ *pko.Stack) { w.await("abc").Spec.ApprovedPlan = "abc" }, []string{"remediate net -n prod", adopt, holdIt},
		},
		"all of the drift is ruled out": {
			func(w *world, _ *pko.Stack) { w.leaveAlone(v1alpha1.HoldExcluded, v1alpha1.HoldNotFixable) }, []string{adopt, holdIt},
		},
		"some of it only waits for a person": {
			func(w *world, _ *pko.Stack) { w.leaveAlone(v1alpha1.HoldExcluded, v1alpha1.HoldMaxAttempts) }, []string{"remediate net -n prod", adopt, holdIt},
		},
		"some of it is not listed": {
			func(w *world, _ *pko.Stack) { w.leaveAlone(v1alpha1.HoldExcluded).Status.OmittedFindings = 1 }, []string{"remediate net -n prod", adopt, holdIt},
		},
		"both holds, one malformed": {
			func(w *world, s *pko.Stack) {
				s.Annotations, w.Namespaces[0].Annotations = hold("2026-03-02T00:00:00Z"), hold("tomorrow")
			},
			[]string{"release net -n prod", "release --whole-namespace -n prod", "remediate net -n prod", adopt},
		},
	} {
		w := newWorld()
		c.change(w, w.stack("net", "High"))
		var got []string
		for _, step := range (Detail{w.build(t)[0], DetailOf(w.Objects, now).Checks}).Steps() {
			got = append(got, strings.Join(step.Args, " "))
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestFilter(t *testing.T) {
	rows := mixed().build(t)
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
	w.stack("net", "High", "Failed")
	fixed := w.Checks[0]
	fixed.Status.Findings = []v1alpha1.Finding{{URN: "healed"}, {URN: "held"}}
	fixed.Status.Remediation = &v1alpha1.Remediation{Plan: []v1alpha1.PlanStep{
		{URN: "healed", Decision: v1alpha1.DecisionVerified}, {URN: "held", Decision: v1alpha1.DecisionHold},
	}}
	detail := DetailOf(w.Objects, now)
	if diff := cmp.Diff([]v1alpha1.Finding{{URN: "held"}}, detail.Present().Findings); diff != "" {
		t.Error(diff)
	}
	if plan := Unapplied(fixed.Status.Remediation).Plan; len(plan) != 1 || plan[0].URN != "held" {
		t.Errorf("the steps left to approve are %+v", plan)
	}
	if detail.Checks[0].Name != "net-1" || len(detail.Checks[1].Status.Findings) != 2 {
		t.Errorf("the timeline is out of order, or has lost a finding: %+v", detail.Checks)
	}
}
