package stackdrift

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plumbline.dev/plumbline/api/v1alpha1"
)

var (
	clean      = Observation{Result: v1alpha1.ResultInSync}
	failed     = Observation{Result: v1alpha1.ResultFailed, Reason: "Credentials", Cause: "expired"}
	incomplete = Observation{Result: v1alpha1.ResultIncomplete, Reason: "Incomplete", Cause: "forbidden"}
	skipped    = Observation{Result: v1alpha1.ResultSkipped, Reason: "NoWorkspace", Cause: "no pod"}
)

func drifted(fingerprint string, severity v1alpha1.Severity) Observation {
	return Observation{Result: v1alpha1.ResultDrifted, Fingerprint: fingerprint, Severity: severity, Tally: v1alpha1.Tally{Added: 2, Changed: 1}}
}

// history is the checks of one Stack, an hour apart, and what was announced of them.
type history struct {
	checks []v1alpha1.DriftCheck
	now    time.Time
	marker string
}

func (h *history) add(observations ...Observation) *v1alpha1.DriftCheck {
	for _, seen := range observations {
		h.now = h.now.Add(time.Hour)
		seen.Time, seen.Check = h.now, fmt.Sprint("check-", h.view().Standing().Sequence+1)
		h.checks = append(h.checks, v1alpha1.DriftCheck{
			ObjectMeta: metav1.ObjectMeta{Name: seen.Check},
			Status: v1alpha1.DriftCheckStatus{
				Result: seen.Result, Standing: new(h.view().Next(seen)), CompletionTime: new(metav1.NewTime(h.now)),
				Conditions: []metav1.Condition{{Type: v1alpha1.ConditionComplete, Status: metav1.ConditionTrue}},
			},
		})
	}
	return &h.checks[len(h.checks)-1]
}

func (h *history) view() View { return Of(h.checks) }

func (h *history) wantNews(t *testing.T, want ...string) {
	t.Helper()
	var news []News
	var got []string
	news, h.marker = h.view().Announce(h.marker)
	for _, item := range news {
		if item.Recovered {
			got = append(got, "recovered")
			continue
		}
		got = append(got, fmt.Sprintf("%s/%s/%s", item.Reason, item.Event, item.Severity))
	}
	if !slices.Equal(got, want) {
		t.Fatalf("news %q, want %q", got, want)
	}
}

func (h *history) prune(limit int32, keepFor v1alpha1.Duration) (kept []string) {
	var gone []string
	for _, check := range Prunable(h.checks, v1alpha1.History{Limit: &limit, KeepChangesFor: keepFor}, h.now) {
		gone = append(gone, check.Name)
	}
	h.checks = slices.DeleteFunc(h.checks, func(c v1alpha1.DriftCheck) bool { return slices.Contains(gone, c.Name) })
	for _, check := range h.checks {
		kept = append(kept, check.Name)
	}
	return kept
}

func TestCondition(t *testing.T) {
	const counts = "2 additions, 0 deletions, and 1 change"
	drift := drifted("a", v1alpha1.SeverityLow)
	for want, seen := range map[string][]Observation{
		"True Changes " + counts:                 {clean, drift},
		"False NoChanges No changes detected":    {drift, clean},
		"True Changes " + counts + "; expired":   {drift, failed},
		"True Changes " + counts + "; forbidden": {drift, failed, incomplete},
		"True Changes " + counts + "; no pod":    {drift, skipped},
		"Unknown CheckFailed expired":            {clean, failed},
		"Unknown Incomplete forbidden":           {drift, clean, incomplete},
		"Unknown Skipped no pod":                 {skipped},
	} {
		var h history
		h.add(seen...)
		if c := h.view().Condition(); fmt.Sprint(c.Status, " ", c.Reason, " ", c.Message) != want {
			t.Errorf("got %v, want %s", c, want)
		}
	}
}

func TestADeletedCheckDoesNotBringBackAnOlderCleanOne(t *testing.T) {
	var h history
	latest := h.add(clean, drifted("a", v1alpha1.SeverityHigh))
	stack := &metav1.ObjectMeta{Annotations: map[string]string{
		v1alpha1.AnnotationLastCheckName: latest.Name, v1alpha1.AnnotationLastCheckTime: h.now.Format(time.RFC3339),
	}}
	if OfStack(stack, h.checks).Lost() {
		t.Fatal("lost while it is there")
	}
	h.checks[1].Status = v1alpha1.DriftCheckStatus{} // deleted, and made again under its name
	if got := OfStack(stack, h.checks).Condition(); got.Status != metav1.ConditionUnknown {
		t.Fatalf("got %v", got)
	}
	h.add(clean).Name = "another"
	if got := OfStack(stack, h.checks).Condition(); got.Status != metav1.ConditionFalse {
		t.Fatalf("after a newer check, got %v", got)
	}
}

