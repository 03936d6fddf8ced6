// Package stackdrift works out what is known of a Stack from its checks: its
// condition, what is news, and which checks can go. It is pure.
package stackdrift

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/text"
)

const summaryMessageLimit = 512

// View is what the checks of one Stack say of it.
type View struct {
	// Latest has the current standing. It is nil until a check has reported.
	Latest *v1alpha1.DriftCheck
	// Waiting is the check in the phase AwaitingApproval, if there is one.
	Waiting *v1alpha1.DriftCheck

	// lastFix is the newest check that ran an Update and has an outcome.
	lastFix *v1alpha1.DriftCheck
	// lost says that a newer check than Latest has been deleted.
	lost bool
}

// Of reads the checks of one Stack, in any order. The view points into them.
func Of(checks []v1alpha1.DriftCheck) View {
	var view View
	for i := range checks {
		check := &checks[i]
		if Sequence(check) > Sequence(view.Latest) {
			view.Latest = check
		}
		if check.Status.Phase == v1alpha1.PhaseAwaitingApproval && Sequence(check) > Sequence(view.Waiting) {
			view.Waiting = check
		}
		if fix := check.Status.Remediation; fix != nil && len(fix.Updates) > 0 && fix.Outcome != "" && Sequence(check) > Sequence(view.lastFix) {
			view.lastFix = check
		}
	}
	return view
}

// OfStack is Of, but notices when someone has deleted the Stack's newest
// check. An older check's "no drift" must not come back in its place.
func OfStack(stack metav1.Object, checks []v1alpha1.DriftCheck) View {
	view := Of(checks)
	name := stack.GetAnnotations()[v1alpha1.AnnotationLastCheckName]
	last, err := time.Parse(time.RFC3339, stack.GetAnnotations()[v1alpha1.AnnotationLastCheckTime])
	if name == "" || err != nil || view.Standing().Time.After(last) {
		return view
	}
	// A check of that name that has not said as much is a new one, or a stale copy.
	view.lost = !slices.ContainsFunc(checks, func(c v1alpha1.DriftCheck) bool {
		return c.Name == name && c.Status.Standing != nil && !c.Status.Standing.Time.Time.Before(last)
	})
	return view
}

// Lost reports whether the Stack's newest check has been deleted.
func (v View) Lost() bool { return v.lost }

// Sequence orders the checks of one Stack. It is 0 for nil, and for a check that has not reported.
func Sequence(check *v1alpha1.DriftCheck) int64 {
	if check == nil || check.Status.Standing == nil {
		return 0
	}
	return check.Status.Standing.Sequence
}

// Standing is the current standing, or the zero value before the first report.
func (v View) Standing() v1alpha1.Standing {
	var now v1alpha1.Standing
	if v.Latest != nil {
		now = *v.Latest.Status.Standing
	}
	if v.lost {
		now.Result, now.Reason, now.Cause = v1alpha1.ResultSkipped, v1alpha1.ReasonSkipped, "The Stack's latest check was deleted"
	}
	return now
}

// Drift is the drift that is known, or nil.
func (v View) Drift() *v1alpha1.KnownDrift { return v.Standing().Drift }

// Unverified lists the resources that a fix has touched and no check has proven since.
func (v View) Unverified() []v1alpha1.UnverifiedResource {
	if v.Latest == nil || v.Latest.Status.Remediation == nil {
		return nil
	}
	return v.Latest.Status.Remediation.Unverified
}

// ToVerify lists the resources that the next check must compare with the program.
func (v View) ToVerify() []v1alpha1.UnverifiedResource {
	all := slices.Clone(v.Unverified())
	for _, watched := range v.Standing().Watched {
		if !slices.ContainsFunc(all, func(u v1alpha1.UnverifiedResource) bool { return u.URN == watched.URN }) {
			all = append(all, watched)
		}
	}
	return all
}

// Condition is the Stack's DriftDetected condition, without its transition time.
func (v View) Condition() metav1.Condition {
	now := v.Standing()
	condition := metav1.Condition{Type: v1alpha1.ConditionDriftDetected, Status: metav1.ConditionUnknown, Message: now.Cause}
	switch {
	case now.Drift != nil:
		condition.Status, condition.Reason = metav1.ConditionTrue, v1alpha1.ReasonChanges
		condition.Message = now.Drift.Sentence()
		if now.Cause != "" {
			condition.Message += "; " + now.Cause
		}
	case now.Result == v1alpha1.ResultInSync:
		condition.Status, condition.Reason, condition.Message = metav1.ConditionFalse, v1alpha1.ReasonNoChanges, v1alpha1.NoChangesMessage
	case now.Result == v1alpha1.ResultIncomplete:
		condition.Reason = v1alpha1.ReasonIncomplete
	case now.Result == v1alpha1.ResultSkipped:
		condition.Reason = v1alpha1.ReasonSkipped
	case v.Latest == nil:
		condition.Reason, condition.Message = v1alpha1.ReasonNotChecked, "Not checked yet"
	default:
		condition.Reason = v1alpha1.ReasonCheckFailed
	}
	return condition
}

// Summary is the Stack's line in its policy's status.
func (v View) Summary(stack string) v1alpha1.StackSummary {
	now := v.Standing()
	summary := v1alpha1.StackSummary{Name: stack, Result: now.Result, Message: text.Cut(v.Condition().Message, summaryMessageLimit)}
	if v.Latest != nil {
		summary.LastCheckName, summary.LastCheckTime = v.Latest.Name, &now.Time
	}
	if now.Drift != nil {
		summary.Result, summary.Severity = v1alpha1.ResultDrifted, now.Drift.Severity
	}
	return summary
}

// WorstFirst orders summaries: drift by severity, then the unknown, then those in sync.
func WorstFirst(a, b v1alpha1.StackSummary) int {
	return cmp.Or(cmp.Compare(concern(b.Result), concern(a.Result)), cmp.Compare(b.Severity.Rank(), a.Severity.Rank()), cmp.Compare(a.Name, b.Name))
}

func concern(result v1alpha1.Result) int {
	switch result {
	case v1alpha1.ResultDrifted:
		return 5
	case v1alpha1.ResultFailed:
		return 4
	case v1alpha1.ResultIncomplete:
		return 3
	case v1alpha1.ResultSkipped:
		return 2
	case v1alpha1.ResultInSync:
		return 0
	default:
		return 1
	}
}
