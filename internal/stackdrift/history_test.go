package stackdrift

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/drift"
	"plumbline.dev/plumbline/internal/pko"
)

var (
	start   = time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	nightly = &v1alpha1.DriftPolicy{ObjectMeta: metav1.ObjectMeta{Name: "nightly"}}

	clean   = drift.Assessment{Result: v1alpha1.ResultInSync}
	failed  = drift.Assessment{Result: v1alpha1.ResultFailed, Reason: "Credentials", Cause: "expired"}
	skipped = drift.Assessment{Result: v1alpha1.ResultSkipped, Reason: "NoWorkspace", Cause: "no pod"}

	highA, lowA, lowB = finding("a", v1alpha1.SeverityHigh), finding("a",
		v1alpha1.SeverityLow), finding("b", v1alpha1.SeverityLow)
)

func finding(urn string, severity v1alpha1.Severity) drift.Finding {
	return drift.Finding{
		Finding:        v1alpha1.Finding{URN: urn, Path: "size", Change: v1alpha1.ChangeChanged, Severity: severity},
		ExpectedDigest: "expected", ActualDigest: "live",
	}
}

func many(n int, prefix string, severity v1alpha1.Severity) (findings []drift.Finding) {
	for i := range n {
		findings = append(findings, finding(fmt.Sprintf("%s%03d", prefix, i), severity))
	}
	return findings
}

func drifted(findings ...drift.Finding) drift.Assessment {
	return drift.Assessment{
		Result: v1alpha1.ResultDrifted, Reason: v1alpha1.ReasonChanges,
		Severity: worstOf(drift.Tally(findings)), Findings: findings,
	}
}

// unable is a run that read all but some resources.
func unable(seen drift.Assessment, urns ...string) drift.Assessment {
	seen.HasGaps = true
	seen.Cause = "forbidden"
	if seen.Result == v1alpha1.ResultInSync {
		seen.Result = v1alpha1.ResultIncomplete
		seen.Reason = v1alpha1.ReasonIncomplete
	}
	for _, urn := range urns {
		seen.Incomplete = append(seen.Incomplete, v1alpha1.IncompleteResource{URN: urn})
	}
	return seen
}

// history is one Stack: its record, its checks an hour apart, and what was announced of them.
type history struct {
	stack      *pko.Stack
	record     *Record
	checks     []*v1alpha1.DriftCheck
	deployment string
	now        time.Time
	marker     string
	// merged is what the last Merge returned.
	merged []Transition
}

func newHistory() *history {
	stack := &pko.Stack{
		ObjectMeta: metav1.ObjectMeta{Name: "net", UID: "first", CreationTimestamp: metav1.NewTime(start)},
	}
	return &history{stack: stack, record: Of(stack, nil, nightly), now: start}
}

// add runs a check for each assessment, and returns the last.
func (h *history) add(assessments ...drift.Assessment) (check *v1alpha1.DriftCheck) {
	for _, seen := range assessments {
		h.now = h.now.Add(time.Hour)
		check = &v1alpha1.DriftCheck{
			ObjectMeta: metav1.ObjectMeta{
				Name: fmt.Sprint("check-", h.record.Standing.Sequence+1), CreationTimestamp: metav1.NewTime(h.now),
				OwnerReferences: []metav1.OwnerReference{h.stack.OwnerReference()},
			},
			Status: v1alpha1.DriftCheckStatus{
				PolicyName: h.record.PolicyName, CompletionTime: new(metav1.NewTime(h.now)),
				Conditions: []metav1.Condition{{Type: v1alpha1.ConditionComplete, Status: metav1.ConditionTrue}},
			},
		}
		seen.Record(&check.Status)
		h.merge(check, seen, true)
		h.checks = append(h.checks, check)
	}
	return check
}

func (h *history) merge(check *v1alpha1.DriftCheck, seen drift.Assessment, listed bool) {
	h.merged = Merge(h.record, Observation{Assessment: &seen, Check: check, Time: h.now, Deployment: h.deployment, Listed: listed})
	check.Status.Standing = h.record.Standing.DeepCopy()
}

// end makes a check a fix that went as given.
func (h *history) end(check *v1alpha1.DriftCheck, fix v1alpha1.Remediation) {
	check.Spec.Action = v1alpha1.ActionRemediate
	check.Status.Remediation = &fix
	Track(h.record, check)
}

// fix adds a check that sees before, applies a step to urn, and then sees after.
func (h *history) fix(before drift.Assessment, urn string, after drift.Assessment, outcome v1alpha1.Outcome) {
	check := h.add(before)
	h.merge(check, after, false)
	h.end(check, v1alpha1.Remediation{
		Outcome: outcome, Plan: []v1alpha1.PlanStep{{URN: urn, Decision: v1alpha1.DecisionVerified}},
		Updates: []v1alpha1.UpdateRecord{{State: v1alpha1.UpdateSucceeded}},
	})
}

func (h *history) await(check *v1alpha1.DriftCheck, digest string) {
	check.Status.Phase = v1alpha1.PhaseAwaitingApproval
	check.Status.Conditions = nil
	h.end(check, v1alpha1.Remediation{PlanDigest: digest})
}

func (h *history) stored() *v1alpha1.StackDrift { return &v1alpha1.StackDrift{Status: *h.record} }

func (h *history) news() (words []string) {
	var news []News
	news, h.marker = Announce(h.record, h.marker)
	for _, item := range news {
		if item.Recovered {
			words = append(words, "recovered")
		} else {
			words = append(words, fmt.Sprintf("%s/%s/%s", item.Reason, item.Event, item.Severity))
		}
	}
	return words
}

func (h *history) wantNews(t *testing.T, want ...string) {
	t.Helper()
	if got := h.news(); !slices.Equal(got, want) {
		t.Fatalf("news %q, want %q", got, want)
	}
}

func (h *history) prune(limit int32, keepFor v1alpha1.Duration) (kept []string) {
	gone := Prunable(h.record, h.checks, v1alpha1.History{Limit: &limit, KeepChangesFor: keepFor}, h.now)
	h.checks = slices.DeleteFunc(h.checks, func(c *v1alpha1.DriftCheck) bool { return slices.Contains(gone, c) })
	return names(h.checks)
}

func names(checks []*v1alpha1.DriftCheck) (all []string) {
	for _, check := range checks {
		all = append(all, check.Name)
	}
	return all
}

// describe gives the state, the severity and the open findings, with a ? after each that was not read.
func describe(record *Record) string {
	words := []string{string(record.State)}
	if known := record.Standing.Drift; known != nil {
		words = append(words, string(known.Severity))
	}
	for _, open := range record.Findings {
		words = append(words, open.URN+map[bool]string{true: "?"}[open.Unread])
	}
	if omitted := record.OmittedFindings.Total(); omitted > 0 {
		words = append(words, fmt.Sprint("+", omitted))
	}
	return strings.Join(words, " ")
}

func wantRecord(t *testing.T, record *Record, want string) {
	t.Helper()
	if got := describe(record); got != want {
		t.Errorf("the record is %q, want %q", got, want)
	}
}
