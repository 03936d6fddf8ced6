package fleet

import (
	"cmp"
	"slices"
	"time"

	"plumbline.dev/plumbline/api/v1alpha1"
	"plumbline.dev/plumbline/internal/stackdrift"
)

// Detail is a Stack with its checks in full, newest first.
type Detail struct {
	Stack
	Checks []v1alpha1.DriftCheck
}

// DetailOf describes the first Stack of objects, whose checks are not Slim.
func DetailOf(objects Objects, now time.Time) Detail {
	objects.Stacks = objects.Stacks[:1]
	detail := Detail{Stack: Build(objects, now)[0]}
	for _, check := range objects.Checks {
		if objects.Stacks[0].IsCheckedBy(check) {
			detail.Checks = append(detail.Checks, *check)
		}
	}
	NewestFirst(detail.Checks)
	return detail
}

// Check returns the check with that name, or nil.
func (d Detail) Check(name string) *v1alpha1.DriftCheck {
	if i := slices.IndexFunc(d.Checks, func(c v1alpha1.DriftCheck) bool { return c.Name == name }); i >= 0 {
		return &d.Checks[i]
	}
	return nil
}

// Telling is the check that says most about the Stack now: the one that lists
// its drift, or else its last. It is nil if there is neither.
func (d Detail) Telling() *v1alpha1.DriftCheck {
	return cmp.Or(d.Check(d.DriftCheckName), d.Check(d.LastCheckName))
}

// Waiting is the fix that waits for approval, or nil.
func (d Detail) Waiting() *v1alpha1.Remediation {
	if d.Approval == nil {
		return nil
	}
	return Unapplied(d.Check(d.Approval.CheckName).Status.Remediation)
}

// Unapplied is a fix without the steps that are done. Their resources may have drifted again since.
func Unapplied(fix *v1alpha1.Remediation) *v1alpha1.Remediation {
	rest := fix.DeepCopy()
	rest.Plan = slices.DeleteFunc(rest.Plan, func(step v1alpha1.PlanStep) bool { return step.Decision == v1alpha1.DecisionVerified })
	return rest
}

// Present describes the Stack now, in the form of a check's status. A check's
// own findings are what it saw before any fix; these are the ones that remain.
func (d Detail) Present() *v1alpha1.DriftCheckStatus {
	present := &v1alpha1.DriftCheckStatus{}
	if telling := d.Telling(); telling != nil {
		present = telling.Status.DeepCopy()
	}
	present.Result, present.Severity, present.Reason, present.Message = d.Result, d.Severity, d.Reason, d.Message
	present.DriftedSince = nil
	if d.State == Drifted {
		present.DriftedSince = d.Since
		present.Findings = slices.DeleteFunc(present.Findings, func(f v1alpha1.Finding) bool { return Resolved(present, f.URN) })
	} else {
		present.Findings, present.OmittedFindings = nil, 0
	}
	return present
}

// Resolved reports whether a check has fixed or adopted a resource's drift, and proven it.
func Resolved(status *v1alpha1.DriftCheckStatus, urn string) bool {
	return status.Remediation != nil && slices.ContainsFunc(status.Remediation.Plan, func(step v1alpha1.PlanStep) bool {
		return step.URN == urn && step.Decision == v1alpha1.DecisionVerified
	})
}

// TimeOf is when a check ended, or failing that when it began.
func TimeOf(check *v1alpha1.DriftCheck) time.Time {
	return cmp.Or(check.Status.CompletionTime, check.Status.StartTime, &check.CreationTimestamp).Time
}

// NewestFirst sorts checks for a timeline.
func NewestFirst(checks []v1alpha1.DriftCheck) {
	slices.SortFunc(checks, func(a, b v1alpha1.DriftCheck) int {
		return cmp.Or(TimeOf(&b).Compare(TimeOf(&a)), cmp.Compare(stackdrift.Sequence(&b), stackdrift.Sequence(&a)), cmp.Compare(a.Name, b.Name))
	})
}

// StartedBy names the person or the policy behind a check.
func StartedBy(check *v1alpha1.DriftCheck) string {
	if check.Spec.Scheduled != nil {
		return "policy " + check.Spec.Scheduled.PolicyName
	}
	return check.Annotations[v1alpha1.AnnotationRequestedBy]
}
