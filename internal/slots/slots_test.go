package slots

import (
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/pko"
	"plumbline.dev/plumbline/internal/stackdrift"
)

// at is a time of day on one fixed date.
func at(clock string) time.Time {
	parsed, err := time.Parse(time.DateTime, "2030-01-07 "+clock+":00")
	if err != nil {
		panic(err)
	}
	return parsed
}

// nightly detects every quarter of an hour and fixes at 03:00. It has served 02:45.
func nightly() *v1alpha1.DriftPolicy {
	return &v1alpha1.DriftPolicy{
		ObjectMeta: metav1.ObjectMeta{Name: "nightly", Generation: 1},
		Spec:       v1alpha1.DriftPolicySpec{Schedules: []v1alpha1.Schedule{{Cron: "*/15 * * * *"}, {Cron: "0 3 * * *", AutoRemediate: true}}},
		Status: v1alpha1.DriftPolicyStatus{
			ObservedGeneration: 1, LastScheduleTime: new(metav1.NewTime(at("02:45"))), NextScheduleTime: new(metav1.NewTime(at("03:00"))),
		},
	}
}

func readyStack() *pko.Stack {
	return &pko.Stack{
		ObjectMeta: metav1.ObjectMeta{Name: "net"},
		Status: pko.StackStatus{
			Conditions: []metav1.Condition{{Type: "Ready", Status: metav1.ConditionTrue}},
			LastUpdate: &pko.LastUpdate{Type: "up", State: "succeeded", LastAttemptedCommit: "abc", LastSuccessfulCommit: "abc"},
		},
	}
}

func TestSlots(t *testing.T) {
	same := func(*v1alpha1.DriftPolicy) {}
	for _, c := range []struct {
		name, now string
		change    func(*v1alpha1.DriftPolicy)
		want      string
	}{
		{"between slots", "02:59", same, "next 03:00"},
		{"two schedules in one minute", "03:00", same, "due 03:00 fix 03:00 next 03:15"},
		{"missed slots collapse, and keep the fix's own time", "03:40", same, "due 03:30 fix 03:00 next 03:45"},
		{"a fix that is over an hour late", "04:01", same, "due 04:00 next 04:15"},
		{"a new policy", "03:05", func(p *v1alpha1.DriftPolicy) { p.Status = v1alpha1.DriftPolicyStatus{} }, "next 03:15"},
		{"a first slot", "03:00", func(p *v1alpha1.DriftPolicy) { p.Status.LastScheduleTime = nil }, "due 03:00 fix 03:00 next 03:15"},
		{"an edit does not reach back to fix", "03:05", func(p *v1alpha1.DriftPolicy) { p.Generation++ }, "due 03:00 next 03:15"},
		{"nor does resuming", "03:05", func(p *v1alpha1.DriftPolicy) { p.Status.NextScheduleTime = nil }, "due 03:00 next 03:15"},
		{"suspended", "03:05", func(p *v1alpha1.DriftPolicy) { p.Spec.Suspend = true }, "next 00:00"},
		{"a clock that went back", "02:10", same, "next 02:15"},
		{"another zone", "03:00", func(p *v1alpha1.DriftPolicy) { p.Spec.TimeZone = "Europe/Berlin" }, "due 03:00 next 03:15"},
	} {
		policy := nightly()
		c.change(policy)
		due, next, err := slots(policy, at(c.now))
		got := ""
		if due != nil {
			got = due.time.UTC().Format("due 15:04 ")
			if !due.remediates.IsZero() {
				got += due.remediates.UTC().Format("fix 15:04 ")
			}
		}
		if got += next.UTC().Format("next 15:04"); err != nil || got != c.want {
			t.Errorf("%s: got %q (%v), want %q", c.name, got, err, c.want)
		}
	}
}