func TestAttemptsResetOnANewDeploymentOrACleanDay(t *testing.T) {
	for name, c := range map[string]struct {
		then []Observation
		kept bool
	}{
		"clean for 23 hours":      {slices.Repeat([]Observation{clean}, 24), true},
		"clean for a day":         {slices.Repeat([]Observation{clean}, 25), false},
		"unread for a day":        {append([]Observation{clean}, slices.Repeat([]Observation{failed}, 30)...), true},
		"drift in between":        {slices.Concat(slices.Repeat([]Observation{clean}, 20), []Observation{drifted("a", "Low")}, slices.Repeat([]Observation{clean}, 20)), true},
		"new deployment":          {[]Observation{{Result: v1alpha1.ResultDrifted, Deployment: "new"}}, false},
		"skipped while not ready": {[]Observation{skipped}, true},
	} {
		var h history
		h.add(drifted("a", "Low")).Status.Standing.Attempts = []v1alpha1.Attempt{{Key: "k", Count: 3}}
		if kept := len(h.add(c.then...).Status.Standing.Attempts) > 0; kept != c.kept {
			t.Errorf("%s: kept is %v", name, kept)
		}
	}
}

func TestNewsMarksChangesOnly(t *testing.T) {
	var h history
	h.add(clean)
	h.wantNews(t)
	h.add(drifted("a", v1alpha1.SeverityHigh))
	h.wantNews(t, "StackDriftDetected/Drifted/High", "HighSeverityDrift//High")
	h.wantNews(t)
	h.add(drifted("a", v1alpha1.SeverityHigh), failed)
	h.wantNews(t, "DriftCheckFailed/Failed/")
	again := failed
	again.Cause = "expired, request 2"
	h.add(skipped, again)
	h.wantNews(t)
	h.add(drifted("b", v1alpha1.SeverityLow))
	h.wantNews(t, "StackDriftDetected/Drifted/Low", "recovered")
	h.add(clean)
	h.wantNews(t, "/Resolved/High")
	h.add(failed)
	h.wantNews(t, "DriftCheckFailed/Failed/")
}

func TestNewsOfFixes(t *testing.T) {
	var h history
	h.add(drifted("a", v1alpha1.SeverityLow))
	h.wantNews(t, "StackDriftDetected/Drifted/Low")

	for _, want := range [][]string{{"RemediationHeld/Failed/"}, nil} {
		check := h.add(drifted("a", v1alpha1.SeverityLow))
		check.Spec.Action = v1alpha1.ActionRemediate
		check.Status.Remediation = &v1alpha1.Remediation{Holds: []v1alpha1.Hold{{Reason: v1alpha1.HoldMaxAttempts}}}
		h.wantNews(t, want...)
	}

	waiting := h.add(drifted("a", v1alpha1.SeverityLow))
	waiting.Status.Phase, waiting.Status.Conditions = v1alpha1.PhaseAwaitingApproval, nil
	waiting.Status.Remediation = &v1alpha1.Remediation{PlanDigest: "plan"}
	h.wantNews(t, "RemediationHeld/ApprovalNeeded/")
	h.wantNews(t)
	waiting.Status.Phase = v1alpha1.PhaseComplete

	h.add(clean).Status.Remediation = &v1alpha1.Remediation{Outcome: v1alpha1.OutcomeHealed, Updates: make([]v1alpha1.UpdateRecord, 1)}
	h.add(clean)
	h.wantNews(t, "DriftHealed//", "/Resolved/Low")
	h.wantNews(t)
}

func TestPruning(t *testing.T) {
	var h history
	h.add(clean, drifted("a", "Low"), drifted("a", "Low"), clean, clean, clean, failed, failed, failed)
	if got, want := h.prune(2, "720h"), []string{"check-2", "check-4", "check-6", "check-8", "check-9"}; !slices.Equal(got, want) {
		t.Errorf("kept %v, want the changes, the last verdict and the last two: %v", got, want)
	}
	if got, want := h.prune(1, "1h"), []string{"check-6", "check-9"}; !slices.Equal(got, want) {
		t.Errorf("kept %v, want %v", got, want)
	}
	for i := range 150 {
		h.add(drifted(fmt.Sprint(i), "Low"))
	}
	if got := h.prune(10, "720h"); len(got) != 100 {
		t.Errorf("kept %d changes, want 100", len(got))
	}
}

func TestPruningNeverChangesWhatIsKnown(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	choices := []Observation{clean, failed, incomplete, skipped, drifted("a", "Low"), drifted("b", "High")}
	var whole, pruned history
	for range 500 {
		seen := choices[random.IntN(len(choices))]
		want, got := whole.add(seen).Status.Standing, pruned.add(seen).Status.Standing
		pruned.prune(1, "1s")
		if whole.view().Condition() != pruned.view().Condition() || want.Drift != nil && !want.Drift.Since.Equal(&got.Drift.Since) {
			t.Fatalf("with pruning %+v, without %+v", got, want)
		}
		if isFalse := pruned.view().Condition().Status == metav1.ConditionFalse; isFalse != (seen.Result == v1alpha1.ResultInSync) {
			t.Fatalf("after %s the condition is %v", seen.Result, pruned.view().Condition())
		}
	}
}