func TestOrders(t *testing.T) {
	const detect, fix = v1alpha1.ActionDetect, v1alpha1.ActionRemediate
	scheduled := func(clock string, action v1alpha1.Action, phase v1alpha1.Phase) v1alpha1.DriftCheck {
		check := (&order{stack: readyStack(), suffix: clock, action: action, at: at(clock)}).check(nightly())
		check.Status.Phase = phase
		return *check
	}
	ended := func(change func(*v1alpha1.DriftCheckStatus)) []v1alpha1.DriftCheck {
		check := scheduled("02:45", detect, v1alpha1.PhaseComplete)
		check.Status.Conditions = []metav1.Condition{{Type: v1alpha1.ConditionComplete, Status: metav1.ConditionTrue}}
		check.Status.PolicyName = "nightly"
		check.Status.Standing = &v1alpha1.Standing{Sequence: 1, Result: v1alpha1.ResultInSync, Deployment: readyStack().Deployment()}
		change(&check.Status)
		return []v1alpha1.DriftCheck{check}
	}
	one := func(clock string, action v1alpha1.Action, phase v1alpha1.Phase) []v1alpha1.DriftCheck {
		return []v1alpha1.DriftCheck{scheduled(clock, action, phase)}
	}
	detecting, fixing := &slot{time: at("03:00")}, &slot{at("03:00"), at("03:00")}
	type status = v1alpha1.DriftCheckStatus

	for _, c := range []struct {
		name   string
		due    *slot
		checks []v1alpha1.DriftCheck
		want   string
	}{
		{"a slot", detecting, nil, "Detect replacing 0"},
		{"a slot joins a Pending check", detecting, one("02:45", fix, v1alpha1.PhasePending), ""},
		{"a fix replaces a Pending check", fixing, one("02:45", detect, v1alpha1.PhasePending), "Remediate replacing 1"},
		{"a fix leaves a running one", fixing, one("02:45", detect, v1alpha1.PhaseRunning), "Remediate replacing 0"},
		{"a waiting check does not block detection", detecting, one("02:45", fix, v1alpha1.PhaseAwaitingApproval), "Detect replacing 0"},
		{"a slot that was served", fixing, one("03:00", fix, v1alpha1.PhasePending), ""},
		{"a slot that was joined", detecting, ended(func(s *status) { s.StartTime = new(metav1.NewTime(at("03:01"))) }), ""},
		{"first selected", nil, nil, "Detect replacing 0"},
		{"already checked", nil, ended(func(*status) {}), ""},
		{"checked under another policy", nil, ended(func(s *status) { s.PolicyName = "old" }), "Detect replacing 0"},
		{"deployed while clean", nil, ended(func(s *status) { s.Standing.Deployment = "old" }), ""},
		{"deployed while drifted", nil, ended(func(s *status) { s.Standing.Deployment, s.Standing.Drift = "old", &v1alpha1.KnownDrift{} }), "Detect replacing 0"},
		{"ready after being skipped", nil, ended(func(s *status) { s.Standing.Deployment, s.Standing.Result = "", v1alpha1.ResultSkipped }), "Detect replacing 0"},
		{"skipped as it is now", nil, ended(func(s *status) { s.Standing.Result = v1alpha1.ResultSkipped }), ""},
	} {
		stack, got := governedStack{Stack: readyStack(), checks: c.checks, view: stackdrift.Of(c.checks)}, ""
		if order := stack.order(nightly(), c.due, at("03:00")); order != nil {
			check := order.check(nightly())
			got = fmt.Sprintf("%s replacing %d", check.Spec.Action, len(order.replaces))
			if again := stack.order(nightly(), c.due, at("03:02")).check(nightly()); again.Name != check.Name {
				t.Errorf("%s: a retry names it %s, not %s", c.name, again.Name, check.Name)
			}
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestAPolicyIsBehindWhileAnEarlierSlotsCheckWaitsForThePool(t *testing.T) {
	for _, c := range []struct {
		name, slot string
		status     v1alpha1.DriftCheckStatus
		want       bool
	}{
		{"an earlier slot's", "02:30", v1alpha1.DriftCheckStatus{Phase: v1alpha1.PhasePending}, true},
		{"the latest slot's", "02:45", v1alpha1.DriftCheckStatus{Phase: v1alpha1.PhasePending}, false},
		{"one that runs", "02:30", v1alpha1.DriftCheckStatus{Phase: v1alpha1.PhaseRunning}, false},
		{"one that waits for its Stack", "02:30", v1alpha1.DriftCheckStatus{Phase: v1alpha1.PhasePending, WaitingSince: &metav1.Time{}}, false},
	} {
		policy := nightly()
		check := (&order{stack: readyStack(), at: at(c.slot)}).check(policy)
		check.Status = c.status
		stack := governedStack{Stack: readyStack(), checks: []v1alpha1.DriftCheck{*check}}
		recordStacks(&policyFacts{policy: policy, governed: []account{stack.account(policy, nil, at("02:50"))}})
		if got := meta.IsStatusConditionTrue(policy.Status.Conditions, v1alpha1.ConditionBehind); got != c.want {
			t.Errorf("%s: behind is %t", c.name, got)
		}
	}
}
